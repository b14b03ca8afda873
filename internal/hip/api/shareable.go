package api

import (
	"cmp"
	"fmt"
	"maps"

	"golang.org/x/sys/unix"

	"github.com/wavecheck/wavecheck/internal/hip/abi"
	"github.com/wavecheck/wavecheck/internal/hip/heap"
	"github.com/wavecheck/wavecheck/internal/hip/queue"
)

// Pools and physical memory are shared through a file descriptor. The shim opens an empty file for each export,
// and passes it as one more argument. Its inode names the object in whichever process the descriptor reaches.
var shareableCalls = calls{
	"hipMemExportToShareableHandle": func(c *call, result, handle pointer, kind int32, flags uint64, file int32) error {
		backing := c.physicals[handle]
		if backing == nil || flags != 0 || kind != backing.properties.HandleTypes {
			return abi.InvalidValue
		}
		backing.shared = true
		return c.exportFile(result, kind, file, backing)
	},
	"hipMemImportFromShareableHandle": (*call).importPhysical,
	"hipMemPoolExportToShareableHandle": func(c *call, result, handle pointer, kind int32, flags uint32, file int32) error {
		p := c.pools[handle]
		if p == nil || flags != 0 || kind != p.handleTypes {
			return abi.InvalidValue
		}
		return c.exportFile(result, kind, file, p)
	},
	"hipMemPoolImportFromShareableHandle": func(c *call, result pointer, file, kind int32, flags uint32) error {
		p, err := imported[*pool](c, file, kind)
		if err := cmp.Or(err, abi.Valid(flags == 0)); err != nil {
			return err
		}
		twin := newPool(p.device)
		maps.Copy(twin.access, p.access)
		return c.pools.create(c, result, twin)
	},
	"hipMemPoolExportPointer": (*call).exportMemory,
	"hipMemPoolImportPointer": (*call).importPointer,
}

// fileKey names the file that one of the program's descriptors is open on.
func (c *call) fileKey(file int32) (string, error) {
	var status unix.Stat_t
	err := unix.Stat(fmt.Sprintf("/proc/%d/fd/%d", c.Program.PID, file), &status)
	return fmt.Sprint("file ", status.Dev, status.Ino), abi.Valid(err == nil)
}

func (c *call) exportFile(result pointer, kind, file int32, object any) error {
	key, err := c.fileKey(file)
	if err != nil || result == 0 || kind != abi.HandleIsDescriptor {
		return abi.InvalidValue
	}
	exports, err := c.exports()
	if err != nil {
		return err
	}
	exports[key] = object
	return put(c, result, file)
}

func imported[T any](c *call, file, kind int32) (object T, err error) {
	key, err := c.fileKey(file)
	if err != nil || kind != abi.HandleIsDescriptor {
		return object, abi.InvalidValue
	}
	exports, err := c.exports()
	object, known := exports[key].(T)
	return object, cmp.Or(err, abi.Valid(known))
}

// importPhysical takes a descriptor, as newer releases of HIP do, or its address, as older ones do.
func (c *call) importPhysical(result, descriptor pointer, kind int32) error {
	file, err := get[int32](c, descriptor)
	if err != nil {
		file = int32(descriptor)
	}
	original, err := imported[*physical](c, file, kind)
	if err != nil {
		return err
	}
	backing := &physical{span: original.span, properties: original.properties, retained: 1, shared: true}
	backing.handle = c.physicals.add(c.Runtime, backing)
	return put(c, result, backing.handle)
}

// importPointer gives the exporter's own address. Freeing that ends the import.
func (c *call) importPointer(result, poolHandle, handleAt pointer) error {
	handle, err := get[ipcHandle](c, handleAt)
	if err != nil || result == 0 || c.pools[poolHandle] == nil {
		return abi.InvalidValue
	}
	exports, err := c.exports()
	b, known := exports[string(bytesOf(&handle.key))].(*heap.Block)
	if err := cmp.Or(err, abi.Valid(known && (c.Owns(b) || c.Open(b)))); err != nil {
		return err
	}
	c.noteOn(b).imports++
	b.Barred &^= c.pools[poolHandle].granted()
	return put(c, result, b.Base+handle.offset)
}

// freeImport ends an import, after a stream's work.
func (c *call) freeImport(b *heap.Block, s *queue.Stream) error {
	if c.noteOn(b).imports--; !c.Opened(b) {
		return nil
	}
	return c.add(slot{Stream: s}, &queue.Operation{Run: func() error { return c.CloseOpened(b) }})
}
