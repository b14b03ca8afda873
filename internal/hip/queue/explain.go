package queue

import (
	"fmt"
	"slices"

	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/hip/shim"
	"github.com/wavecheck/wavecheck/internal/hip/verdict"
	"github.com/wavecheck/wavecheck/internal/sim/memory"
	"github.com/wavecheck/wavecheck/internal/sim/plan"
)

// explain adds what the runtime knows to what the machine found.
func (g *GPUs) explain() error {
	f := g.simulation.Failure()
	d := f.Dispatch
	if f.Unsupported {
		return g.failRunning(verdict.UnsupportedError(fmt.Sprintf("%s, in %s", f.Message, d.Kernel.ShortName())))
	}
	if !g.simulation.Faulted() && g.operationOf(d).stream.client.launchFailed {
		return g.failRunning(verdict.UnsupportedError(d.Kernel.ShortName() + " waits for a kernel that is unsupported"))
	}
	found := foundIn(d, f.Finding)
	switch freed := g.Heap.FreedAt(f.Unmapped); {
	case found.Advises(finding.LaunchResident):
		found.Advise(append(found.Remedies, finding.Remedy{Action: finding.SimulateLargerGPU, Count: d.Resident})...)
	case f.Barred != nil:
		g.blameAccess(found, f.Barred, d)
	case freed != "":
		found.Message, found.Cause = "bad access: a use of "+freed+" after it was freed", "the program freed it before this kernel ended"
		found.Advise(finding.Remedy{Action: finding.FreeAfterUse})
	case f.Unmapped-shim.ArenaBase >= shim.ArenaBytes && g.operationOf(d).stream.client.Memory().Read(f.Unmapped, []byte{0}) == nil:
		if g.operationOf(d).Kernel.PageIn != nil {
			return g.failRunning(verdict.UnsupportedError("XNACK for host memory that no argument leads to, in " + d.Kernel.ShortName()))
		}
		found.Cause = "the address is in the program's own memory, which no GPU can reach"
		found.Advise(finding.Remedy{Action: finding.ShareWithGPU})
	}
	if !g.simulation.Faulted() {
		g.blameTurns(found)
		found.Cause += g.describeProcesses()
	}
	g.simulation.Stop()
	return found
}

// foundIn names the launch that a finding belongs to, if there is one.
func foundIn(d *plan.Dispatch, f finding.Finding) *verdict.FoundError {
	if d == nil {
		return &verdict.FoundError{Finding: f}
	}
	return &verdict.FoundError{Finding: f, Kernel: d.Kernel.ShortName(), Launch: fmt.Sprintf("grid=%s block=%s", d.Grid, d.Block)}
}

// blameAccess explains a use of memory that is there, but not for this GPU or this process.
func (g *GPUs) blameAccess(found *verdict.FoundError, a *memory.Allocation, d *plan.Dispatch) {
	device := d.Device
	remedy := finding.Remedy{Action: finding.GrantAccess, Count: device}
	switch b := g.Heap.BlockAt(a.Base); {
	case !a.HeldBy(d.Process):
		found.Cause, remedy = a.Name+" is not open in this process, where its address means nothing", finding.Remedy{Action: finding.OpenHandle}
	case b != nil && b.Mapped():
		found.Cause, remedy.Subject = fmt.Sprintf("%s is mapped, but GPU %d has not been given that access to it", a.Name, device), "hipMemSetAccess"
	case a.Bars(a.Home, false):
		found.Cause, remedy = a.Name+" belongs to a graph, which has not yet allocated it, or has freed it", finding.Remedy{Action: finding.FreeAfterUse}
	default:
		found.Cause = fmt.Sprintf("%s lies on GPU %d, and GPU %d has no peer access to that", a.Name, a.Home, device)
		remedy.Subject = fmt.Sprintf("hipSetDevice(%d) and hipDeviceEnablePeerAccess(%d, 0)", device, a.Home)
	}
	found.Advise(remedy)
}

// blameTurns adds to a hang the cooperative launch that waits for its turn behind a running one, if there is one.
func (g *GPUs) blameTurns(found *verdict.FoundError) {
	for _, s := range g.busy {
		next := s.pending[0]
		if next.started || next.Kernel == nil || !next.Kernel.Cooperative {
			continue
		}
		if slices.ContainsFunc(g.running, func(op *Operation) bool {
			return op.Kernel.Cooperative && op.Kernel.Device == next.Kernel.Device && slices.Contains(next.After, op)
		}) {
			found.Cause += fmt.Sprintf("\n%s in %s cannot start: the cooperative launches of one GPU run in turn", next.Kernel.Kernel.ShortName(), next.Work.Stream)
			found.Advise(finding.Remedy{Action: finding.LaunchPlainly})
			return
		}
	}
}
