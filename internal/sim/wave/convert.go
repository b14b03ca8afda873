package wave

import (
	"math"
	"regexp"
	"strconv"

	"github.com/wavecheck/wavecheck/internal/gpu/isa"
	"github.com/wavecheck/wavecheck/internal/gpu/target"
	"github.com/wavecheck/wavecheck/internal/sim/wave/number"
)

// conversion converts up to 32 numbers in each lane to or from a format of 8 bits or fewer, or rounds stochastically.
type conversion struct {
	from, to *number.Format
	count    int
	inputs   []isa.Operand // if there are two, they give numbers in turn
	random   isa.Operand
	scale    isa.Operand // of the smaller format's numbers
	// scaleOf returns the scale's code for a lane, given the operand's word in every lane.
	scaleOf func(scales *row, lane uint) uint8

	inputShift, outputShift uint // where the bits start, if they are less than a register
	sharesRandom            bool // two numbers take half of the random word each
	keepsInfinity           bool // under FP16_OVFL
}

var conversionName = regexp.MustCompile(`^v_cvt_(scalef32_|scale_)?(sr_)?(?:(2x)?(pk)(\d*)_)?(b?f16|f32|[fb][pf][468])_(b?f16|f32|[fb][pf][468])$`)

// isConversion picks out the conversions that the table of operations does not hold.
func isConversion(name string) bool {
	return conversionName.MatchString(name) && operations()[name[len("v_"):]] == nil
}

func (p *Program) compileConversion(in *Instr) error {
	words, gpu := conversionName.FindStringSubmatch(in.Op.Name), p.object.Target.Name
	scaling, atRandom, twoRuns, packed := words[1], words[2] != "", words[3] != "", words[4] != ""
	c := &conversion{from: number.Named(words[7], gpu), to: number.Named(words[6], gpu), count: 1}
	if count, err := strconv.Atoi(words[5]); err == nil {
		c.count = count << bit[uint32](twoRuns)
	} else if packed {
		c.count = 2
	}
	c.inputs = in.sources()
	if last := len(c.inputs) - 1; scaling != "" {
		c.inputs, c.scale, c.scaleOf = c.inputs[:last], c.inputs[last], exponentOfLane
	}
	if last := len(c.inputs) - 1; atRandom {
		c.inputs, c.random = c.inputs[:last], c.inputs[last]
	}
	c.sharesRandom = p.family == target.GFX1250 && packed
	c.keepsInfinity = c.to.Bits > 8 || p.family == target.GFX1250 && scaling != ""
	if scaling == "scale_" {
		if c.scaleOf = sharedScale(c.from, in.OpSel); c.scaleOf == nil {
			return unsupported(in, "with blocks of 16 8-bit numbers")
		}
	}
	if err := c.applyModifiers(in, p.family); err != nil {
		return err
	}
	return c.install(in, scaling == "scale_")
}

func exponentOfLane(scales *row, lane uint) uint8 { return uint8(scales[lane] >> number.F32.Mantissa) }

// sharedScale is the choice of gfx1250's v_cvt_scale, in which both halves of a wave read one half's scales.
func sharedScale(from *number.Format, choice uint8) func(*row, uint) uint8 {
	half, second, third := uint(choice&1), uint(choice>>1&1), uint(choice>>2&1)
	bytes := [2]uint{2 * second, 2*second + 1}
	switch {
	case from.Bits == 8 && choice&8 != 0:
		return nil
	case from.Bits == 8:
		bytes = [2]uint{2*second + third, 2*second + third}
	case third == 1:
		bytes = [2]uint{second, second + 2}
	}
	return func(scales *row, lane uint) uint8 { return uint8(scales[16*half+lane%16] >> (8 * bytes[lane/16%2])) }
}

func (c *conversion) applyModifiers(in *Instr, family target.Family) error {
	switch {
	case in.OMod != 0:
		return unsupported(in, "with an output modifier")
	case !in.Has(isa.Clamp):
	case family == target.GFX1250 && c.from == number.FP8:
		c.from = number.E5M3
	case family == target.GFX1250 && c.to == number.FP8 && c.from == number.F32:
		c.to = number.E5M3
	default:
		return unsupported(in, "with clamp")
	}
	switch bits := c.from.Bits * uint(c.count); {
	case bits >= 32:
	case in.Has(isa.HasSDWA):
		c.inputShift = uint(sdwaFields[in.SDWA.Src[0]&7].shift)
	case bits == 16:
		c.inputShift = 16 * uint(in.OpSel&1|uint8(bit[uint32](in.Src[0].Half == isa.High)))
	case c.scale.File != isa.None:
		c.inputShift = 8 * uint(in.OpSel&3)
	default:
		c.inputShift = 8 * uint(in.OpSel&1<<1|in.OpSel>>1&1)
	}
	switch c.to.Bits * uint(c.count) {
	case 8:
		c.outputShift = 8 * uint(in.OpSel>>2)
	case 16:
		c.outputShift = 16 * uint(in.OpSel>>3|uint8(bit[uint32](in.Dst[0].Half == isa.High)))
	}
	return nil
}

