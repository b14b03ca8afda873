package explain

import (
	"fmt"
	"slices"

	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/gpu/isa"
	"github.com/wavecheck/wavecheck/internal/sim/model"
	"github.com/wavecheck/wavecheck/internal/sim/plan"
	"github.com/wavecheck/wavecheck/internal/sim/search"
	"github.com/wavecheck/wavecheck/internal/sim/wave"
)

// explainer builds one finding.
type explainer struct {
	Names
	History
	finding.Finding
	diagnosis
	code
	turning turning
	turned  *event      // that stands for the turning step in the trace
	run     *search.Run // nil for a whole program, which cannot be played again
	miss    *miss
	notes   map[*event]string // remarks that replace those of steps
	closing []finding.Step    // what follows the events in the trace
	shown   []*event
	failing *finding.Step          // replaces the step that fails, if set
	looping map[model.Actor]uint64 // the lanes that still pass branches once the waiting has begun
}

// followingTurns is how long a run is continued past its failure, to see what the waves wait for or would have written.
const followingTurns = 48

// Explain describes the failure in which a run has left a state. It leaves the state and the history as they are.
func (h *History) Explain(st *model.Stepper, s *model.State, kind finding.Kind) finding.Finding {
	x := h.follow(st, s, kind)
	x.diagnose(s)
	return x.finish()
}

// follow copies a history, and continues it on a fork.
func (h *History) follow(st *model.Stepper, s *model.State, kind finding.Kind) *explainer {
	x := &explainer{Names: Names{st.Machine}, History: *h, notes: map[*event]string{}}
	x.events = slices.Clone(x.events)
	x.Kind, x.Severity, x.Sites = kind, finding.Error, []finding.Site{}
	if s.Fault == nil || s.Fault.Expectation != nil {
		x.end = x.count
	}
	if kind == finding.Livelock {
		return x
	}
	player := search.Player{Stepper: st.Trial()}
	// Among hundreds of waves, each must get its say, and nothing that led here may be forgotten.
	const eventsPerWave = 8
	end, later, said := x.end, player.Fork(s), map[model.Actor]int{}
	player.Observe = func(e *model.Event) {
		if said[e.Actor]++; x.count < end+remembered/2 || said[e.Actor] <= eventsPerWave {
			x.add(e)
		}
	}
	if kind == finding.Hang || kind == finding.Stall {
		x.looping = map[model.Actor]uint64{}
		player.Executed = func(a model.Actor, in *wave.Instr, lanes uint64) {
			if in.Op.Class == isa.CondBranch {
				x.looping[a] |= lanes
			}
		}
	}
	defer func() { player.Observe, player.Executed = nil, nil }()
	for turn := 0; turn < followingTurns && (turn < eventsPerWave || x.count < end+remembered/2); turn++ {
		player.TakeTurns(later)
	}
	x.end = end
	return x
}

func (x *explainer) diagnose(s *model.State) {
	switch {
	case s.Fault != nil:
		x.fault(s.Fault, s)
	case x.Kind == finding.Hang:
		x.hang(s, x.end)
	case x.Kind == finding.Stall:
		x.stall(s, x.end)
	}
}

// at sets where the finding is.
func (x *explainer) at(a model.Actor, in *wave.Instr) {
	if x.Location = Place(a, in, "").Location; in != nil {
		x.Sites = []finding.Site{Site(a, in)}
	}
}

func (x *explainer) finish() finding.Finding {
	x.Cause = x.cause + x.callers(x.remedies)
	x.Advise(x.remedies...)
	if x.Trace == nil {
		var omitted int
		x.shown, omitted = x.shownEvents()
		x.Trace = x.trace(x.shown, omitted)
	}
	return x.Finding
}

// Failure replays a failure and describes it. Nondeterminism is judged on the outputs.
func Failure(m *model.Machine, f *search.Failure, outputs []plan.Range) (finding.Finding, error) {
	if f.Race != nil {
		return race(m, f, outputs)
	}
	var h History
	player := search.NewPlayer(m, &f.Run)
	player.Observe = h.Observe
	s := player.Begin()
	ends := []int{h.count} // the time after each number of steps
	for i := range f.Steps {
		if player.Play(s, f.Steps[i:i+1]) != nil {
			return finding.Finding{}, fmt.Errorf("step %d (%v) is not possible", i+1, f.Steps[i])
		}
		ends = append(ends, h.count)
	}
	if err := checkShows(f, s); err != nil {
		return finding.Finding{}, err
	}
	x := h.follow(player.Stepper, s, f.Kind)
	if x.run = &f.Run; f.Kind == finding.Assertion || f.Kind == finding.BadAccess || f.Kind == finding.Hang {
		x.turning = findTurning(m, &f.Run, ends)
	}
	switch f.Kind {
	case finding.Livelock:
		x.Severity = finding.Warning
		x.livelock(ends[len(f.Steps)-f.Cycle])
	case finding.Nondeterminism:
		if err := x.nondeterminism(s, f.Other, outputs); err != nil {
			return finding.Finding{}, err
		}
	default:
		x.diagnose(s)
	}
	x.finish()
	x.addCopies(m, &f.Run)
	return x.Finding, nil
}

// checkShows guards against a saved run that has been cut short or edited.
func checkShows(f *search.Failure, s *model.State) error {
	var shows bool
	switch f.Kind {
	case finding.Hang, finding.Stall, finding.Livelock:
		shows = s.Fault == nil && !s.Ended()
	case finding.Nondeterminism:
		shows = s.Fault == nil && s.Ended() && f.Other != nil
	default:
		shows = s.Fault != nil && s.Fault.Kind == f.Kind
	}
	if !shows {
		return fmt.Errorf("the steps do not lead to the %s that the run is said to show", f.Kind)
	}
	return nil
}

// addCopies replays the run again, now that it is known which steps are shown.
func (x *explainer) addCopies(m *model.Machine, run *search.Run) {
	var focus model.Bytes
	if x.miss != nil {
		focus = x.miss.bytes
	}
	player := search.NewPlayer(m, run)
	count, next := 0, 0
	player.Observe = func(*model.Event) { count++ }
	s := player.Begin()
	for taken := 0; next < len(x.shown); taken++ {
		for ; next < len(x.shown) && (x.shown[next].at < count || taken == len(run.Steps)); next++ {
			x.Trace[next].Copies = x.copiesOf(s, x.shown[next], focus)
		}
		if taken < len(run.Steps) && player.Play(s, run.Steps[taken:taken+1]) != nil {
			return
		}
	}
}
