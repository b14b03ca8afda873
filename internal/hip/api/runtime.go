// Package api answers the HIP calls of one process.
package api

import (
	"cmp"

	"github.com/wavecheck/wavecheck/internal/hip/heap"
	"github.com/wavecheck/wavecheck/internal/hip/queue"
	"github.com/wavecheck/wavecheck/internal/hip/shim"
	"github.com/wavecheck/wavecheck/internal/sim/memory"
)

// Program is the process whose calls are answered.
type Program struct {
	Name         string // for code whose file is unknown
	PID          uint64
	MajorVersion uint64 // of the HIP that it links; zero if unknown
	// Command has the process do something. The channel closes when it is done.
	Command func(shim.Command) (<-chan struct{}, error)
	// Warn adds a warning to the report.
	Warn func(text string)
	// RemoveAtEnd has a file removed when the run ends, if it is still there.
	RemoveAtEnd func(path string)
}

// Runtime is what HIP keeps for one process. It is used under its client's lock.
type Runtime struct {
	*queue.Client
	heap.View
	Program Program

	version   uint64 // major, of HIP
	devices   []*device
	constants map[string]pointer

	streamCount  int
	handleCount  uint64
	streams      handles[*queue.Stream]
	events       handles[*event]
	modules      handles[*module]
	symbols      handles[*symbol]
	pools        handles[*pool]
	arrays       handles[*array]
	settings     map[*queue.Stream]*streamSettings
	capturing    map[*queue.Stream]*branch
	graphs       handles[*hipGraph]
	nodes        handles[*node]
	executables  handles[*executable]
	userObjects  handles[*counted]
	loans        map[any]*memory.Allocation
	notes        map[*heap.Block]*blockNotes
	refused      []*refusedLaunch
	physicals    handles[*physical]
	reservations handles[*memory.Allocation]
}

// New returns the runtime of a process that has made no call.
func New(client *queue.Client, program Program) *Runtime {
	p := &Runtime{
		Client: client, View: client.Memory(), Program: program, version: cmp.Or(program.MajorVersion, shim.NewestVersion),
		constants: map[string]pointer{},
		streams:   handles[*queue.Stream]{}, events: handles[*event]{}, modules: handles[*module]{}, symbols: handles[*symbol]{},
		pools: handles[*pool]{}, physicals: handles[*physical]{}, arrays: handles[*array]{},
		settings: map[*queue.Stream]*streamSettings{}, capturing: map[*queue.Stream]*branch{},
		graphs: handles[*hipGraph]{}, nodes: handles[*node]{}, executables: handles[*executable]{}, userObjects: handles[*counted]{},
		loans: map[any]*memory.Allocation{}, notes: map[*heap.Block]*blockNotes{},
		reservations: handles[*memory.Allocation]{},
	}
	for ordinal := range client.GPUs().Devices {
		p.devices = append(p.devices, p.newDevice(ordinal))
	}
	return p
}

// constant returns the address of a text that lasts as long as the program, or null if memory has run out.
func (p *Runtime) constant(text string) pointer {
	if _, known := p.constants[text]; !known {
		if span, err := p.Arena.Reserve(uint64(len(text))+1, heap.PageBytes); err == nil {
			copy(span.Bytes, text)
			p.constants[text] = span.Base
		}
	}
	return p.constants[text]
}
