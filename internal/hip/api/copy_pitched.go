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
	size := abi.Extent{Width: width, Height: height, Depth: 1}
	return c.pitchedCopy(abi.Copy3D{To: side(to, toPitch), From: side(from, fromPitch), Extent: size, Direction: direction})
}

// pitchedCopy refuses rows that overlap, and planes that do.
func (c *call) pitchedCopy(p abi.Copy3D) (*transferTask, error) {
	if p.To.Array != 0 || p.From.Array != 0 {
		return nil, abi.InvalidValue // no call makes one
	}
	// Planes with no height of their own are packed.
	packed := p
	packed.To.Height, packed.From.Height = cmp.Or(p.To.Height, p.Extent.Height), cmp.Or(p.From.Height, p.Extent.Height)
	t, err := c.checkedCopy(packed)
	if err != nil {
		return nil, err
	}
	t.copy = p
	overlaps := func(s abi.Side) bool {
		return s.Pitch >= maxPitch || abi.Product(s.Position.Width)+abi.Product(p.Extent.Width) > s.Pitch ||
			p.Extent.Depth > 1 && s.Height > 0 && abi.Product(s.Position.Height)+abi.Product(p.Extent.Height) > s.Height
	}
	return t, abi.Valid(t.Empty() || !overlaps(p.To) && !overlaps(p.From))
}

func (c *call) copy3D(parameters pointer) (*transferTask, error) {
	p, err := get[abi.Copy3D](c, parameters)
	switch {
	case err != nil, p.To.Pointer == 0, p.From.Pointer == 0:
		return nil, abi.InvalidValue
	case p.To.Pitch < p.To.Width, p.From.Pitch < p.From.Width:
		return nil, abi.InvalidPitchValue
	}
	return c.pitchedCopy(p)
}

func (c *call) peerCopy3D(parameters pointer) (*transferTask, error) {
	p, err := get[abi.PeerCopy3D](c, parameters)
	if err := cmp.Or(err, only(c.deviceAt(p.To.Device)), only(c.deviceAt(p.From.Device))); err != nil {
		return nil, err
	}
	return c.pitchedCopy(abi.Copy3D{To: p.To.Side, From: p.From.Side, Extent: p.Extent, Direction: abi.CopyDeviceToDevice})
}

func (c *call) copyBatch3D(count uint64, list, failing pointer, flags uint64, stream pointer) error {
	all, err := getAll[abi.BatchCopy3D](c, list, count)
	if err := cmp.Or(err, abi.Valid(flags == 0)); err != nil {
		return err
	}
	return c.transferAll(len(all), func(i int) (*transferTask, error) {
		p := all[i]
		if p.To.Type != abi.BatchSideIsPointer || p.From.Type != abi.BatchSideIsPointer {
			return nil, abi.InvalidValue
		}
		to, from := side(p.To.Pointer, cmp.Or(p.To.RowBytes, p.Extent.Width)), side(p.From.Pointer, cmp.Or(p.From.RowBytes, p.Extent.Width))
		to.Height, from.Height = p.To.RowCount, p.From.RowCount
		return c.pitchedCopy(abi.Copy3D{To: to, From: from, Extent: p.Extent, Direction: abi.CopyDefault})
	}, failing, stream)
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
	host := abi.HostMemory
	if c.version < 6 {
		host = host.Old()
	}
	convert := func(s abi.DriverSide3D) abi.Side {
		whole := abi.PitchedPointer{Pointer: s.Device, Pitch: cmp.Or(s.Pitch, p.Extent.Width), Height: s.Height}
		if s.Type == host {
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
