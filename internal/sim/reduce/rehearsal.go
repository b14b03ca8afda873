package reduce

import (
	"slices"

	"github.com/wavecheck/wavecheck/internal/gpu/access"
	"github.com/wavecheck/wavecheck/internal/sim/model"
	"github.com/wavecheck/wavecheck/internal/sim/wave"
)

// rehearsal is one way through a polling loop, taken by a copy of its wave apart from any state.
type rehearsal struct {
	wave.Lanewise
	read        reading // what each lane has read last
	uncovered   []uncoveredLoad
	waited      counterSet    // since the loop began
	drained     counterSet    // those of them that were waited down to 0
	invalidated access.Caches // since the latest poll
	polls       int

	trail   *trail        // its instructions since then, while the exit is looked for
	request *wave.Request // scratch space, which its forks share
}

type trail struct {
	last   *wave.Instr
	before *trail
}

type counterSet uint8

type uncoveredLoad struct {
	instr   *wave.Instr
	counter access.Counter
}

func newRehearsal(w *model.Wavefront) *rehearsal {
	r := &rehearsal{Lanewise: wave.NewLanewise(w.Registers)}
	for in, counter := range w.UncoveredLoads() {
		r.uncovered = append(r.uncovered, uncoveredLoad{in, counter})
	}
	return r
}

func (r *rehearsal) with(way wave.Lanewise) *rehearsal {
	other := *r
	other.Lanewise = way
	return &other
}

func (r *rehearsal) fork() *rehearsal { return r.with(r.Fork()) }

// restart is fork for a rehearsal that goroutines share.
func (r *rehearsal) restart() *rehearsal {
	own := r.fork()
	own.request = new(wave.Request)
	return own
}

// hasHazard applies rule 4 to all lanes alike, which can only find too many.
func (r *rehearsal) hasHazard(in *wave.Instr) bool {
	var registers wave.RegSet
	for _, load := range r.uncovered {
		registers.Add(load.instr.Destination())
	}
	return in.MayTouch(&registers)
}

func (r *rehearsal) count(in *wave.Instr) {
	r.uncovered = append(slices.Clip(r.uncovered), uncoveredLoad{in, in.Access.Counter})
}

func (r *rehearsal) wait(waits access.Waits) {
	for counter := range access.NumCounters {
		if limit, ok := waits.Limit(counter); ok {
			r.waited, r.drained = r.waited|1<<counter, r.drained|counterSet(flag(limit == 0))<<counter
		}
	}
	var later [access.NumCounters]int
	var kept []uncoveredLoad
	for _, load := range slices.Backward(r.uncovered) {
		unordered := load.instr.Access.Unordered || load.instr.Access.ReportsEarly
		if !waits.Covers(load.counter, unordered, later[load.counter]) {
			kept = slices.Insert(kept, 0, load)
		}
		later[load.counter] += int(flag(!unordered))
	}
	r.uncovered = kept
}

// step executes the next instruction if no other wave could notice it, and it reads no memory. It returns the
// rehearsal that has gone another way, if any.
func (r *rehearsal) step(m *model.Machine, k *model.Kernel) (other *rehearsal, ok bool) {
	in := r.Next()
	if r.hasHazard(in) {
		return nil, false
	}
	switch in.Class {
	case wave.Compute:
	case wave.Counted:
		r.count(in)
	case wave.Wait:
		r.wait(in.Access.Waits)
	case wave.Cache:
		a := m.AccessOf(k, in)
		if r.invalidated |= a.Invalidates; a.WritesBack != 0 {
			return nil, false
		}
	default:
		return nil, false
	}
	way, ok := r.Step()
	if way != nil {
		other = r.with(*way)
	}
	return other, ok
}

// prepareLoad fills in the request, if the next instruction is a load whose lanes all read global memory.
func (r *rehearsal) prepareLoad() bool {
	in := r.Next()
	if !isGlobalLoad(in) || r.hasHazard(in) || !r.MayLoad() || r.Prepare(in, r.request) != nil {
		return false
	}
	whole := r.request.Global == r.request.Lanes
	for lane := range eachLane(r.request.Lanes) {
		whole = whole && r.request.BytesOf(lane) == r.request.Bytes
	}
	return whole
}

func (r *rehearsal) issueLoad() bool {
	r.count(r.Next())
	return r.IssueLoad(r.request) == nil
}

func (r *rehearsal) hashUncovered() (h uint64) {
	for _, load := range r.uncovered {
		h = model.Mix(h, load.instr.Addr<<8|uint64(load.counter))
	}
	return h
}

// hash is equal for rehearsals that go on alike.
func (r *rehearsal) hash() uint64 {
	h := model.Mix(r.HashWay()+r.hashUncovered(), uint64(r.drained)<<8|uint64(r.invalidated))
	for _, values := range r.read {
		h = model.Mix(h, uint64(values))
	}
	return h
}
