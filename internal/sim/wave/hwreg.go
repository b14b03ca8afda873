package wave

import (
	"fmt"

	"github.com/wavecheck/wavecheck/internal/gpu/codeobj"
	"github.com/wavecheck/wavecheck/internal/gpu/isa"
	"github.com/wavecheck/wavecheck/internal/gpu/target"
)

// The fields of the MODE register. Rounding and denormals have two bits for f32, then two for f64 and f16.
const (
	modeRounding  = 0
	modeDenormals = 4
	modeClampNaN  = 1 << 8
	modeIEEE      = 1 << 9
	modeF16Clamps = 1 << 23
	modeReplay    = 1 << 25 // gfx1250: how faults are retried, which changes no result
	modeIndexing  = 1 << 27 // gfx9: s_set_gpr_idx_on

	modeSettable = 0xff | modeClampNaN | modeIEEE | modeF16Clamps | modeReplay
)

func initialMode(k *codeobj.Kernel) uint32 {
	mode := uint32(k.FloatMode()) | k.Rsrc1>>26&1*modeF16Clamps
	if k.Object.Target.Family < target.GFX12 {
		mode |= k.Rsrc1>>21&1*modeClampNaN | k.Rsrc1>>23&1*modeIEEE
	}
	return mode
}

// The hardware registers.
const (
	regMode          = 1
	regHardwareID    = 4 // before gfx10; HIP's __smid reads it on gfx12 too
	regApertures     = 15
	regDieID         = 20 // gfx942
	regFlatScratchLo = 20 // from gfx10
	regFlatScratchHi = 21
	regHardwareID1   = 23
	regHardwareID2   = 24
	regScheduling    = 26 // from gfx12
	regClusterStatus = 28
	regCycles        = 29
	regCyclesHi      = 30
)

// clockStep is what each reading adds to the wave's clock, so that delays and timeouts end.
const clockStep = 1000

// A wave that only watches its clock is delaying. Each reading then adds a share of the delay so far, so that a long one
// costs little and ends little late. The longest step is odd, so that a narrow counter still moves.
const delayShare, longestStep = 16, 10_000_001

func (w *Wave) tick() uint64 {
	step := min(max(clockStep, w.delay/delayShare), longestStep)
	w.clock, w.delay = w.clock+step, w.delay+step
	return w.clock
}

func compileClock(in *Instr) {
	in.readsClock = true
	in.run = result(func(w *Wave, _ *Instr) uint64 { return w.tick() })
}

// hardwareField decodes the immediate of s_getreg and s_setreg.
func hardwareField(in *Instr) (id uint16, offset uint, mask uint32) {
	imm := in.Imm()
	offset = uint(imm >> 6 & 31)
	return imm & 63, offset, uint32(lowBits(uint(imm>>11)+1) << offset)
}

func (p *Program) compileGetRegister(in *Instr) error {
	id, offset, mask := hardwareField(in)
	value := p.hardwareRegister(id)
	if value == nil {
		return unsupported(in, fmt.Sprintf("of hardware register %d", id))
	}
	in.readsClock = id == regCycles || id == regCyclesHi
	in.run = result(func(w *Wave, _ *Instr) uint64 { return value(w) & uint64(mask) >> offset })
	return nil
}

func (p *Program) hardwareRegister(id uint16) func(*Wave) uint64 {
	fixed := func(value uint64) func(*Wave) uint64 { return func(*Wave) uint64 { return value } }
	old := p.family < target.GFX10
	switch {
	case id == regMode:
		return func(w *Wave) uint64 { return uint64(w.mode) }
	case id == regApertures && p.family < target.GFX12:
		return fixed(sharedAperture>>48<<16 | privateAperture>>48)
	case old && (id == regHardwareID || id == regDieID), p.family >= target.GFX12 && id == regHardwareID,
		!old && (id == regHardwareID1 || id == regHardwareID2 || id == regClusterStatus):
		return fixed(0)
	case !old && id == regCycles:
		return (*Wave).tick
	case p.family >= target.GFX12 && id == regCyclesHi:
		return func(w *Wave) uint64 { return w.clock >> 32 }
	}
	return nil
}

func (p *Program) compileSetRegister(in *Instr) error {
	id, offset, mask := hardwareField(in)
	switch {
	case id == regMode:
		in.run = func(x *alu, in *Instr) error {
			return x.setMode(in, uint32(x.read(in, in.Src[1]))<<offset, mask)
		}
	case p.family >= target.GFX10 && (id == regFlatScratchLo || id == regFlatScratchHi),
		p.family >= target.GFX12 && id == regScheduling:
		// Scratch belongs to the wave wherever it is said to be, and scheduling changes no result.
	default:
		return unsupported(in, fmt.Sprintf("of hardware register %d", id))
	}
	return nil
}

func (w *Wave) setMode(in *Instr, value, mask uint32) error {
	changed := (w.mode ^ value) & mask
	if unknown := changed &^ modeSettable; unknown != 0 {
		return unsupported(in, fmt.Sprintf("of MODE bits %#x", unknown))
	}
	w.mode ^= changed
	return nil
}

func setModeField(offset uint) func(*alu, *Instr) error {
	return func(x *alu, in *Instr) error { return x.setMode(in, uint32(in.Imm())<<offset, 15<<offset) }
}

// special reads one of the read-only sources.
func (w *Wave) special(reg uint16) uint64 {
	switch reg {
	case isa.SCC:
		return bit[uint64](w.scc)
	case isa.VCCZ:
		return bit[uint64](w.laneMask(isa.VCC) == 0)
	case isa.EXECZ:
		return bit[uint64](w.Exec() == 0)
	}
	return apertureSources[reg]
}

var apertureSources = map[uint16]uint64{
	isa.SharedBase: sharedAperture, isa.SharedLimit: sharedAperture + apertureBytes - 1,
	isa.PrivateBase: privateAperture, isa.PrivateLimit: privateAperture + apertureBytes - 1,
	isa.FlatScratchBaseLo: laneAperture, isa.FlatScratchBaseHi: laneAperture >> 32,
}

// checkSources refuses the read-only sources that only graphics shaders have.
func checkSources(in *Instr) error {
	for _, o := range in.Src {
		if o.Is(isa.Special, isa.PopsExitingWaveID) || o.Is(isa.Special, isa.LDSDirectRead) {
			return unsupported(in, "with a graphics-only source")
		}
	}
	return nil
}
