package live

import (
	"slices"
	"strings"
	"testing"

	"github.com/wavecheck/wavecheck/internal/check/launch"
	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/sim/memory"
	"github.com/wavecheck/wavecheck/internal/sim/monitor"
	"github.com/wavecheck/wavecheck/internal/sim/order"
	"github.com/wavecheck/wavecheck/internal/sim/plan"
	"github.com/wavecheck/wavecheck/internal/testkit"
)

const streamKernels = `
// wavecheck: grid=4 block=64
// wavecheck: buffer in u32[2048]
// wavecheck: buffer middle u32[2048]
// wavecheck: buffer out u32[2048]
// wavecheck: launch move args=(in, middle)
// wavecheck: launch twice args=(middle, out)
// wavecheck: launch but_last args=(out, in)
// wavecheck: launch twice args=(in, middle)
__global__ void move(const uint4 *from, uint4 *to) { to[blockIdx.x * 64 + threadIdx.x] = from[blockIdx.x * 64 + threadIdx.x]; }
__global__ void twice(const unsigned *from, unsigned *to) { to[blockIdx.x * 64 + threadIdx.x] = 2 * from[blockIdx.x * 64 + threadIdx.x]; }
__global__ void but_last(const volatile unsigned *from, unsigned *to) {
  unsigned i = blockIdx.x * 64 + threadIdx.x, value = from[i];
  to[i] = i < 255 ? value : 0;
}`

// host plays a program whose work runs as soon as it is submitted.
type host struct {
	*testing.T
	order.Host
	plan       *plan.Plan
	monitor    *monitor.Monitor
	simulation *Simulation
	streams    [2]order.Stream
}

const move, twice, butLast, twiceToMiddle = 0, 1, 2, 3

func newHost(t *testing.T, spec *launch.Spec) *host {
	h := &host{T: t, plan: planOf(t, spec)}
	h.monitor = monitor.New(h.plan.Memory)
	var err error
	if h.simulation, err = NewSimulation(h.plan.Object.Target, 1, finding.Model{}, h.plan.Memory, h.monitor, 1); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"in", "middle", "out"} {
		monitor.MarkUnwritten(h.buffer(name))
	}
	return h
}

func (h *host) buffer(name string) *memory.Allocation {
	all := h.plan.Memory.All()
	return all[slices.IndexFunc(all, func(a *memory.Allocation) bool { return a.Name == name })]
}

func (h *host) submit(stream int, after []*order.Work) *order.Work {
	work := h.Submit(&h.streams[stream], "a call")
	work.Start(after...)
	return work
}

func (h *host) launch(stream, kernel int, after ...*order.Work) *order.Work {
	work := h.submit(stream, after)
	for h.simulation.Start(h.plan.Streams[0].Operations[kernel].Dispatch, work, true, true); len(h.simulation.Advance(4096)) == 0; {
		if h.simulation.Faulted() {
			h.Fatal(h.simulation.Failure().Message)
		}
	}
	return work
}

func (h *host) fill(stream int, name string, size int, value byte, after ...*order.Work) *order.Work {
	work, to, data := h.submit(stream, after), h.buffer(name), slices.Repeat([]byte{value}, size)
	transfer := h.monitor.BeginTransfer(work, true)
	transfer.Fill(to.Base, data)
	copy(to.Bytes, data)
	transfer.End()
	return work
}

func (h *host) copy(stream int, to, from string) {
	transfer := h.monitor.BeginTransfer(h.submit(stream, nil), true)
	transfer.Copy(h.buffer(to).Base, h.buffer(from).Base, h.buffer(from).Bytes)
	copy(h.buffer(to).Bytes, h.buffer(from).Bytes)
	transfer.End()
}

// fetch copies a buffer to the program's own memory.
func (h *host) fetch(name string, size int) {
	transfer := h.monitor.BeginTransfer(h.submit(0, nil), true)
	transfer.Copy(1, h.buffer(name).Base, h.buffer(name).Bytes[:size])
	transfer.End()
}

