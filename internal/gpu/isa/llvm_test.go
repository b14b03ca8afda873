package isa

import (
	"encoding/binary"
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/wavecheck/wavecheck/internal/gpu/isa/encoding"
	"github.com/wavecheck/wavecheck/internal/gpu/isa/llvmmc"
	"github.com/wavecheck/wavecheck/internal/gpu/target"
)

var samples = flag.Int("samples", 2, "random instructions to compare with LLVM for each opcode")

// TestRandomInstructionsAgreeWithLLVM fills every opcode's fields at random. Whatever LLVM can both read and
// assemble again must decode to the same text and size.
func TestRandomInstructionsAgreeWithLLVM(t *testing.T) {
	for _, c := range []struct {
		gpu      string
		waveSize int
	}{
		{"gfx908", 64}, {"gfx90a", 64}, {"gfx950", 64}, {"gfx1030", 32}, {"gfx1151", 32}, {"gfx1100", 64},
		{"gfx1201", 32}, {"gfx1200", 64}, {"gfx1250", 32},
	} {
		t.Run(fmt.Sprint(c.gpu, "-", c.waveSize), func(t *testing.T) {
			t.Parallel()
			compareWithLLVM(t, NewDecoder(target.Must(c.gpu), c.waveSize))
		})
	}
}

func compareWithLLVM(t *testing.T, d *Decoder) {
	insts := randomInstructions(d)
	results, err := llvmmc.Disassemble(d.target.Name, llvmmc.Features(d.target, int(d.waveSize)), insts)
	if err != nil {
		t.Fatal(err)
	}
	compared := 0
	for i, want := range results {
		if !isComparable(d, want) {
			continue
		}
		compared++
		var in Inst
		d.Decode(&in, bytesOf(append(insts[i], llvmmc.Pad, llvmmc.Pad)...), 0)
		if got := in.String(); withoutHalves(d, got) != withoutHalves(d, strings.Join(strings.Fields(want.Text), " ")) || int(in.Size) != want.Size {
			t.Errorf("%08x: got %q (%d bytes), want %q (%d)", insts[i], got, in.Size, want.Text, want.Size)
		}
	}
	if compared < len(insts)/3 {
		t.Errorf("LLVM accepted only %d of %d instructions", compared, len(insts))
	}
	t.Logf("compared %d of %d", compared, len(insts))
}

// isComparable leaves out what LLVM accepts and the hardware does not: null before gfx10, and a literal beside DPP.
// It also leaves out the symbolic operands of s_version, which we print as a number.
func isComparable(d *Decoder, r llvmmc.Result) bool {
	has := func(text string) bool { return strings.Contains(r.Text, text) }
	earlyNull := has("null") && d.target.Family < target.GFX10
	literalInDPP := has("_dpp") && strings.Count(r.Text, "0x") > strings.Count(r.Text, ":0x")
	return r.Canonical && !has("/*") && !has("s_version") && !earlyNull && !literalInDPP
}

var halfSuffixes = strings.NewReplacer(".l", "", ".h", "")

// withoutHalves drops the suffixes that we print as llvm-objdump does by default, and so not always.
func withoutHalves(d *Decoder, text string) string {
	if d.target.Family >= target.GFX12 {
		return halfSuffixes.Replace(text)
	}
	return text
}

func bytesOf(words ...uint32) []byte {
	code, _ := binary.Append(nil, binary.LittleEndian, words)
	return code
}

// eachOpcode calls visit with every operation of a decoder and a pattern that has its fixed bits.
func eachOpcode(d *Decoder, visit func(op *Opcode, w encoding.Words)) {
	seen := map[*opcodeTable]bool{}
	for _, candidates := range d.byPrefix {
		for _, table := range candidates {
			for ; table != nil && !seen[table]; table = table.second {
				seen[table] = true
				for number := range table.layout.NumOpcodes() {
					seed := append(table.layout.Seeds, encoding.Words{})[0]
					w := table.layout.Encode(seed, number)
					if op := d.opcodeOf(table, &w); op != nil {
						visit(op, w)
					}
				}
			}
		}
	}
}

func randomInstructions(d *Decoder) [][]uint32 {
	random := rand.New(rand.NewPCG(1, uint64(d.target.Mach)))
	var insts [][]uint32
	eachOpcode(d, func(op *Opcode, w encoding.Words) {
		for range *samples {
			filled := fill(random, &op.form, w)
			insts = append(insts, filled[:op.form.layout.Size/4])
		}
	})
	return insts
}

