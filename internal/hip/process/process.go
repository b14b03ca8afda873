// Package process starts a program, and carries the calls of its processes to their runtimes.
package process

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"syscall"

	"github.com/wavecheck/wavecheck/internal/hip/api"
	"github.com/wavecheck/wavecheck/internal/hip/queue"
	"github.com/wavecheck/wavecheck/internal/hip/shim"
	"github.com/wavecheck/wavecheck/internal/hip/verdict"
)

// process is one process of the program.
type process struct {
	*Run
	link     *shim.Process
	watcher  watcher
	client   *queue.Client
	runtime  *api.Runtime
	commands commands
	stop     context.CancelCauseFunc
}

// errGone is why a process stops that has ended by itself.
var errGone = errors.New("gone")

func (p *process) Stop(cause error) { p.stop(cause) }

func (p *process) Name() string { return fmt.Sprint("pid ", p.link.PID) }

func (p *process) Busy() bool { return p.commands.outstanding() }

func (p *process) Threads() int {
	const shimThreads = 1
	return len(threadsOf(int(p.link.PID))) - shimThreads
}

func (p *process) Computing() bool {
	return slices.ContainsFunc(threadsOf(int(p.link.PID)), func(folder string) bool { return statusAt(folder).state == "R" })
}

func (p *process) ReadAt(data []byte, at int64) (int, error) {
	return forgiveIfGone(data, p.link.Memory.ReadAt, at)
}

func (p *process) WriteAt(data []byte, at int64) (int, error) {
	return forgiveIfGone(data, p.link.Memory.WriteAt, at)
}

// forgiveIfGone keeps the memory of a process that has just ended from failing the call of another that drives its work.
func forgiveIfGone(data []byte, transfer func([]byte, int64) (int, error), at int64) (int, error) {
	n, err := transfer(data, at)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return len(data), nil
	}
	return n, err
}

// serve answers a process until it ends, fails, or the context does, and records what became of it.
func (p *process) serve(ctx context.Context, gpus *queue.GPUs) {
	ctx, p.stop = context.WithCancelCause(ctx)
	p.client = gpus.Join(p)
	p.runtime = api.New(p.client, api.Program{
		Name: p.Command[0], PID: p.link.PID, MajorVersion: p.link.MajorVersion, Command: p.command, Warn: p.warn, RemoveAtEnd: p.leftovers.add,
	})
	var workers sync.WaitGroup
	gone := make(chan struct{})
	connected, disconnect := context.WithCancel(context.Background())
	p.client.Do(p.inherit)
	workers.Go(func() { p.client.Watch(ctx) })
	workers.Go(func() {
		defer close(gone)
		p.listen(connected, &workers)
	})

	<-ctx.Done()
	cause, ending := context.Cause(ctx), "was stopped"
	if errors.Is(cause, errGone) {
		cause, ending = nil, p.judgeExit()
	} else if errors.Is(cause, queue.ErrStopped) {
		cause = nil
	}
	p.record(func(o *verdict.Outcome) { o.Stopped(cause) })
	p.leftovers.addOpenMP(p.link.PID)
	last, err := p.client.Leave(ending)
	// Asking first lets the process flush what it has printed.
	if p.link.Send(shim.Stop()) == nil {
		waitFor(gone)
	}
	err = errors.Join(err, p.link.Disconnect())
	disconnect()
	workers.Wait()
	p.record(func(o *verdict.Outcome) { o.Found = append(o.Found, p.runtime.Findings()...) })
	if last != nil {
		p.record(last.Report)
		err = errors.Join(err, last.Heap.Arena.Close())
	}
	p.record(func(o *verdict.Outcome) { o.Stopped(err) })
}

// judgeExit says how the process has ended, and ends the run if it was a rank that crashed: the others would wait for it.
// A launcher ends its ranks with SIGTERM when it is done, and a process that shares nothing may be a death test.
func (p *process) judgeExit() string {
	exit, known := p.watcher.exit()
	ending, shares := describeExit(exit, known), false
	p.client.Do(func() error {
		shares = p.client.Shares()
		return nil
	})
	asked := []syscall.Signal{syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP}
	if shares && known && exit.Signaled() && !slices.Contains(asked, exit.Signal()) {
		p.record(func(o *verdict.Outcome) { o.Crashed(p.Name(), exit.Signal()) })
		p.end()
	}
	return ending
}

func (p *process) warn(text string) {
	p.record(func(o *verdict.Outcome) { o.Warn(text) })
}

// listen accepts threads and acknowledgements until the process ends.
func (p *process) listen(connected context.Context, workers *sync.WaitGroup) {
	defer p.stop(errGone)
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
	t := api.NewThread()
	for {
		request, err := connection.Receive()
		if err != nil {
			return
		}
		var result uint64
		if !p.client.Call(t, func() (err error) {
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

func (p *process) handle(t *api.Thread, request shim.Request) (uint64, error) {
	if request.Registers() {
		p.journal.add(p.link.PID, request)
	}
	return p.runtime.Answer(t, request)
}

// inherit repeats the registrations that a forked process's parent had made.
func (p *process) inherit() error {
	if p.link.ForkedAfterUse != 0 {
		return verdict.UnsupportedError("a HIP call in a process that was forked after its parent's first, which HIP does not allow either")
	}
	for _, request := range p.journal.inherit(p.link) {
		if _, err := p.handle(api.NewThread(), request); err != nil {
			return err
		}
	}
	return nil
}
