package flow_test

import (
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/wavecheck/wavecheck/internal/gpu/codeobj"
	"github.com/wavecheck/wavecheck/internal/gpu/isa"
	"github.com/wavecheck/wavecheck/internal/gpu/target"
	"github.com/wavecheck/wavecheck/internal/static/flow"
)

// The gfx942 encodings that random programs are made of.
const (
	move     = 0xbe800000 // s_mov_b32: destination << 16 | source
	add      = 0x80000000 // s_add_u32: destination << 16 | second << 8 | first
	branch   = 0xbf820000
	branchIf = 0xbf850000
	end      = 0xbf810000

	zero      = 128
	registers = 4
)

// randomProgram jumps anywhere, so that its loops share headers, overlap and have several entries.
func randomProgram(r *rand.Rand) *flow.Func {
	size := 2 + r.IntN(40)
	var code []byte
	for i := range size {
		to, from, offset := r.Uint32N(registers)<<16, r.Uint32N(registers), uint32(uint16(r.IntN(size)-i-1))
		choices := []uint32{
			move | to | from, move | to | from, move | to | zero + r.Uint32N(3), add | to | r.Uint32N(registers)<<8 | from,
			branchIf | offset, branchIf | offset, branch | offset,
		}
		code = binary.LittleEndian.AppendUint32(code, choices[r.IntN(len(choices))])
	}
	return flow.New(&codeobj.Object{Target: target.Must("gfx942")}, &codeobj.Function{Code: binary.LittleEndian.AppendUint32(code, end)})
}

func eachProgram(t *testing.T, check func(f *flow.Func, r *rand.Rand)) {
	t.Helper()
	for seed := range uint64(2000) {
		r := rand.New(rand.NewPCG(seed, 0))
		f := randomProgram(r)
		if check(f, r); t.Failed() {
			for i := range f.Insts {
				t.Log(i, &f.Insts[i])
			}
			t.Fatal("seed", seed)
		}
	}
}

// reached returns the blocks that can be got to from some others through those that are allowed.
func reached(f *flow.Func, from []int, allowed func(int) bool) (blocks []int) {
	for pending := slices.Clone(from); len(pending) > 0; pending = pending[1:] {
		if b := pending[0]; allowed(b) && !slices.Contains(blocks, b) {
			blocks, pending = append(blocks, b), append(pending, f.Blocks[b].Succs...)
		}
	}
	return blocks
}

func anyBlock(int) bool { return true }

func TestDominatorsMatchTheDefinition(t *testing.T) {
	eachProgram(t, func(f *flow.Func, _ *rand.Rand) {
		live := reached(f, []int{0}, anyBlock)
		for _, a := range live {
			without := reached(f, []int{0}, func(b int) bool { return b != a })
			for _, b := range live {
				if want := a != b && !slices.Contains(without, b); f.Dominates(f.Blocks[a].First, f.Blocks[b].First) != want {
					t.Errorf("block %d dominates block %d: want %v", a, b, want)
				}
			}
		}
	})
}

func TestLoopsAreTheCycles(t *testing.T) {
	eachProgram(t, func(f *flow.Func, _ *rand.Rand) {
		for _, b := range reached(f, []int{0}, anyBlock) {
			if onCycle := slices.Contains(reached(f, f.Blocks[b].Succs, anyBlock), b); onCycle != (f.Blocks[b].Loop != nil) {
				t.Errorf("block %d is in a loop: want %v", b, onCycle)
			}
		}
		for _, l := range f.Loops {
			inside := reached(f, []int{l.Header}, func(b int) bool { return f.Contains(l, b) })
			if slices.Sort(inside); !slices.Equal(inside, slices.Sorted(l.Blocks())) || !slices.Contains(f.Blocks[l.Latch].Succs, l.Header) {
				t.Errorf("the loop at block %d is not a cycle through %v", l.Header, inside)
			}
		}
	})
}

// TestValuesMatchARun takes a random path, and checks that each value that is read last held what the register holds.
func TestValuesMatchARun(t *testing.T) {
	eachProgram(t, func(f *flow.Func, r *rand.Rand) {
		var held [registers]*flow.Value // without Phis: the constant, entry value or addition itself
		for i, steps := 0, 0; i < len(f.Insts)-1 && steps < 100; steps++ {
			in := &f.Insts[i]
			for reg := range uint16(registers) {
				v := f.Operand(i, isa.Operand{File: isa.Scalar, Reg: reg, Count: 1}, 0)
				isHeld := func(v *flow.Value) bool { return v == held[reg] || held[reg] == nil && v.IsEntry(isa.Scalar, int(reg)) }
				found := false
				f.Trace(func(v *flow.Value) bool {
					if isHeld(v) {
						found, held[reg] = true, v
					}
					return v.Op == flow.Phi
				}, v)
				if !found {
					t.Errorf("s%d before instruction %d is %+v, which cannot be %+v", reg, i, v, held[reg])
					return
				}
			}
			switch to, jumps := in.Target(); {
			case jumps && (in.Op.Class == isa.Branch || r.IntN(2) == 0):
				i, _ = f.Index(to)
				continue
			case jumps:
			case in.Op.WritesSCC:
				held[in.Dst[0].Reg] = f.Result(i)
			case in.Src[0].IsConst():
				held[in.Dst[0].Reg] = f.Operand(i, in.Src[0], 0)
			default:
				held[in.Dst[0].Reg] = held[in.Src[0].Reg]
			}
			i++
		}
	})
}

// TestRepeatedInstructionsDecodeAlike mixes a few words, so that most instructions recur, with other words after them.
func TestRepeatedInstructionsDecodeAlike(t *testing.T) {
	const setBanks = 0xbf860000 // s_set_vgpr_msb on gfx1250
	r := rand.New(rand.NewPCG(3, 4))
	var f flow.Func
	for range 100 {
		words := []uint32{0, 0xffffffff, setBanks, setBanks | 0x55}
		for range 20 {
			words = append(words, r.Uint32(), r.Uint32()&0xffff01ff)
		}
		var code []byte
		for range 1000 {
			code = binary.LittleEndian.AppendUint32(code, words[r.IntN(len(words))])
		}
		for _, name := range []string{"gfx942", "gfx1100", "gfx1250"} {
			gpu := target.Must(name)
			f.Load(&codeobj.Object{Target: gpu}, &codeobj.Function{Code: code, Address: 256})
			if !slices.Equal(f.Insts, isa.NewDecoder(gpu, gpu.WaveSize()).Append(nil, code, 256)) {
				t.Fatalf("%s: %x decodes differently", name, code)
			}
		}
	}
}
