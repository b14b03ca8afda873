package explain

import (
	"bytes"
	"fmt"

	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/sim/model"
)

// fault explains a failure that one step shows.
func (x *explainer) fault(f *model.Fault, s *model.State) {
	x.at(f.Actor, f.Instr)
	switch {
	case f.Kind == finding.WaitHazard:
		x.hazard(f)
		return
	case f.Kind == finding.WaitState:
		x.tooSoon(f)
		return
	case f.Kind == finding.BadBarrier:
		x.badBarrier(f)
		return
	case f.Kind == model.Unsupported:
		x.Message = f.What
		return
	case f.Expectation != nil:
		x.Location, x.Message = f.Expectation.Location, x.unexpected(f, s)
	case f.Kind == finding.BadAccess:
		x.Message = "bad access: " + f.What + x.neighbourhood(f)
	default:
		x.assertion(f)
	}
	if f.Expectation != nil && x.neverWritten(f.Expectation, s) {
		return
	}
	x.wrongValue(f.Actor)
	if f.Kind == finding.BadAccess && x.miss == nil {
		x.diagnosis = diagnoseAddress(f)
	}
}

func diagnoseAddress(f *model.Fault) diagnosis {
	const plain = "no stale or late value led to this address"
	d, checkIndex := f.Actor.Dispatch, finding.Remedy{Action: finding.CheckIndex}
	if !f.PastLDS {
		return says(plain).fixedBy(checkIndex)
	}
	dynamic := d.LDSBytes - int(d.Kernel.LDSSize)
	if dynamic == 0 && d.Kernel.MayUseDynamicLDS() {
		return says("the launch gives the kernel no dynamic LDS").fixedBy(finding.Remedy{Action: finding.GiveDynamicLDS})
	}
	return says(plain+"; the kernel has %d bytes of LDS of its own, and the launch gives it %d more", d.Kernel.LDSSize, dynamic).fixedBy(checkIndex)
}

// wrongValue explains a wrong result by the read that missed a write, if there is one.
func (x *explainer) wrongValue(failed model.Actor) {
	x.miss = x.findMiss(failed, false)
	lost, exchange := x.lostUpdate(), x.exchangeInRegisters(failed)
	if lost == nil && x.miss == nil && exchange == nil {
		lost = x.lostAmongLanes()
	}
	switch {
	case lost != nil && (x.miss == nil || !x.miss.isHandOver()):
		x.miss, x.diagnosis = nil, *lost
	case x.miss != nil:
		x.diagnosis = x.diagnoseMiss(x.miss)
	case exchange != nil:
		x.diagnosis = *exchange
	case x.turning.hopeless && x.turning.certain:
		x.diagnosis = says("it does not depend on the schedule: every run fails").
			fixedBy(finding.Remedy{Action: finding.CheckComputation, Count: x.waveSize(failed)})
	case x.turning.hopeless:
		x.diagnosis = says("it does not seem to depend on the schedule: every run that was tried fails, and no read misses a write").
			fixedBy(finding.Remedy{Action: finding.CheckComputation, Count: x.waveSize(failed)})
	case x.run == nil && x.last(x.end, func(e *event) bool { return e.reads() && !e.Unshared }) == nil:
		x.diagnosis = says("it does not depend on the schedule: nothing that another wave writes has been read").
			fixedBy(finding.Remedy{Action: finding.CheckComputation, Count: x.waveSize(failed)})
	default:
		x.diagnosis = says("no cache or late request is involved: every read returned the latest write").
			fixedBy(finding.Remedy{Action: finding.CheckLogic, Count: x.waveSize(failed)})
	}
}

func (x *explainer) waveSize(a model.Actor) int {
	if a.Dispatch == nil {
		return x.Machine.Target.WaveSize()
	}
	return a.Dispatch.Kernel.WaveSize()
}

func (x *explainer) hazard(f *model.Fault) {
	counter := f.Load.Access.Counter
	x.Message = "a register is used before the wait that covers its load"
	use, load := Place(f.Actor, f.Instr, "use"), Place(f.Actor, f.Load, "load")
	x.diagnosis = says("%s at %s touches the destination of %s at %s, and %s", f.Instr.Op.Mnemonic, place(f.Actor, f.Instr),
		f.Load.Op.Mnemonic, place(f.Actor, f.Load), x.unawaited(f.Actor, f.Load, f.Instr, "no wait on "+counter.Name(x.Machine.Target)+" lies between them"))
	wait := finding.Remedy{Action: finding.WaitInSameAsm, At: use, Other: load, Subject: counter.WaitForAll(x.Machine.Target)}
	if objectOf(f.Actor).Origin(f.Load.Addr) != nil {
		x.cause, wait.Action = x.cause+"; the compiler made the load and its waits, so this is a fault of the compiler", finding.AddWait
	}
	x.remedies = []finding.Remedy{wait}
	x.Sites = append(x.Sites, Site(f.Actor, f.Load))
	x.Trace = []finding.Step{
		x.step(f.Actor, f.Load, "issues "+f.Load.String(), "no wait covers it"),
		x.step(f.Actor, f.Instr, "executes "+f.Instr.String(), ""),
	}
}

func (x *explainer) neighbourhood(f *model.Fault) string {
	a := x.Memory.Nearest(f.Addr)
	const near = 1 << 20
	switch {
	case !f.Global:
		return ""
	case a == nil || f.Addr+near < a.Base || f.Addr > a.End()+near:
		return fmt.Sprintf(", at %#x, far from every allocation", f.Addr)
	}
	return fmt.Sprintf(", at offset %d of %s, which has %d bytes", int64(f.Addr-a.Base), a.Name, len(a.Bytes))
}

func (x *explainer) unexpected(f *model.Fault, s *model.State) string {
	want := f.Expectation
	got := make([]byte, len(want.Bytes))
	s.Read(want.Addr, got)
	name, is, expected := x.firstDifference(want.Addr, got, want.Bytes)
	return fmt.Sprintf("%s ends as %s, not the expected %s", name, is, expected)
}

// firstDifference names the first scalar in which two contents of a range differ, and gives both values.
func (n Names) firstDifference(addr uint64, one, other []byte) (name, first, second string) {
	if bytes.Equal(one, other) {
		return "", "", ""
	}
	offset := 0
	for one[offset] == other[offset] {
		offset++
	}
	a := n.Memory.Find(addr)
	element := a.ElementAt(addr + uint64(offset))
	start := max(int(a.Base+element.Offset-addr), 0)
	end := min(start+element.Size, len(one))
	return element.Name, element.Format(one[start:end]), element.Format(other[start:end])
}
