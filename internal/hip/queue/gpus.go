// Package queue holds the work that processes have given to the GPUs of a run, and decides when each piece runs.
//
// Work advances only while a program waits for it, which makes a run depend on its seed alone, and leaves undone
// whatever the program forgot to wait for.
package queue

import (
	"cmp"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/wavecheck/wavecheck/internal/check/capture"
	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/hip/heap"
	"github.com/wavecheck/wavecheck/internal/hip/verdict"
	"github.com/wavecheck/wavecheck/internal/sim/live"
	"github.com/wavecheck/wavecheck/internal/sim/monitor"
	"github.com/wavecheck/wavecheck/internal/sim/order"
)

// Options says what the GPUs are like.
type Options struct {
	Target       string // a valid target ID, or empty for one that the program has code for
	Devices      int
	ComputeUnits int
	Seed         uint64
	Model        finding.Model
	NoFastPath   bool
	// Patience is how long kernels may wait for a host that is not waiting for them, before that counts as a hang.
	Patience time.Duration
	Capture  *capture.Recorder   // nil unless launches are saved
	Sharing  *Sharing            // of the run
	Started  func(kernel string) // is told of each launch that starts
	// Interrupted reports whether the run is to end, so that no long second run holds that up.
	Interrupted func() bool
}

// GPUs is the devices, their memory and their pending work. Any number of clients share them, under one lock.
type GPUs struct {
	Options // the first client to need Target sets it, if it is empty
	Heap    *heap.Heap

	mutex   sync.Mutex
	clients []*Client
	failure error
	membership
	random     *rand.Rand
	standstill standstill

	host      order.Host
	busy      []*Stream // those with pending operations, in a repeatable order
	pending   int
	hostCalls int   // pending operations that call a program
	ticks     int64 // the simulated clock

	monitor     *monitor.Monitor
	absorbed    []monitor.Report // of the clients, from before they came
	simulation  *live.Simulation // nil until the first launch
	running     []*Operation
	launches    int      // submitted
	unsupported []string // why launches have failed
	slices      int

	caller                any  // the thread of the newest call
	timed                 bool // the host's timing has had a say, so the seed may not repeat the run
	lastCall, lastAdvance time.Time
}

// New returns idle GPUs.
func New(options Options, memory *heap.Heap) *GPUs {
	return &GPUs{Options: options, Heap: memory, monitor: monitor.New(&memory.Space), random: rand.New(rand.NewPCG(options.Seed, 0))}
}

// Report adds what the GPUs did to the outcome of a run, once every client has left.
func (g *GPUs) Report(o *verdict.Outcome) {
	o.Timed, o.TargetID = o.Timed || g.timed, cmp.Or(g.Target, o.TargetID)
	o.Launches, o.Unsupported = o.Launches+g.launches, append(o.Unsupported, g.unsupported...)
	for _, r := range append(g.absorbed, g.monitor.Reports()...) {
		o.Found = append(o.Found, foundIn(r.Dispatch, r.Finding))
	}
	if g.simulation == nil {
		return
	}
	if g.failure == nil {
		o.Unfinished = append(o.Unfinished, g.simulation.Whereabouts()...)
	}
	o.StaleReads = append(o.StaleReads, g.simulation.StaleReads()...)
}
