package isa

import (
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/wavecheck/wavecheck/internal/gpu/isa/encoding"
	"github.com/wavecheck/wavecheck/internal/gpu/target"
)

type golden struct {
	decoder                   *Decoder
	code                      []byte
	text, name, reads, writes string
}

func readGolden(t testing.TB) (cases []golden) {
	text, err := os.ReadFile("testdata/golden.txt")
	if err != nil {
		t.Fatal(err)
	}
	for _, line := range strings.Split(strings.TrimSpace(string(text)), "\n")[1:] {
		columns := strings.Split(line, "|")
		for i := range columns {
			columns[i] = strings.TrimSpace(columns[i])
		}
		c := golden{decoder: decoderOf(columns[0]), text: columns[2], name: columns[3], reads: columns[4], writes: columns[5]}
		for digits := range strings.FieldsSeq(columns[1]) {
			word, err := strconv.ParseUint(digits, 16, 32)
			if err != nil {
				t.Fatal(err)
			}
			c.code = append(c.code, bytesOf(uint32(word))...)
		}
		cases = append(cases, c)
	}
	return cases
}

func decoderOf(gpu string) *Decoder { return NewDecoder(target.Must(gpu), target.Must(gpu).WaveSize()) }

func registerNames(in *Inst, regs []Operand) string {
	p := printer{Inst: in, form: &in.Op.form}
	for _, o := range regs {
		p.operand(o, &place{})
		p.add([...]string{" ", ".l ", ".h "}[o.Half])
	}
	return strings.TrimSpace(strings.ReplaceAll(string(p.text), "src_", ""))
}

func TestGolden(t *testing.T) {
	for _, c := range readGolden(t) {
		var in Inst
		if !c.decoder.Decode(&in, c.code, 0) || int(in.Size) != len(c.code) {
			t.Errorf("%s: decoded %d bytes of %d", c.text, in.Size, len(c.code))
			continue
		}
		got := [...]string{in.String(), in.Op.Name, registerNames(&in, in.Reads(nil)), registerNames(&in, in.Writes(nil))}
		if want := [...]string{c.text, c.name, c.reads, c.writes}; got != want {
			t.Errorf("on %s got %q, want %q", c.decoder.target, got, want)
		}
		if c.decoder.Decode(&in, c.code[:len(c.code)-1], 0) {
			t.Errorf("%s decodes without its last byte", c.text)
		}
	}
}

func TestOperandsOfMemoryInstructions(t *testing.T) {
	type facts struct {
		Class           Class
		Space           Space
		Bytes           uint8
		Atomic          AtomicOp
		AtomicType      AtomicType
		Offset, Offset2 int32
	}
	want := map[string]facts{
		"global_atomic_cmpswap_x2": {Atomic, Global, 8, AtomicCmpSwap, AtomicUnsigned, -8, 0},
		"global_atomic_fmax":       {Atomic, Global, 4, AtomicMax, AtomicFloat, 0, 0},
		"global_load_short_d16_hi": {Load, Global, 2, NoAtomic, 0, 0, 0},
		"ds_read2st64_b64":         {Load, LDS, 8, NoAtomic, 0, 512, 1024},
		"scratch_store_dwordx2":    {Store, Scratch, 8, NoAtomic, 0, 4, 0},
		"s_load_dwordx4":           {Load, ScalarSpace, 16, NoAtomic, 0, 16, 0},
		"buffer_wbl2":              {Class: Cache},
	}
	for _, c := range readGolden(t) {
		var in Inst
		c.decoder.Decode(&in, c.code, 0)
		got := facts{in.Op.Class, in.Op.Space, in.Op.Bytes, in.Op.Atomic, in.Op.AtomicType, in.Offset, in.Offset2}
		if facts, listed := want[in.Op.Mnemonic]; listed && got != facts {
			t.Errorf("%s: got %+v, want %+v", c.text, got, facts)
		}
		delete(want, in.Op.Mnemonic)
	}
	if len(want) > 0 {
		t.Errorf("no golden case for %v", want)
	}
}

