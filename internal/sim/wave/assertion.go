package wave

import (
	"github.com/wavecheck/wavecheck/internal/gpu/isa"
)

// Assertion holds the arguments with which the first active lane called __assert_fail.
type Assertion struct {
	Call       uint64 // the object's own address of the call
	Text, File uint64 // pointers to strings
	Line       int
	Lane       int
}

const (
	returnAddress      = 30 // the first of two SGPRs
	assertionArguments = 5  // VGPRs
)

// FailedAssertion describes the trap that a wave is at, if that is the entry of __assert_fail.
func (w *Wave) FailedAssertion() (a Assertion, ok bool) {
	if w.pc.Class != Trap || !w.program.object.FunctionAt(w.pc.Addr).FailsAssertion() {
		return a, false
	}
	lane, _ := span(w.Exec())
	argument := func(i int) uint64 { return uint64(w.vector(isa.Operand{File: isa.Vector}, i)[lane]) }
	following := w.read(w.pc, isa.Operand{File: isa.Scalar, Reg: returnAddress, Count: 2})
	return Assertion{
		Call: following - w.program.base - 4, Lane: int(lane),
		Text: argument(0) | argument(1)<<32, File: argument(2) | argument(3)<<32, Line: int(argument(4)),
	}, true
}
