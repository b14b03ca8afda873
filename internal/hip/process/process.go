// Package process starts a program, and carries the calls of its processes to their runtimes.
package process

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"

	"github.com/wavecheck/wavecheck/internal/hip/api"
	"github.com/wavecheck/wavecheck/internal/hip/queue"
	"github.com/wavecheck/wavecheck/internal/hip/shim"
	"github.com/wavecheck/wavecheck/internal/hip/verdict"
)

// process is one process of the program.
type process struct {
	*Run
	*os.File // its memory
	link     *shim.Process
	client   *queue.Client
	runtime  *api.Runtime
	commands commands
	stop     context.CancelCauseFunc
}

func (p *process) join(gpus *queue.GPUs) {
	p.client = gpus.Join(p)
	p.runtime = api.New(p.client, api.Program{Name: p.Command[0], PID: p.link.PID, MajorVersion: p.link.MajorVersion, Command: p.command})
}

func (p *process) Stop(cause error) { p.stop(cause) }

func (p *process) Busy() bool { return p.commands.outstanding() }

func (p *process) Threads() int {
	const shimThreads = 1
	threads, _ := os.ReadDir(fmt.Sprintf("/proc/%d/task", p.link.PID))
	return len(threads) - shimThreads
}

// serve answers a process until it ends, fails, or the context does. It returns what stopped it, if anything.
func (p *process) serve(ctx context.Context, gpus *queue.GPUs) error {
	ctx, p.stop = context.WithCancelCause(ctx)
	p.join(gpus)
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
	p.client.Leave()
	// Asking first lets the process flush what it has printed.
	if p.link.Send(shim.Stop()) == nil {
		waitFor(gone)
	}
	err := p.link.Disconnect()
	disconnect()
	workers.Wait()
	if cause := context.Cause(ctx); !errors.Is(cause, queue.ErrStopped) {
		err = errors.Join(cause, err)
	}
	return errors.Join(err, p.link.Release())
}

// listen accepts threads and acknowledgements until the process ends.
func (p *process) listen(connected context.Context, workers *sync.WaitGroup) {
	defer p.stop(queue.ErrStopped)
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
	for _, request := range p.journal.inherit(p.link.Hello) {
		if _, err := p.handle(api.NewThread(), request); err != nil {
			return err
		}
	}
	return nil
}
