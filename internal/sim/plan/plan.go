// Package plan says what to run: dispatches, memory and streams.
package plan

import (
	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/gpu/codeobj"
	"github.com/wavecheck/wavecheck/internal/sim/memory"
)

// Plan is a launch with every name resolved to an address and every value to bytes.
type Plan struct {
	Object   *codeobj.Object
	Devices  int
	Memory   *memory.Map // each device's image, the buffers, and the arguments and packet of each dispatch
	Streams  []Stream
	Outputs  []Range
	Expected []Expectation
}

// Stream is a list of operations, each of which starts when the one before has ended.
type Stream struct {
	Name       string
	Operations []Operation
}

// Operation is one step of a stream. Exactly one of its pointers is set.
type Operation struct {
	Dispatch *Dispatch
	Write    *Write // by the host, or a copy engine's signal
	Await    *Write // blocks until memory holds these bytes
	Copy     *Copy
	Actor    string // "host" or "copy engine"; empty for a dispatch
	Location finding.Location
}

// Write is some bytes and the address that they belong at.
type Write struct {
	Addr  uint64
	Bytes []byte
}

// Copy is a copy engine's put. The two ranges do not overlap.
type Copy struct {
	To, From uint64
	Size     int
}

// Range is a named part of one allocation.
type Range struct {
	Name string
	Addr uint64
	Size int
}

// Expectation is what some bytes must be at the end of every run.
type Expectation struct {
	Addr     uint64
	Bytes    []byte
	Location finding.Location
}
