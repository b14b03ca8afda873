package api

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/wavecheck/wavecheck/internal/hip/abi"
	"github.com/wavecheck/wavecheck/internal/hip/queue"
)

var copyCalls = calls{
	"hipMemcpy":           (*call).copyLinear,
	"hipMemcpyAsync":      (*call).copyLinear,
	"hipMemcpyWithStream": (*call).copyLinear,
	"hipMemcpyHtoD":       (*call).copyPlain,
	"hipMemcpyDtoH":       (*call).copyPlain,
	"hipMemcpyDtoD":       (*call).copyPlain,
	"hipMemcpyHtoDAsync":  (*call).copyPlain,
	"hipMemcpyDtoHAsync":  (*call).copyPlain,
	"hipMemcpyDtoDAsync":  (*call).copyPlain,
	"hipMemcpyPeer":       (*call).copyPeer,
	"hipMemcpyPeerAsync":  (*call).copyPeer,
	"hipMemcpy2D":         (*call).copy2D,
	"hipMemcpy2DAsync":    (*call).copy2D,
	"hipMemcpy3D":         (*call).copy3D,
	"hipMemcpy3DAsync":    (*call).copy3D,

	"hipMemcpyToSymbol":        (*call).copyToSymbol,
	"hipMemcpyToSymbolAsync":   (*call).copyToSymbol,
	"hipMemcpyFromSymbol":      (*call).copyFromSymbol,
	"hipMemcpyFromSymbolAsync": (*call).copyFromSymbol,

	"hipMemset":         fill[uint8],
	"hipMemsetAsync":    fill[uint8],
	"hipMemsetD8":       fill[uint8],
	"hipMemsetD8Async":  fill[uint8],
	"hipMemsetD16":      fill[uint16],
	"hipMemsetD16Async": fill[uint16],
	"hipMemsetD32":      fill[uint32],
	"hipMemsetD32Async": fill[uint32],
	"hipMemset2D":       (*call).fill2D,
	"hipMemset2DAsync":  (*call).fill2D,
	"hipMemset3D":       (*call).fill3D,
	"hipMemset3DAsync":  (*call).fill3D,
}

func line(size uint64) abi.Extent { return abi.Extent{Width: size, Height: 1, Depth: 1} }

func (c *call) copyLinear(to, from pointer, size uint64, kind int32, stream pointer) error {
	return c.copy(queue.Transfer{To: queue.Region{At: to}, From: queue.Region{At: from}, Size: line(size)}, kind, stream)
}

func (c *call) copyPlain(to, from pointer, size uint64, stream pointer) error {
	return c.copyLinear(to, from, size, abi.CopyDefault, stream)
}

func (c *call) copyPeer(to pointer, toDevice int32, from pointer, fromDevice int32, size uint64, stream pointer) error {
	if err := cmp.Or(only(c.deviceAt(toDevice)), only(c.deviceAt(fromDevice))); err != nil {
		return err
	}
	return c.copyPlain(to, from, size, stream)
}

func (c *call) copy2D(to pointer, toPitch uint64, from pointer, fromPitch, width, height uint64, kind int32, stream pointer) error {
	if width > min(toPitch, fromPitch) {
		return abi.InvalidPitchValue
	}
	size := abi.Extent{Width: width, Height: height, Depth: 1}
	return c.copy(queue.Transfer{To: queue.Region{At: to, Pitch: toPitch}, From: queue.Region{At: from, Pitch: fromPitch}, Size: size}, kind, stream)
}

func (c *call) copy3D(parameters, stream pointer) error {
	p, err := get[abi.Copy3D](c, parameters)
	if err := cmp.Or(err, abi.Valid(p.To.Array == 0 && p.From.Array == 0)); err != nil {
		return err
	}
	if p.Extent.Width > min(p.To.Pitch, p.From.Pitch) {
		return abi.InvalidPitchValue
	}
	within := func(whole abi.PitchedPointer, corner abi.Extent) queue.Region {
		r := queue.Region{At: whole.Pointer, Pitch: whole.Pitch, PlanePitch: abi.Product(whole.Pitch, whole.Height)}
		r.At = r.Row(corner.Height, corner.Depth) + corner.Width
		return r
	}
	t := queue.Transfer{To: within(p.To.PitchedPointer, p.To.Position), From: within(p.From.PitchedPointer, p.From.Position), Size: p.Extent}
	return c.copy(t, p.Direction, stream)
}

