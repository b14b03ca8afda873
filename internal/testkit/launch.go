package testkit

import (
	"errors"
	"testing"

	"github.com/wavecheck/wavecheck/internal/check/launch"
	"github.com/wavecheck/wavecheck/internal/gpu/codeobj"
	"github.com/wavecheck/wavecheck/internal/load/toolchain"
)

// Launches builds a source file and returns the launches of its comments, of which there must be one at least.
func Launches(t testing.TB, targetID, path string, flags ...string) []*launch.Spec {
	t.Helper()
	specs, err := Find(launch.Flags{}, Build(t, targetID, path, flags...), Text(t, targetID, path, flags...))
	if err != nil {
		t.Fatal(err)
	}
	return specs
}

// Launch returns the first launch of HIP source text, which is built as by HIP.
func Launch(t testing.TB, targetID, source string, flags ...string) *launch.Spec {
	t.Helper()
	return Launches(t, targetID, Write(t, "test.hip", source), append([]string{"-include", "hip/hip_runtime.h"}, flags...)...)[0]
}

// Find returns the launches that a command line with one object would check.
func Find(flags launch.Flags, o *codeobj.Object, text []byte) ([]*launch.Spec, error) {
	finder, err := launch.NewFinder(flags)
	if err != nil {
		return nil, err
	}
	specs, err := finder.Find(o, text)
	if err != nil {
		return nil, err
	}
	return specs, finder.Unmatched()
}

// Text returns a source file as the compiler sees it.
func Text(t testing.TB, targetID, path string, flags ...string) []byte {
	t.Helper()
	tools, err := toolchain.New(toolchain.Options{Headers: toolchain.Builtin, Flags: flags})
	if err != nil {
		t.Fatal(err)
	}
	text, err := tools.Text(t.Context(), path, targetID)
	if err := errors.Join(err, tools.Close()); err != nil {
		t.Fatal(err)
	}
	return text
}
