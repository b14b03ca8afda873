package api

import (
	"github.com/wavecheck/wavecheck/internal/hip/abi"
	"github.com/wavecheck/wavecheck/internal/hip/queue"
	"github.com/wavecheck/wavecheck/internal/hip/shim"
)

// task is work for a stream, checked and with its arguments copied. A stream runs it once, and a graph at each launch.
// Nothing changes a task, so graphs can share one.
type task interface {
	nodeType() abi.NodeType
	enqueue(c *call, at slot) error
}

// slot is the end of a stream, and what must have ended on others before work starts there.
type slot struct {
	*queue.Stream
	after []*queue.Operation
}

// add enqueues operations of the current call in a slot.
func (c *call) add(at slot, first *queue.Operation, rest ...*queue.Operation) error {
	first.After = append(first.After, at.after...)
	return c.Enqueue(at.Stream, c.name, append([]*queue.Operation{first}, rest...)...)
}

// submit gives a task to the stream that a handle names, or to the graph that this is capturing.
func (c *call) submit(handle pointer, t task) error {
	s, err := c.stream(handle)
	if err != nil {
		return err
	}
	if b := c.capturing[s]; b != nil {
		return b.add(t)
	}
	return t.enqueue(c, slot{Stream: s})
}

// emptyTask only gives order.
type emptyTask struct{}

func (emptyTask) nodeType() abi.NodeType { return abi.EmptyNode }

func (emptyTask) enqueue(c *call, at slot) error { return c.add(at, &queue.Operation{}) }

// hostTask calls a function of the program.
type hostTask struct {
	function  pointer
	arguments []uint64
}

func (hostTask) nodeType() abi.NodeType { return abi.HostNode }

func (t hostTask) enqueue(c *call, at slot) error {
	var returned <-chan struct{}
	start := &queue.Operation{CallsHost: true, Run: func() (err error) {
		returned, err = c.Program.Command(shim.Call(t.function, t.arguments...))
		return err
	}}
	return c.add(at, start, &queue.Operation{CallsHost: true, Ready: func() bool { return isClosed(returned) }})
}

func isClosed(done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	default:
		return false
	}
}
