package wave

import (
	"fmt"

	"github.com/wavecheck/wavecheck/internal/gpu/isa"
)

// The DPP controls. Those from rowShiftLeft to rowRotateRight, and from rowShare, carry a number in their low four bits.
const (
	rowShiftLeft    = 0x100
	rowShiftRight   = 0x110
	rowRotateRight  = 0x120
	waveShiftLeft   = 0x130
	waveRotateLeft  = 0x134
	waveShiftRight  = 0x138
	waveRotateRight = 0x13c
	rowMirror       = 0x140
	rowHalfMirror   = 0x141
	rowBroadcast15  = 0x142
	rowBroadcast31  = 0x143
	rowShare        = 0x150
	rowXor          = 0x160
)

// compileDPP makes an instruction read its first source from other lanes.
func compileDPP(in *Instr) error {
	var pattern laneMap
	var enabled uint64
	for lane := range uint(in.WaveSize) {
		source, ok := lane&^7|uint(in.DPP.Ctrl)>>(lane&7*3)&7, true
		if in.Has(isa.HasDPP) {
			source, ok = dppSource(uint(in.DPP.Ctrl), lane)
		}
		if !ok {
			return unsupported(in, fmt.Sprintf("with DPP control %#x", in.DPP.Ctrl))
		}
		pattern[lane] = uint8(min(source, noLane))
		enabled |= bit[uint64](in.Has(isa.HasDPP8) || in.DPP.RowMask>>(lane>>4)&(in.DPP.BankMask>>(lane>>2&3))&1 != 0) << lane
	}
	e := edges{readsInactive: in.DPP.FetchInactive, writesZero: in.DPP.BoundCtrl || in.Has(isa.HasDPP8)}
	in.shuffle = fixedShuffle(in.Src[0], &pattern, enabled, e, in.WaveSize)
	return nil
}

// dppSource returns the lane that a lane reads, or any number from noLane up if there is none.
func dppSource(control, lane uint) (source uint, ok bool) {
	row, n := lane&^15, control&15
	inRow := func(source uint) uint {
		if source&^15 != row {
			return noLane
		}
		return source
	}
	switch control &^ 15 {
	case rowShiftLeft:
		return inRow(lane + n), true
	case rowShiftRight:
		return inRow(lane - n), true
	case rowRotateRight:
		return row | (lane-n)&15, true
	case rowShare:
		return row | n, true
	case rowXor:
		return lane ^ n, true
	}
	switch control {
	case waveShiftLeft:
		return lane + 1, true
	case waveRotateLeft:
		return (lane + 1) % maxLanes, true
	case waveShiftRight:
		return lane - 1, true
	case waveRotateRight:
		return (lane - 1) % maxLanes, true
	case rowMirror:
		return lane ^ 15, true
	case rowHalfMirror:
		return lane ^ 7, true
	case rowBroadcast15:
		return row - 1, true
	case rowBroadcast31:
		return lane&32 - 1, true
	}
	return inQuad(control, lane), control < rowShiftLeft
}

// fetchShuffled makes the first source ready, and returns the lanes that get a result.
func (x *alu) fetchShuffled(in *Instr, s *source) uint64 {
	written := in.shuffle.lanes(x.Wave, in, &x.from)
	for word := range int(s.words) {
		x.Src[0][word] = &x.fetched[0][word]
		x.gather(x.Src[0][word], x.vector(s.Operand, word), written)
	}
	if s.adjust != unchanged {
		x.adjust(0, s)
	}
	return written
}
