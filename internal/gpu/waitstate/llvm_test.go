package waitstate

import (
	"cmp"
	"encoding/binary"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/wavecheck/wavecheck/internal/gpu/codeobj"
	"github.com/wavecheck/wavecheck/internal/gpu/isa"
	"github.com/wavecheck/wavecheck/internal/gpu/target"
)

var llvm = flag.String("llvm", "22", "the version of llc and llvm-mc whose hazard recogniser is the oracle")

func output(t *testing.T, input, program string, args ...string) []byte {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), program, args...)
	var messages strings.Builder
	cmd.Stdin, cmd.Stderr = strings.NewReader(input), &messages
	out, err := cmd.Output()
	if err != nil {
		_, complaint, _ := strings.Cut(messages.String(), "# End machine code")
		t.Fatalf("%s: %v\n%.600s", program, err, cmp.Or(complaint, messages.String()))
	}
	return out
}

// samples returns the lines of testdata/samples.txt whose pattern matches a GPU.
func samples(t *testing.T, gpu string) (lines []string) {
	t.Helper()
	text, err := os.ReadFile("testdata/samples.txt")
	if err != nil {
		t.Fatal(err)
	}
	wanted := false
	for line := range strings.Lines(string(text)) {
		if patterns, isHeading := strings.CutPrefix(line, "on "); isHeading {
			wanted = slices.ContainsFunc(strings.Fields(patterns), func(pattern string) bool {
				matched, _ := path.Match(pattern, gpu)
				return matched
			})
		} else if line = strings.TrimSpace(line); wanted && line != "" && line[0] != '#' {
			lines = append(lines, line)
		}
	}
	return lines
}

var (
	machineInst    = regexp.MustCompile(`(?s)<MCInst #\d+ (\w+?)(_vi|_gfx\w+?)?(_[av]cd)?\s(.*?)>>`)
	machineOperand = regexp.MustCompile(`(Reg|Imm):([-\w]+)`)
)

// products returns every matrix instruction of a GPU in LLVM's machine IR, with D, A, B and C at the given registers.
func products(t *testing.T, gpu *target.Target, d, a, b, c uint32) (lines []string) {
	t.Helper()
	const firstVGPR = 256
	head, sources := uint32(0xd3800000), firstVGPR+a|(firstVGPR+b)<<9|(firstVGPR+c)<<18
	// Where the format of the factors is a field, these changes give it 8 bits and 4.
	formats := []uint64{0, 4<<8 | 4<<61}
	if gpu.Family >= target.GFX10 {
		head, sources, formats = 0xcc004000, sources|3<<27, []uint64{1<<14 | 3<<59, 4<<11 | 3<<59}
	}
	decoded := func(code uint64) (in isa.Inst) {
		isa.NewDecoder(gpu, gpu.WaveSize()).Decode(&in, binary.LittleEndian.AppendUint64(nil, code), 0)
		return in
	}
	var text strings.Builder
	for opcode := range uint32(256) {
		code := uint64(head|opcode<<16|d) | uint64(sources)<<32
		switch in := decoded(code); {
		case !in.Op.MatrixProduct || head&(opcode<<16) != 0:
		case gpu.Family == target.GFX1250 && matches(in.Op.Name, "*x16x16_* v_swmmac_*x32_* *_iu4"): // only LLVM 22 thinks that it has these
		case strings.HasSuffix(in.Op.Name, "f8f6f4"):
			fmt.Fprintf(&text, "%v\n%v\n", new(decoded(code^formats[0])), new(decoded(code^formats[1])))
		default:
			fmt.Fprintln(&text, &in)
		}
	}
	listing := output(t, text.String(), "llvm-mc-"+*llvm, "-triple=amdgcn", "-mcpu="+gpu.Name, "-show-inst")
	for _, m := range machineInst.FindAllStringSubmatch(string(listing), -1) {
		var operands []string
		for _, o := range machineOperand.FindAllStringSubmatch(m[4], -1) {
			operands = append(operands, strings.TrimPrefix(strings.ToLower(strings.Replace(o[0], "Reg:", "$", 1)), "imm:"))
		}
		name := m[1]
		if m[3] == "_vcd" {
			name += "_vgprcd"
		}
		if gpu.Family < target.GFX10 {
			name += "_e64"
		}
		lines = append(lines, fmt.Sprintf("%s = %s %s, implicit $mode, implicit $exec", operands[0], name, strings.Join(operands[1:], ", ")))
	}
	return lines
}

// sequences returns every pair of samples, each product before every sample, and pairs of products that share registers.
func sequences(t *testing.T, gpu *target.Target) (all [][]string) {
	t.Helper()
	seconds := samples(t, gpu.Name)
	firsts := slices.Concat(seconds, products(t, gpu, 0, 64, 96, 0))
	if gpu.Family < target.GFX10 {
		firsts = append(firsts, products(t, gpu, 32, 64, 96, 0)...)
	} else {
		firsts = append(firsts, products(t, gpu, 32, 0, 96, 32)...)
	}
	related := [][4]uint32{{0, 64, 96, 0}, {128, 0, 96, 128}, {128, 64, 0, 128}, {2, 64, 96, 2}}
	for k, r := range related {
		const stride = 7
		for n, product := range products(t, gpu, r[0], r[1], r[2], r[3]) {
			if (n+k)%stride == 0 || strings.Contains(product, "F64") {
				seconds = append(seconds, product)
			}
		}
	}
	for _, first := range firsts {
		for _, second := range seconds {
			all = append(all, []string{first, second})
		}
	}
	return all
}

