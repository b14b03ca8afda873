package monitor

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/gpu/access"
	"github.com/wavecheck/wavecheck/internal/gpu/codeobj"
	"github.com/wavecheck/wavecheck/internal/gpu/isa"
)

// Party is an instruction of some wave, or a copy or a fill, as a report names it.
type Party struct {
	Actor   string // "workgroup 1 wave 0"
	Place   finding.Place
	Site    finding.Site
	Work    string // the HIP call and its stream, where they matter: "hipMemsetAsync on the null stream"
	Stream  string
	InGraph bool
	Value   string // what it wrote, if that is known
}

// PartyAt describes an instruction. Its Place.What is "load", "store", "atomic" or "barrier".
func PartyAt(actor string, o *codeobj.Object, in *isa.Inst) Party {
	p := Party{
		Actor: actor,
		Place: finding.Place{Location: o.Location(in.Addr), Address: in.Addr, What: cmp.Or(nouns[in.Op.Class], "barrier")},
		Site:  finding.Site{Address: in.Addr, Instruction: in.String()},
	}
	frames := o.Frames(in.Addr)
	if i := slices.IndexFunc(frames, func(f codeobj.Frame) bool { return f.Location == p.Place.Location }); i >= 0 {
		p.Place.Column = frames[i].Column
	}
	if f := o.FunctionAt(in.Addr); f != nil {
		p.Site.Function = f.Name()
	}
	return p
}

var (
	nouns = map[isa.Class]string{isa.Load: "load", isa.Store: "store", isa.Atomic: "atomic"}
	verbs = map[string]string{"load": "loads", "store": "stores", "load into LDS": "stores", "atomic": "updates", "read": "reads", "write": "writes"}
)

func (p Party) isInstruction() bool { return p.Site.Instruction != "" }

func (p Party) reads() bool { return p.Place.What == "load" || p.Place.What == "read" }

// String gives "the store at ring.hip:14", or "the write by hipMemsetAsync on the null stream".
func (p Party) String() string {
	if p.isInstruction() || p.Place.File != "" {
		return p.Place.String()
	}
	return fmt.Sprintf("the %s by %s", p.Place.What, cmp.Or(p.Work, p.Actor))
}

func (p Party) step(subject string) finding.Step {
	step := finding.Step{Actor: p.Actor, Location: p.Place.Location, Site: p.Site, Action: verbs[p.Place.What] + " " + subject, Note: p.Stream}
	if p.Value != "" {
		step.Action += " = " + p.Value
	}
	return step
}

// Link is what the chain from one access to another lacks.
type Link uint8

// The links. Race.Via is the instruction that a comment names.
const (
	NoChain     Link = iota // between workgroups, nothing leads from one to the other
	NoBarrier               // within a workgroup; or, with Via, between the earlier access and another wave's release
	NoWait                  // the earlier access can be in flight at the barrier or the release Via, or at the later one of its own wave
	NoRelease               // it can be in flight, or dirty in a cache, at the deliberate write Via
	NoAcquire               // the reader does not empty its caches after the deliberate read Via
	NarrowScope             // Via, which is one of the two, is deliberate only within too narrow a scope
	LostUpdate              // they are the load and the store, or two stores, of an update whose load is Via
	SameStore               // two lanes of one store
	NoEvent                 // their streams are not ordered
)

// Harm is what became of a run in which a suspect had its other value.
type Harm struct {
	// Change says what differed, such as "out[3] ends as 7 instead of 9". It is empty if nothing did.
	Change string
	// Untried says why there was no second run. The suspect then counts as an error.
	Untried string
	// SameValue is set if there was no other value to try.
	SameValue bool
}

// String says what the other order of a race does.
func (h Harm) String() string {
	switch {
	case h.SameValue:
		return "in this run, either order gives the same value"
	case h.Untried != "":
		return "the other order was not tried, since " + h.Untried
	case h.Change != "":
		return "in a second run, with the value of the other order, " + h.Change
	}
	return "no result changed in a second run with the value of the other order"
}

// Race is two unordered accesses to one byte. An Access of a copy or a fill has the Place.What "read" or "write".
type Race struct {
	Earlier, Later Party
	Subject        string       // the variable, or the place in an allocation
	Scope          access.Scope // the narrowest that holds both
	Link           Link
	Via            Party
	Wait           string // for NoWait, the instruction that would cover the earlier access
	Harm           Harm
}

