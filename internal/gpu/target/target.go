// Package target describes each GPU: wave size, caches and counters.
package target

import (
	"fmt"
	"strings"
)

// Family groups the GPUs that share an encoding and a memory model. Later families compare greater.
type Family uint8

// The families, oldest first.
const (
	GFX9 Family = iota
	GFX90A
	GFX942
	GFX10
	GFX11
	GFX12
	GFX1250
)

// Target is one GPU, or a generic target whose code several GPUs run.
type Target struct {
	Name   string
	Mach   uint8 // low byte of the ELF header's e_flags
	Family Family
}

var targets = []*Target{
	{"gfx900", 0x2c, GFX9},
	{"gfx902", 0x2d, GFX9},
	{"gfx904", 0x2e, GFX9},
	{"gfx906", 0x2f, GFX9},
	{"gfx908", 0x30, GFX9},
	{"gfx909", 0x31, GFX9},
	{"gfx90c", 0x32, GFX9},
	{"gfx90a", 0x3f, GFX90A},
	{"gfx942", 0x4c, GFX942},
	{"gfx950", 0x4f, GFX942},
	{"gfx1010", 0x33, GFX10},
	{"gfx1011", 0x34, GFX10},
	{"gfx1012", 0x35, GFX10},
	{"gfx1013", 0x42, GFX10},
	{"gfx1030", 0x36, GFX10},
	{"gfx1031", 0x37, GFX10},
	{"gfx1032", 0x38, GFX10},
	{"gfx1033", 0x39, GFX10},
	{"gfx1034", 0x3e, GFX10},
	{"gfx1035", 0x3d, GFX10},
	{"gfx1036", 0x45, GFX10},
	{"gfx1100", 0x41, GFX11},
	{"gfx1101", 0x46, GFX11},
	{"gfx1102", 0x47, GFX11},
	{"gfx1103", 0x44, GFX11},
	{"gfx1150", 0x43, GFX11},
	{"gfx1151", 0x4a, GFX11},
	{"gfx1152", 0x55, GFX11},
	{"gfx1153", 0x58, GFX11},
	{"gfx1200", 0x48, GFX12},
	{"gfx1201", 0x4e, GFX12},
	{"gfx1250", 0x49, GFX1250},
	{"gfx1251", 0x5a, GFX1250},

	{"gfx9-generic", 0x51, GFX9},
	{"gfx9-4-generic", 0x5f, GFX942},
	{"gfx10-1-generic", 0x52, GFX10},
	{"gfx10-3-generic", 0x53, GFX10},
	{"gfx11-generic", 0x54, GFX11},
	{"gfx12-generic", 0x59, GFX12},
}

// All returns every known GPU, oldest first, and then the generic targets.
func All() []*Target { return targets }

// Defaults returns the GPUs that source is built for when the user names none.
func Defaults() []*Target {
	return []*Target{Must("gfx90a"), Must("gfx942"), Must("gfx950"), Must("gfx1100"), Must("gfx1201")}
}

// Lookup finds a GPU by its name or by a target ID such as gfx90a:xnack-.
func Lookup(id string) (*Target, error) {
	name, _, _ := strings.Cut(id, ":")
	known := make([]string, len(targets))
	for i, t := range targets {
		if t.Name == name {
			return t, nil
		}
		known[i] = t.Name
	}
	return nil, fmt.Errorf("unknown target %q (known: %s)", id, strings.Join(known, ", "))
}

// Must is Lookup for a name written in the program.
func Must(name string) *Target {
	t, err := Lookup(name)
	if err != nil {
		panic(err)
	}
	return t
}

// ByMach finds a GPU by the low byte of e_flags.
func ByMach(mach uint8) (*Target, bool) {
	for _, t := range targets {
		if t.Mach == mach {
			return t, true
		}
	}
	return nil, false
}

func (t *Target) String() string { return t.Name }

// WaveSize is the compiler's default. A kernel's descriptor has the last word.
func (t *Target) WaveSize() int {
	if t.Family >= GFX10 {
		return 32
	}
	return 64
}

// LineBytes is the size of a line in the first-level vector cache.
func (t *Target) LineBytes() int {
	if t.Family <= GFX90A {
		return 64
	}
	return 128
}

// FirstCacheName is what AMD's manuals call the first-level vector cache.
func (t *Target) FirstCacheName() string {
	if t.Family >= GFX10 {
		return "L0"
	}
	return "L1"
}

// HasGL1 reports whether a read-only cache lies between the first level and L2.
func (t *Target) HasGL1() bool { return t.Family == GFX10 || t.Family == GFX11 }

// HasSeveralL2s reports whether each die of one GPU may have an L2 of its own.
func (t *Target) HasSeveralL2s() bool { return t.Family == GFX942 || t.Family == GFX1250 }

// HasStoreCounter reports whether vector stores are counted apart from loads.
func (t *Target) HasStoreCounter() bool { return t.Family >= GFX10 }

// HasScalarCounter reports whether scalar loads are counted apart from LDS accesses.
func (t *Target) HasScalarCounter() bool { return t.Family >= GFX12 }

// LoadsReturnInOrder reports whether a wave's vector loads write their registers in issue order.
func (t *Target) LoadsReturnInOrder() bool { return t.Family < GFX12 }
