// Package model models waves, request queues and caches: a state, the steps that it enables, and taking one.
// It holds the numbered rules of docs/model.md, each cited where it is coded, and leaves to a Policy all that
// an engine may do differently.
package model

import (
	"fmt"
	"slices"
	"sync"

	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/gpu/access"
	"github.com/wavecheck/wavecheck/internal/gpu/codeobj"
	"github.com/wavecheck/wavecheck/internal/gpu/isa"
	"github.com/wavecheck/wavecheck/internal/gpu/target"
	"github.com/wavecheck/wavecheck/internal/sim/memory"
	"github.com/wavecheck/wavecheck/internal/sim/plan"
	"github.com/wavecheck/wavecheck/internal/sim/wave"
)

// Machine is the part of a model that no step changes.
type Machine struct {
	Target *target.Target
	Memory *memory.Map
	Model  finding.Model

	devices   int
	Peers     bool // another GPU or the host can see what a GPU's own L2 hides
	LineBytes uint64
	unitBytes uint64 // what arrives whole
	assumed   Reliance
	streams   [][]Operation
	expected  []plan.Expectation
	programs  map[programKey]*wave.Program
}

type programKey struct {
	object   *codeobj.Object
	base     uint64
	waveSize int
}

// Operation is an operation of a stream, with a kernel if it is a dispatch.
type Operation struct {
	*plan.Operation
	Kernel *Kernel
}

// Kernel is a dispatch, with how its workgroups are placed.
type Kernel struct {
	*plan.Dispatch
	program    *wave.Program
	Stream     int
	Order      int // within its stream
	Groups     int
	Slots      int
	GroupWaves int // in one workgroup

	tgSplit      bool
	CachePerWave bool // the waves of a workgroup may have different first-level caches
	SharesQueue  bool // they have one queue of vector requests

	startHashes func() []uint64 // by workgroup

	Notes any // the policy's own
}

// New builds the machine that runs a plan.
func New(plan *plan.Plan, settings finding.Model) (*Machine, error) {
	m, err := NewEmpty(plan.Object.Target, plan.Memory, plan.Devices, settings)
	if err != nil {
		return nil, err
	}
	m.expected = plan.Expected
	m.streams = make([][]Operation, len(plan.Streams))
	for id, stream := range plan.Streams {
		for order := range stream.Operations {
			op := Operation{Operation: &stream.Operations[order]}
			if op.Dispatch != nil {
				op.Kernel = m.place(op.Dispatch, id, order)
			} else {
				m.Peers = true
			}
			m.streams[id] = append(m.streams[id], op)
		}
	}
	return m, nil
}

// NewEmpty builds a machine with no streams, for dispatches that are added as it runs.
func NewEmpty(t *target.Target, space *memory.Map, devices int, settings finding.Model) (*Machine, error) {
	m := &Machine{
		Target: t, Memory: space, Model: settings,
		devices: devices, Peers: devices > 1,
		LineBytes: uint64(t.LineBytes()),
		programs:  map[programKey]*wave.Program{},
	}
	m.unitBytes = m.LineBytes
	if settings.Tearing != 0 {
		if !slices.Contains([]int{4, 8, 16, 32, 64, 128}, settings.Tearing) {
			return nil, fmt.Errorf("tearing is %d; expected 4, 8, 16, 32, 64 or 128 bytes", settings.Tearing)
		}
		m.unitBytes = min(m.LineBytes, uint64(settings.Tearing))
	}
	var err error
	if m.assumed, err = Assumed(settings); err != nil {
		return nil, err
	}
	if m.assumed&WideAccessWhole == 0 {
		m.unitBytes = min(m.unitBytes, alwaysWhole)
	}
	return m, nil
}

// With returns the same launch under other settings.
func (m *Machine) With(settings finding.Model) (*Machine, error) {
	other, err := NewEmpty(m.Target, m.Memory, m.devices, settings)
	if err != nil {
		return nil, err
	}
	other.Peers, other.streams, other.expected = m.Peers, m.streams, m.expected
	return other, nil
}

// Waves counts those of all dispatches.
func (m *Machine) Waves() (waves int) {
	for _, op := range slices.Concat(m.streams...) {
		if op.Kernel != nil {
			waves += op.Kernel.Groups * op.Kernel.GroupWaves
		}
	}
	return waves
}

// Dispatches returns those of all streams.
func (m *Machine) Dispatches() (dispatches []*plan.Dispatch) {
	for _, op := range slices.Concat(m.streams...) {
		if op.Kernel != nil {
			dispatches = append(dispatches, op.Dispatch)
		}
	}
	return dispatches
}

