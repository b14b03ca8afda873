package monitor

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/gpu/codeobj"
	"github.com/wavecheck/wavecheck/internal/sim/model"
)

func (f *Fences) report(store volatileStore, h hearsay, s *sourceSite, by model.Actor, address uint64) {
	scope := store.scopeWith(by)
	lacksRelease, via := h.released < scope, cmp.Or(h.lock, h.signal)
	if lacksRelease {
		via = h.signal
	}
	allocation := f.space.Find(address)
	if via == nil || via.isReported || allocation == nil {
		return
	}
	via.isReported = true
	earlier, later, link := f.party(store.site, store.actor), f.party(s, by), f.party(via, by)
	subject := allocation.ElementAt(address).Name
	lack, remedy := "release at %s scope lies between step 1 and %s, which signals it", finding.Remedy{Action: finding.MakeRelease, Other: earlier.Place}
	if !lacksRelease {
		lack, remedy = "acquire at %s scope lies between %s, which takes the lock, and step 2", finding.Remedy{Action: finding.MakeAcquire, Other: later.Place}
	}
	remedy.At, remedy.Scope = link.Place, scope.String()
	found := finding.Finding{
		Kind: finding.MissingFence, Severity: finding.Warning, Location: cmp.Or(link.Place.Location, earlier.Place.Location, later.Place.Location, by.Dispatch.Kernel.Declaration()),
		Message: fmt.Sprintf("%s passes from %s to %s without the fence that it needs", subject, earlier, later),
		Trace:   []finding.Step{earlier.step(subject), later.step(subject)},
		Sites:   []finding.Site{link.Site, later.Site, earlier.Site},
		Cause: "in the source, no " + fmt.Sprintf(lack, scope, link) +
			"\nvolatile is no fence; the two are in order here only because of how this target compiles it",
	}
	found.Advise(remedy)
	if !slices.ContainsFunc(f.reports, func(r Report) bool { return r.Fix == found.Fix }) {
		f.reports = append(f.reports, Report{found, by.Dispatch})
	}
}

// party gives no line to an instruction that the compiler has merged from several, since a neighbour's would mislead.
func (f *Fences) party(s *sourceSite, a model.Actor) Party {
	p := PartyAt(waveName(a.Dispatch, a.Group, a.Wave), f.object, &s.instr.Inst)
	if slices.ContainsFunc(f.object.Frames(s.instr.Addr), func(frame codeobj.Frame) bool { return frame.Line == 0 }) {
		p.Place.Location = finding.Location{}
	}
	return p
}
