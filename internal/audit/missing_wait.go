package audit

import (
	"fmt"
	"slices"

	"github.com/wavecheck/wavecheck/internal/access"
	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/isa"
)

var missingWait = &Rule{
	Name:  "missing-wait",
	Title: "A register is used before the wait that covers its load",
	Reason: `Registers have no interlock. Until a wait covers a load, reading its register gives the old value,
and writing it can be undone. The compiler waits for its own loads, but takes the output of an asm
statement to be ready at once, and may move a use ahead of a wait in the next statement.

It is an error if the use follows the load with no branch between. It is a warning otherwise, since
the path may never be taken, or only by other lanes.`,
	Fix:    "put the load and its wait in one asm statement.",
	Target: "gfx942",
	Example: `__global__ void twice(int *cell) {
  int value;
  asm volatile("global_load_dword %0, %1, off sc1" : "=v"(value) : "v"(cell));
  *cell = 2 * value;
}`,
	Corrected: `__global__ void twice(int *cell) {
  int value;
  asm volatile("global_load_dword %0, %1, off sc1\n s_waitcnt vmcnt(0)" : "=v"(value) : "v"(cell));
  *cell = 2 * value;
}`,
	check: checkMissingWait,
}

func checkMissingWait(p *pass) {
	for _, load := range p.Memory {
		in := &p.Insts[load]
		// From gfx12 on, image loads have counters that are not modelled.
		if !in.Dst[0].IsReg() || in.Op.Class == isa.Call || in.Op.Space == isa.Image && p.Target.HasScalarCounter() {
			continue
		}
		flight := p.FlightOf(load)
		if flight.Touching = in.Dst[0]; flight.Counter != access.NoCounter {
			p.Follow(flight, func(i int) bool { return p.judgeUse(load, flight.Counter, i) })
		}
	}
}

// judgeUse reports instruction i if it touches the result of an outstanding load, and says whether the result is still at risk after it.
func (p *pass) judgeUse(load int, counter access.Counter, i int) bool {
	var buffer [isa.MaxRegs]isa.Operand
	in, result := &p.Insts[i], p.Insts[load].Dst[0]
	verb := "read"
	if !slices.ContainsFunc(in.Reads(buffer[:0]), result.Overlaps) {
		if verb = "overwritten"; !slices.ContainsFunc(in.Writes(buffer[:0]), result.Overlaps) {
			return true
		}
		if p.returnsAfter(load, i) {
			return in.Dst[0] != result
		}
	}
	d := diagnosis{
		finding.Error, fmt.Sprintf("a register is %s before the wait that covers its load", verb),
		fmt.Sprintf("%s is still outstanding on %s", p.Insts[load].Op.Mnemonic, counter.Name(p.Target)),
		"wait for the load first; in inline assembly, put the load and its wait in one statement",
	}
	if !p.Straight(load, i) {
		d = d.doubted(finding.Warning, "a branch or a change of lanes lies between the two")
	}
	p.report(i, d)
	return false
}

// returnsAfter reports whether instruction second is a load that writes its registers after the load first does.
func (p *pass) returnsAfter(first, second int) bool {
	a, b := p.Access(first), p.Access(second)
	return a.Counter == b.Counter && !a.Unordered && !b.Unordered && (a.Counter == access.LDSCounter || p.Target.LoadsReturnInOrder())
}
