package simd

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/wavecheck/wavecheck/internal/testkit"
)

// outputs runs every routine on seeded inputs, and returns the bits of all that they yield.
func outputs(r *Routines, seed uint64) map[string]any {
	random := rand.New(rand.NewPCG(seed, 0))
	words := make([]uint32, 4*len(Row{}))
	for i := range words {
		if words[i] = random.Uint32(); seed%2 == 0 {
			words[i] = math.Float32bits(float32(random.NormFloat64())) &^ 0x4000 // no NaN, as a float or as halves
		}
	}
	lo := Width * random.UintN(8)
	hi := lo + Width*(1+random.UintN(8-lo/Width))
	out := map[string]any{}

	from, adjusted, merged := Row(words), Row{}, Row(words[64:])
	r.Adjust(&adjusted, &from, Adjustment{random.Uint32N(32), random.Uint32N(32), random.Uint32(), random.Uint32()}, lo, hi)
	r.Merge(&merged, &from, random.Uint64()>>random.IntN(65), random.Uint32(), random.Uint32N(32))
	out["Adjust"], out["Merge"] = adjusted, merged

	var addresses [64]uint64
	step := [...]uint32{12, 4, 0}[seed/4%3]
	for i := range from {
		from[i] = uint32(i)*step + from[i]%8/7*uint32(seed/12%3)
	}
	least, greatest, stepped := r.Offsets(&addresses, &from, 1<<32-100, 16, step, lo, hi)
	count, registers, memory := 1+int(seed%4), make([]uint32, len(words)), make([]byte, 4*len(words))
	r.Interleave(memory[:4*count*64], words, 64, count)
	r.Gather(registers[lo:], 64, count, addresses[lo:hi], 1<<32-100, memory)
	out["Offsets"], out["Interleave"], out["Gather"] = []any{addresses, least, greatest, stepped, r.Follows(&addresses, uint64(step))}, memory, registers

	a, b, d := make([]float32, 2*len(words)), make([]float32, 2*len(words)), make([]float32, len(words))
	r.WidenF16(a, words, 32)
	r.WidenBF16(b, words, 64)
	r.Flush(a, 0x1p-14)
	for i, word := range words {
		d[i] = math.Float32frombits(word)
	}
	r.Multiply(d, a, b, []Tile{{D: [4]int32{0, 16, 64, 32}, A: [4]int32{3, 2, 9, 0}, B: 5}, {D: [4]int32{96, 112, 128, 144}, B: 64}}, []Term{{0, 0}, {64, 32}, {7, 300}})
	out["Multiply"], out["WidenF16"], out["WidenBF16"] = bitsOf(d, false), bitsOf(a, true), bitsOf(b, true)
	bytes := make([]float32, 4*len(words))
	r.WidenBytes(bytes, words, 32<<(seed%2), seed%3 == 0)
	r.AddIntegers(words, bytes[:len(words)])
	out["WidenBytes"], out["AddIntegers"] = bytes, words
	return out
}

func bitsOf(values []float32, anyNaN bool) (bits []uint32) {
	for _, v := range values {
		if anyNaN && math.IsNaN(float64(v)) {
			v = math.Float32frombits(NaN)
		}
		bits = append(bits, math.Float32bits(v))
	}
	return bits
}

func TestHostAgreesWithPortable(t *testing.T) {
	for seed := range uint64(144) {
		testkit.Equal(t, "the outputs", outputs(&Host, seed), outputs(&Portable, seed))
	}
}
