package toolchain

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"regexp"
	"strings"
)

// From LLVM 24 on, a triple names the GPU: amdgpu9.42-amd-amdhsa is gfx942, and amdgpu9.4-amd-amdhsa is gfx9-4-generic.
const gpuTriple = `amdg(?:cn|pu([\d.a-f]*))-amd-amdhsa`

var (
	assemblyTarget = regexp.MustCompile(`(?m)^[\s\x{feff}]*\.amdgcn_target\s+"amdg[\w.]+-\w*-\w*-\w*-([^"]+)"`)
	irTarget       = regexp.MustCompile(`(?m)^attributes .*"target-cpu"="([^"]+)"`)
	textTriple     = regexp.MustCompile(`target triple = "` + gpuTriple)
	bitcodeTriple  = regexp.MustCompile(gpuTriple)
	// A compiler sets these once it has chosen a GPU, and so a wave size and intrinsics.
	tunedForOneGPU = regexp.MustCompile(`(?m)^attributes .*"(amdgpu-waves-per-eu|amdgpu-no-[\w-]+|target-features)"`)
)

// OwnTarget returns the target ID that IR or assembly names, if any. A file that names none may still suit only one.
func (t *Toolchain) OwnTarget(ctx context.Context, path string) (id string, suitsAny bool, err error) {
	switch LanguageOf(path) {
	case Assembly:
		text, err := os.ReadFile(path)
		return firstGroup(assemblyTarget, text), false, err
	case IR:
		return t.targetOfIR(ctx, path)
	}
	return "", true, nil
}

// targetOfIR lets clang print the module in one canonical form, whether it was text or bitcode.
func (t *Toolchain) targetOfIR(ctx context.Context, path string) (id string, suitsAny bool, err error) {
	arguments := []string{"--target=amdgcn-amd-amdhsa", "-nogpulib", "-Xclang", "-disable-llvm-passes", "-S", "-emit-llvm", "-o", "-", "-x", "ir"}
	module, err := os.ReadFile(path)
	if err != nil {
		return "", false, err
	}
	triple, isBitcode := textTriple, bytes.HasPrefix(module, []byte("BC"))
	if isBitcode {
		triple = bitcodeTriple
	}
	if match := triple.FindSubmatch(module); match != nil {
		id = gpuOfVersion(string(match[1]))
	} else if isBitcode || bytes.Contains(module, []byte("target triple")) {
		arguments = append(arguments, "-Werror=override-module")
	}
	operands, err := t.operands(path)
	if err != nil {
		return "", false, err
	}
	if module, err = t.run(ctx, append(arguments, operands...)...); err != nil {
		return "", false, fmt.Errorf("%s is not LLVM IR for an AMD GPU that this compiler reads: %w", path, err)
	}
	return cmp.Or(firstGroup(irTarget, module), id), !tunedForOneGPU.Match(module), nil
}

func gpuOfVersion(version string) string {
	major, minor, _ := strings.Cut(version, ".")
	switch {
	case major == "":
		return ""
	case len(minor) == 2:
		return "gfx" + major + minor
	}
	return "gfx" + strings.ReplaceAll(version, ".", "-") + "-generic"
}

func firstGroup(pattern *regexp.Regexp, text []byte) string {
	if match := pattern.FindSubmatch(text); match != nil {
		return string(match[1])
	}
	return ""
}