func (c *conversion) install(in *Instr, sharesScales bool) error {
	in.keepsPart = c.to.Bits*uint(c.count) < 32
	in.run = c.run
	if in.Has(isa.HasDPP | isa.HasDPP8) {
		if sharesScales || in.Src[0].Count > 1 {
			return unsupported(in, "with DPP")
		}
		return compileDPP(in)
	}
	if sharesScales {
		in.wholeWave = []isa.Operand{c.scale}
	}
	return nil
}

// laneBits holds one lane of an operand, with room to read past its end.
type laneBits [33]uint32

func (b *laneBits) get(at, width uint) uint32 {
	return uint32((uint64(b[at/32]) | uint64(b[at/32+1])<<32) >> (at % 32) & lowBits(width))
}

func (b *laneBits) set(at, width uint, value uint32) {
	both := (uint64(b[at/32])|uint64(b[at/32+1])<<32)&^(lowBits(width)<<(at%32)) | uint64(value)<<(at%32)
	b[at/32], b[at/32+1] = uint32(both), uint32(both>>32)
}

// readLane gives every word of a scalar or constant the same value.
func (x *alu) readLane(to *laneBits, in *Instr, o isa.Operand, lane uint) {
	for word := range int(o.Count) {
		switch {
		case isVector(o):
			to[word] = x.vector(o, word)[lane]
		case o.File == isa.Scalar:
			to[word] = x.sgpr[(int(o.Reg)+word)%isa.NumScalar]
		default:
			to[word] = uint32(x.read(in, o))
		}
	}
}

// wordOfEachLane copies an operand's first word, since the result may overwrite it.
func (x *alu) wordOfEachLane(to *row, in *Instr, o isa.Operand) *row {
	if isVector(o) {
		*to = *x.vector(o, 0)
	} else {
		fill(to, uint32(x.read(in, o)))
	}
	return to
}

func (c *conversion) run(x *alu, in *Instr) error {
	if x.mode&modeIndexing != 0 {
		return unsupported(in, "under s_set_gpr_idx_on")
	}
	lanes, shuffled := x.Exec(), &x.spare
	if in.shuffle.lanes != nil {
		lanes = in.shuffle.lanes(x.Wave, in, &x.from)
		x.gather(shuffled, x.vector(in.Src[0], 0), lanes)
	}
	scales, random := x.wordOfEachLane(&x.fetched[0][0], in, c.scale), x.wordOfEachLane(&x.fetched[0][1], in, c.random)
	var inputs [2]laneBits
	var output laneBits
	for lane := range setBits(lanes) {
		for i, o := range c.inputs {
			x.readLane(&inputs[i], in, o, lane)
		}
		if in.shuffle.lanes != nil {
			inputs[0][0] = shuffled[lane]
		}
		scale := 1.0
		if c.scaleOf != nil {
			scale = number.Scale(c.scaleOf(scales, lane))
		}
		output[0] = x.vector(in.Dst[0], 0)[lane]
		c.convert(&output, &inputs, scale, random[lane], x.mode)
		for word := range int(in.Dst[0].Count) {
			x.vector(in.Dst[0], word)[lane] = output[word]
		}
	}
	return nil
}

func (c *conversion) convert(output *laneBits, inputs *[2]laneBits, scale float64, random, mode uint32) {
	if c.to.Bits < c.from.Bits {
		scale = 1 / scale
	}
	for n := range uint(c.count) {
		which, position := n%uint(len(c.inputs)), n/uint(len(c.inputs))
		v := c.from.Decode(inputs[which].get(c.inputShift+position*c.from.Bits, c.from.Bits))
		if c.from.Bits > 8 {
			v = withSigns(v, c.inputs[which].Mods)
		}
		if v *= scale; mode&modeF16Clamps != 0 && c.to != number.F32 && (number.IsFinite(v) || !c.keepsInfinity) {
			v = c.to.Saturate(v)
		}
		var code uint32
		switch {
		case c.random.File == isa.None:
			code = c.to.Encode(v, number.ToNearest)
		case c.sharesRandom && n%2 == 0:
			code = c.to.EncodeAtRandom(v, random<<16)
		default:
			code, random = c.to.EncodeAtRandom(v, random), nextRandom(random)
		}
		output.set(c.outputShift+n*c.to.Bits, c.to.Bits, code)
	}
}

func withSigns(v float64, mods isa.Mods) float64 {
	if mods&isa.Abs != 0 {
		v = math.Abs(v)
	}
	if mods&isa.Neg != 0 {
		v = -v
	}
	return v
}

// nextRandom is v_prng_b32, a shift register with feedback.
func nextRandom(state uint32) uint32 { return state<<1 ^ state>>31*197 }
