package api

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/gpu/target"
	"github.com/wavecheck/wavecheck/internal/hip/abi"
	"github.com/wavecheck/wavecheck/internal/hip/queue"
	"github.com/wavecheck/wavecheck/internal/hip/verdict"
)

// transferTask is a copy or a fill. It keeps the parameters that a graph's node tells of.
type transferTask struct {
	queue.Transfer
	copy   abi.Copy3D
	driver abi.DriverCopy3D
	fill   abi.FillParameters
}

func (t *transferTask) nodeType() abi.NodeType {
	if t.Pattern != nil {
		return abi.FillNode
	}
	return abi.CopyNode
}

// enqueue is for a graph's node. Even that holds up the host, if it copies to the program's own memory.
func (t *transferTask) enqueue(c *call, at slot) error {
	op := c.moving(t.Transfer, nil)
	if c.Holder(t.To.At) == nil {
		c.awaited = append(c.awaited, op)
	}
	return c.add(at, op)
}

func line(size uint64) abi.Extent { return abi.Extent{Width: size, Height: 1, Depth: 1} }

// moving returns the operation of a transfer. If memory is not there, that stops the run, unless the call waits to be told.
func (c *call) moving(t queue.Transfer, failure *error) *queue.Operation {
	op := &queue.Operation{}
	op.Run = func() error {
		err := op.Move(t)
		switch {
		case !errors.Is(err, abi.InvalidValue):
			return err
		case failure != nil:
			*failure = err
			return nil
		}
		found := &verdict.FoundError{Finding: finding.Finding{
			Kind: finding.BadAccess, Severity: finding.Error,
			Message: fmt.Sprintf("bad access: %s in %s uses memory that is not there", c.name, op.Work.Stream),
			Cause:   "the program freed it before that work ran",
		}}
		found.Advise(finding.Remedy{Action: finding.FreeAfterUse})
		return found
	}
	return op
}

// checkRegion refuses a region that starts in memory of HIP's and does not stay in it, or that is mapped with no access.
func (c *call) checkRegion(r queue.Region, size abi.Extent, writes bool) error {
	if b := c.Holder(r.At); b != nil && b.Mapped() && b.Bars(c.device, writes) {
		return abi.Unknown
	}
	return c.CheckRange(r.At, r.Span(size))
}

// transferring makes a call from a function that reads a transfer's parameters. If the call takes a stream, that follows them.
func transferring(parse any) any {
	return func(c *call) error {
		t, rest, err := parsed[*transferTask](c, parse, 0)
		if err != nil {
			return err
		}
		return c.transfer(t, rest[0])
	}
}

// async reports whether the call may return before its work is done.
func (c *call) async() bool { return strings.HasSuffix(c.name, "Async") }

func (c *call) transfer(t *transferTask, stream pointer) error {
	var refusal error
	if !c.async() && c.name != "hipMemcpyWithStream" {
		stream, refusal = 0, c.spoilCaptures(abi.CaptureImplicit, everyCapture)
	}
	s, err := c.stream(stream)
	switch {
	case err != nil, refusal != nil, t.Empty():
		return cmp.Or(refusal, err)
	case c.capturing[s] != nil:
		return c.capturing[s].add(t)
	}
	work := t.Transfer
	waits := c.waitsFor(work) || !c.async() && t.copy.To.Array|t.copy.From.Array != 0
	if c.stages(work) {
		if err := work.Stage(c.View); err != nil {
			return err
		}
		waits = false
	}
	if !waits {
		return c.route(s, t, c.moving(work, nil))
	}
	var failure error
	op := c.moving(work, &failure)
	if err := c.route(s, t, op); err != nil {
		return err
	}
	if err := c.Await(op); err != nil {
		return err
	}
	return failure
}

// waitsFor reports whether HIP returns from the call only once its transfer is done.
func (c *call) waitsFor(t queue.Transfer) bool {
	to, from := c.Holder(t.To.At), c.Holder(t.From.At)
	switch {
	case t.Pattern != nil:
		return !c.async() && (to == nil || to.Kind != target.Coarse || to.Base != t.To.At)
	case to == nil, from == nil, to.OnHost() && from.OnHost():
		return true
	case c.async(), c.name == "hipMemcpyPeer":
		return false
	}
	return to.OnHost() || from.OnHost() || to.Home != from.Home || c.notesOn(to).synchronous && c.notesOn(from).synchronous
}

// stages reports whether HIP takes the bytes of a copy from the program's own memory at once, and so need not wait.
func (c *call) stages(t queue.Transfer) bool {
	const stagingBytes = 1 << 20
	return c.async() && t.Pattern == nil && abi.Product(t.Size.Width, t.Size.Height, t.Size.Depth) <= stagingBytes &&
		c.Holder(t.From.At) == nil && c.Holder(t.To.At) != nil
}

// route enqueues a transfer with the order that HIP gives it beyond its stream's.
func (c *call) route(s *queue.Stream, t *transferTask, op *queue.Operation) error {
	var homes []int
	for _, at := range []pointer{t.From.At, t.To.At} {
		if b := c.Holder(at); b != nil && !b.OnHost() && !b.Mapped() {
			homes = append(homes, b.Home)
		}
	}
	runsOn, follower := s, (*queue.Stream)(nil)
	switch homes = slices.Compact(homes); {
	case t.Pattern == nil && len(homes) == 1 && homes[0] != s.Device:
		// A copy that touches only another GPU runs in that one's null stream.
		runsOn, follower, op.After = c.Null(homes[0]), s, append(s.Implied(), s.Last())
	case c.name == "hipMemcpyPeer" && len(homes) > 0:
		follower = c.Null(homes[len(homes)-1])
	}
	if err := c.add(slot{Stream: runsOn}, op); err != nil || follower == nil {
		return err
	}
	return c.add(slot{follower, []*queue.Operation{op}}, &queue.Operation{})
}
