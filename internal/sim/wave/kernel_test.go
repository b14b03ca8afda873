package wave

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/wavecheck/wavecheck/internal/gpu/isa"
	"github.com/wavecheck/wavecheck/internal/sim/wave/simd"
)

// awkwardWord favours the ends of the ranges of integers, floats and halves.
func awkwardWord(random *rand.Rand, tame bool) uint32 {
	edges := []uint32{0, 1, 31, 32, 0x3c00, 0x7bff, 0x7c00, 0x8000, 0xffff, 0x800000, 0x3f800000, 0x477ff000, 0x4f000000, 0x7f7fffff, 0x7f800000, 0x0c0d0407}
	switch choice := random.IntN(4); {
	case tame && choice > 0:
		return math.Float32bits(float32(random.NormFloat64()*1000)) &^ 0x4000
	case tame:
		return random.Uint32() & 0x87070707
	case choice == 0:
		return random.Uint32() >> random.IntN(32)
	case choice == 1:
		return random.Uint32()
	}
	return edges[random.IntN(len(edges))] + uint32(random.IntN(3)) - 1 ^ random.Uint32()&random.Uint32()&0x80008000
}

// TestKernelsAgreeWithThePortableLoops runs each operation that has a kernel both ways, on the same registers.
func TestKernelsAgreeWithThePortableLoops(t *testing.T) {
	program, random, compared := NewProgram(assemble(t, "gfx942", ""), 0, maxLanes), rand.New(rand.NewPCG(1, 2)), 0
	for name, op := range operations() {
		if op.hostKernel() == nil {
			continue
		}
		compared++
		for round := range 60 {
			w := &Wave{program: program, lanes: maxLanes, allLanes: math.MaxUint64, mode: 0xf0 | modeIEEE*uint32(round%2)}
			w.reserve(0, 8)
			for i := range w.files[0] {
				w.files[0][i] = awkwardWord(random, round%3 == 0)
			}
			w.write(isa.Operand{File: isa.Scalar, Count: 2}, random.Uint64())
			w.setExec([]uint64{math.MaxUint64, math.MaxUint64, 0xffff00, random.Uint64()}[round%4])
			// The result overwrites the first source in some rounds.
			p := testPart(op, uint16(round%5/4*6))
			fast, slow := w.Clone(), w.Clone()
			runPart(t, slow, p)
			p.vectorize()
			if runPart(t, fast, p); !slices.Equal(fast.files[0], slow.files[0]) || fast.sgpr != slow.sgpr {
				t.Fatalf("%s differs in round %d", name, round)
			}
		}
	}
	if compared < len(simd.Host.Kernels) {
		t.Errorf("only %d operations have one of the %d kernels", compared, len(simd.Host.Kernels))
	}
}

func testPart(op *operation, result uint16) part {
	p := part{operation: op, dst: destination{adjust: unchanged}, flags: [2]isa.Operand{{File: isa.Scalar, Reg: 2, Count: 2}}}
	if op.result != laneBit {
		p.dst = halfDestination(isa.Operand{File: isa.Vector, Reg: result, Count: 2}, op.result, isa.Whole)
	}
	for i, k := range op.sources {
		o := isa.Operand{File: isa.Vector, Reg: uint16(2 * i), Count: 2}
		if k == laneBit {
			o = isa.Operand{File: isa.Scalar, Count: 2}
		}
		p.src = append(p.src, newSource(o, k, wholeField))
	}
	return p
}

func runPart(t *testing.T, w *Wave, p part) {
	t.Helper()
	p.dst.register = w.program.register(p.dst.Operand)
	x := w.borrowALU()
	defer x.release()
	x.Flags, x.widened.Flags = 0, 0
	run := (*alu).runInPlace
	if !worksInPlace([]part{p}) {
		run = func(x *alu, in *Instr) error { return x.runParts(in, []part{p}) }
	}
	if err := run(x, &Instr{parts: []part{p}}); err != nil {
		t.Fatal(err)
	}
}

// TestWholeTransfers compares Load and Store with a copy of each lane's bytes by itself.
func TestWholeTransfers(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for target, code := range map[string]string{
		"gfx950": `ds_read_u8 v4, v1; ds_read_i8 v4, v1 offset:1; ds_read_u16_d16_hi v4, v1; ds_read_i16 v4, v1; ds_read_b32 v4, v1
			ds_read_b64 v[4:5], v1; ds_read_b96 v[4:6], v1; ds_read_b128 a[4:7], v1; ds_read2_b32 v[4:5], v1 offset0:3
			ds_read2_b64 v[4:7], v1 offset1:9; ds_write_b8 v1, v2; ds_write_b16_d16_hi v1, v2; ds_write_b32 v1, v2
			ds_write_b64 v1, v[2:3]; ds_write_b96 v1, v[2:4]; ds_write_b128 v1, v[2:5]; ds_write2_b32 v1, v3, v2 offset1:1`,
		"gfx1100": "ds_load_i8_d16 v4, v1; ds_load_u16_d16_hi v4, v1; ds_load_b128 v[4:7], v1; ds_store_b128 v1, v[2:5]",
	} {
		_, first := start(t, target, code)
		for in := first.Next(); in.Class == Memory; in = in.next {
			for round := range 12 {
				w := first.Clone()
				for i := range w.files[0] {
					w.files[0][i] = random.Uint32()
				}
				for lane := range w.lanes {
					w.files[0][w.lanes+lane] = []uint32{random.Uint32N(1024), uint32(lane * int(in.Op.Bytes)), 8}[round%3]
				}
				w.setExec([]uint64{math.MaxUint64, 0xff00, random.Uint64(), 6}[round%4])
				compareTransfers(t, w, in, random)
			}
		}
	}
}

func compareTransfers(t *testing.T, w *Wave, in *Instr, random *rand.Rand) {
	t.Helper()
	var r Request
	if err := errors.Join(w.Prepare(in, &r), w.Issue(&r)); err != nil {
		t.Fatal(err)
	}
	memory := make([]byte, int(r.End)+random.IntN(8))
	for i := range memory {
		memory[i] = byte(random.Uint32())
	}
	want, wantMemory, low, end := w.Clone(), slices.Clone(memory), uint64(math.MaxUint64), uint64(0)
	for lane := range setBits(r.LDS) {
		for part, data := range []isa.Operand{in.Data(), in.Data2()}[:r.Parts] {
			address := r.Addr[part][lane]
			low, end = min(low, address), max(end, address+uint64(r.Bytes))
			for i := range r.Bytes {
				if in.Op.Class == isa.Load {
					want.DeliverBytes(in, int(lane), part*r.Bytes+i, memory[address:][i:i+1])
				} else {
					wantMemory[int(address)+i] = byte(w.vector(data, i/4)[lane] >> halfFields[in.Op.D16].shift >> (i % 4 * 8))
				}
			}
		}
	}
	changes := !slices.Equal(memory, wantMemory)
	if in.Op.Class == isa.Load {
		w.Load(&r, 0, memory)
	} else if r.Store(0, memory) != changes {
		t.Errorf("%v: Store is wrong about a change", in)
	}
	if r.Low != low || r.End != end || !slices.Equal(memory, wantMemory) || !slices.Equal(w.files[0], want.files[0]) || !slices.Equal(w.files[1], want.files[1]) {
		t.Errorf("%v differs on lanes %#x", in, r.Lanes)
	}
}
