package api

import (
	"cmp"

	"github.com/wavecheck/wavecheck/internal/hip/abi"
)

var arrayCopyCalls = calls{
	"hipMemcpyHtoA":      transferring((*call).rowToArray),
	"hipMemcpyHtoAAsync": transferring((*call).rowToArray),
	"hipMemcpyDtoA":      transferring((*call).rowToArray),
	"hipMemcpyAtoH":      transferring((*call).rowFromArray),
	"hipMemcpyAtoHAsync": transferring((*call).rowFromArray),
	"hipMemcpyAtoD":      transferring((*call).rowFromArray),
	"hipMemcpyAtoA": transferring(func(c *call, to pointer, toX uint64, from pointer, fromX, size uint64) (*transferTask, error) {
		return c.pitchedCopy(abi.Copy3D{To: inArray(to, toX, 0), From: inArray(from, fromX, 0), Extent: line(size), Direction: abi.CopyDefault})
	}),

	"hipMemcpy2DToArray":        transferring((*call).rowsToArray),
	"hipMemcpy2DToArrayAsync":   transferring((*call).rowsToArray),
	"hipMemcpy2DFromArray":      transferring((*call).rowsFromArray),
	"hipMemcpy2DFromArrayAsync": transferring((*call).rowsFromArray),
	"hipMemcpy2DArrayToArray": transferring(func(c *call, to pointer, toX, toY uint64, from pointer, fromX, fromY, width, height uint64, direction int32) (*transferTask, error) {
		if to == 0 || from == 0 {
			return nil, abi.InvalidHandle
		}
		return c.copyRows(inArray(to, toX, toY), inArray(from, fromX, fromY), width, height, direction)
	}),

	"hipMemcpyToArray": transferring(func(c *call, to pointer, x, y uint64, from pointer, size uint64, direction int32) (*transferTask, error) {
		width, height := c.rowsOf(to, size)
		return c.copyRows(inArray(to, x, y), side(from, width), width, height, direction)
	}),
	"hipMemcpyFromArray": transferring(func(c *call, to, from pointer, x, y, size uint64, direction int32) (*transferTask, error) {
		width, height := c.rowsOf(from, size)
		return c.copyRows(side(to, width), inArray(from, x, y), width, height, direction)
	}),
}

// inArray takes x in bytes.
func inArray(handle pointer, x, y uint64) abi.Side {
	return abi.Side{Array: handle, Position: abi.Extent{Width: x, Height: y}}
}

func (c *call) rowToArray(to pointer, x uint64, from pointer, size uint64) (*transferTask, error) {
	return c.copyRows(inArray(to, x, 0), side(from, size), size, 1, abi.CopyDefault)
}

func (c *call) rowFromArray(to, from pointer, x, size uint64) (*transferTask, error) {
	return c.copyRows(side(to, size), inArray(from, x, 0), size, 1, abi.CopyDefault)
}

func (c *call) rowsToArray(to pointer, x, y uint64, from pointer, pitch, width, height uint64, direction int32) (*transferTask, error) {
	if err := checkArrayAndRows(to, from, pitch, width); err != nil {
		return nil, err
	}
	return c.copyRows(inArray(to, x, y), side(from, pitch), width, height, direction)
}

func (c *call) rowsFromArray(to pointer, pitch uint64, from pointer, x, y, width, height uint64, direction int32) (*transferTask, error) {
	if err := checkArrayAndRows(from, to, pitch, width); err != nil {
		return nil, err
	}
	return c.copyRows(side(to, pitch), inArray(from, x, y), width, height, direction)
}

func checkArrayAndRows(handle, rows pointer, pitch, width uint64) error {
	switch {
	case handle == 0:
		return abi.InvalidHandle
	case rows != 0 && pitch < max(width, 1):
		return abi.InvalidPitchValue
	}
	return abi.Valid(rows != 0)
}

// rowsOf shapes a count of bytes as HIP does: it is spread over all the array's rows, and as many are copied as it would fill.
func (c *call) rowsOf(handle pointer, size uint64) (width, height uint64) {
	a := c.arrays[handle]
	if a == nil {
		return size, 1
	}
	return size / a.size().Height, size / a.size().Width
}

// asMemory gives the side of a copy that names an array the pitched pointer to its bytes.
func (c *call) asMemory(s abi.Side, copied abi.Extent) (abi.Side, error) {
	if s.Array == 0 {
		return s, nil
	}
	a := c.arrays[s.Array]
	if a == nil || s.Pointer != 0 {
		return s, abi.InvalidValue
	}
	size, fits := a.size(), func(start, count, limit uint64) bool { return start <= limit && count <= limit-start }
	s.PitchedPointer = abi.PitchedPointer{Pointer: a.block.Base, Pitch: size.Width, Height: size.Height}
	return s, abi.Valid(fits(s.Position.Width, copied.Width, size.Width) && fits(s.Position.Height, copied.Height, size.Height) &&
		fits(s.Position.Depth, copied.Depth, size.Depth))
}

// copyElements is pitchedCopy for the calls that count in elements, if an array takes part.
func (c *call) copyElements(p abi.Copy3D) (*transferTask, error) {
	inBytes, elementBytes := p, uint64(0)
	for _, s := range []*abi.Side{&inBytes.From, &inBytes.To} {
		if a := c.arrays[s.Array]; a != nil {
			if elementBytes = cmp.Or(elementBytes, a.Format.ElementBytes()); elementBytes != a.Format.ElementBytes() {
				return nil, abi.InvalidValue
			}
			s.Position.Width, inBytes.Extent.Width = abi.Product(s.Position.Width, elementBytes), abi.Product(p.Extent.Width, elementBytes)
		}
	}
	t, err := c.pitchedCopy(inBytes)
	if err == nil {
		t.copy = p
	}
	return t, err
}