func TestStreamsAndAllocations(t *testing.T) {
	const race, unwritten, unused = "error race order-streams", "error unwritten-read clear-allocation", "note unwritten-read clear-allocation"
	const all, read = 8192, 1024 // bytes
	spec := testkit.Launch(t, "gfx942", streamKernels)
	for name, c := range map[string]struct {
		program func(*host)
		want    string
	}{
		"one stream":                   {func(h *host) { h.fill(0, "middle", all, 1); h.launch(0, twice) }, ""},
		"no event":                     {func(h *host) { h.fill(0, "middle", all, 1); h.launch(1, twice) }, race},
		"an event":                     {func(h *host) { h.launch(1, twice, h.fill(0, "middle", all, 1)) }, ""},
		"the host waits":               {func(h *host) { h.Saw(h.fill(0, "middle", all, 1)); h.launch(1, twice) }, ""},
		"a fill of what a kernel read": {func(h *host) { h.Saw(h.fill(0, "middle", all, 1)); h.launch(0, twice); h.fill(1, "middle", 4, 2) }, race},
		"two kernels":                  {func(h *host) { h.Saw(h.fill(0, "in", all, 1)); h.launch(0, move); h.launch(1, twice) }, race},
		"a fill of a kernel's result":  {func(h *host) { h.Saw(h.fill(0, "in", all, 1)); h.launch(0, move); h.fill(1, "middle", 4, 2) }, race},
		"two writers":                  {func(h *host) { h.Saw(h.fill(0, "in", all, 1)); h.launch(0, move); h.launch(1, twiceToMiddle) }, race},
		"two writers in turn":          {func(h *host) { h.fill(0, "in", all, 1); h.launch(1, twiceToMiddle, h.launch(0, move)) }, ""},
		"two equal fills":              {func(h *host) { h.fill(0, "in", all, 1); h.fill(1, "in", all, 1) }, ""},
		"two other fills":              {func(h *host) { h.fill(0, "in", all, 1); h.fill(1, "in", 1, 2) }, race},

		"no fill":                {func(h *host) { h.launch(0, twice) }, unwritten},
		"garbage is fetched":     {func(h *host) { h.fill(0, "middle", read-4, 1); h.launch(0, twice); h.fetch("out", read) }, unwritten},
		"garbage is left":        {func(h *host) { h.fill(0, "middle", read-4, 1); h.launch(0, twice); h.fetch("out", read-4) }, unused},
		"garbage is overwritten": {func(h *host) { h.launch(0, twice); h.fill(0, "out", all, 1); h.fetch("out", all) }, unused},
		"a kernel drops garbage": {func(h *host) {
			h.fill(0, "middle", read-4, 1)
			h.launch(0, twice)
			h.launch(0, butLast)
			h.fetch("in", read)
		}, unused},
		"a kernel moves garbage": {func(h *host) {
			h.fill(0, "middle", read-8, 1)
			h.launch(0, twice)
			h.launch(0, butLast)
			h.fetch("in", read)
		}, unwritten},
		"a fill one byte short":  {func(h *host) { h.fill(0, "middle", read-1, 1); h.launch(0, twice) }, unwritten},
		"a kernel copies a tail": {func(h *host) { h.fill(0, "in", read, 1); h.launch(0, move); h.launch(0, twice) }, ""},
		"a kernel copies a hole": {func(h *host) { h.fill(0, "in", read-4, 1); h.launch(0, move); h.launch(0, twice) }, unwritten},
		"a copy of a tail":       {func(h *host) { h.fill(0, "in", read, 1); h.copy(0, "middle", "in"); h.launch(0, twice) }, ""},
		"a copy of a hole":       {func(h *host) { h.fill(0, "in", read-4, 1); h.copy(0, "middle", "in"); h.launch(0, twice) }, unwritten},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHost(t, spec)
			if c.program(h); summarise(h.monitor.Reports()) != c.want {
				t.Errorf("want %q, got %+v", c.want, h.monitor.Reports())
			}
		})
	}
}

func TestInterruptGivesSecondRunsUp(t *testing.T) {
	h := newHost(t, testkit.Launch(t, "gfx942", streamKernels))
	h.simulation.Interrupted = func() bool { return true }
	h.launch(0, twice)
	reports := h.monitor.Reports()
	if len(reports) != 1 || reports[0].Severity != finding.Warning || !strings.Contains(reports[0].Cause, monitor.Interrupted) {
		t.Errorf("want a warning that was not tried, got %+v", reports)
	}
}
