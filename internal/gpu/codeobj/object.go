// Package codeobj opens AMD GPU code objects and the files that hold them: kernels, variables and source lines.
//
// Every address is the object's own, as a disassembler prints it. An Object is safe for concurrent use.
package codeobj

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"sync"

	"github.com/wavecheck/wavecheck/internal/gpu/target"
)

var le = binary.LittleEndian

// Object is the code for one GPU. An unlinked object is given addresses and relocated as a linker would.
type Object struct {
	Input    string // the file that it came from
	Member   string // where in that file, if the file is a container
	Target   *target.Target
	TargetID string // with features: gfx90a:sramecc+:xnack-
	Version  int    // of the code object format, which decides where hidden arguments lie

	Sections  []*Section  // by address
	Functions []*Function // by address, kernels included
	Kernels   []*Kernel   // by address
	Variables []*Variable // by address

	file      *elf.File
	data      []byte
	symbols   []elf.Symbol
	pointers  []pointer
	undefined string // a symbol that the object uses and does not define

	metadata func() (map[string]Metadata, error)
	debug    func() *debugInfo

	declaresDynamicLDS bool // in its IR

	operations func() map[string][]Operation // nil without IR
	origins    *originTable                  // likewise
	record     string                        // of the optimiser's remarks
}

// Parse reads a bare code object. The Object keeps data, and never changes it.
func Parse(data []byte) (*Object, error) {
	o := &Object{data: data}
	var err error
	if o.Target, o.TargetID, err = identify(data); err != nil {
		return nil, err
	}
	o.Version = int(data[elf.EI_ABIVERSION]) + 2
	if o.file, err = elf.NewFile(bytes.NewReader(data)); err != nil {
		return nil, fmt.Errorf("truncated or damaged code object: %w", err)
	}
	for _, step := range []func() error{o.readSections, o.readSymbols, o.relocate, o.readDefinitions} {
		if err := step(); err != nil {
			return nil, fmt.Errorf("truncated or damaged code object: %w", err)
		}
	}
	o.metadata = sync.OnceValues(o.readMetadata)
	o.debug = sync.OnceValue(o.readDebugInfo)
	return o, nil
}

// File is the ELF file that the object was read from.
func (o *Object) File() []byte { return o.data }

// String names the object in messages.
func (o *Object) String() string { return place(o.Input, o.Member) }

func place(input, member string) string {
	if member == "" {
		return input
	}
	return input + "(" + member + ")"
}

// UnknownGPUError is a sound code object for a GPU that has no row in the target table.
type UnknownGPUError struct{ Mach uint8 }

func (e UnknownGPUError) Error() string {
	return fmt.Sprintf("code for an unsupported GPU (EF_AMDGPU_MACH %#x)", e.Mach)
}

const (
	elfHeaderSize = 64
	osABIHSA      = 64
)

// identify reads the GPU and its features from the ELF header alone.
func identify(header []byte) (*target.Target, string, error) {
	switch {
	case !bytes.HasPrefix(header, []byte(elf.ELFMAG)):
		return nil, "", errors.New("not an ELF file")
	case len(header) < elfHeaderSize:
		return nil, "", errors.New("truncated ELF header")
	case !isGPUCode(header):
		return nil, "", fmt.Errorf("not AMD GPU code: built for %v", elf.Machine(le.Uint16(header[18:])))
	}
	flags := le.Uint32(header[48:])
	t, known := target.ByMach(uint8(flags))
	if !known {
		return nil, "", UnknownGPUError{uint8(flags)}
	}
	if header[elf.EI_OSABI] == osABIHSA && header[elf.EI_ABIVERSION] == 0 {
		return nil, "", errors.New("code object version 2 is not supported")
	}
	id := t.Name
	if header[elf.EI_ABIVERSION] >= 2 {
		id += feature("sramecc", flags>>10&3) + feature("xnack", flags>>8&3)
	}
	return t, id, nil
}

func isGPUCode(header []byte) bool {
	return len(header) >= elfHeaderSize &&
		bytes.HasPrefix(header, []byte(elf.ELFMAG+"\x02\x01")) && // 64 bits, little-endian
		elf.Machine(le.Uint16(header[18:])) == elf.EM_AMDGPU
}

// feature spells a two-bit setting: unsupported, any, off or on.
func feature(name string, setting uint32) string {
	if setting < 2 {
		return ""
	}
	return ":" + name + [...]string{"-", "+"}[setting-2]
}

// span returns data[offset:offset+size], if that exists.
func span(data []byte, offset, size uint64) ([]byte, bool) {
	if offset > uint64(len(data)) || size > uint64(len(data))-offset {
		return nil, false
	}
	return data[offset : offset+size : offset+size], true
}
