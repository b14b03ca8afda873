package audit

import (
	"fmt"

	"github.com/wavecheck/wavecheck/internal/finding"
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
	for _, load := range p.Memory {
		in := &p.Insts[load]
		// From gfx12 on, image loads have counters that are not modelled.
		if !in.Dst[0].IsReg() || in.Op.Class == isa.Call || in.Op.Space == isa.Image && p.Target.HasScalarCounter() {
			continue
		}
		for flight := range p.Flights(load) {
			flight.Touching = in.Dst[0]
			p.judgeUses(flight)
		}
	}
}

func (p *pass) judgeUses(flight flow.Flight) {
	var uses []flow.EarlyUse
	collect := func(i int) bool {
		use, touched, atRisk := p.UseOf(flight, i)
		if touched {
			uses = append(uses, use)
		}
		return atRisk
	}
	awaited := p.Follow(flight, collect)
	// A flat load needs its second counter only if it goes to LDS.
	if len(uses) == 0 || flight.Counter != p.Access(flight.Inst).Counter && !p.InLDS(flight.Inst) {
		return
	}
	if p.BlockOf(uses[0].Inst) != p.BlockOf(flight.Inst) || uses[0].Inst <= flight.Inst {
		uses = nil
		p.FollowFeasible(flight, collect)
	}
	for _, use := range uses {
		p.report(use.Inst, p.diagnoseUse(flight, use, awaited))
	}
}

func (p *pass) diagnoseUse(flight flow.Flight, use flow.EarlyUse, awaitedElsewhere bool) diagnosis {
	verb := "overwritten"
	if use.Reads {
		verb = "read"
	}
	d := diagnosis{
		severity: finding.Error,
		message:  fmt.Sprintf("a register is %s before the wait that covers its load", verb),
		cause:    fmt.Sprintf("%s is still outstanding on %s", p.Insts[flight.Inst].Op.Mnemonic, flight.Counter.Name(p.Target)),
		remedy:   p.await(finding.AwaitLoad, flight),
	}
	switch {
	case p.Straight(flight.Inst, use.Inst):
		return d
	case !use.Reads && awaitedElsewhere && p.BlockOf(flight.Inst) != p.BlockOf(use.Inst):
		return d.doubted(finding.Note, "other paths wait, and this one, which has no use for the result, may never be taken")
	}
	return d.doubted(finding.Warning, "a branch or a change of lanes lies between the two")
}
