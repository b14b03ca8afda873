package capture

import (
	"encoding/binary"

	"github.com/wavecheck/wavecheck/internal/check/launch"
	"github.com/wavecheck/wavecheck/internal/sim/memory"
	"github.com/wavecheck/wavecheck/internal/sim/plan"
)

var le = binary.LittleEndian

// reach returns the variables of a dispatch, and every allocation that they or its arguments lead to.
// Anything that looks like a pointer counts as one. It stops once there is more than a launch may have.
func reach(d *plan.Dispatch, space *memory.Map) []*memory.Allocation {
	r := reacher{space: space, seen: map[*memory.Allocation]bool{}}
	for _, s := range d.Kernel.Object.Sections {
		for _, a := range space.Overlapping(d.Base+s.Address, int(s.Size)) {
			if r.seen[a] = true; !s.Executable {
				r.found = append(r.found, a)
			}
		}
	}
	r.follow(explicitArguments(d))
	for i := 0; i < len(r.found) && r.bytes <= launch.MaxMemoryBytes; i++ {
		r.follow(r.found[i].Bytes)
	}
	return r.found
}

type reacher struct {
	space *memory.Map
	seen  map[*memory.Allocation]bool
	found []*memory.Allocation
	bytes int
}

func (r *reacher) follow(data []byte) {
	const pointerBytes, leastAlignment = 8, 4
	all := r.space.All()
	first, end := all[0].Base, all[len(all)-1].End()
	for ; len(data) >= pointerBytes; data = data[leastAlignment:] {
		if addr := le.Uint64(data); addr >= first && addr <= end {
			if a := pointee(r.space, addr); a != nil && !r.seen[a] {
				r.seen[a], r.found, r.bytes = true, append(r.found, a), r.bytes+len(a.Bytes)
			}
		}
	}
}

// pointee also takes a pointer just past an allocation's end.
func pointee(space *memory.Map, addr uint64) *memory.Allocation {
	if a := space.Find(addr); a != nil {
		return a
	}
	return space.Find(addr - 1)
}

func explicitArguments(d *plan.Dispatch) []byte {
	metadata, _ := d.Kernel.Metadata() // the dispatch was made from it
	for _, a := range metadata.Arguments {
		if a.Hidden() {
			return d.Arguments[:a.Offset]
		}
	}
	return d.Arguments[:min(len(d.Arguments), int(d.Kernel.KernargSize))]
}
