package hip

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

	"github.com/wavecheck/wavecheck/internal/hip/shim"
)

// run is one start of the program, with all the processes that follow from it.
type run struct {
	options *Options
	seed    uint64
	journal journal

	outcomeMutex sync.Mutex
	outcome      outcome
}

// streams are the standard streams of a run. A nil one is the null device.
type streams struct{ in, out, err *os.File }

// execute runs the program to its end. An error means that nothing can be judged.
func (r *run) execute(ctx context.Context, library shim.Library, files streams) error {
	door, err := shim.NewDoor()
	if err != nil {
		return err
	}
	program := r.command(ctx, files)
	program.Env = slices.Concat(os.Environ(), library.Environment(), []string{door.Variable()})
	program.ExtraFiles = door.ExtraFiles()
	if err := program.Start(); err != nil {
		if errors.Is(err, syscall.ENOENT) {
			err = fmt.Errorf("cannot run %s: its interpreter or loader is missing, or its #! line ends in CRLF", r.options.Command[0])
		}
		return errors.Join(err, door.Close())
	}

	// The processes outlive an interrupt, so that their handlers can still make calls.
	serving, stop := context.WithCancelCause(context.WithoutCancel(ctx))
	var processes sync.WaitGroup
	processes.Go(func() { r.accept(serving, door, &processes) })
	err = program.Wait()
	stop(errStopped)
	closed := door.Close()
	processes.Wait()
	if program.ProcessState == nil {
		return errors.Join(err, closed)
	}
	r.outcome.status = program.ProcessState.Sys().(syscall.WaitStatus)
	r.outcome.interrupted = ctx.Err() != nil || r.outcome.status.Signal() == syscall.SIGINT
	return errors.Join(r.outcome.refusal, closed)
}

func (r *run) command(ctx context.Context, files streams) *exec.Cmd {
	program := exec.CommandContext(ctx, r.options.Command[0], r.options.Command[1:]...)
	if files.in != nil {
		program.Stdin = files.in
	}
	program.Stdout, program.Stderr = files.out, files.err
	program.Cancel = func() error { return program.Process.Signal(syscall.SIGTERM) }
	program.WaitDelay = 2 * time.Second
	program.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	return program
}

func (r *run) accept(ctx context.Context, door *shim.Door, processes *sync.WaitGroup) {
	for {
		link, err := door.Accept()
		if err != nil {
			if ctx.Err() == nil {
				r.record(nil, errors.Join(err, door.Close()))
			}
			return
		}
		processes.Go(func() {
			p := newProcess(r, link)
			r.record(p, p.serve(ctx))
		})
	}
}

// record adds what became of a process to the outcome.
func (r *run) record(p *process, err error) {
	r.outcomeMutex.Lock()
	defer r.outcomeMutex.Unlock()
	o := &r.outcome
	if found, ok := errors.AsType[*foundError](err); ok {
		o.found = append(o.found, found)
	} else if lack, ok := errors.AsType[unsupportedError](err); ok {
		o.unsupported = append(o.unsupported, string(lack))
	} else if o.refusal == nil {
		o.refusal = err
	}
	if p == nil {
		return
	}
	o.timed = o.timed || p.timed
	if p.chosenGPU != nil {
		o.targetID = p.chosenGPU.id
	}
	if p.simulation != nil {
		o.launches += p.launches
		if err == nil {
			o.unfinished = append(o.unfinished, p.simulation.Whereabouts()...)
		}
		o.staleReads = append(o.staleReads, p.simulation.StaleReads()...)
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
