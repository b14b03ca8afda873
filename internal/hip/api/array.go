package api

import (
	"cmp"

	"github.com/wavecheck/wavecheck/internal/gpu/target"
	"github.com/wavecheck/wavecheck/internal/hip/abi"
	"github.com/wavecheck/wavecheck/internal/hip/heap"
)

// array is a hipArray_t. With no textures, only copies reach its bytes.
type array struct {
	abi.ArrayDescriptor
	block *heap.Block
}

// mostAlongAxis is the longest side of an array, in elements.
const mostAlongAxis = 16384

var arrayCalls = calls{
	"hipMallocArray": func(c *call, result, channels pointer, width, height uint64, flags uint32) error {
		return c.mallocArray(result, channels, abi.Extent{Width: width, Height: height}, flags)
	},
	// A hipExtent is passed by value. It is too large for registers, so it follows the unused ones.
	"hipMalloc3DArray": func(c *call, result, channels pointer, flags uint32, _, _, _, width, height, depth uint64) error {
		return c.mallocArray(result, channels, abi.Extent{Width: width, Height: height, Depth: depth}, flags)
	},
	"hipArrayCreate": func(c *call, result, at pointer) error {
		d, _ := get[abi.ArrayDescriptor2D](c, at) // none has no format, and is refused for that
		return c.createArray(result, abi.ArrayDescriptor{Extent: abi.Extent{Width: d.Width, Height: d.Height}, Format: d.Format})
	},
	"hipArray3DCreate": func(c *call, result, at pointer) error {
		d, _ := get[abi.ArrayDescriptor](c, at)
		return c.createArray(result, d)
	},
	"hipFreeArray":    (*call).freeArray,
	"hipArrayDestroy": (*call).freeArray,

	// The structure is returned through a pointer.
	"hipCreateChannelDesc": func(c *call, result pointer, x, y, z, w, kind int32) (pointer, error) {
		return result, put(c, result, abi.ChannelFormat{Bits: [...]int32{x, y, z, w}, Kind: kind})
	},
	"hipGetChannelDesc":       arrayProperty(func(a *array) abi.ChannelFormat { return a.Format.ByChannel() }),
	"hipArray3DGetDescriptor": arrayProperty(func(a *array) abi.ArrayDescriptor { return a.ArrayDescriptor }),
	"hipArrayGetDescriptor": arrayProperty(func(a *array) abi.ArrayDescriptor2D {
		return abi.ArrayDescriptor2D{Width: a.Width, Height: a.Height, Format: a.Format}
	}),
	"hipArrayGetInfo": func(c *call, channels, extent, flags, handle pointer) error {
		a, err := c.arrays.find(handle)
		if err != nil {
			return err
		}
		return cmp.Or(putIfWanted(c, channels, a.Format.ByChannel()), putIfWanted(c, extent, a.Extent), putIfWanted(c, flags, a.Flags))
	},

	// HIP has mipmaps only on Windows, so no handle names one.
	"hipMallocMipmappedArray": func(c *call, result, at pointer) error {
		channels, err := get[abi.ChannelFormat](c, at)
		return cmp.Or[error](err, abi.Valid(result != 0 && channels.ForArray().ElementBytes() != 0), abi.NotSupported)
	},
	"hipMipmappedArrayCreate":   notSupported,
	"hipFreeMipmappedArray":     invalidValue,
	"hipMipmappedArrayDestroy":  invalidValue,
	"hipGetMipmappedArrayLevel": levelOfNoMipmap,
	"hipMipmappedArrayGetLevel": levelOfNoMipmap,
}

func invalidValue(*call) error { return abi.InvalidValue }

func levelOfNoMipmap(_ *call, result pointer) error {
	return cmp.Or[error](abi.Valid(result != 0), abi.InvalidHandle)
}

// size is in bytes, rows and planes. A layer counts as a plane.
func (a *array) size() abi.Extent {
	return abi.Extent{Width: a.Width * a.Format.ElementBytes(), Height: max(a.Height, 1), Depth: max(a.Depth, 1)}
}

func (a *array) hasValidShape() bool {
	layered, gathers := a.Flags&abi.ArrayLayered != 0, a.Flags&abi.ArrayGather != 0
	switch {
	case a.Width == 0, max(a.Width, a.Height, a.Depth) > mostAlongAxis, gathers && (a.Height == 0 || a.Depth > 0):
		return false
	case layered:
		return a.Depth > 0
	}
	return a.Height > 0 || a.Depth == 0
}

func (c *call) mallocArray(result, channelsAt pointer, size abi.Extent, flags uint32) error {
	channels, err := get[abi.ChannelFormat](c, channelsAt)
	if err != nil {
		return err
	}
	return c.createArray(result, abi.ArrayDescriptor{Extent: size, Format: channels.ForArray(), Flags: flags})
}

func (c *call) createArray(result pointer, d abi.ArrayDescriptor) (err error) {
	a := &array{ArrayDescriptor: d}
	switch {
	case result == 0, d.Format.ElementBytes() == 0, d.Flags&^(abi.ArrayLayered|abi.ArraySurface|abi.ArrayGather) != 0, !a.hasValidShape():
		return abi.InvalidValue
	case !c.gpu().HasImages():
		return abi.NotSupported
	}
	size := a.size()
	if a.block, err = c.give(result, size.Width*size.Height*size.Depth, heap.Like(abi.DeviceMemory, target.Coarse, c.device, 0)); err != nil {
		return err
	}
	shown := abi.Array{Channels: d.Format.ByChannel(), Size: abi.Dim3{uint32(d.Width), uint32(d.Height), uint32(d.Depth)}, Format: d.Format, Flags: d.Flags}
	handle, err := c.lend(a, bytesOf(&shown))
	if err != nil {
		return err
	}
	c.arrays[handle] = a
	return put(c, result, handle)
}

func (c *call) freeArray(handle pointer) error {
	a, err := c.arrays.remove(handle)
	if err != nil {
		return cmp.Or[error](abi.Valid(handle != 0), abi.ContextIsDestroyed)
	}
	if err := c.Await(c.workOn(a.block.Home)...); err != nil {
		return err
	}
	return cmp.Or(c.endLoan(a), c.release(a.block))
}

func arrayProperty[T any](of func(*array) T) any {
	return func(c *call, result, handle pointer) error {
		a, err := c.arrays.find(handle)
		if err != nil {
			return err
		}
		return put(c, result, of(a))
	}
}
