// Package model models waves, request queues and caches: a state, the steps that it enables, and taking one.
// It knows no search. docs/model.md states the rules.
package model

import (
	"fmt"
	"slices"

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
	peers     bool // another GPU or the host can see what a GPU's own L2 hides
	lineBytes uint64
	unitBytes uint64 // what arrives whole
	assumed   Reliance
	streams   [][]operation
	expected  []plan.Expectation
	programs  map[programKey]*wave.Program
	inPlace   *inPlace // nil in a machine that can be searched
}

type programKey struct {
	object   *codeobj.Object
	base     uint64
	waveSize int
}

// operation is an operation of a stream, with a kernel if it is a dispatch.
type operation struct {
	*plan.Operation
	kernel *kernel
}

// kernel is a dispatch, with how its workgroups are placed.
type kernel struct {
	*plan.Dispatch
	program  *wave.Program
	stream   int
	order    int // within its stream
	groups   int
	resident int
	waves    int // in one workgroup

	tgSplit      bool
	cachePerWave bool // the waves of a workgroup may have different first-level caches
	sharesQueue  bool // they have one queue of vector requests
	sampling     sampling
}

// New builds the machine that runs a plan.
func New(plan *plan.Plan, settings finding.Model) (*Machine, error) {
	m, err := newMachine(plan.Object.Target, plan.Memory, plan.Devices, settings)
	if err != nil {
		return nil, err
	}
	m.expected = plan.Expected
	m.streams = make([][]operation, len(plan.Streams))
	for id, stream := range plan.Streams {
		for order := range stream.Operations {
			op := operation{Operation: &stream.Operations[order]}
			if op.Dispatch != nil {
				op.kernel = m.place(op.Dispatch, id, order)
			} else {
				m.peers = true
			}
			m.streams[id] = append(m.streams[id], op)
		}
	}
	return m, nil
}

func newMachine(t *target.Target, space *memory.Map, devices int, settings finding.Model) (*Machine, error) {
	m := &Machine{
		Target: t, Memory: space, Model: settings,
		devices: devices, peers: devices > 1,
		lineBytes: uint64(t.LineBytes()),
		programs:  map[programKey]*wave.Program{},
	}
	m.unitBytes = m.lineBytes
	if settings.Tearing != 0 {
		if !slices.Contains([]int{4, 8, 16, 32, 64, 128}, settings.Tearing) {
			return nil, fmt.Errorf("tearing is %d; expected 4, 8, 16, 32, 64 or 128 bytes", settings.Tearing)
		}
		m.unitBytes = min(m.lineBytes, uint64(settings.Tearing))
	}
	var err error
	if m.assumed, err = assumedWithout(settings.Without); err != nil {
		return nil, err
	}
	if m.assumed&WideAccessWhole == 0 {
		m.unitBytes = min(m.unitBytes, alwaysWhole)
	}
	return m, nil
}

// With returns the same launch under other settings.
func (m *Machine) With(settings finding.Model) (*Machine, error) {
	other, err := newMachine(m.Target, m.Memory, m.devices, settings)
	if err != nil {
		return nil, err
	}
	other.peers, other.streams, other.expected = m.peers, m.streams, m.expected
	return other, nil
}

// Waves counts those of all dispatches.
func (m *Machine) Waves() (waves int) {
	for _, op := range slices.Concat(m.streams...) {
		if op.kernel != nil {
			waves += op.kernel.groups * op.kernel.waves
		}
	}
	return waves
}

// Dispatches returns those of all streams.
func (m *Machine) Dispatches() (dispatches []*plan.Dispatch) {
	for _, op := range slices.Concat(m.streams...) {
		if op.kernel != nil {
			dispatches = append(dispatches, op.Dispatch)
		}
	}
	return dispatches
}

// Devices is the number of GPUs.
func (m *Machine) Devices() int { return m.devices }

func (m *Machine) place(d *plan.Dispatch, stream, order int) *kernel {
	code := d.Kernel
	key := programKey{code.Object, d.Base, code.WaveSize()}
	if m.programs[key] == nil {
		m.programs[key] = wave.NewProgram(key.object, key.base, key.waveSize)
	}
	k := &kernel{
		Dispatch: d, program: m.programs[key], stream: stream, order: order,
		groups:       int(d.Grid[0]) * int(d.Grid[1]) * int(d.Grid[2]),
		waves:        (int(d.Block[0]*d.Block[1]*d.Block[2]) + key.waveSize - 1) / key.waveSize,
		tgSplit:      code.TgSplit(),
		cachePerWave: code.TgSplit() || code.WGPMode(),
	}
	k.sharesQueue = !k.cachePerWave && m.Target.Family != target.GFX1250
	k.resident = k.groups
	if d.Resident > 0 {
		k.resident = min(d.Resident, k.groups)
	}
	return k
}

// accessOf is the meaning of an instruction in this kernel, without the caches that cannot matter on this machine.
func (m *Machine) accessOf(k *kernel, in *wave.Instr) access.Access {
	a := in.Access
	if k.tgSplit {
		a = a.UnderTgSplit()
	}
	if !m.peers {
		a.Hits &= access.WithinDevice
		a.Stays &= access.WithinDevice
		a.Invalidates &= access.WithinDevice
		a.WritesBack &= access.WithinDevice
	}
	return a
}

// accessOn narrows an access to what the L2s do with one line, which depends on the kind of memory.
func (m *Machine) accessOn(line uint64, device int, a access.Access) access.Access {
	if a.Hits&access.DeviceL2 == 0 && a.Stays == 0 {
		return a
	}
	mapping := m.mapping(line, device)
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
func (m *Machine) LineOf(addr uint64) uint64 { return addr &^ (m.lineBytes - 1) }

// mapping is how a device's L2 treats a line.
func (m *Machine) mapping(line uint64, device int) target.Mapping {
	a := m.Memory.Overlapping(line, int(m.lineBytes))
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
