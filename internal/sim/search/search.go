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
	reduction := reduce.Reduction{Forecast: !s.Unreduced, Symmetry: !s.Unreduced, Unread: !s.Found.KeepsEnds, Counters: !s.Unreduced}
	if reduction.Forecast {
		s.Knowledge.LearnForecasts()
	}
	for grace := 1000; ; {
		s.Found.adopt(s.Knowledge)
		p := newPass(s, reduction, grace)
		complete, err := p.run(ctx)
		if err != nil {
			return err
		}
		if !complete || s.isOutdated() {
			grace = max(grace, 2*s.States)
			continue
		}
		failure, undecided := p.judgeCycles()
		if undecided {
			reduction.Symmetry = false
			continue
		}
		if failure != nil && failure.Kind == finding.Hang && reduction.Forecast {
			if failure, err = s.confirmHang(ctx, failure); err != nil {
				return err
			}
			if failure == nil {
				if reduction.Forecast = s.isOutdated(); reduction.Forecast {
					p.learnFromTraps(ctx)
				}
				continue
			}
		}
		if failure != nil && failure.Kind != finding.Livelock && s.givesUpLater(ctx, failure) {
			continue
		}
		if failure != nil {
			failure.counted = s.Relied&model.LongWaits != 0
			s.Found.add(key{kind: failure.Kind}, failure)
		}
		return nil
	}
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

// confirmHang returns a failure if a trap in a reduced graph is one. A wave that the trap leaves out never shows
// whether its forecast is right, so here every wave gets its turns.
func (s *Search) confirmHang(ctx context.Context, suspect *Failure) (*Failure, error) {
	const budget = 4096
	rest := *s
	p := newPass(&rest, reduce.Reduction{Counters: !s.Unreduced}, math.MaxInt)
	player := Player{Stepper: p.workers[0].st}
	p.prefix = suspect.Steps
	if err := player.Play(p.start, p.prefix); err != nil {
		return nil, err
	}
	for turn := 0; turn < turnsFromTrap && p.start.Fault == nil && !p.start.Ended(); turn++ {
		if Stuck(player.Stepper, p.start, budget) == finding.Hang {
			return &Failure{Kind: finding.Hang, Run: Run{suspect.Sharing, p.prefix}}, nil
		}
		p.prefix = append(p.prefix, player.TakeTurns(p.start)...)
	}
	if _, err := p.run(ctx); err != nil || s.isOutdated() {
		return nil, err
	}
	if s.Found.HasError() && p.start.Fault != nil {
		return nil, ErrFailed
	}
	if failure, _ := p.judgeCycles(); failure != nil && failure.Kind == finding.Hang {
		return failure, nil
	}
	return nil, nil
}
