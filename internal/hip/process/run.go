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
	Outcome verdict.Outcome

	journal      journal
	outcomeMutex sync.Mutex
}

// Streams are the standard streams of a run. A nil one is the null device.
type Streams struct{ In, Out, Err *os.File }

// Execute runs the program to its end. An error means that nothing can be judged.
func (r *Run) Execute(ctx context.Context, library shim.Library, files Streams) error {
	r.Outcome.Seed, r.journal.calls = r.GPUs.Seed, map[uint64][]shim.Request{}
	door, err := shim.NewDoor()
	if err != nil {
		return err
	}
	program := r.command(ctx, files)
	program.Env = slices.Concat(os.Environ(), library.Environment(), []string{door.Variable()})
	program.ExtraFiles = door.ExtraFiles()
	if err := program.Start(); err != nil {
		if errors.Is(err, syscall.ENOENT) {
			err = fmt.Errorf("cannot run %s: its interpreter or loader is missing, or its #! line ends in CRLF", r.Command[0])
		}
		return errors.Join(err, door.Close())
	}

	// The processes outlive an interrupt, so that their handlers can still make calls.
	serving, stop := context.WithCancelCause(context.WithoutCancel(ctx))
	var processes sync.WaitGroup
	processes.Go(func() { r.accept(serving, door, &processes) })
	err = program.Wait()
	stop(queue.ErrStopped)
	closed := door.Close()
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

func (r *Run) accept(ctx context.Context, door *shim.Door, processes *sync.WaitGroup) {
	for {
		link, err := door.Accept()
		if err != nil {
			if ctx.Err() == nil {
				r.record(nil, errors.Join(err, door.Close()))
			}
			return
		}
		processes.Go(func() {
			gpus := queue.New(r.GPUs, heap.New(link.Arena))
			p := &process{Run: r, File: link.Memory, link: link}
			r.record(gpus, p.serve(ctx, gpus))
		})
	}
}

// record adds what became of a process and its GPUs to the outcome.
func (r *Run) record(gpus *queue.GPUs, err error) {
	r.outcomeMutex.Lock()
	defer r.outcomeMutex.Unlock()
	r.Outcome.Stopped(err)
	if gpus != nil {
		gpus.Report(&r.Outcome)
	}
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
func (j *journal) inherit(hello shim.Hello) []shim.Request {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	delete(j.calls, hello.PID)
	parents := j.calls[hello.ForkedFrom]
	return parents[:min(hello.InheritedCalls, uint64(len(parents)))]
}
