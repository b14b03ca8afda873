package queue

import (
	"slices"

	"github.com/wavecheck/wavecheck/internal/hip/abi"
)

// Operation is one entry of a stream.
type Operation struct {
	After     []*Operation // on other streams; nil entries count as ended
	Ready     func() bool  // a further condition for starting, if any
	Awaits    string       // what that condition is, if only the program or its kernels can meet it
	CallsHost bool
	Run       func() error // nil for a marker
	Kernel    *Kernel

	stream  *Stream
	started bool
	endedAt int64 // tick; zero until then
}

// EndedAt is the tick of the simulated clock at which the operation ended.
func (op *Operation) EndedAt() int64 { return op.endedAt }

func ended(operations ...*Operation) bool {
	return !slices.ContainsFunc(operations, func(op *Operation) bool { return op != nil && op.endedAt == 0 })
}

// Stream runs its operations in order.
type Stream struct {
	Device   int
	Flags    uint32
	Priority int32 // only remembered: any stream may be the slowest

	client  *Client
	pending []*Operation
}

// Last returns the newest operation that has not ended, or nil.
func (s *Stream) Last() *Operation {
	if len(s.pending) == 0 {
		return nil
	}
	return s.pending[len(s.pending)-1]
}

// NewStream returns an empty stream of this client.
func (c *Client) NewStream(device int, flags uint32) *Stream {
	return &Stream{Device: device, Flags: flags, client: c}
}

// Null returns the client's null stream on a device.
func (c *Client) Null(device int) *Stream { return c.null[device] }

// LastOperations returns the newest pending operation of some of the client's streams.
func (c *Client) LastOperations(keep func(*Stream) bool) (operations []*Operation) {
	for _, s := range c.gpus.busy {
		if s.client == c && keep(s) {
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
