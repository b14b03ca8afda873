package reduce

import (
	"bytes"
	"hash/maphash"
	"iter"
	"maps"
	"math/bits"
	"slices"

	"github.com/wavecheck/wavecheck/internal/gpu/access"
	"github.com/wavecheck/wavecheck/internal/sim/model"
)

// A wave that polls several words has a state for each subset that it has seen arrive. An await takes the place of all
// those turns: the wave stands still until each lane has a value that lets it go, and then reads them all at once.
// docs/search.md has the argument.

// These bound an await. Past them, every turn of its loop is searched.
const (
	valueBits   = 3
	mostValues  = 1 << valueBits // of one poll in one lane
	mostPolls   = 64 / valueBits
	mostChoices = 4096
)

const mostLanes = 64

func eachLane(lanes uint64) iter.Seq[int] {
	return func(yield func(int) bool) {
		for lanes != 0 && yield(bits.TrailingZeros64(lanes)) {
			lanes &= lanes - 1
		}
	}
}

// history holds, for each poll and lane, the distinct values that memory has had since the wave asked.
type history [][mostLanes][][]byte

// values names one of those for each poll of a lane, and reading does so for all lanes.
type (
	values  uint64
	reading [mostLanes]values
)

func (v values) of(poll int) int { return int(v >> (valueBits * poll) % mostValues) }

func (v values) with(poll, value int) values {
	return v&^((mostValues-1)<<(valueBits*poll)) | values(value)<<(valueBits*poll)
}

// await is a polling loop with what it could have read so far. It never changes.
type await struct {
	*pollingLoop
	key     uint64
	history history
	current reading

	choices []reading // the ways to leave the loop, the present values first; none while some lane must wait
	waiting int       // such a lane
	broken  bool      // its turns matter after all
}

var valueSeed = maphash.MakeSeed()

func hashAwait(loop uint64, polls []poll, h history, current *reading) uint64 {
	var sum maphash.Hash
	sum.SetSeed(valueSeed)
	for i := range polls {
		for lane := range eachLane(polls[i].lanes) {
			for _, value := range h[i][lane] {
				_, _ = sum.Write(value) // never fails
			}
			_ = sum.WriteByte(byte(len(h[i][lane])<<valueBits | current[lane].of(i)))
		}
	}
	return model.Mix(loop, sum.Sum64())
}

// observe returns a history that includes what memory holds now, and which values those are.
func observe(st *model.Stepper, g *model.Group, polls []poll, h history) (_ history, current reading, fits bool) {
	var line model.Line
	at, own := ^uint64(0), false
	for i := range polls {
		for lane := range eachLane(polls[i].lanes) {
			addr := polls[i].addr(lane)
			if st.LineOf(addr) != at {
				at = st.LineOf(addr)
				line = st.Uncached(st.State(), g, at)
			}
			now, known := line[addr-at:][:polls[i].size], h[i][lane]
			index := slices.IndexFunc(known, func(value []byte) bool { return bytes.Equal(value, now) })
			if index < 0 {
				if index = len(known); index == mostValues {
					return nil, current, false
				}
				if !own {
					h, own = slices.Clone(h), true
				}
				h[i][lane] = append(slices.Clip(known), bytes.Clone(now))
			}
			current[lane] = current[lane].with(i, index)
		}
	}
	return h, current, true
}

// exits is what all ways out of a loop have in common.
type exits struct {
	lanes       [mostLanes]map[values]uint64 // the state of a lane, by the values that it has read last
	shared      uint64
	drained     counterSet
	invalidated access.Caches
}

