// Package memory holds the allocations that a launch can address, and their contents.
package memory

import (
	"cmp"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/wavecheck/wavecheck/internal/gpu/target"
)

// BlockBytes is the largest cache line. Allocations that share a block share their home and kind.
const BlockBytes = 128

// Allocation is one variable, buffer or segment.
type Allocation struct {
	Name     string
	Base     uint64
	Bytes    []byte // initial contents; flat memory updates them in place
	Home     int    // device that holds it
	Kind     target.MemoryKind
	ReadOnly bool
	Shadow   atomic.Value // what package monitor knows of its bytes
	// Barred has a bit for each device that cannot reach it, and WritesBarred for each that can only read it.
	Barred, WritesBarred uint32
	// Holders are the processes whose kernels reach it, where several share one address space. With none, all do.
	Holders []Process
	// Backing holds the same bytes, if this is one of their mappings. Accesses go there, so that all mappings are one memory.
	Backing *Allocation
	// Element names the scalar that holds the byte at an offset. It may be nil.
	Element func(offset uint64) Element
}

// Process is any comparable value that stands for one.
type Process any

// HeldBy reports whether a process has the allocation in its address space.
func (a *Allocation) HeldBy(p Process) bool {
	return len(a.Holders) == 0 || slices.Contains(a.Holders, p)
}

// End is the address just past the allocation.
func (a *Allocation) End() uint64 { return a.Base + uint64(len(a.Bytes)) }

// Holds reports whether all of [addr, addr+size) lies in the allocation.
func (a *Allocation) Holds(addr, size uint64) bool {
	return addr >= a.Base && addr < a.End() && size <= a.End()-addr
}

// Bars reports whether a device may not make an access.
func (a *Allocation) Bars(device int, writes bool) bool {
	return a.Barred>>device&1 != 0 || writes && a.WritesBarred>>device&1 != 0
}

// Map is an address space.
type Map struct {
	sorted   []*Allocation
	mappings int // those with a Backing
}

// Add maps an allocation, which must not be empty or overlap another.
func (m *Map) Add(a *Allocation) error {
	if len(a.Bytes) == 0 {
		return fmt.Errorf("allocation %s is empty", a.Name)
	}
	i := m.firstEndingAfter(a.Base)
	if i < len(m.sorted) && m.sorted[i].Base < a.End() {
		return fmt.Errorf("allocation %s overlaps %s", a.Name, m.sorted[i].Name)
	}
	if m.sorted = slices.Insert(m.sorted, i, a); a.Backing != nil {
		m.mappings++
	}
	return nil
}

// Remove unmaps an allocation.
func (m *Map) Remove(a *Allocation) {
	if i := m.firstEndingAfter(a.Base); i < len(m.sorted) && m.sorted[i] == a {
		if m.sorted = slices.Delete(m.sorted, i, i+1); a.Backing != nil {
			m.mappings--
		}
	}
}

// All returns the allocations in address order.
func (m *Map) All() []*Allocation { return m.sorted }

// Find returns the allocation that holds an address, or nil.
func (m *Map) Find(addr uint64) *Allocation {
	if i := m.firstEndingAfter(addr); i < len(m.sorted) && m.sorted[i].Base <= addr {
		return m.sorted[i]
	}
	return nil
}

// HasMappings reports whether some allocation has a Backing.
func (m *Map) HasMappings() bool { return m.mappings > 0 }

// Translate returns the address that an access goes to, and how many of its bytes follow on there.
func (m *Map) Translate(addr, size uint64) (to, run uint64) {
	if a := m.Find(addr); a != nil && a.Backing != nil {
		return a.Backing.Base + addr - a.Base, min(size, a.End()-addr)
	}
	return addr, size
}

// Nearest returns the allocation closest to an address, or nil if there is none.
func (m *Map) Nearest(addr uint64) *Allocation {
	if len(m.sorted) == 0 {
		return nil
	}
	return slices.MinFunc(m.sorted, func(a, b *Allocation) int {
		return cmp.Compare(a.distance(addr), b.distance(addr))
	})
}

func (a *Allocation) distance(addr uint64) uint64 {
	if addr < a.Base {
		return a.Base - addr
	}
	return addr - min(addr, a.End()-1)
}

func (m *Map) firstEndingAfter(addr uint64) int {
	low, high := 0, len(m.sorted)
	for low < high {
		if middle := (low + high) / 2; m.sorted[middle].End() <= addr {
			low = middle + 1
		} else {
			high = middle
		}
	}
	return low
}

// Overlapping returns the allocations that hold part of [addr, addr+size).
func (m *Map) Overlapping(addr uint64, size int) []*Allocation {
	first := m.firstEndingAfter(addr)
	last := first
	for last < len(m.sorted) && m.sorted[last].Base < addr+uint64(size) {
		last++
	}
	return m.sorted[first:last]
}
