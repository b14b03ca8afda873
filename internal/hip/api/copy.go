package api

import (
	"cmp"

	"github.com/wavecheck/wavecheck/internal/hip/abi"
	"github.com/wavecheck/wavecheck/internal/hip/queue"
)

var copyCalls = calls{
	"hipMemcpy":           transferring((*call).linearCopy),
	"hipMemcpyAsync":      transferring((*call).linearCopy),
	"hipMemcpyWithStream": transferring((*call).linearCopy),
	"hipMemcpyHtoD":       copying(abi.CopyToDevice),
	"hipMemcpyHtoDAsync":  copying(abi.CopyToDevice),
	"hipMemcpyDtoH":       copying(abi.CopyToHost),
	"hipMemcpyDtoHAsync":  copying(abi.CopyToHost),
	"hipMemcpyDtoD":       copying(abi.CopyDeviceToDevice),
	"hipMemcpyDtoDAsync":  copying(abi.CopyDeviceToDevice),
	"hipMemcpyPeer":       transferring((*call).peerCopy),
	"hipMemcpyPeerAsync":  transferring((*call).peerCopy),
	"hipMemcpyBatchAsync": (*call).copyBatch,

	"hipMemcpyToSymbol":        transferring((*call).copyToSymbol),
	"hipMemcpyToSymbolAsync":   transferring((*call).copyToSymbol),
	"hipMemcpyFromSymbol":      transferring((*call).copyFromSymbol),
	"hipMemcpyFromSymbolAsync": transferring((*call).copyFromSymbol),

	"hipMemcpy2D":             transferring((*call).copy2D),
	"hipMemcpy2DAsync":        transferring((*call).copy2D),
	"hipMemcpy3D":             transferring((*call).copy3D),
	"hipMemcpy3DAsync":        transferring((*call).copy3D),
	"hipMemcpy3DPeer":         transferring((*call).peerCopy3D),
	"hipMemcpy3DPeerAsync":    transferring((*call).peerCopy3D),
	"hipMemcpy3DBatchAsync":   (*call).copyBatch3D,
	"hipMemcpyParam2D":        transferring((*call).driverCopy2D),
	"hipMemcpyParam2DAsync":   transferring((*call).driverCopy2D),
	"hipDrvMemcpy2DUnaligned": transferring((*call).driverCopy2D),
	"hipDrvMemcpy3D":          transferring((*call).driverCopy3D),
	"hipDrvMemcpy3DAsync":     transferring((*call).driverCopy3D),
}

// checkedCopy makes the task of any copy. The pointers decide where the bytes are, but the direction must not deny them.
func (c *call) checkedCopy(p abi.Copy3D) (*transferTask, error) {
	if uint32(p.Direction) > abi.CopyDefault && p.Direction != abi.CopyNoCU {
		return nil, abi.InvalidMemcpyDirection
	}
	t := &transferTask{Transfer: queue.Transfer{To: regionOf(p.To), From: regionOf(p.From), Size: p.Extent}, copy: p}
	if t.Empty() {
		return t, nil
	}
	pageableTo, pageableFrom := c.Holder(t.To.At) == nil && !c.pages(), c.Holder(t.From.At) == nil && !c.pages()
	if p.To.Pointer == 0 || p.From.Pointer == 0 ||
		pageableTo && p.Direction == abi.CopyToDevice || pageableFrom && p.Direction == abi.CopyToHost ||
		pageableTo && pageableFrom && p.Direction != abi.CopyHostToHost && p.Direction != abi.CopyDefault {
		return nil, abi.InvalidValue
	}
	return t, cmp.Or(c.checkRegion(t.From, t.Size, false), c.checkRegion(t.To, t.Size, true))
}

func regionOf(s abi.Side) queue.Region {
	r := queue.Region{At: s.Pointer, Pitch: s.Pitch, PlanePitch: abi.Product(s.Pitch, s.Height)}
	r.At = r.Row(s.Position.Height, s.Position.Depth) + abi.Product(s.Position.Width)
	return r
}

func side(at pointer, pitch uint64) abi.Side {
	return abi.Side{PitchedPointer: abi.PitchedPointer{Pointer: at, Pitch: pitch}}
}

func (c *call) linearCopy(to, from pointer, size uint64, direction int32) (*transferTask, error) {
	return c.checkedCopy(abi.Copy3D{To: side(to, size), From: side(from, size), Extent: line(size), Direction: direction})
}

func copying(direction int32) any {
	return transferring(func(c *call, to, from pointer, size uint64) (*transferTask, error) {
		return c.linearCopy(to, from, size, direction)
	})
}

func (c *call) peerCopy(to pointer, toDevice int32, from pointer, fromDevice int32, size uint64) (*transferTask, error) {
	if err := cmp.Or(only(c.deviceAt(toDevice)), only(c.deviceAt(fromDevice))); err != nil {
		return nil, err
	}
	return c.linearCopy(to, from, size, abi.CopyDeviceToDevice)
}

func (c *call) copyToSymbol(symbol, from pointer, size, offset uint64, direction int32) (*transferTask, error) {
	to, err := c.withinSymbol(symbol, offset, size)
	if direction == abi.CopyHostToHost || direction == abi.CopyToHost {
		err = abi.InvalidMemcpyDirection
	}
	if err != nil {
		return nil, err
	}
	return c.linearCopy(to, from, size, direction)
}

func (c *call) copyFromSymbol(to, symbol pointer, size, offset uint64, direction int32) (*transferTask, error) {
	from, err := c.withinSymbol(symbol, offset, size)
	if direction == abi.CopyHostToHost || direction == abi.CopyToDevice {
		err = abi.InvalidMemcpyDirection
	}
	if err != nil {
		return nil, err
	}
	return c.linearCopy(to, from, size, direction)
}

// transferAll submits a batch if all of it is valid, and otherwise tells the program of the first copy that is not.
func (c *call) transferAll(count int, copyAt func(int) (*transferTask, error), failing, stream pointer) error {
	var all []*transferTask
	for i := range count {
		t, err := copyAt(i)
		if all = append(all, t); err != nil {
			return cmp.Or(putIfWanted(c, failing, uint64(i)), err)
		}
	}
	for _, t := range all {
		if err := c.transfer(t, stream); err != nil {
			return err
		}
	}
	return abi.Valid(count > 0)
}

// copyBatch passes over the attributes, which only let HIP read a source later than stream order would.
func (c *call) copyBatch(toList, fromList, sizeList pointer, count uint64, _, _, _, failing, stream pointer) error {
	to, toErr := getAll[pointer](c, toList, count)
	from, fromErr := getAll[pointer](c, fromList, count)
	sizes, err := getAll[uint64](c, sizeList, count)
	if err := cmp.Or(toErr, fromErr, err); err != nil {
		return err
	}
	return c.transferAll(len(sizes), func(i int) (*transferTask, error) {
		return c.linearCopy(to[i], from[i], sizes[i], abi.CopyDefault)
	}, failing, stream)
}
