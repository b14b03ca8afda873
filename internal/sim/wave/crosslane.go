package wave

import (
	"math/bits"

	"github.com/wavecheck/wavecheck/internal/gpu/isa"
	"github.com/wavecheck/wavecheck/internal/gpu/target"
)

// laneMap gives each lane the lane that it reads, or noLane for zero.
type laneMap [maxLanes]uint8

const noLane = maxLanes

// shuffle describes an instruction that reads one of its sources in other lanes.
type shuffle struct {
	source isa.Operand
	// lanes fills in the map for the lanes that get a result, and returns those.
	lanes func(w *Wave, in *Instr, from *laneMap) (written uint64)
	reach reach
}

// reach says which lanes a shuffle may read.
type reach uint8

const (
	activeLanes reach = iota
	activeOrFirst
	anyLane
)

var crossLaneOps = map[string]func(*Instr) error{
	"v_readfirstlane_b32": func(in *Instr) error { return compileReadLane(in, activeOrFirst) },
	"v_readlane_b32":      func(in *Instr) error { return compileReadLane(in, anyLane) },
	"v_writelane_b32":     compileWriteLane,
	"v_permlane16_b32":    permuteRows(0, false), "v_permlane16_var_b32": permuteRows(0, true),
	"v_permlanex16_b32": permuteRows(16, false), "v_permlanex16_var_b32": permuteRows(16, true),
	"v_permlane64_b32":      compileSwapHalves,
	"v_permlane16_swap_b32": swapRows(16), "v_permlane32_swap_b32": swapRows(32),
}

// chosenLane is the lane that v_readfirstlane, v_readlane or v_writelane uses.
func (w *Wave) chosenLane(in *Instr) uint {
	if in.Src[1].File == isa.None {
		return uint(bits.TrailingZeros64(w.Exec())) % maxLanes
	}
	return uint(w.read(in, in.Src[1])) & uint(w.lanes-1)
}

func compileReadLane(in *Instr, reach reach) error {
	if !isVector(in.Src[0]) {
		return unsupported(in, "of a scalar")
	}
	in.shuffle = shuffle{in.Src[0], func(w *Wave, in *Instr, from *laneMap) uint64 {
		from[0] = uint8(w.chosenLane(in))
		return 1
	}, reach}
	in.run = result(func(w *Wave, in *Instr) uint64 { return uint64(w.vector(in.Src[0], 0)[w.chosenLane(in)]) })
	return nil
}

func compileWriteLane(in *Instr) error {
	in.shuffle.lanes = func(w *Wave, in *Instr, from *laneMap) uint64 {
		lane := w.chosenLane(in)
		from[lane] = noLane
		return 1 << lane
	}
	in.run = func(x *alu, in *Instr) error {
		x.vector(in.Dst[0], 0)[x.chosenLane(in)] = uint32(x.read(in, in.Src[0]))
		return nil
	}
	return nil
}

// gather reads a register through the map. Lanes between the given ones get anything.
func (x *alu) gather(to, register *row, lanes uint64) {
	copy(x.padded[:x.lanes], register[:])
	lo, hi := span(lanes)
	for i, from := range x.from[lo:hi] {
		to[(lo+uint(i))&63] = x.padded[from&(2*maxLanes-1)]
	}
}

// moveShuffled is the whole of an instruction that only moves data between lanes.
func moveShuffled(x *alu, in *Instr) error {
	written := in.shuffle.lanes(x.Wave, in, &x.from)
	x.gather(&x.spare, x.vector(in.shuffle.source, 0), written)
	merge(x.vector(in.Dst[0], 0), &x.spare, written, allBits)
	return nil
}

// edges says what happens to a lane whose source is inactive or does not exist.
type edges struct{ readsInactive, writesZero bool }

func (e edges) reach() reach {
	if e.readsInactive {
		return anyLane
	}
	return activeLanes
}

// route settles a map whose entries may name any lane or none, and returns those of the lanes that get a result.
func route(from *laneMap, lanes, readable uint64, e edges) uint64 {
	for i := range setBits(lanes) {
		if readable>>from[i]&1 == 0 {
			if from[i] = noLane; !e.writesZero {
				lanes &^= 1 << i
			}
		}
	}
	return lanes
}

func (w *Wave) readableLanes(e edges) uint64 { return either(e.readsInactive, w.allLanes, w.Exec()) }

// fixedShuffle is one whose pattern no register changes. It is routed beforehand for a full wave.
func fixedShuffle(source isa.Operand, pattern *laneMap, enabled uint64, e edges, waveSize uint8) shuffle {
	routed := *pattern
	written := route(&routed, enabled, lowBits(uint(waveSize)), e)
	return shuffle{source, func(w *Wave, _ *Instr, from *laneMap) uint64 {
		if w.Exec() == w.allLanes {
			*from = routed
			return written
		}
		*from = *pattern
		return route(from, w.Exec()&enabled, w.readableLanes(e), e)
	}, e.reach()}
}

// compileFixedShuffle makes an instruction of a function that gives each lane's source.
func compileFixedShuffle(in *Instr, source isa.Operand, e edges, pick func(lane uint) uint) error {
	if !isVector(source) {
		return unsupported(in, "of a scalar")
	}
	var pattern laneMap
	for lane := range uint(in.WaveSize) {
		pattern[lane] = uint8(pick(lane))
	}
	in.run, in.shuffle = moveShuffled, fixedShuffle(source, &pattern, lowBits(uint(in.WaveSize)), e, in.WaveSize)
	return nil
}

