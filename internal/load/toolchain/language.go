package toolchain

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// Language is what a file is written in.
type Language uint8

// The languages.
const (
	NotSource Language = iota
	HIP
	CUDA
	IR
	Assembly
)

var extensions = map[string]Language{
	".hip": HIP, ".cpp": HIP, ".cc": HIP, ".cxx": HIP, ".h": HIP, ".hpp": HIP,
	".cu": CUDA, ".cuh": CUDA,
	".ll": IR, ".llir": IR, ".bc": IR,
	".s": Assembly, ".asm": Assembly, ".amdgcn": Assembly,
}

// UsesHeaders reports whether the language is C++, and so built with HIP's headers.
func (l Language) UsesHeaders() bool { return l == HIP || l == CUDA }

// LanguageOf judges by the file's extension.
func LanguageOf(path string) Language { return extensions[strings.ToLower(filepath.Ext(path))] }

func assemblyDialect(path string) string {
	if filepath.Ext(path) == ".S" {
		return "assembler-with-cpp"
	}
	return "assembler"
}

var (
	assemblyTarget = regexp.MustCompile(`(?m)^[\s\x{feff}]*\.amdgcn_target\s+"amdgcn-\w*-\w*-\w*-([^"]+)"`)
	irTarget       = regexp.MustCompile(`(?m)^attributes .*"target-cpu"="([^"]+)"`)
)

// OwnTarget returns the target ID that IR or assembly names, or nothing if the file can be built for any.
func (t *Toolchain) OwnTarget(ctx context.Context, path string) (string, error) {
	switch LanguageOf(path) {
	case Assembly:
		text, err := os.ReadFile(path)
		return firstGroup(assemblyTarget, text), err
	case IR:
		return t.targetOfIR(ctx, path)
	}
	return "", nil
}

// targetOfIR lets clang print the module in one canonical form, whether it was text or bitcode.
func (t *Toolchain) targetOfIR(ctx context.Context, path string) (string, error) {
	arguments := []string{"--target=amdgcn-amd-amdhsa", "-nogpulib", "-Xclang", "-disable-llvm-passes", "-S", "-emit-llvm", "-o", "-", "-x", "ir"}
	module, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	if bytes.HasPrefix(module, []byte("BC")) || bytes.Contains(module, []byte("target triple")) {
		arguments = append(arguments, "-Werror=override-module")
	}
	operands, err := t.operands(path)
	if err != nil {
		return "", err
	}
	if module, err = t.run(ctx, append(arguments, operands...)...); err != nil {
		return "", fmt.Errorf("%s is not LLVM IR for an AMD GPU: %w", path, err)
	}
	return firstGroup(irTarget, module), nil
}

// TestsCUDAArch reports whether CUDA source depends on a macro that only NVIDIA's compiler defines.
func (t *Toolchain) TestsCUDAArch(path string) (bool, error) {
	const macro = "__CUDA_ARCH__"
	if LanguageOf(path) != CUDA || strings.Contains(fmt.Sprint(t.options.Defines, t.options.Flags), macro) {
		return false, nil
	}
	text, err := os.ReadFile(path)
	return bytes.Contains(text, []byte(macro)), err
}

func firstGroup(pattern *regexp.Regexp, text []byte) string {
	if match := pattern.FindSubmatch(text); match != nil {
		return string(match[1])
	}
	return ""
}
