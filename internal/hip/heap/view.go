package heap

import (
	"io"

	"github.com/wavecheck/wavecheck/internal/hip/abi"
	"github.com/wavecheck/wavecheck/internal/hip/shim"
)

// HostMemory is the address space of a process.
type HostMemory interface {
	io.ReaderAt
	io.WriterAt
}

// View is memory as one process addresses it: the heap, and its own.
type View struct {
	*Heap
	Own HostMemory
}

// DeviceRange returns the bytes of a range that a device can address, and nil for a process's own memory.
func (v View) DeviceRange(at, size uint64) ([]byte, error) {
	a := v.Space.Find(at)
	switch {
	case a == nil && at-shim.ArenaBase >= shim.ArenaBytes, v.mirrors[a] != nil:
		return nil, abi.Valid(at != 0)
	case a == nil, size > a.End()-at, !v.Reaches(a):
		return nil, abi.InvalidValue
	}
	return a.Bytes[at-a.Base:][:size], nil
}

// Read reads device memory or the process's own.
func (v View) Read(at uint64, data []byte) error {
	source, err := v.DeviceRange(at, uint64(len(data)))
	if copy(data, source); source == nil && err == nil {
		_, err = v.Own.ReadAt(data, int64(at))
	}
	return abi.Valid(err == nil)
}

// Write writes device memory or the process's own.
func (v View) Write(at uint64, data []byte) error {
	destination, err := v.DeviceRange(at, uint64(len(data)))
	if copy(destination, data); destination == nil && err == nil {
		_, err = v.Own.WriteAt(data, int64(at))
	}
	return abi.Valid(err == nil)
}
