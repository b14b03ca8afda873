package capture

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/wavecheck/wavecheck/internal/check/launch"
	"github.com/wavecheck/wavecheck/internal/gpu/codeobj"
	"github.com/wavecheck/wavecheck/internal/gpu/target"
	"github.com/wavecheck/wavecheck/internal/sim/memory"
	"github.com/wavecheck/wavecheck/internal/sim/plan"
)

const (
	maxSteps   = 128 // with those that order them, they stay within a launch file's limit
	maxBuffers = 1000
)

// step is a launch, or a copy that landed in the memory of a running one.
type step struct {
	dispatch     *plan.Dispatch
	write        plan.Write
	stream       any
	calledHost   func() bool
	began, ended int // by the recorder's clock; a launch that never ended has 0
}

// group is launches that overlapped in time and shared memory, with that memory as the first to reach it found it.
type group struct {
	steps   []*step // in the order in which they began
	running []*step
	kernels []*codeobj.Kernel // each once
	copies  map[*memory.Allocation]*memory.Allocation

	launches, waves, bytes int
	problem                string // why it cannot be saved
}

func newGroup() *group { return &group{copies: map[*memory.Allocation]*memory.Allocation{}} }

// shares leaves out constants, and the byte with which clang marks each translation unit.
func (g *group) shares(a *memory.Allocation) bool {
	return g.copies[a] != nil && !a.ReadOnly && len(a.Bytes) > 1 || g.hasMappingLike(a)
}

// hasMappingLike reports whether an allocation is a mapping of memory that the group has at some address.
func (g *group) hasMappingLike(a *memory.Allocation) bool {
	if a.Backing == nil {
		return false
	}
	return slices.ContainsFunc(slices.Collect(maps.Keys(g.copies)), func(known *memory.Allocation) bool { return known.Backing == a.Backing })
}

func (g *group) giveUp(problem string) { g.problem = cmp.Or(g.problem, problem) }

func (g *group) absorb(other *group) {
	g.steps, g.running = append(g.steps, other.steps...), append(g.running, other.running...)
	slices.SortFunc(g.steps, func(a, b *step) int { return a.began - b.began })
	maps.Copy(g.copies, other.copies)
	for _, k := range other.kernels {
		g.addKernel(k)
	}
	g.launches, g.waves, g.bytes = g.launches+other.launches, g.waves+other.waves, g.bytes+other.bytes
	g.giveUp(other.problem)
}

func (g *group) addKernel(k *codeobj.Kernel) {
	if len(g.kernels) > 0 && g.kernels[0].Object != k.Object && !bytes.Equal(g.kernels[0].Object.File(), k.Object.File()) {
		g.giveUp("kernels of several code objects ran together, and a launch file has one")
	}
	if !slices.ContainsFunc(g.kernels, func(known *codeobj.Kernel) bool { return known.Symbol == k.Symbol }) {
		g.kernels = append(g.kernels, k)
	}
}

func (g *group) addStep(s *step) {
	if len(g.steps) >= maxSteps {
		g.giveUp(fmt.Sprintf("more than %d launches and copies ran together", maxSteps))
		return
	}
	g.steps = append(g.steps, s)
}

func (g *group) start(s *step, reached []*memory.Allocation) {
	d := s.dispatch
	if slices.ContainsFunc(g.steps, func(o *step) bool {
		return o.dispatch != nil && o.dispatch.Device == d.Device && o.dispatch.Base != d.Base
	}) {
		g.giveUp("several modules or processes ran together on one GPU")
	}
	g.addKernel(d.Kernel)
	g.addStep(s)
	g.running, g.launches, g.waves = append(g.running, s), g.launches+1, g.waves+d.Waves()
	if g.waves > launch.MaxWaves {
		g.giveUp(fmt.Sprintf("it has more than %d waves", launch.MaxWaves))
	}
	reached = slices.DeleteFunc(reached, func(a *memory.Allocation) bool { return g.copies[a] != nil })
	for _, a := range reached {
		g.reserve(len(a.Bytes))
	}
	for _, a := range reached {
		if g.hasMappingLike(a) {
			g.giveUp("it has " + a.Backing.Name + " at two addresses, and a launch file would make two buffers of that")
		}
		g.copies[a] = &memory.Allocation{Name: a.Name, Base: a.Base, Home: a.Home, Kind: a.Kind}
		if g.problem == "" {
			g.copies[a].Bytes = bytes.Clone(a.Bytes)
		}
	}
	if len(g.buffers()) > maxBuffers {
		g.giveUp(fmt.Sprintf("its pointers lead to more than %d allocations", maxBuffers))
	}
}

func (g *group) reserve(size int) {
	const forDispatches = 1 << 20
	if g.bytes += size; g.bytes > launch.MaxMemoryBytes-forDispatches {
		g.giveUp(fmt.Sprintf("its pointers lead to %d MiB of memory or more", launch.MaxMemoryBytes>>20))
	}
}

func (g *group) end(d *plan.Dispatch, now int) {
	if i := slices.IndexFunc(g.running, func(s *step) bool { return s.dispatch == d }); i >= 0 {
		g.running[i].ended = now
		if g.running[i].calledHost() {
			g.giveUp("it calls printf or malloc, which check cannot run")
		}
		g.running = slices.Delete(g.running, i, i+1)
	}
}

func (g *group) write(s *step, to *memory.Allocation, addr, size uint64) {
	if g.inImage(to) {
		g.giveUp("a copy wrote " + to.Name + " while it ran")
	}
	if g.reserve(int(size)); g.problem == "" {
		s.write = plan.Write{Addr: addr, Bytes: bytes.Clone(to.Bytes[addr-to.Base:][:size])}
		g.addStep(s)
	}
}

func (g *group) inImage(a *memory.Allocation) bool {
	return slices.ContainsFunc(g.steps, func(s *step) bool {
		return s.dispatch != nil && a.Base-s.dispatch.Base < s.dispatch.Kernel.Object.Size()
	})
}

// buffers returns the memory that is no part of the code object, by address.
func (g *group) buffers() []*memory.Allocation {
	all := slices.SortedFunc(maps.Values(g.copies), func(a, b *memory.Allocation) int { return cmp.Compare(a.Base, b.Base) })
	return slices.DeleteFunc(all, g.inImage)
}

// variant tells the kinds of launch apart of which the smallest is kept: one workgroup shows nothing of several.
func (g *group) variant() string {
	switch {
	case g.launches > 1:
		return "together"
	case g.steps[0].dispatch.Grid.Count() > 1:
		return "grid"
	}
	return "workgroup"
}

var notInName = regexp.MustCompile(`\W+`)

// name is that of the group's launch file. Its digest tells instances of a template, and builds of one name, apart.
func (g *group) name() string {
	kernels := slices.SortedFunc(slices.Values(g.kernels), func(a, b *codeobj.Kernel) int { return cmp.Compare(a.Symbol, b.Symbol) })
	digest := sha256.New()
	for _, k := range kernels {
		digest.Write([]byte(k.Symbol))
		digest.Write(k.Code)
	}
	plain, _, _ := strings.Cut(kernels[0].ShortName(), "<")
	return fmt.Sprintf("%.60s-%.3x-%s", notInName.ReplaceAllString(plain[strings.LastIndex(plain, ":")+1:], "_"), digest.Sum(nil), g.variant())
}

// mayNeedHost reports whether a host thread could have helped the launches to their end.
func (g *group) mayNeedHost() bool {
	return len(g.running) == 0 && slices.ContainsFunc(g.buffers(), func(a *memory.Allocation) bool { return a.Kind == target.Host || a.Kind == target.HostCoarse })
}