func fill(random *rand.Rand, f *form, w encoding.Words) encoding.Words {
	sometimes := func(b encoding.Bits) {
		if random.IntN(3) == 0 {
			w = w.With(b, random.Uint32()>>random.IntN(32))
		}
	}
	for _, p := range f.places {
		w = w.With(p.Bits, randomField(random, f, &p))
		for _, b := range []encoding.Bits{p.Neg, p.Abs, p.Sext, p.Acc, p.Scalar} {
			sometimes(b)
		}
	}
	for _, m := range f.layout.Modifiers {
		sometimes(m.Bits)
		if strings.HasSuffix(m.Name, "_sel") || m.Name == "dst_unused" { // the largest values crash LLVM
			w = w.With(m.Bits, w.Get(m.Bits)%(1<<m.Width-1))
		}
	}
	if f.layout.Format == encoding.SMEM && f.family() < target.GFX10 {
		sometimes(encoding.SMEMHasImmediate)
		sometimes(encoding.SMEMHasRegister)
	}
	for _, m := range f.row.Modifiers {
		for _, pos := range m.Bits {
			if pos != 0 {
				sometimes(encoding.Bit(pos))
			}
		}
	}
	if f.layout.Format == encoding.Image {
		w = plausibleImage(f, w)
	}
	return f.layout.Encode(w, f.layout.OpcodeOf(&w))
}

// plausibleImage undoes the combinations for which LLVM has no operand shapes, and prints the wrong ones.
func plausibleImage(f *form, w encoding.Words) encoding.Words {
	l := f.layout
	if matches(f.row.Mnemonic, "*cmpswap") {
		w = w.With(l.Modifier("dmask"), 3)
	} else if matches(f.row.Mnemonic, "*_atomic_*") {
		w = w.With(l.Modifier("dmask"), 1)
	}
	w = w.With(f.places[0].Bits, w.Get(f.places[0].Bits)&^1).With(l.Modifier("nsa"), 0).With(l.Modifier("dim"), w.Get(l.Modifier("dim"))%6)
	return w.With(l.Modifier("tfe"), w.Get(l.Modifier("tfe"))&^w.Get(l.Modifier("d16")))
}

func randomField(random *rand.Rand, f *form, p *place) uint32 {
	aligned := random.Uint32N(96) &^ (min(uint32(p.template.Count)*2-1, 4) - 1 | uint32(min(p.template.Count, 2)-1))
	switch choice := random.IntN(6); {
	case p.kind == immediateValue:
		return random.Uint32() >> random.IntN(32)
	case p.kind == registerNumber:
		return (aligned + 128*random.Uint32N(2)) >> p.Shift
	case choice == 0 && p.Name == "base":
		return encoding.NullCode(f.family())
	case choice == 0 && p.template.Count <= 2 && p.slot >= firstSource && f.memory == nil && p.template.Type != LaneMask:
		return []uint32{128, 150, 192, 193, 208, 240, 243, 247, 248, 235, 253, 255}[random.IntN(12)]
	case choice == 1 && p.template.Count <= 2:
		return []uint32{VCC, TTMP + 4, EXEC, 124, FlatScratch}[random.IntN(5)] >> p.Shift
	case choice >= 3 && p.Width == 9:
		return firstVectorCode + aligned + 128*random.Uint32N(2)
	}
	return aligned >> p.Shift
}

// leftOut are operations of graphics shaders, and those without operands, which LLVM also accepts with a DPP word.
const leftOut = "v_interp_* image_bvh* v_nop v_pipeflush v_clrexcp"

// TestRandomWordsThatLLVMReadsDecode looks for operations that the sweep has missed, from words with few bits set.
func TestRandomWordsThatLLVMReadsDecode(t *testing.T) {
	for _, gpu := range []string{"gfx908", "gfx90a", "gfx950", "gfx1030", "gfx1151", "gfx1201", "gfx1250"} {
		t.Run(gpu, func(t *testing.T) {
			t.Parallel()
			d := NewDecoder(target.Must(gpu), 32)
			insts := undecodedWords(d)
			results, err := llvmmc.Disassemble(gpu, llvmmc.Features(d.target, int(d.waveSize)), insts)
			if err != nil {
				t.Fatal(err)
			}
			for i, r := range results {
				if r.Size >= 4*len(insts[i]) && !matches(strings.Fields(r.Text)[0], leftOut) && !strings.Contains(r.Text, "/*") {
					t.Errorf("%08x: got nothing, want %q", insts[i], r.Text)
				}
			}
		})
	}
}

func undecodedWords(d *Decoder) (insts [][]uint32) {
	random := rand.New(rand.NewPCG(2, uint64(d.target.Mach)))
	sparse := func() uint32 {
		a, b, c := random.Uint32(), random.Uint32(), random.Uint32()
		return a & b & c
	}
	for _, l := range encoding.Layouts(d.target.Family) {
		for try := range uint32(*samples) * l.NumOpcodes() {
			w := l.Encode(encoding.Words{sparse(), sparse(), sparse()}, try%l.NumOpcodes())
			if d.opcodeOf(d.encodingOf(&w), &w) == nil {
				insts = append(insts, w[:l.Size/4])
			}
		}
	}
	return insts
}
