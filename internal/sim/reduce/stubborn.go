package reduce

import (
	"math"
	"slices"

	"github.com/wavecheck/wavecheck/internal/sim/model"
)

// maxSeeds bounds the time spent on choosing among stubborn sets.
const maxSeeds = 24

// Stubborn picks the steps to explore from a state: those of a set of items that nothing outside it can affect
// before one of them has happened.
type Stubborn struct {
	dependences dependences
	needs       []knownNeeds // by item, filled on demand
	arena       []int
	inSet       []bool
	set, best   []int
}

type knownNeeds struct {
	known, everything bool
	all, oneOf        []int
}

// Steps appends the steps to explore. They are all of them, unless the stepper has forecasts.
func (r *Stubborn) Steps(st *model.Stepper, s *model.State, steps []model.Step) []model.Step {
	if steps, found := finishAwait(st, s, steps); found {
		return steps
	}
	return withAwaits(st, s, r.choose(st, s, steps))
}

func (r *Stubborn) choose(st *model.Stepper, s *model.State, steps []model.Step) []model.Step {
	d := &r.dependences
	if !d.Reset(st, s) {
		return st.Steps(s, steps)
	}
	if steps, found := d.startSteps(steps); found {
		return steps
	}
	r.needs, r.inSet, r.arena = zeroed(r.needs, d.Len()), zeroed(r.inSet, d.Len()), r.arena[:0]
	fewest, seeds := math.MaxInt, 0
	for item := 0; item < d.Len() && fewest > 1 && seeds < maxSeeds; item++ {
		// A set with no owed step would make every state look like a stall.
		if !d.Owed(item) {
			continue
		}
		seeds++
		if size := r.close(item, fewest); size < fewest {
			fewest, r.best = size, append(r.best[:0], r.set...)
		}
	}
	if fewest == math.MaxInt {
		return st.Steps(s, steps)
	}
	slices.Sort(r.best)
	for _, item := range r.best {
		if d.Enabled(item) {
			steps = d.Steps(item, steps)
		}
	}
	return steps
}

func zeroed[T any](buffer []T, size int) []T {
	buffer = slices.Grow(buffer[:0], size)[:size]
	clear(buffer)
	return buffer
}

// close builds the set that grows from a seed, and counts its enabled items. It gives up at a limit.
func (r *Stubborn) close(seed, limit int) (enabled int) {
	clear(r.inSet)
	r.set = r.set[:0]
	add := func(item int) {
		if !r.inSet[item] {
			r.inSet[item], r.set = true, append(r.set, item)
			if r.dependences.Enabled(item) {
				enabled++
			}
		}
	}
	add(seed)
	// Choices come last, when the set is likeliest to hold one of their options already.
	for closed, chosen := 0, 0; chosen < len(r.set) && enabled < limit; {
		if closed == len(r.set) {
			if options := r.needsOf(r.set[chosen]).oneOf; len(options) > 0 {
				add(options[max(slices.IndexFunc(options, r.isFree), 0)])
			}
			chosen++
			continue
		}
		needs := r.needsOf(r.set[closed])
		if needs.everything {
			return limit
		}
		for _, item := range needs.all {
			add(item)
		}
		closed++
	}
	return enabled
}

// isFree reports whether an item is in the set, or waits for one that is.
func (r *Stubborn) isFree(item int) bool {
	return r.inSet[item] || !r.dependences.Enabled(item) &&
		slices.ContainsFunc(r.needsOf(item).oneOf, func(option int) bool { return r.inSet[option] })
}

func (r *Stubborn) needsOf(item int) *knownNeeds {
	known := &r.needs[item]
	if !known.known {
		needs := r.dependences.Needs(item)
		*known = knownNeeds{true, needs.Everything, r.keep(needs.All), r.keep(needs.OneOf)}
	}
	return known
}

func (r *Stubborn) keep(items []int) []int {
	r.arena = append(r.arena, items...)
	return r.arena[len(r.arena)-len(items):]
}
