package testkit

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

// Equal fails the test, and lets it go on, if two values differ.
func Equal[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// Must returns the value of a step that is not under test, and panics if the step fails.
func Must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
