package shim

import (
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// Device memory lies at the same addresses in every run, clear of what the sanitizers reserve.
const (
	ArenaBase  = 0x2000_0000_0000
	ArenaBytes = 256 << 30
)

// Arena is the memory that every process of a run shares with the simulator. A page costs nothing until it is touched.
type Arena struct {
	Bytes      []byte // what the processes see at ArenaBase
	descriptor int
}

// NewArena returns one that holds zeros.
func NewArena() (*Arena, error) {
	descriptor, err := unix.MemfdCreate("wavecheck", unix.MFD_CLOEXEC)
	if err != nil {
		return nil, os.NewSyscallError("memfd_create", err)
	}
	a := &Arena{descriptor: descriptor}
	if err = unix.Ftruncate(descriptor, ArenaBytes); err == nil {
		a.Bytes, err = unix.Mmap(descriptor, 0, ArenaBytes, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED|unix.MAP_NORESERVE)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("mapping device memory: %w", err), unix.Close(descriptor))
	}
	return a, nil
}

// Close frees the memory.
func (a *Arena) Close() error { return errors.Join(unix.Munmap(a.Bytes), unix.Close(a.descriptor)) }
