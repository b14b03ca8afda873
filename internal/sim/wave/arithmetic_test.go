package wave

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/wavecheck/wavecheck/internal/sim/wave/number"
	"github.com/wavecheck/wavecheck/internal/testkit"
)

// Division and square root compile to long sequences whose hard cases lie at the ends of the exponent range.
func TestDivisionAndSquareRoot(t *testing.T) {
	const count, source = 1 << 15, `
struct Case { double a, b, quotient, root; float c, d, fraction, radical; };
__global__ void kernel(Case* cases) {
  for (Case* c = cases + threadIdx.x; c < cases + (1 << 15); c += 64) {
    c->quotient = c->a / c->b, c->root = __builtin_sqrt(c->a);
    c->fraction = c->c / c->d, c->radical = __builtin_sqrtf(c->c);
  }
}`
	random := rand.New(rand.NewPCG(*firstSeed, 3))
	edgy := func(k kind) uint64 {
		width, bias := k.layout()
		exponent := uint64([...]int{0, 0, 3, int(width), bias, bias, 2 * bias, random.IntN(2 * bias)}[random.IntN(8)] + random.IntN(7) - 3)
		mantissa := [...]uint64{0, lowBits(width), random.Uint64() >> random.IntN(64), random.Uint64()}[min(random.IntN(8), 3)]
		return random.Uint64()&1<<(k.bits()-1) | min(exponent&lowBits(k.bits()-width), uint64(2*bias+1))*bit[uint64](int64(exponent) > 0)<<width | mantissa&lowBits(width)
	}
	for _, build := range [][]string{{"gfx900"}, {"gfx1201"}, {"gfx942", "-fgpu-flush-denormals-to-zero"}, {"gfx1100", "-fgpu-flush-denormals-to-zero"}} {
		o := testkit.HIP(t, build[0], source, build[1:]...)
		l := newLaunch(t, o, 48*count)
		for c := range count {
			le.AppendUint64(le.AppendUint64(l.data[48*c:48*c], edgy(f64)), edgy(f64))
			le.PutUint64(l.data[48*c+32:], edgy(f32)|edgy(f32)<<32)
		}
		if err := l.run(l.waves(o.Kernels[0], [3]uint32{}, [3]uint32{64, 1, 1})); err != nil {
			t.Fatal(err)
		}
		smallest := f32.smallestNormal() * float64(len(build)-1)
		for c := range count {
			double := func(i int) float64 { return math.Float64frombits(le.Uint64(l.data[48*c+8*i:])) }
			single := func(i int) float64 {
				return number.Flush(float64(math.Float32frombits(le.Uint32(l.data[48*c+32+4*i:]))), smallest)
			}
			round := func(v float64) float64 { return number.Flush(float64(float32(v)), smallest) }
			for _, check := range [][4]float64{
				{double(2), double(0) / double(1), double(0), double(1)}, {double(3), math.Sqrt(double(0)), double(0)},
				{single(2), round(single(0) / single(1)), single(0), single(1)}, {single(3), round(math.Sqrt(single(0))), single(0)},
			} {
				if got, want := check[0], check[1]; math.Float64bits(got) != math.Float64bits(want) && (!math.IsNaN(got) || !math.IsNaN(want)) {
					t.Fatalf("%s: %x and %x give %x, want %x", build, check[2], check[3], got, want)
				}
			}
		}
	}
}

// With 320 values alive at once, the compiler turns to AGPRs, to gfx1250's register banks or to scratch memory.
func TestRegisterPressure(t *testing.T) {
	const values, source = 320, `
__global__ __launch_bounds__(64) void kernel(volatile unsigned (*data)[64]) {
  unsigned v[320];
#pragma unroll
  for (int i = 0; i < 320; i++) v[i] = data[i][threadIdx.x];
#pragma unroll
  for (int i = 0; i < 320; i++) data[i][threadIdx.x] = v[319 - i] * v[i * 7 % 320] + (v[i] < v[i / 2]);
}`
	input := func(i, thread uint32) uint32 { return (64*i + thread) * 0x9e3779b1 }
	for _, target := range []string{"gfx908", "gfx942", "gfx1030", "gfx1250"} {
		o := testkit.HIP(t, target, source, "-g0")
		memory := make([]byte, 0, 4*64*values)
		for n := range uint32(64 * values) {
			memory = le.AppendUint32(memory, input(n/64, n%64))
		}
		memory = runOnWaves(t, o, memory, 64, scrambler(t, 0))
		for n := range uint32(64 * values) {
			v := func(i uint32) uint32 { return input(i, n%64) }
			if i := n / 64; le.Uint32(memory[4*n:]) != v(values-1-i)*v(i*7%values)+bit[uint32](v(i) < v(i/2)) {
				t.Fatalf("%s: value %d of thread %d is wrong", target, i, n%64)
			}
		}
	}
}

func TestSegmentsOfTwoOverPi(t *testing.T) {
	// An angle of 2^100 turns by 2^100 * 2/pi quarters, of which only the last few matter.
	angle, quarters := math.Ldexp(1, 100), 0.0
	for segment := range 3 {
		quarters += math.Mod(angle*segmentOfTwoOverPi(angle, float64(segment)), 4)
	}
	if got, want := math.Sin(quarters*math.Pi/2), math.Sin(angle); math.Abs(got-want) > 1e-12 {
		t.Errorf("the sine is %v, want %v", got, want)
	}
}
