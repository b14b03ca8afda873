package explain

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/gpu/isa"
	"github.com/wavecheck/wavecheck/internal/sim/model"
	"github.com/wavecheck/wavecheck/internal/sim/wave"
)

// How many steps a reader is shown. Once the cause is known, more would only hide it. The saved run has them all.
const longestTrace, explainedTrace = 20, 12

func (x *explainer) step(a model.Actor, in *wave.Instr, action, note string) finding.Step {
	return finding.Step{Actor: x.Actor(a), Location: Place(a, in, "").Location, Site: Site(a, in), Action: action, Note: note}
}

// shownEvents picks the evidence, and then the latest events that concern it most. It also counts the rest.
func (x *explainer) shownEvents() (shown []*event, omitted int) {
	x.turned = x.turningEvent()
	for _, e := range append([]*event{x.turned}, x.evidence...) {
		if e != nil && e.at >= x.end && x.issueOf(e).at < x.end {
			e = x.issueOf(e)
		}
		if e != nil && !slices.Contains(shown, e) && len(shown) < longestTrace {
			shown = append(shown, e)
		}
	}
	evidence := slices.Clone(shown)
	isAftermath := func(e *event) bool {
		return x.miss != nil && !slices.ContainsFunc(evidence, func(cited *event) bool { return cited.at > e.at && cited.at < x.end })
	}
	remoteness := func(e *event) int {
		switch {
		case e.Kind == model.Failed:
			return 0
		case isAftermath(e):
			return 3
		case slices.ContainsFunc(evidence, func(cited *event) bool { return !cited.common(e).Empty() }):
			return 1
		case slices.ContainsFunc(evidence, func(cited *event) bool { return sameGroup(cited.Actor, e.Actor) }):
			return 2
		}
		return 3
	}
	others := x.tellingEvents(evidence)
	slices.Reverse(others)
	slices.SortStableFunc(others, func(a, b *event) int { return remoteness(a) - remoteness(b) })
	room := min(len(others), longestTrace+1-len(shown))
	if x.miss != nil {
		room = min(room, max(1, explainedTrace-len(shown)))
	}
	shown = append(shown, others[:room]...)
	slices.SortFunc(shown, func(a, b *event) int { return a.at - b.at })
	return shown, len(others) - room
}

// tellingEvents returns the events up to the failure that move data or order it, but for repeats and some given ones.
func (x *explainer) tellingEvents(except []*event) (telling []*event) {
	type poll struct {
		actor model.Actor
		instr *wave.Instr
		addr  uint64
	}
	lastPoll, lastNews := map[poll]*event{}, map[model.Actor]*event{}
	for _, e := range x.events {
		isNews := e.at < x.end && e.Kind != model.Issued && e.Kind != model.Arrived && e.Kind != model.Completed
		// A whole program has hundreds of waves that wait alike, and the closing steps sum those up.
		isNews = isNews && (!x.InPlace() || x.Kind != finding.Hang || e.changes())
		switch key := (poll{e.Actor, e.Instr, e.Addr}); {
		case e.Kind == model.Invalidated:
			isNews = isNews && (lastNews[e.Actor] == nil || lastNews[e.Actor].Kind != e.Kind)
		case e.reads() && !e.changes():
			before := lastPoll[key]
			isNews = isNews && (before == nil || before.Bytes != e.Bytes || !e.Bytes.Differing(&before.Read, &e.Read).Empty())
			lastPoll[key] = e
		}
		if isNews {
			lastNews[e.Actor] = e
		}
		if isNews && !slices.Contains(except, e) {
			telling = append(telling, e)
		}
	}
	return telling
}

func (x *explainer) trace(shown []*event, omitted int) (steps []finding.Step) {
	for _, e := range shown {
		step := x.describe(e)
		if note := x.notes[e]; note != "" {
			step.Note = note
		}
		if e == x.turned {
			step.Note = strings.TrimPrefix(step.Note+"; "+x.turning.String(), "; ")
		}
		if x.miss != nil && e == x.miss.read && (x.miss.how < overran || x.miss.how == unordered) {
			step.Misses = 1 + slices.IndexFunc(shown, func(write *event) bool {
				return write.at < e.at && write.sameExecution(x.miss.write) && write.Addr == x.miss.write.Addr
			})
		}
		steps = append(steps, step)
	}
	if omitted > 0 {
		steps[0].Note = strings.TrimPrefix(fmt.Sprintf("%s; lesser steps left out: %d", steps[0].Note, omitted), "; ")
	}
	return append(steps, x.closing...)
}

