package search

import (
	"context"
	"errors"
	"math"

	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/sim/model"
	"github.com/wavecheck/wavecheck/internal/sim/reduce"
	"github.com/wavecheck/wavecheck/internal/sim/wave"
)

// Search visits every state of one machine, up to its reductions.
type Search struct {
	Machine   *model.Machine
	Knowledge *reduce.Knowledge
	Found     *Found
	Workers   int
	Unreduced bool
	// MaxBytes bounds the memory, and MaxStates the states of all passes together. 0 means no bound.
	MaxBytes  int64
	MaxStates int
	// Executed, if set, is told of each instruction, from any goroutine.
	Executed func(model.Actor, *wave.Instr, uint64)
	// Between, if set, is called often, while no state is being expanded. It can stop the search with an error.
	Between func() error

	// States counts those of the latest pass, and Total those of all.
	States, Total int
	// Choices counts, for each instruction, the new states that its steps have led to where there was a choice.
	Choices map[uint64]int
	// Bytes is the size of the latest pass's graph.
	Bytes int64
	// Relied says what restricted the latest pass.
	Relied model.Reliance
}

// The reasons, besides its context, for which a search stops before it has seen every state.
var (
	ErrMemory = errors.New("the memory budget ran out")
	ErrStates = errors.New("the budget of states ran out")
	ErrFailed = errors.New("an error was found")
)

// statesAfterError is how far a search goes on, to find a graver kind of error or a shorter run.
const statesAfterError = 20_000

// Run returns nil if it has covered every schedule.
//
// A pass acts on what earlier runs have shown, and is void if it shows more. Such a pass goes on for as long
// again as the one before, so that all of them together take a small multiple of the last.
func (s *Search) Run(ctx context.Context) error {
	on := !s.Unreduced
	reduction := reduce.Reduction{Forecast: on, Symmetry: on, Unread: !s.Found.KeepsEnds, Counters: on, Awaits: on}
	if reduction.Forecast {
		s.Knowledge.LearnForecasts()
	}
	for grace := 1000; ; {
		s.Found.adopt(s.Knowledge)
		p := newPass(s, reduction, grace)
		complete, err := p.run(ctx)
		done := false
		switch {
		case err != nil:
		case complete && !s.isOutdated() && !p.needsEveryTurn:
			done, err = p.conclude(ctx, &reduction)
		default:
			grace = max(grace, 2*s.States)
		}
		if p.needsEveryTurn && !s.isOutdated() {
			reduction.Awaits = false
		}
		if done || err != nil {
			return err
		}
	}
}

// conclude looks for runs that do not end in a complete pass. It reports false if another pass must tell, and may
// then take a reduction away.
func (p *pass) conclude(ctx context.Context, reduction *reduce.Reduction) (done bool, err error) {
	failure, undecided := p.judgeCycles()
	switch {
	case p.needsEveryTurn:
		return false, nil
	case undecided:
		reduction.Symmetry = false
		return false, nil
	case failure == nil:
		return true, nil
	}
	// A wave in an await does not empty the caches that its turns would, so a stall is no more certain than a hang.
	if awaited := p.Knowledge.UsedAwaits(); awaited || failure.Kind == finding.Hang && reduction.Forecast {
		if failure, err = p.confirmTrap(ctx, failure); failure == nil {
			switch {
			case err != nil:
			case p.isOutdated():
				p.learnFromTraps(ctx)
			case awaited:
				reduction.Awaits = false
			default:
				reduction.Forecast, reduction.Awaits = false, false
			}
			return false, err
		}
	}
	if failure.Kind != finding.Livelock && p.givesUpLater(ctx, failure) {
		return false, nil
	}
	failure.counted = p.Relied&model.LongWaits != 0
	p.Found.add(key{kind: failure.Kind}, failure)
	return true, nil
}

// givesUpLater reports whether a run ends after all, in a way that taking back counters has hidden.
func (s *Search) givesUpLater(ctx context.Context, f *Failure) bool {
	player := Player{Stepper: s.Knowledge.NewStepper(s.Machine, reduce.Reduction{})}
	end := player.Begin()
	return s.Relied&model.LongWaits != 0 && player.Play(end, f.Steps) == nil && s.Knowledge.GivesUpLater(ctx, player.Stepper, end)
}

func (s *Search) isOutdated() bool {
	return s.Knowledge.SharingOutdated() || s.Knowledge.LoopsOutdated() || s.Knowledge.ForecastOutdated()
}

// learnFromTraps gives every wave its turns from the other traps too, or each false one would cost a pass.
func (p *pass) learnFromTraps(ctx context.Context) {
	const most = 256 // finding the way to this many costs less than a pass
	player := Player{Stepper: p.workers[0].st}
	for _, id := range p.traps[:min(len(p.traps), most)] {
		s := player.Fork(p.start)
		if ctx.Err() != nil || player.Play(s, p.runTo(id).Steps) != nil {
			break
		}
		for turn := 0; turn < turnsFromTrap && s.Fault == nil && !s.Ended(); turn++ {
			player.TakeTurns(s)
		}
	}
	p.learn()
}

const turnsFromTrap = 64

// confirmTrap returns a failure if a trap in a reduced graph is one. A wave that the trap leaves out never shows
// whether its forecast is right, so here every wave gets its turns.
func (s *Search) confirmTrap(ctx context.Context, suspect *Failure) (*Failure, error) {
	rest := *s
	p := newPass(&rest, reduce.Reduction{Counters: !s.Unreduced}, math.MaxInt)
	player := Player{Stepper: p.workers[0].st}
	p.prefix = suspect.Steps
	if err := player.Play(p.start, p.prefix); err != nil {
		return nil, err
	}
	for turn := 0; turn < turnsFromTrap && p.start.Fault == nil && !p.start.Ended(); turn++ {
		if Stuck(player.Stepper, p.start, stuckBudget) == suspect.Kind {
			return &Failure{Kind: suspect.Kind, Run: Run{suspect.Sharing, p.prefix}}, nil
		}
		p.prefix = append(p.prefix, player.TakeTurns(p.start)...)
	}
	// The search knows nothing of the loops that it has left to awaits, and their turns are too many for a graph.
	if s.Knowledge.UsedAwaits() && p.start.Fault == nil {
		if kind, _, _ := stuckCounting(ctx, s.Knowledge, s.Machine, p.start, stuckBudget); kind == suspect.Kind {
			return &Failure{Kind: kind, Run: Run{suspect.Sharing, p.prefix}}, nil
		}
		return nil, nil
	}
	if _, err := p.run(ctx); err != nil || s.isOutdated() {
		return nil, err
	}
	if s.Found.HasError() && p.start.Fault != nil {
		return nil, ErrFailed
	}
	if failure, _ := p.judgeCycles(); failure != nil && failure.Kind == suspect.Kind {
		return failure, nil
	}
	return nil, nil
}
