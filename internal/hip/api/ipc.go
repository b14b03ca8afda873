package api

import (
	"cmp"
	"crypto/rand"

	"github.com/wavecheck/wavecheck/internal/hip/abi"
	"github.com/wavecheck/wavecheck/internal/hip/heap"
)

// ipcHandle is a hipIpcMemHandle_t or a hipIpcEventHandle_t. Its key is random, so that one of another run names nothing.
type ipcHandle struct {
	key    [2]uint64
	offset uint64 // into the block
	_      [5]uint64
}

// exportedEvent is an event that other processes may open, until its own destroys it.
type exportedEvent struct {
	owner  *Runtime
	handle pointer
}

// A handle is passed by value. It is too large for registers, so it follows the unused ones.
var ipcCalls = calls{
	"hipIpcGetMemHandle": (*call).exportMemory,
	"hipIpcOpenMemHandle": func(c *call, result pointer, flags uint32, _, _, _, _, key0, key1, offset uint64) error {
		return c.openMemory(result, ipcHandle{key: [2]uint64{key0, key1}, offset: offset}, flags)
	},
	"hipIpcCloseMemHandle": (*call).closeMemory,
	"hipIpcGetEventHandle": (*call).exportEvent,
	"hipIpcOpenEventHandle": func(c *call, result pointer, _, _, _, _, _, key0, key1 uint64) error {
		return c.openEvent(result, ipcHandle{key: [2]uint64{key0, key1}})
	},
}

// exports returns what the handles name, once the process has joined the others.
func (c *call) exports() (map[string]any, error) {
	err := c.Share()
	c.View = c.Memory()
	return c.GPUs().Exports, err
}

// export gives the same handle each time for one object, since programs compare them.
func (c *call) export(result pointer, object any, offset uint64) error {
	exports, err := c.exports()
	if err != nil {
		return err
	}
	handle := ipcHandle{offset: offset}
	key := bytesOf(&handle.key)
	_, _ = rand.Read(key) // it never fails
	for known, other := range exports {
		if other == object {
			copy(key, known)
		}
	}
	exports[string(key)] = object
	return put(c, result, handle)
}

func (c *call) exportMemory(result, at pointer) error {
	b := c.Holder(at)
	if result == 0 || b == nil || b.OnHost() {
		return abi.InvalidValue
	}
	if _, err := c.Freeable(b.Base); err != nil {
		return err
	}
	return c.export(result, b, at-b.Base)
}

func (c *call) openMemory(result pointer, handle ipcHandle, flags uint32) error {
	const lazyEnablePeerAccess = 1 // zero before HIP 6
	if result == 0 || flags != lazyEnablePeerAccess && (flags != 0 || c.version >= 6) {
		return abi.InvalidValue
	}
	exports, err := c.exports()
	switch b, known := exports[string(bytesOf(&handle.key))].(*heap.Block); {
	case err != nil:
		return err
	case !known || handle.offset >= uint64(len(b.Bytes)):
		return abi.InvalidValue
	case c.Owns(b):
		return abi.InvalidContext
	case !c.Open(b):
		return abi.InvalidDevicePointer
	default:
		b.Barred &^= 1 << c.device
		return put(c, result, b.Base+handle.offset)
	}
}

func (c *call) closeMemory(at pointer) error {
	if err := c.AwaitAll(); err != nil {
		return err
	}
	b := c.Holder(at)
	if !c.Opened(b) {
		return abi.InvalidValue
	}
	return c.CloseOpened(b)
}

func (c *call) exportEvent(result, handle pointer) error {
	e, err := c.events.find(handle)
	if err := cmp.Or(abi.Valid(result != 0 && handle != 0), err); err != nil {
		return err
	}
	if e.flags&abi.EventInterprocess == 0 {
		return abi.InvalidConfiguration
	}
	return c.export(result, exportedEvent{c.Runtime, handle}, 0)
}

func (c *call) openEvent(result pointer, handle ipcHandle) error {
	exports, err := c.exports()
	switch e, known := exports[string(bytesOf(&handle.key))].(exportedEvent); {
	case err != nil:
		return err
	case !known || result == 0 || e.owner.events[e.handle] == nil || e.owner.Stopped():
		return abi.InvalidValue
	case e.owner == c.Runtime:
		return abi.InvalidContext
	default:
		return c.events.create(c, result, e.owner.events[e.handle])
	}
}