// Devices is the number of GPUs.
func (m *Machine) Devices() int { return m.devices }

// place applies rule 10: which caches and queues the waves of a workgroup share.
func (m *Machine) place(d *plan.Dispatch, stream, order int) *Kernel {
	code := d.Kernel
	key := programKey{code.Object, d.Base, code.WaveSize()}
	if m.programs[key] == nil {
		m.programs[key] = wave.NewProgram(key.object, key.base, key.waveSize)
	}
	k := &Kernel{
		Dispatch: d, program: m.programs[key], Stream: stream, Order: order,
		Groups:       d.Grid.Count(),
		GroupWaves:   d.WavesPerGroup(),
		tgSplit:      code.TgSplit(),
		CachePerWave: code.TgSplit() || code.WGPMode(),
	}
	k.SharesQueue = !k.CachePerWave && m.Target.Family != target.GFX1250
	k.Slots, k.startHashes = k.Groups, sync.OnceValue(k.hashStarts)
	if d.Resident > 0 {
		k.Slots = min(d.Resident, k.Groups)
	}
	return k
}

// AccessOf is the meaning of an instruction in this kernel, without the caches that cannot matter on this machine.
func (m *Machine) AccessOf(k *Kernel, in *wave.Instr) access.Access {
	a := in.Access
	if k.tgSplit {
		a = a.UnderTgSplit()
	}
	if m.assumed&AtomicsReachL2 == 0 && m.Target.Family >= target.GFX12 {
		// A cache that the workgroup's waves share, and that an acquire empties, stands for where the atomic is performed.
		if in.Op.Class == isa.Atomic && isLocalAtomic(m.Target, &a) {
			a.Hits |= access.GL1
		}
		if a.Invalidates != 0 && a.Scope >= access.Agent {
			a.Invalidates |= access.GL1
		}
	}
	if !m.Peers {
		a.Hits &= access.WithinDevice
		a.Stays &= access.WithinDevice
		a.Invalidates &= access.WithinDevice
		a.WritesBack &= access.WithinDevice
	}
	return a
}

func isLocalAtomic(t *target.Target, a *access.Access) bool {
	return t.Family >= target.GFX12 && a.Stated < access.Agent
}

// AccessOn narrows an access to what the caches do with one line, which depends on the kind of memory.
func (m *Machine) AccessOn(line uint64, device int, a access.Access) access.Access {
	if a.Nontemporal && a.Hits != 0 && m.assumed&NontemporalUncached != 0 && m.isUncached(line) {
		a.Hits = 0
	}
	if a.Hits&access.DeviceL2 == 0 && a.Stays == 0 {
		return a
	}
	mapping := m.Mapping(line, device)
	if !mapping.GoesStale() {
		a.Hits &^= access.DeviceL2
	}
	if !mapping.HoldsWrites() {
		a.Stays = 0
	}
	return a
}

// UnitBytes is the size of what arrives whole.
func (m *Machine) UnitBytes() int { return int(m.unitBytes) }

// LineOf returns the address of the cache line that holds an address.
func (m *Machine) LineOf(addr uint64) uint64 { return addr &^ (m.LineBytes - 1) }

// Mapping is how a device's L2 treats a line.
func (m *Machine) Mapping(line uint64, device int) target.Mapping {
	a := m.Memory.Overlapping(line, int(m.LineBytes))
	if len(a) == 0 {
		return target.UC // freed while a request was in flight
	}
	return m.Target.Mapping(a[0].Kind, a[0].Home == device)
}

// ignoresAtomic reports whether the hardware silently drops an atomic on this memory.
func (m *Machine) ignoresAtomic(in *wave.Instr, addr uint64) bool {
	if in.Op.AtomicType < isa.AtomicFloat {
		return false
	}
	a := m.Memory.Find(addr)
	return a != nil && m.Target.DropsFloatAtomics(a.Kind)
}

// InPlace reports whether the machine has no plan, and runs a program's dispatches on the allocations' own bytes.
func (m *Machine) InPlace() bool { return m.streams == nil }

func (m *Machine) isUncached(line uint64) bool {
	a := m.Memory.Overlapping(line, int(m.LineBytes))
	return len(a) > 0 && a[0].Kind == target.Uncached
}

// IsExpected reports whether the launch expects a value of any byte of a line.
func (m *Machine) IsExpected(line uint64) bool {
	return slices.ContainsFunc(m.expected, func(e plan.Expectation) bool {
		return e.Addr < line+m.LineBytes && line < e.Addr+uint64(len(e.Bytes))
	})
}

// IsAssumed reports whether an assumption is switched on.
func (m *Machine) IsAssumed(r Reliance) bool { return m.assumed&r != 0 }
