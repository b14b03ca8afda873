package flow

import (
	"encoding/binary"
	"slices"
	"sync"

	"github.com/wavecheck/wavecheck/internal/gpu/isa"
	"github.com/wavecheck/wavecheck/internal/gpu/waitstate"
)

// recent holds short instructions that were decoded lately. Two in three of a library's repeat one of them.
type recent struct {
	decoder *isa.Decoder
	mode    mode
	table   *waitstate.Table
	keys    [1 << recentBits]uint64
	entries [1 << recentBits]decoded
}

type decoded struct {
	inst    isa.Inst
	summary summary
	timing  waitstate.Summary
}

const (
	recentBits = 12
	// oneWord stands in a key for the second word of an instruction that has none. The first tells the two kinds apart.
	oneWord = 0xffffffff << 32
)

var recents = sync.Pool{New: func() any { return new(recent) }}

func slotOf(key uint64) uint64 { return key * 0x9e3779b97f4a7c15 >> (64 - recentBits) }

// recentFor borrows the recent instructions. They are forgotten if they were decoded in another mode.
func recentFor(m mode) *recent {
	r := recents.Get().(*recent)
	if m != r.mode {
		r.mode, r.decoder, r.table = m, isa.NewDecoder(m.target, m.waveSize), waitstate.NewTable(m.target, m.targetID)
		clear(r.keys[:])
	}
	return r
}

// decode fills Insts and their summaries, and lists the instructions that later steps look for.
func (f *Func) decode() {
	r := recentFor(f.mode)
	defer recents.Put(r)
	code, address := f.Source.Code, f.Source.Address
	most := (len(code) + 3) / 4 // no instruction is shorter than a word
	insts, summaries, timings := slices.Grow(f.Insts[:0], most)[:most], slices.Grow(f.summaries[:0], most)[:most], slices.Grow(f.timings[:0], most)[:most]
	n := 0
	for banks := uint8(0); len(code) > 0; n++ {
		in, s, timing := &insts[n], &summaries[n], &timings[n]
		var head uint64 // zero where the instruction may not come from, or go to, the recent ones
		if banks == 0 && len(code) >= 8 {
			head = binary.LittleEndian.Uint64(code)
		}
		var size int
		if known := r.find(head); known != nil {
			*in, *s, *timing = known.inst, known.summary, known.timing
			in.Addr, size = address, int(known.inst.Size)
		} else {
			banks = r.decoder.DecodeInBanks(in, code, address, banks)
			s.fill(f.mode, in)
			r.table.Summarise(in, timing)
			if size = int(in.Size); banks == 0 {
				r.add(head, in, s, timing)
			}
		}
		code, address = code[size:], address+uint64(size)
	}
	f.Insts, f.summaries, f.timings = insts[:n], summaries[:n], timings[:n]
	f.listEffects()
}

func (r *recent) find(head uint64) *decoded {
	const long = 3 << 30 // the encodings that start so have two words at least
	if slot := slotOf(head | oneWord); head&long != long && r.keys[slot] == head|oneWord {
		if known := &r.entries[slot]; head != 0 && known.inst.Size == 4 {
			return known
		}
	} else if slot = slotOf(head); r.keys[slot] == head && head != 0 {
		return &r.entries[slot]
	}
	return nil
}

func (r *recent) add(key uint64, in *isa.Inst, s *summary, timing *waitstate.Summary) {
	if key == 0 || in.Size > 8 || in.Op.Class == isa.Unknown {
		return
	}
	if in.Size == 4 {
		key |= oneWord
	}
	slot := slotOf(key)
	r.keys[slot], r.entries[slot].inst, r.entries[slot].summary, r.entries[slot].timing = key, *in, *s, *timing
}
