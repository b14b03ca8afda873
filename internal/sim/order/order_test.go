package order_test

import (
	"maps"
	"testing"

	"pgregory.net/rapid"

	"github.com/wavecheck/wavecheck/internal/sim/order"
)

// entry keeps the whole set of what some work follows.
type entry struct {
	*order.Work
	after   []*entry
	follows map[*entry]bool
	started bool
}

func learn(set map[*entry]bool, of *entry) {
	set[of] = true
	maps.Copy(set, of.follows)
}

// program submits, starts and awaits work at random.
type program struct {
	host         order.Host
	streams      [4]order.Stream
	newest       [4]*entry
	all, started []*entry
	seen         map[*entry]bool
}

func (p *program) submit(t *rapid.T) {
	s := rapid.IntRange(0, len(p.streams)-1).Draw(t, "stream")
	e := &entry{Work: p.host.Submit(&p.streams[s], "call"), follows: maps.Clone(p.seen)}
	if len(p.all) > 0 {
		e.after = rapid.SliceOfN(rapid.SampledFrom(p.all), 0, 2).Draw(t, "events")
	}
	if p.newest[s] != nil {
		e.after = append(e.after, p.newest[s])
	}
	p.newest[s], p.all = e, append(p.all, e)
}

func (p *program) start(t *rapid.T, e *entry) {
	if e.started {
		return
	}
	var after []*order.Work
	for _, other := range e.after {
		p.start(t, other)
		learn(e.follows, other)
		after = append(after, other.Work)
	}
	if e.Start(after...); rapid.IntRange(0, 19).Draw(t, "waits for a value") == 19 {
		e.FollowAll()
		for _, other := range p.started {
			e.follows[other] = true
		}
	}
	e.started, p.started = true, append(p.started, e)
}

func TestFollowsIsTheTransitiveClosure(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := &program{seen: map[*entry]bool{}}
		for range 40 {
			p.submit(t)
			switch e := rapid.SampledFrom(p.all).Draw(t, "work"); rapid.IntRange(0, 5).Draw(t, "action") {
			case 4:
				p.start(t, e)
			case 5:
				p.start(t, e)
				p.host.Saw(e.Work)
				learn(p.seen, e)
			}
		}
		for i, later := range p.started {
			for j, earlier := range p.started {
				if got := later.Follows(earlier.Work); got != later.follows[earlier] {
					t.Fatalf("work %d follows work %d: got %v", i, j, got)
				}
			}
		}
	})
}
