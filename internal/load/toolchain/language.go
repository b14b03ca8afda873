package toolchain

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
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

// TestsCUDAArch reports whether CUDA source depends on a macro that only NVIDIA's compiler defines.
func (t *Toolchain) TestsCUDAArch(path string) (bool, error) {
	const macro = "__CUDA_ARCH__"
	if LanguageOf(path) != CUDA || strings.Contains(fmt.Sprint(t.options.Defines, t.options.Flags), macro) {
		return false, nil
	}
	text, err := os.ReadFile(path)
	return bytes.Contains(text, []byte(macro)), err
}