// padded has LLVM pad each sequence, as a block that nothing enters, and returns the blocks.
func padded(t *testing.T, id string, sequences [][]string) (o *codeobj.Object, blocks [][]isa.Inst) {
	t.Helper()
	gpu, xnack, _ := strings.Cut(id, ":xnack")
	var module, source strings.Builder
	for k, sequence := range sequences {
		const blocksInFunction = 200
		if k%blocksInFunction == 0 {
			fmt.Fprintf(&module, "  define void @f%d() { ret void }\n", k)
			fmt.Fprintf(&source, "---\nname: f%d\nbody: |\n", k)
		}
		if strings.HasPrefix(gpu, "gfx120") { // a vector instruction must have read the SGPRs before
			sequence = slices.Concat([]string{"$vgpr200 = V_ADD3_U32_e64 $sgpr0, $vcc_lo, 0, implicit $exec"}, sequence)
		}
		fmt.Fprintf(&source, "  bb.%d:\n    %s\n    S_ENDPGM 0\n", k%blocksInFunction, strings.Join(sequence, "\n    "))
	}
	args := []string{"-x", "mir", "-mtriple=amdgcn-amd-amdhsa", "-mcpu=" + gpu, "-start-before=post-RA-hazard-rec", "-filetype=obj", "-o", "-"}
	if xnack != "" && *llvm == "22" {
		args = append(args, "-mattr="+xnack+"xnack")
	} else if xnack != "" {
		fmt.Fprintf(&module, "  !llvm.module.flags = !{!0}\n  !0 = !{i32 1, !\"amdgpu.xnack\", i32 %d}\n", strings.Count(xnack, "+"))
	}
	o, err := codeobj.Parse(output(t, "--- |\n"+module.String()+source.String(), "llc-"+*llvm, args...))
	if err != nil {
		t.Fatal(err)
	}
	for _, f := range o.Functions {
		insts := decode(o, f)
		for len(insts) > 0 {
			end := slices.IndexFunc(insts, func(in isa.Inst) bool { return in.Op.Class == isa.End }) + 1
			blocks, insts = append(blocks, insts[:end]), insts[end:]
		}
	}
	if len(blocks) != len(sequences) {
		t.Fatalf("%d sequences came back as %d blocks", len(sequences), len(blocks))
	}
	return o, blocks
}

// isInserted reports whether an instruction is LLVM's, and no sample.
func isInserted(in *isa.Inst) bool {
	return matches(in.Op.Name, "?_nop s_wait_alu") || in.Op.Name == "v_mov_b32" && in.Dst[0].Reg == in.Src[0].Reg && in.Src[0].File == isa.Vector &&
		!in.Has(isa.HasDPP|isa.HasSDWA) || in.Op.Name == "s_mov_b32" && in.Dst[0].File == isa.Null
}

// sinceLLVM22 lists what later versions of LLVM have changed.
var sinceLLVM22 = []difference{
	{"a wide store with an offset register", func(p pair) bool { return p.first.kinds.has(wideStore) && hasOffsetRegister(p.first) }},
	{"a transcendental beside a product", func(p pair) bool { return p.first.kinds.has(wmma) && p.second.kinds.has(trans) }},
	{"the speed of products of 8 bits or fewer", func(p pair) bool { return p.first.kinds.has(wmma) && matches(p.first.Op.Name, "*f4 *_??8_??8") }},
	{"a chain of different products", func(p pair) bool { return (p.first.kinds & p.second.kinds).has(mfma) && chains(p) && !sameProduct(p) }},
}

var replayed = difference{"a run of scalar loads, where LLVM takes XNACK to be on", func(p pair) bool { return (p.first.kinds & p.second.kinds).has(smem) }}

func TestPairsAgreeWithLLVM(t *testing.T) {
	var changed []difference
	if *llvm == "22" {
		changed = sinceLLVM22
	}
	for _, id := range []string{
		"gfx906:xnack-", "gfx906:xnack+", "gfx908:xnack-", "gfx90a:xnack-", "gfx942:xnack-", "gfx950:xnack-",
		"gfx1010:xnack-", "gfx1030", "gfx1100", "gfx1151", "gfx1201", "gfx1250",
	} {
		t.Run(id, func(t *testing.T) {
			t.Parallel()
			gpu := target.Must(id)
			_, blocks := padded(t, id, sequences(t, gpu))
			table, n := NewTable(gpu, id), tally{excused: map[string]int{}}
			laxer := needless
			if gpu.Family == target.GFX1250 {
				laxer = append(slices.Clip(laxer), replayed)
			}
			for _, block := range blocks {
				n.judge(t, NewCode(table, block), isInserted, changed, slices.Concat(laxer, changed))
			}
			if t.Logf("%d pairs: %v", len(blocks), &n); n.caught == 0 && len(table.rules) > 0 {
				t.Error("LLVM has padded nothing")
			}
		})
	}
}