// compileShuffle is the same for a function that fills in a map, with lanes of the wave, from its registers.
func compileShuffle(in *Instr, source isa.Operand, e edges, pick func(w *Wave, from []uint8)) error {
	if !isVector(source) {
		return unsupported(in, "of a scalar")
	}
	in.run = moveShuffled
	in.shuffle = shuffle{source, func(w *Wave, _ *Instr, from *laneMap) uint64 {
		if pick(w, from[:w.lanes]); w.readableLanes(e) == w.allLanes {
			return w.Exec()
		}
		return route(from, w.Exec(), w.readableLanes(e), e)
	}, e.reach()}
	return nil
}

// permuteRows handles v_permlane16 and its kin, in which each lane picks from its own row of 16 or the one beside it.
func permuteRows(otherRow uint, perLane bool) func(*Instr) error {
	return func(in *Instr) error {
		e := edges{readsInactive: in.OpSel&1 != 0, writesZero: in.OpSel&2 != 0}
		return compileShuffle(in, in.Src[0], e, func(w *Wave, from []uint8) {
			choices := w.read(in, in.Src[1]) | w.read(in, in.Src[2])<<32
			for lane := range from {
				choice := choices >> (lane & 15 * 4)
				if perLane {
					choice = uint64(w.vector(in.Src[1], 0)[lane])
				}
				from[lane] = uint8(uint(lane)&^15^otherRow) | uint8(choice&15)
			}
		})
	}
}

func compileSwapHalves(in *Instr) error {
	if in.WaveSize != maxLanes {
		in.keepsPart = true // it does nothing
		return nil
	}
	return compileFixedShuffle(in, in.Src[0], edges{true, true}, func(lane uint) uint { return lane ^ 32 })
}

// swapRows exchanges the odd rows of one register with the even rows of another.
func swapRows(rowLanes int) func(*Instr) error {
	return func(in *Instr) error {
		in.run = func(x *alu, in *Instr) error {
			if x.Exec() != x.allLanes {
				return unsupported(in, "with inactive lanes")
			}
			odd, even := x.vector(in.Dst[0], 0), x.vector(in.Dst[1], 0)
			for i := range x.lanes {
				if i&rowLanes != 0 {
					odd[i], even[i-rowLanes] = even[i-rowLanes], odd[i]
				}
			}
			return nil
		}
		return nil
	}
}

// compilePermute handles the shuffles that pass through the LDS crossbar.
func (p *Program) compilePermute(in *Instr) error {
	in.Class = Counted
	// gfx10 and gfx11 run a wave of 64 as two halves, which cannot reach each other.
	within := uint(p.lanes - 1)
	if p.family == target.GFX10 || p.family == target.GFX11 {
		within = 31
	}
	addressed := func(w *Wave, lanes []uint8) {
		offset := uint32(in.Offset)
		for lane, address := range w.vector(in.Address(), 0)[:len(lanes)] {
			lanes[lane] = uint8(uint(lane)&^within | uint(address+offset)>>2&within)
		}
	}
	switch in.Op.Name {
	case "ds_bpermute_b32", "ds_bpermute_fi_b32":
		return compileShuffle(in, in.Data(), edges{in.Op.Name == "ds_bpermute_fi_b32", true}, addressed)
	case "ds_permute_b32":
		compileScatter(in, addressed)
		return nil
	case "ds_swizzle_b32":
		return compileSwizzle(in)
	}
	return unsupported(in)
}

// compileScatter has each lane push its value. Of several with one destination, the highest wins.
func compileScatter(in *Instr, destinations func(w *Wave, to []uint8)) {
	in.run = moveShuffled
	in.shuffle = shuffle{source: in.Data(), lanes: func(w *Wave, _ *Instr, from *laneMap) uint64 {
		for i := range from {
			from[i] = noLane
		}
		var to laneMap
		destinations(w, to[:w.lanes])
		for i := range setBits(w.Exec()) {
			from[to[i]] = uint8(i)
		}
		return w.Exec()
	}}
}

func compileSwizzle(in *Instr) error {
	pattern := uint(uint16(in.Offset))
	low, middle, high := pattern&31, pattern>>5&31, pattern>>10&31
	var pick func(lane uint) uint
	switch {
	case pattern < 0x8000:
		pick = func(lane uint) uint { return lane&low | middle ^ high }
	case pattern < 0xc000:
		pick = func(lane uint) uint { return inQuad(pattern, lane) }
	case pattern < 0xe000:
		distance := middle
		if high&1 != 0 {
			distance = -middle
		}
		pick = func(lane uint) uint { return lane&low | (lane+distance)&^low }
	default:
		return unsupported(in, "in FFT mode")
	}
	return compileFixedShuffle(in, in.Address(), edges{writesZero: true}, func(lane uint) uint { return lane&32 | pick(lane)&31 })
}

// inQuad picks a lane of the same group of four, by a pattern of four two-bit numbers.
func inQuad(pattern, lane uint) uint { return lane&^3 | pattern>>(lane&3*2)&3 }
