//go:build !amd64

package simd

func hostRoutines() Routines { return Portable }
