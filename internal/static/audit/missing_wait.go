package audit

import (
	"fmt"
	"slices"

	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/gpu/access"
	"github.com/wavecheck/wavecheck/internal/gpu/isa"
	"github.com/wavecheck/wavecheck/internal/static/flow"
)

var missingWait = &Rule{
	Name:  "missing-wait",
	Title: "A register is used before the wait that covers its load",
	Reason: `Registers have no interlock. Until a wait covers a load, reading its register gives the old value,
and writing it can be undone. The compiler waits for its own loads, but takes the output of an asm
statement to be ready at once, and may move a use ahead of a wait in the next statement.

It is an error if the use follows the load with no branch between. It is a warning otherwise, since
the path may never be taken, or only by other lanes. It is a note if the register is only
overwritten, on a path that skips the wait, as where a pipelined loop runs no turn.`,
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
	var uses []earlyUse
	for _, load := range p.Memory {
		in := &p.Insts[load]
		// From gfx12 on, image loads have counters that are not modelled.
		if !in.Dst[0].IsReg() || in.Op.Class == isa.Call || in.Op.Space == isa.Image && p.Target.HasScalarCounter() {
			continue
		}
		flight := p.FlightOf(load)
		if flight.Touching = in.Dst[0]; flight.Counter == access.NoCounter {
			continue
		}
		uses = uses[:0]
		awaited := p.Follow(flight, func(i int) bool {
			use, touched, atRisk := p.useOf(load, i)
			if touched {
				uses = append(uses, use)
			}
			return atRisk
		})
		for _, use := range uses {
			p.report(use.inst, p.diagnoseUse(flight, use, awaited))
		}
	}
}

// earlyUse is an instruction that touches the result of an outstanding load.
type earlyUse struct {
	inst  int
	reads bool
}

// useOf says whether instruction i touches the result of an outstanding load, and whether that is still at risk after it.
func (p *pass) useOf(load, i int) (use earlyUse, touched, atRisk bool) {
	var buffer [isa.MaxRegs]isa.Operand
	in, result := &p.Insts[i], p.Insts[load].Dst[0]
	switch {
	case slices.ContainsFunc(in.Reads(buffer[:0]), result.Overlaps):
		return earlyUse{i, true}, true, false
	case !slices.ContainsFunc(in.Writes(buffer[:0]), result.Overlaps):
		return earlyUse{}, false, true
	case p.returnsAfter(load, i):
		return earlyUse{}, false, in.Dst[0] != result
	}
	return earlyUse{i, false}, true, false
}

func (p *pass) diagnoseUse(flight flow.Flight, use earlyUse, awaitedElsewhere bool) diagnosis {
	verb := "overwritten"
	if use.reads {
		verb = "read"
	}
	d := diagnosis{
		finding.Error, fmt.Sprintf("a register is %s before the wait that covers its load", verb),
		fmt.Sprintf("%s is still outstanding on %s", p.Insts[flight.Inst].Op.Mnemonic, flight.Counter.Name(p.Target)),
		"wait for the load first; in inline assembly, put the load and its wait in one statement",
	}
	switch {
	case p.Straight(flight.Inst, use.inst):
		return d
	case !use.reads && awaitedElsewhere && p.BlockOf(flight.Inst) != p.BlockOf(use.inst):
		return d.doubted(finding.Note, "other paths wait, and this one, which has no use for the result, may never be taken")
	}
	return d.doubted(finding.Warning, "a branch or a change of lanes lies between the two")
}

// returnsAfter reports whether instruction second is a load that writes its registers after the load first does.
func (p *pass) returnsAfter(first, second int) bool {
	a, b := p.Access(first), p.Access(second)
	return a.Counter == b.Counter && !a.Unordered && !b.Unordered && (a.Counter == access.LDSCounter || p.Target.LoadsReturnInOrder())
}