func (x *explainer) describe(e *event) finding.Step {
	if e.Kind == model.Failed && x.failing != nil {
		return *x.failing
	}
	bytes := e.Bytes
	if m := x.miss; m != nil && len(x.variables(&e.Event, bytes)) > listedValues {
		bytes = cmp.Or(e.common(m.read).And(m.bytes), bytes)
	}
	var action, note string
	switch e.Kind {
	case model.Loaded:
		action = "loads " + x.Values(&e.Event, bytes, &e.Read)
	case model.Stored:
		action = "stores " + x.Values(&e.Event, bytes, &e.Written)
	case model.Updated:
		action = atomicVerb(e.Instr) + " " + list(x.variables(&e.Event, bytes), func(v variable) string {
			return fmt.Sprintf("%s %s -> %s", v.Name, v.valueIn(&e.Read), v.valueIn(&e.Written))
		})
	case model.WroteBack:
		action, note = "writes back "+x.Values(&e.Event, bytes, &e.Written), "from the "+x.Cache(e.Actor, e.From)
		if e.AtEnd {
			note = "as the kernel ends"
		} else if e.Instr == nil {
			note = "the " + x.Cache(e.Actor, e.From) + " happens to evict it"
		}
	case model.Issued:
		action, note = "issues its "+e.noun(), "still in flight"
		if !bytes.Empty() {
			action += " of " + x.subject(e, bytes)
		}
	default:
		action = plainActions[e.Kind]
	}
	switch {
	case e.at >= x.end:
		note = "would come later"
	case e.Ignored:
		note = "has no effect on this memory"
	case e.reads() && !e.Bytes.Differing(&e.Read, &e.Current).Empty():
		note = "a stale copy in the " + x.Cache(e.Actor, e.From)
	case (e.writes() || e.Kind == model.WroteBack) && e.Caches != 0:
		note = "stays dirty in the " + x.Cache(e.Actor, e.Caches)
	}
	return x.step(e.Actor, e.Instr, action, note)
}

var plainActions = map[model.EventKind]string{
	model.Completed:   "finishes a write-back",
	model.Invalidated: "invalidates its caches",
	model.Arrived:     "reaches the barrier",
	model.Opened:      "passes a barrier",
	model.Started:     "starts",
	model.Failed:      "fails",
}

func atomicVerb(in *wave.Instr) string {
	switch in.Op.Atomic {
	case isa.AtomicSwap:
		return "swaps"
	case isa.AtomicCmpSwap:
		return "compares and swaps"
	case isa.AtomicAdd:
		return "adds to"
	}
	return "updates"
}

// copiesOf describes who holds the first scalar that an event touches.
func (n Names) copiesOf(s *model.State, e *event, focus model.Bytes) (copies []finding.Copy) {
	variables := n.variables(&e.Event, cmp.Or(e.Bytes.And(focus), e.Bytes))
	if e.LDS || len(variables) == 0 {
		return nil
	}
	v := variables[0]
	var inMemory model.Line
	s.Read(e.Addr+uint64(v.start), inMemory[v.start:v.end])
	copies = append(copies, finding.Copy{Holder: "memory", Variable: v.Name, Value: v.valueIn(&inMemory)})
	held := slices.DeleteFunc(n.Copies(s, e.Addr), func(c model.Copy) bool { return !c.Bytes.Has(v.start) })
	latest := copies[0].Value
	for _, c := range held {
		if c.Dirty {
			latest = v.valueIn(c.Contents)
		}
	}
	copies[0].Stale = copies[0].Value != latest
	for _, c := range held {
		value := v.valueIn(c.Contents)
		copies = append(copies, finding.Copy{Holder: n.Cache(c.Holder, c.Level), Variable: v.Name, Value: value, Stale: value != latest, Dirty: c.Dirty})
	}
	return copies
}
