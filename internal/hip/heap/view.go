package heap

import (
	"bytes"
	"io"

	"golang.org/x/sys/unix"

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

// pieces returns the bytes of a range that a device can address, and none for a process's own memory.
func (v View) pieces(at, size uint64) ([][]byte, error) {
	a := v.Space.Find(at)
	switch {
	case a == nil && at-shim.ArenaBase >= shim.ArenaBytes, v.mirrors[a] != nil:
		return nil, abi.Valid(at != 0 && (v.blocks[a] == nil || size <= a.End()-at))
	case a == nil, !a.HeldBy(v.Own):
		return nil, abi.InvalidValue
	}
	all := [][]byte{a.Bytes[at-a.Base:][:min(size, a.End()-at)]}
	for done := uint64(len(all[0])); done < size; done += uint64(len(all[len(all)-1])) {
		first, next := v.blocks[a], v.BlockAt(at+done)
		if first == nil || next == nil || !first.Mapped() || !next.Mapped() {
			return nil, abi.InvalidValue
		}
		all = append(all, next.Bytes[:min(size-done, uint64(len(next.Bytes)))])
	}
	return all, nil
}

// CheckRange refuses a range that starts in memory of HIP's and does not stay in it.
func (v View) CheckRange(at, size uint64) error {
	_, err := v.pieces(at, size)
	return err
}

// Read reads device memory or the process's own.
func (v View) Read(at uint64, data []byte) error {
	sources, err := v.pieces(at, uint64(len(data)))
	if sources == nil && err == nil {
		_, err = v.Own.ReadAt(data, int64(at))
	}
	for _, source := range sources {
		data = data[copy(data, source):]
	}
	return abi.Valid(err == nil)
}

// Write writes device memory or the process's own.
func (v View) Write(at uint64, data []byte) error {
	destinations, err := v.pieces(at, uint64(len(data)))
	if destinations == nil && err == nil {
		_, err = v.Own.WriteAt(data, int64(at))
	}
	for _, destination := range destinations {
		store(destination, data[:len(destination)])
		data = data[len(destination):]
	}
	return abi.Valid(err == nil)
}

// store gives many whole pages of zeros back to the system instead of writing them: RCCL clears far more than it uses.
// The system refuses that for anything but pages of the arena.
func store(destination, data []byte) {
	const many = 16 * PageBytes
	zeroPages := len(data) >= many && len(data)%PageBytes == 0 && data[0] == 0 && bytes.Equal(data[1:], data[:len(data)-1])
	if !zeroPages || unix.Madvise(destination, unix.MADV_REMOVE) != nil {
		copy(destination, data)
	}
}
