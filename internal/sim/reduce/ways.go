package reduce

import (
	"slices"

	"github.com/wavecheck/wavecheck/internal/sim/wave"
)

// mostRehearsed bounds the instructions and the forks of all the ways through a loop.
const mostRehearsed = 1 << 16

// ways follows a polling loop wherever any lane can go, on any of its values in any order.
type ways struct {
	*pollingLoop
	history history
	open    []*rehearsal
	seen    map[uint64]bool // after a poll
	budget  int
}

// follow reports whether all ways come to the exit, and arrive agrees with each. If not, it may return one that went astray.
func (l *pollingLoop) follow(h history, arrive func(*rehearsal) bool) (astray *rehearsal, ok bool) {
	w := ways{l, h, []*rehearsal{l.start.restart()}, map[uint64]bool{}, mostRehearsed}
	if l.start.Together {
		w.budget = longWait * longestStretch
	}
	for i, p := range l.polls {
		w.readEach(0, i, p.Instr, p.lanes)
	}
	for ; len(w.open) > 0 && w.budget > 0; w.budget-- {
		r := w.open[len(w.open)-1]
		if w.open = w.open[:len(w.open)-1]; l.exit == nil {
			r.trail = &trail{r.Next(), r.trail}
		}
		switch {
		case r.Next() == l.exit:
			if !arrive(r) {
				return nil, false
			}
			r.Release()
		// Where only other lanes can have led, one of those comes too, once it has the values for it.
		case !w.advance(r) && !r.ForOthers:
			return r, false
		}
	}
	return nil, w.budget > 0
}

func (w *ways) advance(r *rehearsal) bool {
	if w.repolls[r.Next()] {
		return w.turn(r)
	}
	other, ok := w.step(r)
	if other != nil {
		w.open = append(w.open, other)
	}
	if ok {
		w.open = append(w.open, r)
	}
	return ok
}

func (w *ways) turn(r *rehearsal) bool {
	in := r.Next()
	polls, ok := w.pollAgain(r)
	if !ok {
		return false
	}
	if w.counters != nil && r.Next() == w.turnsAt && w.counters.IsOneTurnOn(r.Wave) {
		w.counters.TakeBack(r.Wave)
	}
	for _, i := range polls {
		for lane := range eachLane(r.request.Lanes) {
			r.read[lane] = r.read[lane].with(i, 0)
		}
	}
	key := r.hash()
	if r.polls++; w.seen[key] || w.takesEveryCount() && r.polls > longWait {
		r.Release()
		return true
	}
	from := len(w.open)
	w.seen[key], r.trail, w.open = true, nil, append(w.open, r)
	for _, i := range polls {
		w.readEach(from, i, in, r.request.Lanes)
	}
	return true
}

// readEach gives each way from an index on the values of a poll: the first of every lane, the second, and so on.
func (w *ways) readEach(from, poll int, in *wave.Instr, lanes uint64) {
	known, most := &w.history[poll], 1
	for lane := range eachLane(lanes) {
		most = max(most, len(known[lane]))
	}
	for _, unread := range slices.Clone(w.open[from:]) {
		for n := most - 1; n >= 0 && w.budget > 0; n-- {
			r := unread
			if n > 0 {
				r = r.fork()
				w.open, w.budget = append(w.open, r), w.budget-forkCost
			}
			w.deliver(r, w.history, poll, in, lanes, func(lane int) int { return min(n, len(known[lane])-1) })
		}
	}
}

// forkCost is in instructions.
const forkCost = 16