func (c *call) copyToSymbol(symbol, from pointer, size, offset uint64, kind int32, stream pointer) error {
	to, err := c.withinSymbol(symbol, offset, size)
	if err != nil {
		return err
	}
	return c.copyLinear(to, from, size, kind, stream)
}

func (c *call) copyFromSymbol(to, symbol pointer, size, offset uint64, kind int32, stream pointer) error {
	from, err := c.withinSymbol(symbol, offset, size)
	if err != nil {
		return err
	}
	return c.copyLinear(to, from, size, kind, stream)
}

// async reports whether the call returns before its work is done.
func (c *call) async() bool { return strings.HasSuffix(c.name, "Async") }

// copy returns at once only if both sides are device memory, or pinned memory in an asynchronous call.
func (c *call) copy(t queue.Transfer, kind int32, stream pointer) error {
	if uint32(kind) > abi.CopyDefault && kind != abi.CopyNoCU {
		return abi.InvalidMemcpyDirection
	}
	to, from := c.Holder(t.To.At), c.Holder(t.From.At)
	waits := to == nil || from == nil || !c.async() && (to.OnHost() || from.OnHost())
	return c.transfer(t, stream, waits || c.name == "hipMemcpyWithStream")
}

func fill[T uint8 | uint16 | uint32](c *call, to pointer, value T, count uint64, stream pointer) error {
	pattern := bytesOf(&value)
	return c.fill(queue.Transfer{To: queue.Region{At: to}, Pattern: pattern, Size: line(abi.Product(count, uint64(len(pattern))))}, stream)
}

func (c *call) fill2D(to pointer, pitch uint64, value uint8, width, height uint64, stream pointer) error {
	if width > pitch {
		return abi.InvalidValue
	}
	size := abi.Extent{Width: width, Height: height, Depth: 1}
	return c.fill(queue.Transfer{To: queue.Region{At: to, Pitch: pitch}, Pattern: []byte{value}, Size: size}, stream)
}

// fill3D takes a hipPitchedPtr and a hipExtent by value. They follow the registers, four of which go unused.
func (c *call) fill3D(value uint8, stream pointer, _, _, _, _ uint64, to pointer, pitch, _, rows, width, height, depth uint64) error {
	if width > pitch {
		return abi.InvalidValue
	}
	size := abi.Extent{Width: width, Height: height, Depth: depth}
	return c.fill(queue.Transfer{To: queue.Region{At: to, Pitch: pitch, PlanePitch: abi.Product(pitch, rows)}, Pattern: []byte{value}, Size: size}, stream)
}

// fill returns at once if it is asynchronous, or starts at the start of device memory.
func (c *call) fill(t queue.Transfer, stream pointer) error {
	to := c.Holder(t.To.At)
	if to == nil {
		return abi.Valid(t.Empty())
	}
	return c.transfer(t, stream, !c.async() && (to.OnHost() || to.Base != t.To.At))
}

// checkRegion refuses a region that starts in device memory and does not stay in one allocation.
func (p *Runtime) checkRegion(r queue.Region, size abi.Extent) error {
	return only(p.DeviceRange(r.At, r.Span(size)))
}

func (c *call) transfer(t queue.Transfer, stream pointer, waits bool) error {
	if t.Empty() {
		return nil
	}
	if err := c.checkRegion(t.To, t.Size); err != nil {
		return err
	}
	if err := c.checkRegion(t.From, t.Size); err != nil && t.Pattern == nil {
		return err
	}
	// The synchronous calls have no such parameter.
	if !c.async() && c.name != "hipMemcpyWithStream" {
		stream = 0
	}
	var failure error
	op := &queue.Operation{}
	op.Run = func() error {
		if failure = op.Move(t); !errors.Is(failure, abi.InvalidValue) {
			return failure
		} else if !waits {
			return fmt.Errorf("memory was freed while %s still had to use it", c.name)
		}
		return nil
	}
	if err := c.submit(stream, op); err != nil || !waits {
		return err
	}
	if err := c.Await(op); err != nil {
		return err
	}
	return failure
}
