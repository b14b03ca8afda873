// Package toolchain finds clang and turns HIP, CUDA, LLVM IR or assembly into a linked code object.
package toolchain

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/wavecheck/wavecheck/internal/finding/source"
)

// The sources of HIP's headers.
const (
	Builtin = "builtin"
	ROCm    = "rocm"
)

// Options says how source is built.
type Options struct {
	Clang    string   // empty to search for one
	Headers  string   // Builtin, ROCm, or empty for ROCm's where they are installed
	Defines  []string // NAME or NAME=VALUE
	Includes []string
	Flags    []string // passed last, so they override the defaults
}

// Validate finds the mistakes that show without a look at the machine.
func (o Options) Validate() error {
	if o.Headers != Builtin && o.Headers != ROCm && o.Headers != "" {
		return fmt.Errorf("unknown headers %q (known: %s, %s)", o.Headers, Builtin, ROCm)
	}
	return nil
}

// Toolchain is one clang with one set of options. It is safe for concurrent use, and must be closed.
type Toolchain struct {
	Clang   string
	options Options
	rocm    string // root of the ROCm whose headers are used, or empty for the stand-ins
	folder  string // holds the embedded headers and the outputs
}

// New finds clang and the headers.
func New(options Options) (*Toolchain, error) {
	t := &Toolchain{options: options}
	var err error
	if t.Clang, err = FindClang(options.Clang); err != nil {
		return nil, err
	}
	if t.rocm, err = findROCm(options.Headers); err != nil {
		return nil, err
	}
	if t.folder, err = os.MkdirTemp("", "wavecheck-"); err != nil {
		return nil, fmt.Errorf("no temporary folder to build in: %w", err)
	}
	if err := writeHeaders(t.folder); err != nil {
		return nil, errors.Join(err, t.Close())
	}
	return t, nil
}

// Close removes the toolchain's temporary files.
func (t *Toolchain) Close() error { return os.RemoveAll(t.folder) }

// Headers says whose HIP headers are used: Builtin or ROCm.
func (t *Toolchain) Headers() string {
	if t.rocm == "" {
		return Builtin
	}
	return ROCm
}

// Version is the first line that clang prints about itself.
func (t *Toolchain) Version(ctx context.Context) (string, error) {
	out, err := t.run(ctx, "--version")
	line, _, _ := strings.Cut(string(out), "\n")
	return line, err
}

// Build returns the code object of a source file for one target ID. The error holds clang's own messages.
func (t *Toolchain) Build(ctx context.Context, path, targetID string) ([]byte, error) {
	return t.build(ctx, path, targetID)
}

func (t *Toolchain) build(ctx context.Context, path, targetID string, extra ...string) ([]byte, error) {
	folder, err := os.MkdirTemp(t.folder, "build-")
	if err != nil {
		return nil, err
	}
	output := filepath.Join(folder, "code.hsaco")
	arguments, err := t.arguments(path, targetID)
	if err != nil {
		return nil, err
	}
	operands, err := t.operands(path)
	if err != nil {
		return nil, err
	}
	arguments = slices.Concat(arguments, extra, []string{"-o", output}, operands)
	_, err = t.run(ctx, arguments...)
	if err != nil && strings.HasPrefix(targetID, "gfx11") && strings.Contains(err.Error(), "Unsupported instruction") {
		// clang 22 can crash on the code that it puts after a trap for these GPUs. No run gets that far, so do without it.
		_, err = t.run(ctx, append(arguments, "-Xclang", "-target-feature", "-Xclang", "-priv-enabled-trap2-nop-bug")...)
	}
	if err != nil {
		return nil, t.buildError(path, targetID, err)
	}
	code, err := os.ReadFile(output)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, t.buildError(path, targetID, fmt.Errorf("%s wrote no code object", t.Clang))
	}
	return code, errors.Join(err, os.RemoveAll(folder))
}

