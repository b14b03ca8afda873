package monitor

import (
	"bytes"
	"slices"

	"github.com/wavecheck/wavecheck/internal/gpu/access"
	"github.com/wavecheck/wavecheck/internal/gpu/isa"
	"github.com/wavecheck/wavecheck/internal/sim/wave"
)

// trial is how a second run differs from the first.
type trial struct {
	undefined map[string]bool // the reads that get garbage, by their key
	garbage   []byte          // one byte

	alterations map[accessKey][]*alteration
	variant     int // which of their values they use
	applied     int
}

// accessKey names an access in every run of its dispatch that goes the same way up to it.
type accessKey struct {
	wave    uint32 // within the dispatch
	count   uint32
	counter access.Counter
}

func (w *work) keyOf(a stamp) accessKey {
	return accessKey{a.wave - w.first, a.count, a.traits.counter()}
}

// alteration gives one party to a race the value of the other order. Where requests are late, the first run
// may have had either order, so there are two values to try. One that is nil alters nothing.
type alteration struct {
	at      accessKey
	address uint64
	values  [2][]byte
	before  *accessKey // if set, the first value is what this write replaces
}

// trialsOf tries the loads that could have come sooner apart from the rest, since in a sum the two kinds can cancel out.
func trialsOf(races []*race, late bool) []*trial {
	sooner, rest, other := new(trial), new(trial), &trial{variant: 1}
	for _, r := range races {
		for _, a := range r.alterations {
			if a.before != nil {
				sooner.add(a)
			} else {
				rest.add(a)
			}
			if late {
				other.add(a)
			}
		}
	}
	return slices.DeleteFunc([]*trial{sooner, rest, other}, func(t *trial) bool { return t.alterations == nil })
}

func (t *trial) add(a alteration) {
	if t.alterations == nil {
		t.alterations = map[accessKey][]*alteration{}
	}
	t.alterations[a.at] = append(t.alterations[a.at], &a)
	if a.before != nil {
		t.alterations[*a.before] = append(t.alterations[*a.before], &a)
	}
}

// alter applies a trial's alterations to some lanes of the instruction.
func (v *visit) alter(lanes uint64) {
	t := v.watch.trial
	if t == nil || t.alterations == nil {
		return
	}
	key := accessKey{uint32(v.g.id*len(v.g.waves) + v.w.index), v.stamp.count, v.stamp.traits.counter()}
	for _, a := range t.alterations[key] {
		switch {
		case a.address-v.base >= uint64(len(v.memory)):
		case a.at != key:
			a.values[0] = bytes.Clone(v.held(a.address, a.address+uint64(len(a.values[1]))))
		case a.values[t.variant] != nil && !v.r.Instr.Has(isa.LDSDirect):
			v.alterLanes(lanes, a.address, a.values[t.variant])
		}
	}
}

func (v *visit) alterLanes(lanes, address uint64, value []byte) {
	r := v.r
	for part := range r.Parts {
		for lane := range members(lanes) {
			own := r.Addr[part][lane]
			from, to := max(own, address), min(own+uint64(r.BytesOf(lane)), address+uint64(len(value)))
			if from >= to {
				continue
			}
			v.watch.trial.applied++
			offset, other := part*r.Bytes+int(from-own), value[from-address:to-address]
			switch r.Instr.Op.Class {
			case isa.Load:
				v.patch(lane, offset, other)
			case isa.Store:
				copy(r.Lane(lane)[offset:], other)
			default:
				cancelAtomic(r, lane, v.held(own, own+uint64(r.Bytes)))
			}
		}
	}
}

// cancelAtomic looks for operands with which an atomic changes nothing, as if a store had come after it.
func cancelAtomic(r *wave.Request, lane int, held []byte) {
	for _, operand := range [][]byte{zeroPage[:], allOnes, slices.Repeat(held, 2)} {
		copy(r.Lane(lane), operand)
		after := bytes.Clone(held)
		if r.Atomic(lane, after); bytes.Equal(after, held) {
			return
		}
	}
}
