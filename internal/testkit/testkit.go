// Package testkit builds code objects for tests. A missing clang fails the test.
package testkit

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/wavecheck/wavecheck/internal/gpu/codeobj"
	"github.com/wavecheck/wavecheck/internal/load/toolchain"
)

// HIP builds HIP source text with the stand-in headers. hip_runtime.h is already included, so line 1 is the text's own.
func HIP(t testing.TB, targetID, source string, flags ...string) *codeobj.Object {
	t.Helper()
	return Build(t, targetID, Write(t, "test.hip", source), append([]string{"-include", "hip/hip_runtime.h"}, flags...)...)
}

// Assembly builds assembly text.
func Assembly(t testing.TB, targetID, source string, flags ...string) *codeobj.Object {
	t.Helper()
	return Build(t, targetID, Write(t, "test.s", source), flags...)
}

// Write puts text in a new temporary folder and returns the file's path.
func Write(t testing.TB, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// Build builds a source file in the language that its extension names.
func Build(t testing.TB, targetID, path string, flags ...string) *codeobj.Object {
	t.Helper()
	return build(t, flags, func(tools *toolchain.Toolchain) (*codeobj.Object, error) {
		return tools.Object(t.Context(), path, targetID)
	})
}

// Code is Build without the parsing: it returns the ELF file.
func Code(t testing.TB, targetID, path string, flags ...string) []byte {
	t.Helper()
	return build(t, flags, func(tools *toolchain.Toolchain) ([]byte, error) { return tools.Build(t.Context(), path, targetID) })
}

func build[T any](t testing.TB, flags []string, with func(*toolchain.Toolchain) (T, error)) T {
	t.Helper()
	tools, err := toolchain.New(toolchain.Options{Headers: toolchain.Builtin, Flags: flags})
	if err != nil {
		t.Fatal(err)
	}
	built, err := with(tools)
	if err := tools.Close(); err != nil {
		t.Error(err)
	}
	if err != nil {
		t.Fatal(err)
	}
	return built
}

// Function returns the function, or kernel, that a name means.
func Function(t testing.TB, o *codeobj.Object, name string) *codeobj.Function {
	t.Helper()
	for _, f := range o.Functions {
		if f.Matches(name) {
			return f
		}
	}
	t.Fatalf("%v has no function %s", o, name)
	return nil
}

// Variable returns the variable with a name.
func Variable(t testing.TB, o *codeobj.Object, name string) *codeobj.Variable {
	t.Helper()
	for _, v := range o.Variables {
		if v.Name() == name {
			return v
		}
	}
	t.Fatalf("%v has no variable %s", o, name)
	return nil
}
