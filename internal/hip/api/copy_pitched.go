package api

import (
	"cmp"
	"math"

	"github.com/wavecheck/wavecheck/internal/hip/abi"
)

// maxPitch is the longest row of a copy.
const maxPitch = math.MaxInt32

func (c *call) copy2D(to pointer, toPitch uint64, from pointer, fromPitch, width, height uint64, direction int32) (*transferTask, error) {
	if width > min(toPitch, fromPitch) && height > 0 {
		return nil, abi.InvalidPitchValue
	}
	return c.copyRows(side(to, toPitch), side(from, fromPitch), width, height, direction)
}

func (c *call) copyRows(to, from abi.Side, width, height uint64, direction int32) (*transferTask, error) {
	return c.pitchedCopy(abi.Copy3D{To: to, From: from, Extent: abi.Extent{Width: width, Height: height, Depth: 1}, Direction: direction})
}

// pitchedCopy refuses rows that overlap, and planes that do.
func (c *call) pitchedCopy(p abi.Copy3D) (*transferTask, error) {
	to, err := c.asMemory(p.To, p.Extent)
	from, fromErr := c.asMemory(p.From, p.Extent)
	if err := cmp.Or(err, fromErr); err != nil {
		return nil, err
	}
	// Planes with no height of their own are packed.
	packed := abi.Copy3D{To: to, From: from, Extent: p.Extent, Direction: p.Direction}
	packed.To.Height, packed.From.Height = cmp.Or(to.Height, p.Extent.Height), cmp.Or(from.Height, p.Extent.Height)
	t, err := c.checkedCopy(packed)
	if err != nil {
		return nil, err
	}
	t.copy = p
	overlaps := func(s abi.Side) bool {
		return s.Pitch >= maxPitch || abi.Product(s.Position.Width)+abi.Product(p.Extent.Width) > s.Pitch ||
			p.Extent.Depth > 1 && s.Height > 0 && abi.Product(s.Position.Height)+abi.Product(p.Extent.Height) > s.Height
	}
	return t, abi.Valid(t.Empty() || !overlaps(to) && !overlaps(from))
}

func (c *call) copy3D(parameters pointer) (*transferTask, error) {
	p, err := get[abi.Copy3D](c, parameters)
	switch {
	case err != nil, p.To.Pointer|p.To.Array == 0, p.From.Pointer|p.From.Array == 0:
		return nil, abi.InvalidValue
	case p.To.Pitch < p.To.Width, p.From.Pitch < p.From.Width:
		return nil, abi.InvalidPitchValue
	}
	return c.copyElements(p)
}

func (c *call) peerCopy3D(parameters pointer) (*transferTask, error) {
	p, err := get[abi.PeerCopy3D](c, parameters)
	if err := cmp.Or(err, only(c.deviceAt(p.To.Device)), only(c.deviceAt(p.From.Device))); err != nil {
		return nil, err
	}
	return c.copyElements(abi.Copy3D{To: p.To.Side, From: p.From.Side, Extent: p.Extent, Direction: abi.CopyDeviceToDevice})
}

func (c *call) copyBatch3D(count uint64, list, failing pointer, flags uint64, stream pointer) error {
	all, err := getAll[abi.BatchCopy3D](c, list, count)
	if err := cmp.Or(err, abi.Valid(flags == 0)); err != nil {
		return err
	}
	return c.transferAll(len(all), func(i int) (*transferTask, error) {
		p := all[i]
		return c.copyElements(abi.Copy3D{To: c.batchSide(p, p.To), From: c.batchSide(p, p.From), Extent: p.Extent, Direction: abi.CopyDefault})
	}, failing, stream)
}

// batchSide gives a side of no type no memory, which the copy refuses.
func (c *call) batchSide(p abi.BatchCopy3D, s abi.BatchSide) abi.Side {
	switch s.Type {
	case abi.BatchSideIsArray:
		return abi.Side{Array: s.Operand, Position: s.Place}
	case abi.BatchSideIsPointer:
		pitch := cmp.Or(s.Place.Width, p.Extent.Width)
		if a := cmp.Or(c.arrays[p.To.Operand], c.arrays[p.From.Operand]); a != nil {
			pitch = abi.Product(pitch, a.Format.ElementBytes())
		}
		return abi.Side{PitchedPointer: abi.PitchedPointer{Pointer: s.Operand, Pitch: pitch, Height: s.Place.Height}}
	}
	return abi.Side{}
}

func (c *call) driverCopy2D(parameters pointer) (*transferTask, error) {
	p, err := get[abi.DriverCopy2D](c, parameters)
	if err != nil {
		return nil, err
	}
	deepen := func(s abi.DriverSide2D) abi.DriverSide3D {
		return abi.DriverSide3D{Position: abi.Extent{Width: s.X, Height: s.Y}, DriverMemory: s.DriverMemory}
	}
	return c.driverCopy(abi.DriverCopy3D{From: deepen(p.From), To: deepen(p.To), Extent: abi.Extent{Width: p.Width, Height: p.Height, Depth: 1}})
}

func (c *call) driverCopy3D(parameters pointer) (*transferTask, error) {
	p, err := get[abi.DriverCopy3D](c, parameters)
	if err != nil {
		return nil, err
	}
	return c.driverCopy(p)
}

func (c *call) driverCopy(p abi.DriverCopy3D) (*transferTask, error) {
	convert := func(s abi.DriverSide3D) abi.Side {
		if s.Type == c.numbered(abi.ArrayMemory) {
			return abi.Side{Array: s.Array, Position: s.Position}
		}
		whole := abi.PitchedPointer{Pointer: s.Device, Pitch: cmp.Or(s.Pitch, p.Extent.Width), Height: s.Height}
		if s.Type == c.numbered(abi.HostMemory) {
			whole.Pointer = s.Host
		}
		return abi.Side{Position: s.Position, PitchedPointer: whole}
	}
	t, err := c.pitchedCopy(abi.Copy3D{From: convert(p.From), To: convert(p.To), Extent: p.Extent, Direction: abi.CopyDefault})
	if err == nil {
		t.driver = p
	}
	return t, err
}
