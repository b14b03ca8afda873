package search

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/sim/model"
	"github.com/wavecheck/wavecheck/internal/sim/monitor"
	"github.com/wavecheck/wavecheck/internal/sim/reduce"
	"github.com/wavecheck/wavecheck/internal/sim/wave"
)

// Sampler runs seeded schedules of one machine, and learns from them.
type Sampler struct {
	Machine   *model.Machine
	Knowledge *reduce.Knowledge
	Found     *Found
	Workers   int
	// Executed is as in Search.
	Executed func(model.Actor, *wave.Instr, uint64)
	// Seed is that of the next schedule, and Stride what is added to it for each.
	Seed, Stride uint64

	// Ended counts the schedules that ran to an end or a failure, and Cut those that were too long.
	Ended, Cut int

	steppers     []*model.Stepper
	effort       uint64 // what one schedule may take, in steps
	givesUpLater bool   // a loop that seemed stuck has ended after all
}

// round is how many schedules run between two lessons. It is fixed, so that results do not depend on the workers.
const round = 4

const (
	// A schedule's effort starts small, since one that spins on a line not yet known to be shared is wasted.
	firstEffort, effortPerWave, maxEffort = 256, 128, 1 << 24
	instructionsPerStep                   = 32
	maxSteps                              = 1 << 20
	// stepsAfterFault lets the other waves show what they share with the one that failed.
	stepsAfterFault = 256
)

type sample struct {
	steps   []model.Name
	end     *model.State
	quiet   *model.State // in which it was cut, if little had happened for long
	failed  key
	counted bool // as in Failure
	// sightings holds the first place at which the walk met each pair of instructions that may race.
	sightings []sighting
}

type sighting struct {
	lead    int
	suspect monitor.Suspect
}

// Round runs a few schedules. It reports whether they showed more to be shared.
func (p *Sampler) Round(ctx context.Context) (learned bool) {
	for len(p.steppers) < round {
		p.steppers = append(p.steppers, p.Knowledge.NewStepper(p.Machine, reduce.Reduction{}))
	}
	p.effort = max(p.effort, uint64(firstEffort+effortPerWave*p.Machine.Waves()))
	var samples [round]sample
	inParallel(p.Workers, round, func(_, i int) {
		samples[i] = p.walk(ctx, p.steppers[i], p.Seed+uint64(i)*p.Stride)
	})
	p.Seed += round * p.Stride
	for i := range samples {
		p.Knowledge.Absorb(p.steppers[i])
		p.lookForHang(ctx, &samples[i])
		p.record(&samples[i])
	}
	learned = p.Knowledge.SharingOutdated()
	if learned {
		p.Found.adopt(p.Knowledge)
	}
	return learned
}

// lookForHang is for a schedule that was cut. Its walker looks only after many steps, and knows no loop that counts.
func (p *Sampler) lookForHang(ctx context.Context, s *sample) {
	const leastBudget = 64
	if s.quiet == nil || p.givesUpLater || p.Found.HasError() || p.Knowledge.SharingOutdated() || ctx.Err() != nil {
		return
	}
	s.failed.kind, s.counted, p.givesUpLater = stuckCounting(ctx, p.Knowledge, p.Machine, s.quiet, leastBudget+len(s.steps))
}

func (p *Sampler) record(s *sample) {
	run := func() Run { return Run{p.Knowledge.Sharing(), s.steps} }
	for _, seen := range s.sightings {
		p.Found.examineRun(p.Machine, &seen.suspect, func() Run { return Run{p.Knowledge.Sharing(), s.steps[:seen.lead]} })
	}
	switch {
	case s.failed.kind != "":
		if !p.Found.wants(s.failed, len(s.steps)) {
			break
		}
		if f := (&Failure{Kind: s.failed.kind, Run: run(), counted: s.counted}); !p.Knowledge.SharingOutdated() || f.replays(p.Machine) {
			p.Found.add(s.failed, f)
		}
	case s.end != nil:
		p.Found.addEnd(s.end, run)
	default:
		p.Cut++
		p.effort = min(maxEffort, p.effort+p.effort/6)
		return
	}
	p.Ended++
}

func (p *Sampler) walk(ctx context.Context, st *model.Stepper, seed uint64) (result sample) {
	st.Instructions, st.Executed = 0, p.Executed
	s := st.Begin()
	walker := NewWalker(st, s, seed)
	if overlaps := (monitor.Overlaps{Intents: p.Found.Intents}); overlaps.Intents != nil {
		walker.Before = func(step *model.Step) { result.sight(overlaps.Find(st, s, step)) }
	}
	for s.Fault == nil && !s.Ended() {
		spent := uint64(len(result.steps)) + st.Instructions/instructionsPerStep
		if spent >= p.effort || len(result.steps) >= maxSteps || ctx.Err() != nil {
			if walker.wasMostlyQuiet() {
				result.quiet = s
			}
			return result
		}
		step, kind := walker.Next()
		if result.failed.kind = kind; kind != "" {
			return result
		}
		result.steps = append(result.steps, step.Name)
	}
	if s.Fault == nil {
		result.end = s
		return result
	}
	result.failed = faultKey(s.Fault)
	walker.Before = nil
	limit := st.Instructions + stepsAfterFault*instructionsPerStep
	for i, kind := 0, finding.Kind(""); i < stepsAfterFault && st.Instructions < limit && kind == "" && !s.Ended(); i++ {
		_, kind = walker.Next()
	}
	return result
}

func (s *sample) sight(suspects []monitor.Suspect) {
	for _, suspect := range suspects {
		if len(s.sightings) < mostRaces && !slices.ContainsFunc(s.sightings, func(seen sighting) bool {
			return seen.suspect.First.Instr == suspect.First.Instr && seen.suspect.Second.Instr == suspect.Second.Instr
		}) {
			s.sightings = append(s.sightings, sighting{len(s.steps), suspect})
		}
	}
}

// inParallel calls work for each index below count, and tells it which worker it runs on.
func inParallel(workers, count int, work func(worker, index int)) {
	var taken atomic.Int64
	loop := func(worker int) {
		for i := int(taken.Add(1)); i <= count; i = int(taken.Add(1)) {
			work(worker, i-1)
		}
	}
	var helpers sync.WaitGroup
	for worker := 1; worker < min(workers, count); worker++ {
		helpers.Go(func() { loop(worker) })
	}
	loop(0)
	helpers.Wait()
}
