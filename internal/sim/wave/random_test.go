package wave

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/wavecheck/wavecheck/internal/gpu/codeobj"
	"github.com/wavecheck/wavecheck/internal/gpu/isa"
)

// TestRandomCode runs random instructions on random registers. Nothing may panic, and two waves that Hash calls
// equal must do the same and stay equal, whatever the instruction.
func TestRandomCode(t *testing.T) {
	for _, target := range append(families, "gfx950") {
		o := assemble(t, target, "")
		end := slices.Clone(o.Kernels[0].Code)
		random := rand.New(rand.NewPCG(*firstSeed, 2))
		for range 100 * *programs {
			lanes := o.Target.WaveSize()
			if target != "gfx1250" && random.IntN(3) == 0 {
				lanes = maxLanes
			}
			code := randomCode(random, o, lanes)
			if random.IntN(2) == 0 {
				code = append(code, end...)
			}
			runTwins(t, o, lanes, code, random)
		}
	}
}

func FuzzCode(f *testing.F) {
	var objects []*codeobj.Object
	for i, target := range families {
		objects = append(objects, assemble(f, target, "v_mov_b32 v1, v0; v_readfirstlane_b32 s0, v1"))
		f.Add(uint8(i), objects[i].Kernels[0].Code)
	}
	f.Fuzz(func(t *testing.T, family uint8, code []byte) {
		o := objects[int(family)%len(objects)]
		runTwins(t, o, o.Target.WaveSize(), code, rand.New(rand.NewPCG(0, 0)))
	})
}

// randomCode favours the long encodings, and words with few bits set, whose registers are few and so collide.
func randomCode(random *rand.Rand, o *codeobj.Object, lanes int) (code []byte) {
	decoder := isa.NewDecoder(o.Target, lanes)
	for count := 0; count < 6; {
		first := random.Uint32() | bit[uint32](random.IntN(8) > 0)<<31
		if random.IntN(4) == 0 {
			first = first&^(7<<29) | 0x7c<<24
		}
		raw := le.AppendUint32(nil, first&^(random.Uint32()&random.Uint32()&0xffff))
		for range 4 {
			raw = le.AppendUint32(raw, random.Uint32()&random.Uint32())
		}
		var in Instr
		if decoder.Decode(&in.Inst, raw, 0) && !in.jumps() {
			NewProgram(o, 0, lanes).compile(&in)
			if in.Class < End || random.IntN(50) == 0 {
				code, count = append(code, raw[:in.Size]...), count+1
			}
		}
	}
	return code
}

func runTwins(t *testing.T, o *codeobj.Object, lanes int, code []byte, random *rand.Rand) {
	k := o.Kernels[0]
	k.Code = code
	w := New(NewProgram(o, 0, lanes), &Start{Kernel: k, Size: [3]uint32{64, 1, 1}})
	defer w.Release()
	value := func() uint32 { return random.Uint32() >> [...]uint{0, 0, 26, 32}[random.IntN(4)] }
	for i := range w.sgpr {
		w.sgpr[i] = value()
	}
	for _, file := range w.files {
		for i, noise := 0, value(); i < len(file); i++ {
			file[i] = uint32(i) * noise
		}
	}
	for range 20 {
		in, twin := w.Next(), w.Clone()
		twin.scrambleDead(random.Uint32())
		w.Touches(in, in.Dst[0], 1)
		did, twinDid := observe(w), observe(twin)
		if did != twinDid || w.Hash() != twin.Hash() {
			t.Fatalf("%v: %v, in code %x, depends on a dead register:\n%s\n%s", o.Target, in, code, did, twinDid)
		}
		if twin.Release(); w.Next() == in || in.Class >= End {
			return
		}
	}
}

// observe executes one instruction, and describes all that the machine would see of it.
func observe(w *Wave) string {
	in := w.Next()
	if in.Class >= End {
		return ""
	}
	if in.Class != Memory {
		return fmt.Sprint(w.Execute(in))
	}
	var r Request
	if err := w.Prepare(in, &r); err != nil {
		return err.Error()
	}
	issued := w.Issue(&r)
	var seen hasher
	for lane := range setBits(r.Global | r.LDS) {
		data := r.Lane(int(lane))
		seen = seen.add(r.Addr[0][lane], r.Addr[1][lane]).add(uint64(r.ToLDS[lane]), 0)
		for _, b := range data {
			seen = seen.add(uint64(b), 0)
		}
		if in.Op.Class == isa.Atomic {
			r.Atomic(int(lane), make([]byte, r.Bytes))
		}
	}
	if issued == nil {
		w.Deliver(&r, r.Global|r.LDS)
	}
	return fmt.Sprint(issued, r.Lanes, r.Global, r.LDS, seen)
}
