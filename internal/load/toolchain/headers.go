package toolchain

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/wavecheck/wavecheck/include"
	"github.com/wavecheck/wavecheck/internal/finding/source"
)

//go:embed headers
var headers embed.FS

const standIns = "headers/builtin/hip"

func writeHeaders(folder string) error {
	var hide, restore strings.Builder
	for _, name := range plainNames() {
		fmt.Fprintf(&hide, "#pragma push_macro(%q)\n#undef %[1]s\n", name)
		fmt.Fprintf(&restore, "#pragma pop_macro(%q)\n", name)
	}
	return errors.Join(os.CopyFS(folder, headers), os.CopyFS(folder, include.Files),
		os.WriteFile(filepath.Join(folder, standIns, "hide_macros.h"), []byte(hide.String()), 0o600),
		os.WriteFile(filepath.Join(folder, standIns, "restore_macros.h"), []byte(restore.String()), 0o600))
}

// plainNames lists the words in the stand-ins that a user's macro, such as -DN=64, could replace.
var plainNames = sync.OnceValue(func() []string {
	var text []byte
	paths, _ := fs.Glob(headers, standIns+"/*") // embedded files can always be read
	for _, path := range paths {
		contents, _ := headers.ReadFile(path)
		text = append(text, contents...)
	}
	text = regexp.MustCompile(`(?m)//.*|^#\s*(if|include|pragma).*`).ReplaceAll(text, nil)
	names := map[string]bool{}
	for _, word := range regexp.MustCompile(`\b[A-Za-z]\w*`).FindAll(text, -1) {
		names[string(word)] = true
	}
	for _, own := range regexp.MustCompile(`#define (\w+)`).FindAllSubmatch(text, -1) {
		delete(names, string(own[1]))
	}
	// C++ lets no macro have an operator's name.
	return slices.DeleteFunc(slices.Sorted(maps.Keys(names)), func(name string) bool { return name == "and" || name == "or" || name == "xor" })
})

func (t *Toolchain) headerArguments(language Language) []string {
	embedded := func(name string) string { return filepath.Join(t.folder, "headers", name) }
	arguments := []string{"-ffile-prefix-map=" + t.folder + "=" + source.BuiltinRoot, "-isystem", embedded("common"), "-idirafter", t.folder}
	if t.rocm != "" {
		arguments = append(arguments, "--rocm-path="+t.rocm, "-idirafter", filepath.Join(t.rocm, "include"), "-D__HIP_PLATFORM_AMD__",
			"-include", embedded("common/wavecheck_rocm.h"))
	} else {
		arguments = append(arguments, "-nogpuinc", "-nogpulib", "-isystem", embedded("builtin"), "-include", embedded("builtin/hip/host_defines.h"))
	}
	if slices.Contains(t.options.Flags, "-mwavefrontsize64") {
		arguments = append(arguments, "-D__WAVECHECK_WAVE64") // clang has no macro for it
	}
	if language == CUDA {
		arguments = append(arguments, "-isystem", embedded("cuda"), "-include", embedded("cuda/cuda_runtime.h"))
	}
	return arguments
}
