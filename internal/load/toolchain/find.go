package toolchain

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// The range of versioned names that are tried, such as clang-22.
const newestClang, oldestClang = 40, 17

// FindClang returns the clang that was named, else ROCM_PATH's, else the newest on PATH.
func FindClang(named string) (string, error) {
	if named != "" {
		path, err := exec.LookPath(named)
		if err != nil {
			return "", fmt.Errorf("no clang: %w", err)
		}
		return path, nil
	}
	var candidates []string
	if root := os.Getenv("ROCM_PATH"); root != "" {
		for _, folder := range []string{"llvm/bin", "lib/llvm/bin", "bin"} {
			candidates = append(candidates, filepath.Join(root, folder, "clang"))
		}
	}
	// Versioned names come first, since a distribution's plain clang is often too old for recent GPUs.
	for version := newestClang; version >= oldestClang; version-- {
		candidates = append(candidates, fmt.Sprint("clang-", version))
	}
	for _, candidate := range append(candidates, "amdclang", "clang") {
		if path, err := exec.LookPath(candidate); err == nil {
			return path, nil
		}
	}
	return "", errors.New("no clang in ROCM_PATH or PATH: install clang and lld, or name one with --clang")
}

// findROCm returns the root of the ROCm whose headers are to be used, or nothing for the stand-ins.
func findROCm(headers string) (string, error) {
	if headers == Builtin {
		return "", nil
	}
	named := os.Getenv("ROCM_PATH")
	roots := []string{named}
	if named == "" {
		roots = []string{"/opt/rocm", "/usr"}
	}
	for _, root := range roots {
		if _, err := os.Stat(filepath.Join(root, "include/hip/hip_runtime.h")); err == nil {
			return root, nil
		}
	}
	if headers == ROCm {
		return "", fmt.Errorf("no include/hip/hip_runtime.h in %s: set ROCM_PATH, or use --headers builtin", cmp.Or(named, "/opt/rocm or /usr"))
	}
	return "", nil
}
