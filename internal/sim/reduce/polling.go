package reduce

import (
	"github.com/wavecheck/wavecheck/internal/gpu/access"
	"github.com/wavecheck/wavecheck/internal/gpu/isa"
	"github.com/wavecheck/wavecheck/internal/sim/model"
	"github.com/wavecheck/wavecheck/internal/sim/wave"
)

// pollingLoop is a loop that a wave would go round for as long as the words that it has asked for stay as they are.
type pollingLoop struct {
	machine *model.Machine
	kernel  *model.Kernel
	polls   []poll
	start   *rehearsal // the wave as it waits for its first answers

	// Its first turns show these.
	repolls   map[*wave.Instr]bool   // the loads that poll again
	constants map[uint64]model.Bytes // what its other loads read, by line; nothing may write that
	counts    bool                   // it comes back to no state within longWait polls
	counters  *wave.Counters         // nil unless it counts in a way that can be taken back
	turnsAt   *wave.Instr            // where they are taken back
	known     bool

	exit *wave.Instr // every way out of the loop leads here; nil for a loop on one word that no value has ended yet
}

// poll is the bytes of a queued load that each of its lanes gets whole.
type poll struct {
	*wave.Request
	access       access.Access
	lanes        uint64
	offset, size int
}

func (p *poll) addr(lane int) uint64 { return p.Addr[0][lane] + uint64(p.offset) }

func (p *poll) covers(r *wave.Request) bool {
	same := p.access == r.Instr.Access && p.Bytes == r.Bytes && r.Lanes&^p.lanes == 0
	for lane := range eachLane(r.Lanes) {
		same = same && r.Addr[0][lane] == p.Addr[0][lane]
	}
	return same
}

func newPollingLoop(m *model.Machine, k *model.Kernel, w *model.Wavefront, polls []poll) *pollingLoop {
	l := &pollingLoop{machine: m, kernel: k, polls: polls, start: newRehearsal(w), repolls: map[*wave.Instr]bool{}, constants: map[uint64]model.Bytes{}}
	l.start.Together = len(polls) == 1 && isOneWord(polls[0].Request)
	return l
}

func isOneWord(r *wave.Request) bool { return r.End-r.Low <= uint64(r.Bytes) }

// takesEveryCount reports whether the loop is rehearsed at each count, as none can be taken back.
func (l *pollingLoop) takesEveryCount() bool { return l.counts && l.counters == nil }

func isGlobalLoad(in *wave.Instr) bool {
	return in.Class == wave.Memory && in.Op.Class == isa.Load && in.Op.Space != isa.LDS && !in.Has(isa.LDSDirect) && !in.Op.Transposes
}

// deliver gives some lanes of a load the values of a poll that pick names.
func (l *pollingLoop) deliver(r *rehearsal, h history, index int, in *wave.Instr, lanes uint64, pick func(lane int) int) {
	for lane := range eachLane(lanes) {
		value := pick(lane)
		r.read[lane] = r.read[lane].with(index, value)
		r.DeliverBytes(in, lane, l.polls[index].offset, h[index][lane][value])
	}
}

// begin returns the wave with its first answers.
func (l *pollingLoop) begin(h history, values *reading) *rehearsal {
	r := l.start.restart()
	for i, p := range l.polls {
		l.deliver(r, h, i, p.Instr, p.lanes, func(lane int) int { return values[lane].of(i) })
	}
	return r
}

// pollAgain issues the next instruction if it asks for nothing but what the first polls did, and returns those.
func (l *pollingLoop) pollAgain(r *rehearsal) (polls []int, ok bool) {
	if !r.prepareLoad() {
		return nil, false
	}
	for i := range l.polls {
		if r.request.Lanes != 0 && l.polls[i].covers(r.request) {
			polls = append(polls, i)
		}
	}
	if len(polls) == 0 && (r.request.Lanes != 0 || !l.known) {
		return nil, false
	}
	r.invalidated = 0
	return polls, r.issueLoad()
}

// step executes any other instruction that the loop may have. It returns the rehearsal that has gone another way, if any.
func (l *pollingLoop) step(r *rehearsal) (other *rehearsal, ok bool) {
	in, request := r.Next(), r.request
	if !isGlobalLoad(in) {
		return r.step(l.machine, l.kernel)
	}
	if !r.prepareLoad() || !r.issueLoad() {
		return nil, false
	}
	for lane := range eachLane(request.Lanes) {
		addr, size := request.Addr[0][lane], uint64(request.Bytes)
		line, a := l.machine.LineOf(addr), l.machine.Memory.Find(addr)
		if a == nil || addr+size > min(a.Base+uint64(len(a.Bytes)), line+l.machine.LineBytes) {
			return nil, false
		}
		if bytes := l.machine.BytesOf(addr, addr+size); !l.known {
			l.constants[line] = l.constants[line].Or(bytes)
		} else if !bytes.Without(l.constants[line]).Empty() {
			return nil, false
		}
		r.DeliverBytes(in, lane, 0, a.Bytes[addr-a.Base:][:size])
	}
	return nil, true
}

// longestStretch bounds the instructions between two polls, or from one to the exit.
const longestStretch = 1024

// reachesExit runs the real wave, and reports whether it comes there with no more polls.
func (l *pollingLoop) reachesExit(r *rehearsal) bool {
	for i, ok := 0, true; ok && i < longestStretch && !l.repolls[r.Next()]; i++ {
		if r.Next() == l.exit {
			return true
		}
		_, ok = l.step(r)
	}
	return false
}

// pollOnceMore runs the real wave through its next poll, which gets the first values again. turns may be nil.
func (l *pollingLoop) pollOnceMore(r *rehearsal, h history, turns *wave.Turns) bool {
	for range longestStretch {
		in := r.Next()
		polls, polled := l.pollAgain(r)
		for _, i := range polls {
			l.deliver(r, h, i, in, r.request.Lanes, func(int) int { return 0 })
		}
		if polled {
			l.repolls[in] = true
		} else if _, ok := l.step(r); !ok {
			return false
		}
		if turns != nil {
			turns.Executed(r.Wave, in)
		}
		if polled {
			return true
		}
	}
	return false
}

// spin returns the real wave after a few turns on the first values, by which it has settled, or nil if it leaves.
func (l *pollingLoop) spin(h history) *rehearsal {
	const settlingTurns = 3
	r := l.begin(h, &reading{})
	for range settlingTurns * len(l.polls) {
		if !l.pollOnceMore(r, h, nil) {
			return nil
		}
	}
	return r
}

// learnTurns reports whether a wave that spins comes back to a state, or else keeps on for longWait polls.
func (l *pollingLoop) learnTurns(r *rehearsal, h history) bool {
	defer func() { l.known = true }()
	first := r.Clone()
	turns, seen := wave.NewTurns(first), map[uint64]bool{first.Hash(): true}
	var second *wave.Wave
	most := 2 * longWait
	if !l.machine.IsAssumed(model.LongWaits) {
		most = longWait / 16
	}
	for polls := 0; polls < longWait || r.Next() != first.Next(); polls++ {
		if polls == most || !l.pollOnceMore(r, h, turns) {
			return false
		}
		if r.Next() != first.Next() {
			continue
		}
		state := r.Hash()
		if seen[state] {
			return true
		}
		if seen[state] = true; second == nil {
			second = r.Clone()
		}
		turns.End(r.Wave)
	}
	l.counts, l.turnsAt, l.counters = true, first.Next(), turns.Counters(second, len(seen)-1, isGlobalLoad)
	return l.counters != nil || l.start.Together
}