// beyondStandIns matches what clang says of a name or a header that ROCm may have.
var beyondStandIns = regexp.MustCompile(`(identifier|type name) '(__|hip|cuda)|'(hip|roc|cub|thrust)\S*' file not found|call to __host__ function|call to '\w+' is ambiguous`)

func (t *Toolchain) buildError(path, targetID string, err error) error {
	hint := ""
	switch {
	case !LanguageOf(path).UsesHeaders():
	case slices.Contains(t.options.Flags, relocatable) && strings.Contains(err.Error(), "lld: error: undefined"):
		hint = "\neach file is linked alone; for device code that several share, name the linked program or library"
	case t.rocm != "" && t.options.Headers == "":
		hint = "\nthe headers are those of the ROCm in " + t.rocm + "; --headers builtin needs no ROCm"
	case t.rocm == "" && beyondStandIns.MatchString(err.Error()):
		hint = "\nthe built-in headers have only the common part of HIP; for the rest, set ROCM_PATH to a ROCm and use --headers rocm"
	}
	return fmt.Errorf("%s does not build for %s: %w%s", path, targetID, err, hint)
}

// NDEBUGSymbol is the variable that headers/common/assert.h defines under NDEBUG.
const NDEBUGSymbol = "__wavecheck_ndebug"

// AssertionsRemoved reports whether code was built with NDEBUG, which leaves assert with nothing to check.
func AssertionsRemoved(code []byte) bool {
	return bytes.Contains(code, []byte(NDEBUGSymbol+"\x00"))
}

const relocatable = "-fgpu-rdc"

func (t *Toolchain) arguments(path, targetID string) ([]string, error) {
	arguments := []string{"-O3", "-g", "-fdebug-compilation-dir=.", "-fno-crash-diagnostics", "-Wno-unused-command-line-argument"}
	bare := []string{"--target=amdgcn-amd-amdhsa", "-mcpu=" + targetID, "-nogpulib"}
	switch language := LanguageOf(path); language {
	case HIP, CUDA:
		arguments = slices.Concat(arguments, t.headerArguments(language),
			[]string{"-x", "hip", "-c", "--cuda-device-only", "--no-gpu-bundle-output", "-fuse-cuid=none", "--offload-arch=" + targetID},
			[]string{"-Xoffload-linker", "--emit-relocs"}) // which tell the variable that an access is meant for
	case IR:
		arguments = slices.Concat(arguments, bare, []string{"-x", "ir"})
	case Assembly:
		arguments = slices.Concat(arguments, bare, []string{"-x", assemblyDialect(path)})
	default:
		return nil, fmt.Errorf("%s: not a source file", path)
	}
	for _, define := range t.options.Defines {
		arguments = append(arguments, "-D", define)
	}
	for _, folder := range t.options.Includes {
		arguments = append(arguments, "-I", folder)
	}
	arguments = append(arguments, t.options.Flags...)
	if slices.Contains(arguments, relocatable) {
		// That flag stops at bitcode, for a later link with other files. Here the file is linked alone.
		arguments = append(arguments, "-fno-gpu-rdc", "-D__CLANG_RDC__")
	}
	return arguments, nil
}

// operand keeps clang from reading a file's name as an option or a response file.
func operand(path string) string {
	if strings.HasPrefix(path, "-") || strings.HasPrefix(path, "@") {
		return "./" + path
	}
	return path
}

func (t *Toolchain) run(ctx context.Context, arguments ...string) ([]byte, error) {
	var messages strings.Builder
	command := exec.CommandContext(ctx, t.Clang, arguments...)
	command.Env = append(os.Environ(), "TMPDIR="+t.folder)
	command.Stderr = &messages
	out, err := command.Output()
	if err != nil {
		text := strings.ReplaceAll(strings.TrimRight(messages.String(), "\n"), t.folder, source.BuiltinRoot)
		return nil, fmt.Errorf("%s ended with %w\n%s", t.Clang, err, text)
	}
	return out, nil
}