// Finding words the race. The caller adds the target and the input.
func (r *Race) Finding() finding.Finding {
	f := finding.Finding{
		Kind: finding.Race, Severity: finding.Error, Location: cmp.Or(r.Later.Place.Location, r.Earlier.Place.Location),
		Message: fmt.Sprintf("race on %s between %s and %s", r.Subject, r.Earlier, r.Later),
		Trace:   []finding.Step{r.Earlier.step(r.Subject), r.Later.step(r.Subject)},
		Sites:   []finding.Site{},
	}
	for _, p := range []Party{r.Later, r.Earlier} {
		if p.isInstruction() {
			f.Sites = append(f.Sites, p.Site)
		}
	}
	switch {
	case r.Link == SameStore:
		f.Message = fmt.Sprintf("race on %s between the lanes of %s", r.Subject, r.Later)
	case r.Link == NoAcquire:
		f.Kind, f.Message = finding.MissingAcquire, fmt.Sprintf("%s can miss the write to %s by %s", r.Later, r.Subject, r.Earlier)
	case r.Later.String() == r.Earlier.String():
		f.Message = fmt.Sprintf("race on %s between two waves in %s", r.Subject, r.Later)
	}
	cause, remedy := r.diagnose()
	f.Advise(remedy)
	if f.Cause = cause + "\n" + r.Harm.String(); r.Harm.Change == "" && r.Harm.Untried == "" {
		f.Severity = finding.Warning
	}
	return f
}

func (r *Race) diagnose() (cause string, remedy finding.Remedy) {
	remedy = finding.Remedy{At: r.Later.Place, Other: r.Earlier.Place, Scope: r.Scope.String()}
	switch r.Link {
	case NoBarrier:
		cause, remedy.Action = "no barrier lies between steps 1 and 2", finding.AddBarrier
		if r.Via.isInstruction() {
			cause = fmt.Sprintf("another wave of its workgroup signals with %s, and no barrier makes it wait for step 1", r.Via)
			remedy.At = r.Via.Place
		}
	case NoWait:
		cause, remedy.Action, remedy.Subject = "no wait covers step 1 before step 2", finding.AddWait, r.Wait
		if r.Via.isInstruction() {
			cause, remedy.At = fmt.Sprintf("step 1 can still be in flight at %s, which does not wait for it", r.Via), r.Via.Place
		}
		if r.Wait == "" {
			remedy.Action = finding.FenceBarrier
		}
	case NoRelease:
		cause = fmt.Sprintf("%s signals that step 1 is done, but nothing before it makes step 1 complete and visible at %s scope", r.Via, r.Scope)
		remedy.Action, remedy.At = finding.MakeRelease, r.Via.Place
	case NoAcquire:
		cause = fmt.Sprintf("%s learns that step 1 is done, but no acquire follows it, so step 2 can find an old line in a cache", r.Via)
		remedy.Action, remedy.At, remedy.Other = finding.MakeAcquire, r.Via.Place, r.Later.Place
		if r.Via.Place.What == "barrier" {
			remedy.Action = finding.FenceBarrier
		}
	case NarrowScope:
		cause = fmt.Sprintf("%s is atomic only within a scope that leaves the other wave out", r.Via)
		remedy.Action, remedy.At, remedy.Other = finding.WidenScope, r.Via.Place, finding.Place{}
	case LostUpdate:
		cause = "several threads load " + r.Subject + " and store it again, and nothing keeps one update from undoing another"
		remedy.Action, remedy.At, remedy.Other, remedy.Subject = finding.UpdateAtomically, r.writer().Place, r.Via.Place, r.Subject
	case SameStore:
		cause, remedy.Action = "two lanes store different values to it at once, and either may win", finding.StoreFromOneLane
	case NoEvent:
		cause = fmt.Sprintf("nothing orders %s and %s", r.Earlier.Work, r.Later.Work)
		remedy.Action, remedy.Subject = finding.OrderStreams, r.Earlier.Stream+" and "+r.Later.Stream
		if r.Earlier.InGraph && r.Later.InGraph {
			remedy.Action = finding.OrderInGraph
		}
	case NoChain:
		cause, remedy.Action = "nothing orders steps 1 and 2, and they are not both atomic", finding.HandOver
	}
	return cause, remedy
}

// writer prefers the later of two.
func (r *Race) writer() Party {
	if r.Later.reads() {
		return r.Earlier
	}
	return r.Later
}
