package live

import (
	"math/rand/v2"
	"slices"

	"github.com/wavecheck/wavecheck/internal/sim/model"
	"github.com/wavecheck/wavecheck/internal/sim/monitor"
	"github.com/wavecheck/wavecheck/internal/sim/plan"
)

// policy runs one schedule of a whole program, on the allocations' own bytes. It cannot learn what is shared
// beforehand, so it defers the requests of a sample of the lines, and bounds its caches.
type policy struct {
	model.AllowAll
	st     *model.Stepper // nil in a trial, which works on forks, starts no workgroup and draws no random number
	source rand.PCG
	random *rand.Rand
	burst  int // workgroups started since the last call of startMore
}

const (
	keptLines    = 48 // in a workgroup's caches, and dirty in an L2
	keptVersions = 16
	// hostileWaves is how many waves a dispatch can have with all its lines deferred. Beyond it, the share falls.
	hostileWaves = 512
	minShare     = 16
	// neighbours is how many workgroups take a line that another has loaded.
	neighbours = 2
	// maxBurst keeps a dispatch whose workgroups never wait from running to its end in one step.
	maxBurst = 16
)

func newPolicy(m *model.Machine) *policy {
	p := &policy{}
	p.random = rand.New(&p.source)
	p.st = m.NewStepper(p)
	return p
}

func (p *policy) isTrial() bool { return p.random == nil }

func (p *policy) Trial() model.Policy { return &policy{} }

func (p *policy) Limits() model.Limits {
	return model.Limits{
		CachedLines: keptLines, DirtyLines: keptLines, Versions: keptVersions,
		StartsInOrder: true, KeepsLaneOrder: true, MergesWrites: true, InvalidatesAtOnce: true, FlushesAtOnce: true,
		// A trial tries one order of the waves only, in which a poll's ranked loads could hold a wait up for ever.
		IssuesAtOnce: !p.isTrial(),
	}
}

// sampling picks the lines and the LDS instructions of a dispatch whose requests can be late. Its zero value picks none.
type sampling struct {
	oneIn, salt uint64
}

func (p *policy) sample(d *plan.Dispatch) sampling {
	picked := sampling{oneIn: uint64(min(1+d.Waves()/hostileWaves, minShare)), salt: p.random.Uint64()}
	// A line must look the same to all dispatches that share a GPU's L2.
	if p.st.Peers {
		picked.oneIn = 1
	}
	return picked
}

// notes is what the engine keeps with each dispatch in the model.
type notes struct {
	sampling
	codeTraits
	watch *monitor.Watch
}

func notesOf(k *model.Kernel) *notes { return k.Notes.(*notes) }

func samplingOf(g *model.Group) sampling { return notesOf(g.Kernel).sampling }

func (s sampling) none() bool { return s.oneIn == 0 }

func (p *policy) Direct(g *model.Group) bool { return samplingOf(g).none() && !p.isTrial() }

func (p *policy) SkipsCounters(g *model.Group) bool {
	return p.Direct(g) && !notesOf(g.Kernel).needsCounters
}

func (p *policy) DefersLine(g *model.Group, _ *model.Wavefront, _ *model.Transfer, piece *model.Piece) *model.LineUse {
	line := piece.Addr &^ uint64(g.Kernel.Kernel.Object.Target.LineBytes()-1)
	if s := samplingOf(g); s.none() || model.Mix(s.salt, line)%s.oneIn != 0 {
		return nil
	}
	return &model.AnyUse
}

func (p *policy) DefersLDS(g *model.Group, _ *model.Wavefront, t *model.Transfer) bool {
	s := samplingOf(g)
	return !s.none() && model.Mix(s.salt, t.Instr.Addr)%(2*s.oneIn*s.oneIn) == 0
}

func (p *policy) Takers(s *model.State) (first, end int) {
	count := len(s.Workgroups)
	if p.isTrial() || count == 0 {
		return 0, 0
	}
	first = p.random.IntN(count)
	return first, min(first+neighbours, count)
}

// FirstWave varies the order of a workgroup's waves, which no other choice does for accesses that are not deferred.
func (p *policy) FirstWave(g *model.Group) int {
	if len(g.Waves) == 1 || p.isTrial() {
		return 0
	}
	return p.random.IntN(len(g.Waves))
}

// NextGroup starts the workgroups of a dispatch in rising order, as it has room for them.
func (p *policy) NextGroup(s *model.State) (stream int, ok bool) {
	if p.isTrial() || s.Fault != nil || p.burst == maxBurst {
		return 0, false
	}
	for _, c := range s.Work {
		if k := c.Kernel(); c.Started < k.Groups && undrainedGroups(s, k) < k.Slots {
			p.burst++
			p.evictOldestDie(s, k)
			return c.ID, true
		}
	}
	return 0, false
}

// undrainedGroups counts those that hold a slot. If one gave it up with requests still queued, a kernel
// that never waits would start all its workgroups before the first step.
func undrainedGroups(s *model.State, k *model.Kernel) (count int) {
	for _, g := range s.Workgroups {
		if g.Kernel == k && !g.Drained() {
			count++
		}
	}
	return count
}

// startMore starts workgroups that the last step left waiting. Call it before each step, until it returns false.
func (p *policy) startMore(s *model.State) bool {
	if p.burst < maxBurst {
		return false
	}
	p.burst = 0
	p.st.Settle(s)
	return true
}

// evictOldestDie keeps the workgroups that have ended, and left dirty bytes, from piling up.
func (p *policy) evictOldestDie(s *model.State, k *model.Kernel) {
	const spareGroups = 8
	if i := slices.IndexFunc(s.Workgroups, (*model.Group).Drained); i >= 0 && len(s.Workgroups) > 2*k.Slots+spareGroups {
		p.st.EvictDie(i)
	}
}
