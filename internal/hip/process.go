package hip

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/wavecheck/wavecheck/internal/hip/shim"
	"github.com/wavecheck/wavecheck/internal/sim/memory"
)

// process is the runtime of one process of the program, which has GPUs of its own.
type process struct {
	*run
	link     *shim.Process
	version  uint64 // major, of HIP
	commands commands
	stop     context.CancelCauseFunc

	mutex sync.Mutex // guards what follows
	queue
	kernels
	allocations
	random     *rand.Rand
	standstill standstill
	chosenGPU  *gpu
	devices    []*device

	handleCount uint64
	streams     handles[*stream]
	events      handles[*event]
	modules     handles[*module]
	symbols     handles[*symbol]

	stopped               bool
	waitingThreads        int
	caller                *thread // of the newest call
	timed                 bool    // the host's timing has had a say, so the seed may not repeat the run
	lastCall, lastAdvance time.Time
}

// allocations is the memory of a process.
type allocations struct {
	arena            arena
	space            memory.Map // what kernels can address
	blocks           map[*memory.Allocation]*block
	onHost           map[*block]bool
	mirrors          map[*memory.Allocation]*mirror
	freed            []freedBlock
	constants        map[string]pointer
	allocationCounts map[string]int
	pools            handles[*pool]
	physicals        handles[*physical]
	mappings         map[pointer]*physical
	reservations     handles[*memory.Allocation]
}

// errStopped ends a call whose process has ended, or is being ended.
var errStopped = errors.New("stopped")

func newProcess(r *run, link *shim.Process) *process {
	p := &process{
		run: r, link: link, version: link.MajorVersion, random: rand.New(rand.NewPCG(r.seed, 0)),
		streams: handles[*stream]{}, events: handles[*event]{}, modules: handles[*module]{}, symbols: handles[*symbol]{},
		allocations: allocations{
			arena: arena{bytes: link.Arena}, blocks: map[*memory.Allocation]*block{}, onHost: map[*block]bool{},
			mirrors: map[*memory.Allocation]*mirror{}, constants: map[string]pointer{}, allocationCounts: map[string]int{},
			pools: handles[*pool]{}, physicals: handles[*physical]{}, mappings: map[pointer]*physical{},
			reservations: handles[*memory.Allocation]{},
		},
	}
	if p.version == 0 {
		p.version = shim.NewestVersion
	}
	for ordinal := range r.options.Devices {
		p.devices = append(p.devices, newDevice(ordinal))
	}
	return p
}

// serve answers a process until it ends, fails, or the context does. It returns what stopped it, if anything.
func (p *process) serve(ctx context.Context) error {
	ctx, p.stop = context.WithCancelCause(ctx)
	var workers sync.WaitGroup
	gone := make(chan struct{})
	connected, disconnect := context.WithCancel(context.Background())
	p.guarded(p.inherit)
	workers.Go(func() { p.watch(ctx) })
	workers.Go(func() {
		defer close(gone)
		p.listen(connected, &workers)
	})

	<-ctx.Done()
	p.mutex.Lock()
	p.stopped = true
	p.mutex.Unlock()
	// Asking first lets the process flush what it has printed.
	if p.link.Send(shim.Stop()) == nil {
		waitFor(gone)
	}
	err := p.link.Disconnect()
	disconnect()
	workers.Wait()
	if cause := context.Cause(ctx); !errors.Is(cause, errStopped) {
		err = errors.Join(cause, err)
	}
	return errors.Join(err, p.link.Release())
}

// guarded does some work under the lock, and stops the process if that fails.
func (p *process) guarded(work func() error) bool {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.stopped {
		return false
	}
	if err := work(); err != nil {
		p.stopped = true
		p.stop(err)
	}
	return !p.stopped
}

// listen accepts threads and acknowledgements until the process ends.
func (p *process) listen(connected context.Context, workers *sync.WaitGroup) {
	defer p.stop(errStopped)
	for {
		switch connection, err := p.link.Next(); {
		case err != nil:
			return
		case connection == nil:
			p.commands.acknowledge()
		default:
			workers.Go(func() { p.serveThread(connected, connection) })
		}
	}
}

func (p *process) serveThread(connected context.Context, connection *shim.Thread) {
	defer connection.Close()
	defer context.AfterFunc(connected, func() { connection.Close() })()
	t := &thread{defaultStream: map[int]*stream{}}
	for {
		request, err := connection.Receive()
		if err != nil {
			return
		}
		var result uint64
		if !p.guarded(func() (err error) {
			result, err = p.handle(t, request)
			return err
		}) {
			<-connected.Done() // closing now would end the process before it has flushed
			return
		}
		if connection.Reply(result) != nil {
			return
		}
	}
}

func (p *process) handle(t *thread, request shim.Request) (uint64, error) {
	if request.Registers() {
		p.journal.add(p.link.PID, request)
	}
	p.timed = p.timed || p.caller != t && p.pending > 0
	p.caller = t
	defer func() { p.lastCall = time.Now() }()
	return p.answer(t, request)
}

// inherit repeats the registrations that a forked process's parent had made.
func (p *process) inherit() error {
	if p.link.ForkedAfterUse != 0 {
		return unsupportedError("a HIP call in a process that was forked after its parent's first, which HIP does not allow either")
	}
	for _, request := range p.journal.inherit(p.link.Hello) {
		if _, err := p.handle(&thread{}, request); err != nil {
			return err
		}
	}
	return nil
}

// watch advances the work of a program that waits without saying so.
func (p *process) watch(ctx context.Context) {
	ticker := time.NewTicker(silence / 4)
	defer ticker.Stop()
	for p.guarded(p.advanceUnasked) {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
	}
}