// accepted returns the values with which each lane can leave the loop. It fails unless those alone decide its state.
func (l *pollingLoop) accepted(h history) (e exits, ok bool) {
	e.drained, e.invalidated = ^e.drained, ^e.invalidated
	_, ok = l.follow(h, func(r *rehearsal) bool {
		shared, lanes := l.sharedBy(r)
		if e.shared != 0 && shared != e.shared || slices.ContainsFunc(r.uncovered, l.isPoll) {
			return false
		}
		if e.shared = shared; r.Possible&l.polls[0].lanes != 0 {
			e.drained, e.invalidated = e.drained&r.drained, e.invalidated&r.invalidated
		}
		for lane := range eachLane(lanes) {
			state := l.stateOf(r, lane)
			if known, seen := e.lanes[lane][r.read[lane]]; seen && known != state {
				return false
			} else if e.lanes[lane] == nil {
				e.lanes[lane] = map[values]uint64{}
			}
			e.lanes[lane][r.read[lane]] = state
		}
		return true
	})
	return e, ok && e.shared != 0
}

// sharedBy hashes what the lanes of a rehearsal have in common, and returns those that stand for themselves. Where all
// poll one word, the first stands for the whole wave.
func (l *pollingLoop) sharedBy(r *rehearsal) (hash, lanes uint64) {
	if r.Together {
		return r.hashUncovered() | 1, l.deciding()
	}
	return model.Mix(r.HashShared(), r.hashUncovered()) | 1, r.Possible
}

func (l *pollingLoop) stateOf(r *rehearsal, lane int) uint64 {
	if r.Together {
		return r.Hash()
	}
	return r.HashLane(uint(lane))
}

// deciding returns the lanes that must each have a value that lets them go.
func (l *pollingLoop) deciding() uint64 {
	if l.start.Together {
		return l.polls[0].lanes & -l.polls[0].lanes
	}
	return l.start.Possible
}

func (l *pollingLoop) isPoll(load uncoveredLoad) bool {
	return slices.ContainsFunc(l.polls, func(p poll) bool { return p.Instr == load.instr })
}

// findExit picks the last place that all ways out of the loop pass in one state, before any does what the loop may not.
func (a *await) findExit() bool {
	const mostTries = 64
	astray, stays := a.follow(a.history, nil)
	if astray == nil {
		a.waiting = bits.TrailingZeros64(a.deciding())
		return stays && a.start.Together
	}
	if a.start.Together {
		a.exit = astray.trail.last
		return a.judge()
	}
	for tries, at := 0, astray.trail; at != nil && tries < mostTries; tries, at = tries+1, at.before {
		if a.exit = at.last; a.judge() && a.waiting >= 0 {
			return true
		}
	}
	return false
}

// judge fills in the choices, and reports whether they stand for all turns of the loop.
func (a *await) judge() bool {
	e, ok := a.accepted(a.history)
	if a.waiting, a.choices = -1, nil; !ok {
		return false
	}
	for lane := range eachLane(a.deciding()) {
		_, leaves := e.lanes[lane][a.current[lane]]
		switch {
		case !leaves && len(e.lanes[lane]) > 0:
			return false // a value has come and gone, which a real loop can miss
		case !leaves && a.waiting < 0:
			a.waiting = lane
		}
	}
	return a.waiting >= 0 || a.listChoices(&e)
}

func (a *await) listChoices(e *exits) bool {
	choices := []reading{a.current}
	for lane, accepted := range e.lanes {
		if len(choices)*len(accepted) > mostChoices {
			return false
		}
		before := choices
		for _, other := range slices.Sorted(maps.Keys(accepted)) {
			for i := 0; other != a.current[lane] && i < len(before); i++ {
				choices = append(choices, before[i])
				a.choose(&choices[len(choices)-1], lane, other)
			}
		}
	}
	for i := range choices {
		// The real wave must go straight to the exit, and neither wait for more nor invalidate more than after any turns.
		r := a.begin(a.history, &choices[i])
		if !a.reachesExit(r) || r.waited&^e.drained != 0 || r.invalidated&^e.invalidated != 0 {
			return false
		}
	}
	a.choices = choices
	return true
}

func (l *pollingLoop) choose(r *reading, lane int, v values) {
	if r[lane] = v; l.start.Together {
		for each := range eachLane(l.polls[0].lanes) {
			r[each] = v
		}
	}
}
