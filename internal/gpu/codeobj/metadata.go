package codeobj

import (
	"debug/elf"
	"errors"
	"fmt"
	"strings"
)

// Metadata is what the runtime is told about a kernel. It is empty for assembly that states none.
type Metadata struct {
	Symbol            string     `msgpack:".symbol"`
	Arguments         []Argument `msgpack:".args"` // the hidden ones last
	MaxWorkgroupSize  int        `msgpack:".max_flat_workgroup_size"`
	RequiredWorkgroup []int      `msgpack:".reqd_workgroup_size"`
	SGPRs             int        `msgpack:".sgpr_count"`
	VGPRs             int        `msgpack:".vgpr_count"`
	AGPRs             int        `msgpack:".agpr_count"`
}

// Argument is one slot of the kernel argument segment.
type Argument struct {
	Name         string `msgpack:".name"` // rarely stated: see Kernel.Parameters
	Offset       int    `msgpack:".offset"`
	Size         int    `msgpack:".size"`
	Kind         string `msgpack:".value_kind"` // by_value, global_buffer, hidden_block_count_x, ...
	AddressSpace string `msgpack:".address_space"`
}

// Hidden reports whether the runtime, not the caller, supplies the argument.
func (a Argument) Hidden() bool { return strings.HasPrefix(a.Kind, "hidden_") }

// Metadata decodes the object's note on first use: in a large library that costs more than reading the code.
func (k *Kernel) Metadata() (Metadata, error) {
	all, err := k.Object.metadata()
	if err != nil {
		return Metadata{}, fmt.Errorf("damaged kernel metadata: %w", err)
	}
	return all[k.Symbol+".kd"], nil
}

func (o *Object) readMetadata() (map[string]Metadata, error) {
	all := map[string]Metadata{}
	for _, s := range o.file.Sections {
		if s.Type != elf.SHT_NOTE {
			continue
		}
		notes, err := o.storedBytes(s)
		for err == nil && len(notes) > 0 {
			notes, err = readNote(notes, all)
		}
		if err != nil {
			return nil, err
		}
	}
	return all, nil
}

// readNote adds the kernels of the first note to all, and returns the notes after it.
func readNote(notes []byte, all map[string]Metadata) ([]byte, error) {
	const headerSize, amdgpuMetadata = 12, 32
	if len(notes) < headerSize {
		return nil, errors.New("truncated note")
	}
	padded := func(size uint32) uint64 { return (uint64(size) + 3) &^ 3 }
	start, size := headerSize+padded(le.Uint32(notes)), le.Uint32(notes[4:])
	body, ok := span(notes, start, uint64(size))
	if !ok {
		return nil, errors.New("truncated note")
	}
	rest := notes[min(start+padded(size), uint64(len(notes))):]
	if le.Uint32(notes[8:]) != amdgpuMetadata {
		return rest, nil
	}
	var document struct {
		Kernels []Metadata `msgpack:"amdhsa.kernels"`
	}
	if err := unmarshal(body, &document); err != nil {
		return nil, err
	}
	for _, m := range document.Kernels {
		for _, a := range m.Arguments {
			if a.Offset < 0 || a.Size < 0 || a.Offset > maxArgumentBytes || a.Size > maxArgumentBytes {
				return nil, fmt.Errorf("%s has an argument of %d bytes at offset %d", m.Symbol, a.Size, a.Offset)
			}
		}
		all[m.Symbol] = m
	}
	return rest, nil
}

const maxArgumentBytes = 1 << 24
