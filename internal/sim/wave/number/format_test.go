package number

import (
	"math"
	"math/bits"
	"testing"

	"github.com/x448/float16"

	"github.com/wavecheck/wavecheck/internal/testkit"
)

func TestHalvesAgreeWithALibrary(t *testing.T) {
	for i := range uint32(1 << 16) {
		if got, want := float32(F16.Decode(i)), float16.Frombits(uint16(i)).Float32(); math.Float32bits(got) != math.Float32bits(want) {
			t.Fatalf("%#x decodes to %x, want %x", i, got, want)
		}
		for _, raw := range []uint32{bits.Reverse32(i), i<<12 | 0x30000000, i<<12 | 0x40000001} {
			v := math.Float32frombits(raw)
			if got, want := F16.Encode(float64(v), ToNearest), float16.Fromfloat32(v).Bits(); got != uint32(want) {
				t.Fatalf("%x encodes to %#x, want %#x", v, got, want)
			}
		}
	}
}

func TestSmallFormats(t *testing.T) {
	for _, c := range []struct {
		f                 *Format
		smallest, largest float64
		overflow          uint32
	}{
		{FP8OnGFX942, 0x1p-10, 240, 0x80}, {BF8OnGFX942, 0x1p-17, 57344, 0x80}, {FP8, 0x1p-9, 448, 0x7f}, {BF8, 0x1p-16, 57344, 0x7c},
		{FP6, 0.125, 7.5, 0x1f}, {BF6, 0.0625, 28, 0x1f}, {FP4, 0.5, 6, 7}, {E5M3, 0x1p-17, 114688, 0xff},
	} {
		f := c.f
		encode := func(v float64) uint32 { return f.Encode(v, ToNearest) }
		testkit.Equal(t, "the range", []float64{f.Decode(1), f.Decode(f.Largest)}, []float64{c.smallest, c.largest})
		testkit.Equal(t, "overflows", []uint32{encode(1.2 * c.largest), encode(1e30), encode(math.Inf(1))}, []uint32{c.overflow, c.overflow, c.overflow})
		testkit.Equal(t, "a NaN stays one", math.IsNaN(f.Decode(encode(math.NaN()))), f.Bits == 8)
		testkit.Equal(t, "a negative underflow", f.Decode(encode(-c.smallest/4)), 0)
		for code := range f.Largest {
			middle := (f.Decode(code) + f.Decode(code+1)) / 2
			got := []uint32{encode(middle * 0.999), encode(middle), encode(-middle * 1.001), f.EncodeAtRandom(middle, 1<<31-1), f.EncodeAtRandom(middle, 1<<31)}
			testkit.Equal(t, "rounding", got, []uint32{code, code + code&1, (code + 1) | f.signBit(), code, code + 1})
		}
	}
}

func TestExp2(t *testing.T) {
	for v := -160.0; v < 130; v += 0.0137 {
		if got, want := Exp2(v), math.Exp2(v); math.Abs(got/want-1) > 0x1p-40 {
			t.Fatalf("2^%v is %v, want %v", v, got, want)
		}
	}
	testkit.Equal(t, "exact cases", []float64{Exp2(-3), Exp2(math.Inf(-1)), Exp2(2000)}, []float64{0.125, 0, math.Inf(1)})
}
