package process

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/wavecheck/wavecheck/internal/hip/heap"
	"github.com/wavecheck/wavecheck/internal/hip/queue"
	"github.com/wavecheck/wavecheck/internal/hip/shim"
	"github.com/wavecheck/wavecheck/internal/hip/verdict"
)

// Run is one start of the program, with all the processes that follow from it.
type Run struct {
	Command []string
	GPUs    queue.Options
	Family  Family
	Outcome verdict.Outcome

	journal      journal
	leftovers    leftovers
	outcomeMutex sync.Mutex
	end          context.CancelFunc // asks the program to end, and soon kills it
}

// Streams are the standard streams of a run. A nil one is the null device.
type Streams struct{ In, Out, Err *os.File }

// seedVariable lets the seed choose among a Triton kernel's configurations.
const seedVariable = "WAVECHECK_SEED"

// Execute runs the program to its end. An error means that nothing can be judged.
func (r *Run) Execute(ctx context.Context, library shim.Library, files Streams) (err error) {
	r.Outcome.Seed, r.journal.calls, r.GPUs.Sharing = r.GPUs.Seed, map[uint64][]shim.Request{}, &queue.Sharing{}
	arena, err := shim.NewArena()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, arena.Close(), r.leftovers.remove()) }()
	listener, err := shim.Listen()
	if err != nil {
		return err
	}
	var running context.Context
	running, r.end = context.WithCancel(ctx)
	defer r.end()
	r.GPUs.Interrupted = func() bool { return running.Err() != nil }
	program := r.command(running, files)
	program.Env = slices.Concat(os.Environ(), library.Environment(), []string{listener.Variable(), fmt.Sprint(seedVariable, "=", r.GPUs.Seed)})
	if err := program.Start(); err != nil {
		if errors.Is(err, syscall.ENOENT) {
			err = fmt.Errorf("cannot run %s: its interpreter or loader is missing, or its #! line ends in CRLF", r.Command[0])
		}
		return errors.Join(err, listener.Close())
	}

	// The processes outlive an interrupt, so that their handlers can still make calls.
	serving, stop := context.WithCancelCause(context.WithoutCancel(ctx))
	var processes sync.WaitGroup
	processes.Go(func() { r.accept(serving, listener, arena, &processes) })
	err = program.Wait()
	stop(queue.ErrStopped)
	closed := listener.Close()
	processes.Wait()
	if program.ProcessState == nil {
		return errors.Join(err, closed)
	}
	r.Outcome.Status = program.ProcessState.Sys().(syscall.WaitStatus)
	r.Outcome.Interrupted = ctx.Err() != nil || r.Outcome.Status.Signal() == syscall.SIGINT
	return errors.Join(r.Outcome.Refusal, closed)
}

func (r *Run) command(ctx context.Context, files Streams) *exec.Cmd {
	program := exec.CommandContext(ctx, r.Command[0], r.Command[1:]...)
	if files.In != nil {
		program.Stdin = files.In
	}
	program.Stdout, program.Stderr = files.Out, files.Err
	program.Cancel = func() error { return program.Process.Signal(syscall.SIGTERM) }
	program.WaitDelay = 2 * time.Second
	program.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	return program
}

func (r *Run) accept(ctx context.Context, listener *shim.Listener, arena *shim.Arena, processes *sync.WaitGroup) {
	addresses := &heap.Addresses{Bytes: arena.Bytes}
	for {
		link, err := listener.Accept(r.Family.holds)
		if err != nil {
			if ctx.Err() == nil {
				r.record(func(o *verdict.Outcome) { o.Stopped(err) })
				r.end()
			}
			return
		}
		processes.Go(func() {
			p := &process{Run: r, link: link, watcher: watch(int(link.PID))}
			defer p.watcher.close()
			stopWaiting := context.AfterFunc(ctx, func() { _ = link.Disconnect() })
			err := link.Greet(arena)
			defer link.Memory.Close()
			if !stopWaiting() || err != nil {
				_ = link.Disconnect() // it ended before its first call
				return
			}
			p.serve(ctx, queue.New(r.GPUs, heap.New(addresses)))
		})
	}
}

// record changes the outcome.
func (r *Run) record(change func(*verdict.Outcome)) {
	r.outcomeMutex.Lock()
	defer r.outcomeMutex.Unlock()
	change(&r.Outcome)
}

// journal keeps the registrations of each process, for those that it forks.
type journal struct {
	mutex sync.Mutex
	calls map[uint64][]shim.Request // by process ID
}

func (j *journal) add(pid uint64, request shim.Request) {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	j.calls[pid] = append(j.calls[pid], request)
}

// inherit returns what a new process has from its parent, and forgets what its ID has registered before an exec.
func (j *journal) inherit(child *shim.Process) []shim.Request {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	delete(j.calls, child.PID)
	parents := j.calls[child.ForkedFrom]
	return parents[:min(child.InheritedCalls, uint64(len(parents)))]
}
