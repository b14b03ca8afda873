package api

import (
	"encoding/binary"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/wavecheck/wavecheck/internal/hip/shim"
	"github.com/wavecheck/wavecheck/internal/hip/verdict"
)

// mapping is one range of the program's address space.
type mapping struct {
	start, end        pointer
	permissions, path string
	offset            uint64 // of start, in the file
}

func (m mapping) holds(at pointer) bool { return m.start <= at && at < m.end }

func (p *Runtime) mappings() (all []mapping) {
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/maps", p.Program.PID))
	for line := range strings.Lines(string(text)) {
		var m mapping
		if _, err := fmt.Sscanf(line, "%x-%x %s %x", &m.start, &m.end, &m.permissions, &m.offset); err == nil {
			if _, path, isFile := strings.Cut(line, " /"); isFile {
				m.path = "/" + strings.TrimSuffix(path, "\n")
			}
			all = append(all, m)
		}
	}
	return all
}

// pageIn gives a kernel the program's own memory, if an argument points there: what it points to, and every small
// writable mapping, which pointers in that may lead to. Kernels work on a copy, so the rest would cost too much.
func (p *Runtime) pageIn(arguments []byte) error {
	const small = 64 << 20
	var pointers []pointer
	for word := range slices.Chunk(arguments, 8) {
		if at := binary.LittleEndian.Uint64(grown(word, 8)); at-shim.ArenaBase >= shim.ArenaBytes && p.Holder(at) == nil {
			pointers = append(pointers, at)
		}
	}
	all := p.mappings()
	pointedAt := func(m mapping) bool { return m.permissions[0] == 'r' && slices.ContainsFunc(pointers, m.holds) }
	if !slices.ContainsFunc(all, pointedAt) {
		return nil
	}
	for _, m := range all {
		if pointedAt(m) || m.permissions == "rw-p" && m.end-m.start <= small {
			if err := p.PageIn(fmt.Sprintf("host memory at %#x", m.start), m.start, m.end); err != nil {
				return verdict.UnsupportedError(err.Error())
			}
		}
	}
	return nil
}
