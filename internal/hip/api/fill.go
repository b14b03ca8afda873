package api

import (
	"github.com/wavecheck/wavecheck/internal/hip/abi"
	"github.com/wavecheck/wavecheck/internal/hip/queue"
)

var fillCalls = calls{
	"hipMemset":           transferring(linearFill[uint8]),
	"hipMemsetAsync":      transferring(linearFill[uint8]),
	"hipMemsetD8":         transferring(linearFill[uint8]),
	"hipMemsetD8Async":    transferring(linearFill[uint8]),
	"hipMemsetD16":        transferring(linearFill[uint16]),
	"hipMemsetD16Async":   transferring(linearFill[uint16]),
	"hipMemsetD32":        transferring(linearFill[uint32]),
	"hipMemsetD32Async":   transferring(linearFill[uint32]),
	"hipMemset2D":         transferring(fill2D[uint8]),
	"hipMemset2DAsync":    transferring(fill2D[uint8]),
	"hipMemsetD2D8":       transferring(fill2D[uint8]),
	"hipMemsetD2D8Async":  transferring(fill2D[uint8]),
	"hipMemsetD2D16":      transferring(fill2D[uint16]),
	"hipMemsetD2D16Async": transferring(fill2D[uint16]),
	"hipMemsetD2D32":      transferring(fill2D[uint32]),
	"hipMemsetD2D32Async": transferring(fill2D[uint32]),
	"hipMemset3D":         (*call).fill3D,
	"hipMemset3DAsync":    (*call).fill3D,
}

// checkedFill makes the task of any fill.
func (c *call) checkedFill(p abi.FillParameters, planes, planePitch uint64) (*transferTask, error) {
	if p.ElementBytes != 1 && p.ElementBytes != 2 && p.ElementBytes != 4 {
		return nil, abi.InvalidValue
	}
	t := &transferTask{fill: p, Transfer: queue.Transfer{
		To: queue.Region{At: p.To, Pitch: p.Pitch, PlanePitch: planePitch}, Pattern: bytesOf(&p.Value)[:p.ElementBytes],
		Size: abi.Extent{Width: abi.Product(p.Width, uint64(p.ElementBytes)), Height: p.Height, Depth: planes},
	}}
	switch {
	case t.Empty():
		return t, nil
	case c.Holder(p.To) == nil && !c.pages(), p.Height > 1 && p.Pitch < t.Size.Width:
		return nil, abi.InvalidValue
	}
	return t, c.checkRegion(t.To, t.Size, true)
}

type element interface{ uint8 | uint16 | uint32 }

func linearFill[T element](c *call, to pointer, value T, count uint64) (*transferTask, error) {
	return fill2D(c, to, 0, value, count, 1)
}

func fill2D[T element](c *call, to pointer, pitch uint64, value T, width, height uint64) (*transferTask, error) {
	size := uint32(len(bytesOf(&value)))
	return c.checkedFill(abi.FillParameters{To: to, Pitch: pitch, Value: uint32(value), ElementBytes: size, Width: width, Height: height}, 1, 0)
}

// fill3D takes a hipPitchedPtr and a hipExtent by value. They follow the registers, four of which go unused.
func (c *call) fill3D(value uint8, stream pointer, _, _, _, _ uint64, to pointer, pitch, _, rows, width, height, depth uint64) error {
	p := abi.FillParameters{To: to, Pitch: pitch, Value: uint32(value), ElementBytes: 1, Width: width, Height: height}
	t, err := c.checkedFill(p, depth, abi.Product(pitch, rows))
	if err != nil {
		return err
	}
	if !t.Empty() && width > pitch {
		return abi.InvalidValue
	}
	return c.transfer(t, stream)
}