// TestEveryAccessIsUnderstood guards the rules that read an operation's meaning off its name.
func TestEveryAccessIsUnderstood(t *testing.T) {
	const (
		withoutSize = "image_* *_format_* *_addtid_* *_src2_* *_block s_scratch_* cluster_* *_store_lds_*"
		unusual     = "image_* *_src2_* ds_append ds_consume ds_wrap_* ds_condxchg32_* *_ordered_add_* *_barrier_arrive_*"
	)
	for _, gpu := range target.All() {
		eachOpcode(decoderOf(gpu.Name), func(op *Opcode, _ encoding.Words) {
			if op.IsAccess() && (op.Bytes == 0) != matches(op.Name, withoutSize) {
				t.Errorf("%s: %s moves %d bytes", gpu, op.Name, op.Bytes)
			}
			if op.Atomic == AtomicOther && !matches(op.Name, unusual) {
				t.Errorf("%s: %s is no known atomic", gpu, op.Name)
			}
		})
	}
}

func TestNewestSpellingIsTheName(t *testing.T) {
	eachOpcode(decoderOf("gfx1201"), func(op *Opcode, _ encoding.Words) {
		if want := strings.Replace(op.Mnemonic, "dual_", "", 1); op.Name != want {
			t.Errorf("%s is named %s", op.Mnemonic, op.Name)
		}
	})
}

func TestAppendFollowsRegisterBanks(t *testing.T) {
	const setBanks, add = 0xbf860000, 0x06000501 // s_set_vgpr_msb 0; v_add_f32_e32 v0, v1, v2
	insts := decoderOf("gfx1250").Append(nil, bytesOf(setBanks|0b11_00_10_01, add, setBanks, add), 0)
	for i, want := range map[int]string{1: "v_add_f32_e32 v0 /*v768*/, v1 /*v257*/, v2 /*v514*/", 3: "v_add_f32_e32 v0, v1, v2"} {
		if got := insts[i].String(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestDecodingAllocatesNothing(t *testing.T) {
	cases := readGolden(t)
	var in Inst
	regs := make([]Operand, 0, 2*MaxRegs)
	if allocations := testing.AllocsPerRun(3, func() {
		for _, c := range cases {
			c.decoder.Decode(&in, c.code, 0)
			in.Writes(in.Reads(regs))
		}
	}); allocations != 0 {
		t.Errorf("%v allocations", allocations)
	}
}

// FuzzDecode wants any bytes to be covered by instructions that print, and whose registers exist.
func FuzzDecode(f *testing.F) {
	for _, c := range readGolden(f) {
		f.Add(c.decoder.target.Mach, c.code)
	}
	f.Fuzz(func(t *testing.T, mach uint8, code []byte) {
		gpu, known := target.ByMach(mach)
		if !known {
			gpu = target.All()[int(mach)%len(target.All())]
		}
		checkDecoding(t, NewDecoder(gpu, 32+32*int(mach&1)), code)
	})
}

func checkDecoding(t *testing.T, d *Decoder, code []byte) {
	limits := map[File]int{Scalar: NumScalar, Vector: 256, Accum: 256, Special: SCC + 1}
	if d.target.Family == target.GFX1250 {
		limits[Vector] = 1024
	}
	var end uint64
	for _, in := range d.Append(nil, code, 0) {
		reads, writes := in.Reads(nil), in.Writes(nil)
		if in.Addr != end || in.String() == "" || max(len(reads), len(writes)) > MaxRegs {
			t.Fatalf("%s: bad instruction %q at %d", d.target, &in, in.Addr)
		}
		for _, o := range append(reads, writes...) {
			if o.Count == 0 || int(o.Reg)+int(o.Count) > limits[o.File] {
				t.Fatalf("%s: %q (%08x) has the register %+v", d.target, &in, in.words, o)
			}
		}
		end = in.Next()
	}
	if end != uint64(len(code)) {
		t.Fatalf("%s: decoded %d bytes of %d", d.target, end, len(code))
	}
}

func TestRandomBytes(t *testing.T) {
	code := make([]byte, 1<<16**samples+3)
	for _, gpu := range []string{"gfx908", "gfx90a", "gfx950", "gfx1030", "gfx1151", "gfx1201", "gfx1250"} {
		_, _ = rand.NewChaCha8([32]byte{target.Must(gpu).Mach}).Read(code)
		checkDecoding(t, decoderOf(gpu), code)
	}
}
