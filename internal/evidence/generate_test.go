package evidence

import (
	"fmt"
	"math/rand/v2"
)

const lineWords = 64

var shapes = []string{
	"Wx Wy | Ry Rx",           // message passing
	"Wx Wy | Ry Wx",           // S
	"Wx Ry | Wy Rx",           // store buffering
	"Wx Wy | Wy Rx",           // R
	"Wx Wy | Wy Wx",           // 2+2W
	"Rx Wy | Ry Wx",           // load buffering
	"Wx | Wy | Rx Ry | Ry Rx", // IRIW
	"Wx | Rx Wy | Ry Rx",      // write-to-read causality
	"Wx | Rx Ry | Wy Rx",      // read-to-write causality
	"Wx Wy | Ry Wz | Rz Rx",   // a chain
	"Wx Wy | Ry Wz | Rz Wx",   // a chain that ends in a write
	"Wx Wy | Uy | Ry Rx",      // a release sequence
	"Wx Wx | Rx Rx",           // coherence of reads
	"Wx Rx | Wx Rx",           // coherence of a write and a read
	"Rx Wx | Wx | Rx Rx",      // coherence of a read and a write
	"Ux Rx | Ux | Wx",         // atomicity
}

type dice struct{ *rand.Rand }

func newDice(seed int) dice { return dice{rand.New(rand.NewPCG(uint64(seed), 0))} }

// startsWarm picks the programs that are judged by the second search, in which any cache may hold any line.
func startsWarm(seed int) bool { return newDice(^seed).oneIn(3) }

func (d dice) oneIn(n int) bool { return d.IntN(n) == 0 }

func pick[T any](d dice, choices ...T) T { return choices[d.IntN(len(choices))] }

// generateLitmus gives a shape random orders, scopes, fences, seats and memory. It leans towards just enough
// synchronisation, where one missing step in the machine shows.
func generateLitmus(seed int) *litmus {
	d := newDice(seed)
	l := &litmus{warm: startsWarm(seed), shape: shapes[seed%len(shapes)], stride: pick(d, 1, lineWords, lineWords, lineWords)}
	accesses := parseShape(l.shape)
	l.seat(d, accesses[len(accesses)-1].thread+1)
	style := pick(d, byOrders, byOrders, byFences, byFences, bySeqCst, bySeqCst, byChance)
	for i, e := range accesses {
		follows, precedes := i > 0 && accesses[i-1].thread == e.thread, i+1 < len(accesses) && accesses[i+1].thread == e.thread
		if follows && (style == byFences || d.oneIn(8)) {
			between := event{action: fence, thread: e.thread, order: pick(d, acquire, release, acqRel, acqRel, seqCst, seqCst, seqCst)}
			l.events = append(l.events, between)
		}
		if d.oneIn(8) {
			e = asSwap(e, accesses)
		}
		if e.order = style.order(e, follows, precedes); style == byChance || d.oneIn(10) {
			e.order = pick(d, e.orders()...)
		}
		if isData := e.location == 0 && style != bySeqCst && e.action != swap; isData && seed/len(shapes)%3 == 0 {
			e.order = plain
		}
		if e.action == load && d.oneIn(2) {
			l.primed[e.thread] = append(l.primed[e.thread], e.location)
		}
		accesses[i], l.events = e, append(l.events, e)
	}
	l.chooseScopes(d)
	return l
}

// style is a way to synchronise a shape.
type style uint8

const (
	byOrders style = iota
	byFences
	bySeqCst
	byChance
)

func (s style) order(e event, follows, precedes bool) order {
	switch {
	case s == bySeqCst:
		return seqCst
	case s == byOrders && e.writes() && follows:
		return release
	case s == byOrders && e.reads() && precedes:
		return acquire
	}
	return relaxed
}

func (e event) orders() []order {
	return [][]order{
		load:  {plain, relaxed, acquire, seqCst},
		store: {plain, relaxed, release, seqCst},
		swap:  {relaxed, acquire, release, acqRel, seqCst},
	}[e.action]
}

func asSwap(e event, all []event) event {
	for i := 0; e.action == load && i < len(all); i++ {
		e.value = max(e.value, all[i].value+1)
	}
	e.action = swap
	return e
}

// seat places each thread at a random distance from an earlier one.
func (l *litmus) seat(d dice, threads int) {
	widest := pick(d, workgroup, agent, agent, system)
	taken := map[seat]bool{}
	for s := (seat{}); len(l.seats) < threads; {
		l.seats, taken[s] = append(l.seats, s), true
		step := min(widest, pick(d, workgroup, agent, widest, widest))
		for s = pick(d, l.seats...); taken[s]; {
			switch step {
			case workgroup:
				s.wave++
			case agent:
				s = seat{s.device, s.group + 1, 0}
			default:
				s, step = seat{device: 1 - s.device}, agent
			}
		}
	}
	l.memory = "kind=" + pick(d, "coarse", "coarse", "coarse", "fine", "uncached", "host")
	if taken[seat{device: 1}] { // coarse-grained memory promises no more than agent scope
		l.memory = fmt.Sprintf("home=%d kind=%s", d.IntN(2), pick(d, "fine", "fine", "uncached", "host"))
	}
}

// chooseScopes mostly gives each event the narrowest scope that reaches the threads that it deals with.
func (l *litmus) chooseScopes(d dice) {
	for i, e := range l.events {
		needed := wavefront
		for _, other := range l.events {
			if e.action == fence || other.action != fence && other.location == e.location {
				needed = max(needed, l.seats[e.thread].distance(l.seats[other.thread]))
			}
		}
		if l.events[i].scope = needed; d.oneIn(10) {
			l.events[i].scope = pick(d, wavefront, workgroup, agent, system)
		}
	}
}
