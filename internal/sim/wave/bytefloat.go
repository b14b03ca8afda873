package wave

import (
	"math"
	"regexp"

	"github.com/wavecheck/wavecheck/internal/gpu/isa"
)

// byteFloat is an 8-bit floating-point format.
type byteFloat struct {
	mantissa uint
	bias     int
	largest  uint32 // the code of the largest finite number
	infinite bool   // the next code is infinity; otherwise an overflow gives a NaN
	oneZero  bool   // the code of -0 is the only NaN
}

// gfx942 has formats of its own. Later GPUs have those of the Open Compute Project.
var (
	gfx942ByteFloats = map[string]byteFloat{"fp8": {3, 8, 0x7f, false, true}, "bf8": {2, 16, 0x7f, false, true}}
	openByteFloats   = map[string]byteFloat{"fp8": {3, 7, 0x7e, false, false}, "bf8": {2, 15, 0x7b, true, false}}
)

const byteSign = 0x80

func (f byteFloat) decode(code uint32) float64 {
	sign, size := 1-2*float64(code>>7&1), code&^byteSign
	switch {
	case f.infinite && size == f.largest+1:
		return math.Inf(int(sign))
	case size > f.largest, f.oneZero && code == byteSign:
		return math.NaN()
	}
	exponent := max(size>>f.mantissa, 1)
	return sign * float64(size-(exponent-1)<<f.mantissa) * powerOfTwo(int(exponent)-f.bias-int(f.mantissa))
}

// encode rounds to nearest.
func (f byteFloat) encode(v float64) uint32 {
	sign := byteSign * bit[uint32](math.Signbit(v))
	exponent := max(exponentOf(v)-1, float64(1-f.bias))
	units := math.RoundToEven(scale(math.Abs(v), float64(f.mantissa)-exponent))
	// The leading one of a normal number carries into the exponent field.
	size := (exponent+float64(f.bias-1))*powerOfTwo(int(f.mantissa)) + units
	switch {
	case units == 0:
		return sign * bit[uint32](!f.oneZero)
	case size <= float64(f.largest):
		return sign | uint32(size)
	case f.oneZero:
		return byteSign
	case math.IsNaN(v):
		return sign | 0x7f
	}
	return sign | (f.largest + 1)
}

// byteConversion converts one or two numbers between an 8-bit format and a wider one.
type byteConversion struct {
	format byteFloat
	wide   kind
	count  uint
	scaled bool // the exponent of the last source scales the 8-bit numbers
}

var byteConversions = regexp.MustCompile(`^v_cvt_(scalef32_)?(pk_)?(?:(f32|b?f16)_(fp8|bf8)|(fp8|bf8)_(f32|b?f16))$`)

func (p *Program) byteFloatPart(in *Instr) (part, error) {
	words := byteConversions.FindStringSubmatch(in.Op.Name)
	if words == nil {
		return part{}, unsupported(in)
	}
	if in.Has(isa.Clamp) || in.OMod != 0 {
		return part{}, unsupported(in, "with clamp or an output modifier")
	}
	formats := openByteFloats
	if p.object.Target.Name == "gfx942" {
		formats = gfx942ByteFloats
	}
	c := byteConversion{formats[words[4]+words[5]], kindNames[words[3]+words[6]], 1 + uint(bit[uint32](words[2] != "")), words[1] != ""}
	op := operation{run: c.narrow, result: u16, traits: onReals | packsResult | keepsDenormals | mayOverflow}
	first := newSource(in.Src[0], u32, wholeField)
	if words[3] != "" {
		op.run, op.result = c.widen, map[uint]kind{16: u16, 32: u32, 64: u64}[c.count*c.wide.bits()]
		first = newSource(in.Src[0], u32, c.selected(in))
	} else if c.wide == f32 {
		first = newSource(in.Src[0], f32, wholeField)
	}
	sources := []source{first}
	for _, o := range in.sources()[1:] {
		sources = append(sources, newSource(o, f32, wholeField))
	}
	half := isa.Whole
	if op.result == u16 {
		half = max(in.Dst[0].Half, isa.Low+isa.Half(in.OpSel>>3))
	}
	return part{operation: &op, src: sources, dst: halfDestination(in.Dst[0], op.result, half)}, nil
}

// selected returns the part of the first source that holds the 8-bit numbers.
func (c byteConversion) selected(in *Instr) field {
	switch {
	case in.Has(isa.HasSDWA):
		return sdwaFields[in.SDWA.Src[0]&7]
	case c.count == 2:
		return halfFields[max(in.Src[0].Half, isa.Low+isa.Half(in.OpSel&1))]
	case c.scaled:
		return sdwaFields[in.OpSel&3]
	}
	return sdwaFields[in.OpSel&1<<1|in.OpSel>>1&1]
}

func (c byteConversion) factor(x *alu, lane uint) float64 {
	if !c.scaled {
		return 1
	}
	exponent := x.src[len(x.part.src)-1][0][lane] >> 23 & 0xff
	if exponent == 0xff {
		return math.NaN()
	}
	return powerOfTwo(int(exponent) - 127)
}

func (c byteConversion) widen(x *alu) {
	x.each(func(i uint) {
		var result uint64
		for n := range c.count {
			v := c.format.decode(x.src[0][0][i]>>(8*n)&0xff) * c.factor(x, i)
			result |= uint64(c.wide.encode(v, toNearest)) << (n * c.wide.bits())
		}
		if x.dst[0][i] = uint32(result); x.part.result == u64 {
			x.dst[1][i] = uint32(result >> 32)
		}
	})
}

func (c byteConversion) narrow(x *alu) {
	x.each(func(i uint) {
		a, b, factor := x.real[0][i], x.real[1][i], c.factor(x, i)
		if both := x.src[0][0][i]; c.wide != f32 {
			a, b = c.wide.decode(both&0xffff), c.wide.decode(both>>16)
		}
		x.dst[0][i] = c.format.encode(a/factor) | c.format.encode(b/factor)<<8
	})
}
