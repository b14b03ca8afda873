package queue

import (
	"fmt"
	"slices"

	"github.com/wavecheck/wavecheck/internal/hip/abi"
	"github.com/wavecheck/wavecheck/internal/sim/order"
)

// Operation is one entry of a stream.
type Operation struct {
	After     []*Operation // on other streams; nil entries count as ended
	Ready     func() bool  // a further condition for starting, if any
	Awaits    string       // what that condition is, if only the program or its kernels can meet it
	CallsHost bool
	Run       func() error // nil for a marker
	Kernel    *Kernel
	Work      *order.Work // its place in the order of all work; Enqueue sets it

	stream  *Stream
	started bool
	queries int   // that have found it pending
	endedAt int64 // tick; zero until then
}

// EndedAt is the tick of the simulated clock at which the operation ended.
func (op *Operation) EndedAt() int64 { return op.endedAt }

func ended(operations ...*Operation) bool {
	return !slices.ContainsFunc(operations, func(op *Operation) bool { return op != nil && op.endedAt == 0 })
}

// Stream runs its operations in order.
type Stream struct {
	Device int
	Flags  uint32

	client  *Client
	pending []*Operation
	newest  *Operation
	order   order.Stream
	listed  bool // in client.unseen
}

// Last returns the newest operation, or nil. One that has ended still counts, for the order that it gives.
func (s *Stream) Last() *Operation { return s.newest }

// NewStream returns an empty stream of this client. The name is for reports.
func (c *Client) NewStream(name string, device int, flags uint32) *Stream {
	if c.gpus.Devices > 1 {
		name += fmt.Sprint(" of GPU ", device)
	}
	return &Stream{Device: device, Flags: flags, client: c, order: order.Stream{Name: name}}
}

// Null returns the client's null stream on a device.
func (c *Client) Null(device int) *Stream { return c.null[device] }

// LastOperations returns the newest operation of some of the client's streams, unless the program has seen it end.
func (c *Client) LastOperations(keep func(*Stream) bool) (operations []*Operation) {
	c.unseen = slices.DeleteFunc(c.unseen, func(s *Stream) bool {
		s.listed = !s.newest.Work.Seen()
		return !s.listed
	})
	for _, s := range c.unseen {
		if keep(s) {
			operations = append(operations, s.Last())
		}
	}
	return operations
}

// Implied returns what a stream's next operation waits for unasked: a device's null stream and its blocking streams
// wait for each other.
func (s *Stream) Implied() []*Operation {
	null := s.client.null[s.Device]
	switch {
	case s.Flags&abi.StreamNonBlocking != 0:
		return nil
	case s != null:
		return []*Operation{null.Last()}
	}
	return s.client.LastOperations(func(other *Stream) bool {
		return other != s && other.Device == s.Device && other.Flags&abi.StreamNonBlocking == 0
	})
}
