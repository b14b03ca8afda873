package wave

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/wavecheck/wavecheck/internal/gpu/codeobj"
	"github.com/wavecheck/wavecheck/internal/gpu/isa"
	"github.com/wavecheck/wavecheck/internal/gpu/target"
	"github.com/wavecheck/wavecheck/internal/sim/wave/number"
	"github.com/wavecheck/wavecheck/internal/testkit"
)

// TestEveryMatrixProduct lays matrices out by the formulas of AMD's guides, runs each opcode of each target on
// them, and compares with three plain loops. The numbers are small, so every sum is exact.
func TestEveryMatrixProduct(t *testing.T) {
	for _, c := range []struct {
		gpu            string
		lanes, opcodes int
	}{
		{"gfx908", 64, 20}, {"gfx90a", 64, 27}, {"gfx942", 64, 46}, {"gfx950", 64, 66},
		{"gfx1100", 32, 6}, {"gfx1100", 64, 6}, {"gfx1201", 32, 22}, {"gfx1201", 64, 22}, {"gfx1250", 32, 61},
	} {
		o, random, found := assemble(t, c.gpu, ""), rand.New(rand.NewPCG(1, 1)), 0
		for opcode := range uint32(256) {
			g := guide{gpu: o.Target, lanes: c.lanes, opcode: opcode}
			if !g.decode() {
				continue
			}
			found++
			g.check(t, o, random)
			for variant := 0; strings.HasSuffix(g.in.Op.Name, "f4") && variant < 50; variant++ {
				g.formats, g.scaleWords = [2]uint32{uint32(variant % 5), uint32(variant / 5 % 5)}, variant/25+variant%2*int(bit[uint32](c.lanes == 32))
				g.decode()
				g.check(t, o, random)
			}
		}
		testkit.Equal(t, c.gpu+"'s opcodes", found, c.opcodes)
	}
}

// The registers of the operands. Results go to AGPRs where they must.
const regA, regB, regC, regD, regScales = 0, 16, 32, 64, 96

// guide is one matrix instruction, as AMD's guides describe it.
type guide struct {
	gpu        *target.Target
	lanes      int
	opcode     uint32
	formats    [2]uint32
	scaleWords int

	code            []byte
	in              isa.Inst
	m, n, k, blocks int
	sparse          bool
	types           [4]string // of A, B, C and D
}

var productName = regexp.MustCompile(`^v_\w+?_([a-z]+\d+)(f32)?_(\d+)x(\d+)x(\d+)(_\d+b)?_?([a-z]+\d+(?:f6f4)?)_?([fb][pf]8)?`)

func (g *guide) decode() bool {
	const vgpr = 256
	words := []uint32{0xcc<<24 | g.opcode<<16 | regD, vgpr + regA | (vgpr+regB)<<9 | (vgpr+regC)<<18}
	prefix := []uint32{[...]uint32{0, 0xcc35, 0xcc3a}[g.scaleWords] << 16, vgpr + regScales | (vgpr+regScales+2)<<9}
	switch {
	case g.gpu.Family < target.GFX10:
		words[0], prefix[0] = 0x1a7<<23|g.opcode<<16|regD|g.formats[0]<<8|uint32(g.scaleWords)<<11, 0xd3ac<<16
		words[1] |= g.formats[1] << 29
	case g.opcode == 51:
		words[0], words[1] = words[0]|g.formats[0]<<11|g.formats[1]>>2<<14, words[1]|g.formats[1]&3<<27
	default:
		words[0], words[1] = words[0]|1<<14, words[1]|3<<27
	}
	if g.scaleWords > 0 {
		words = append(prefix, words...)
	}
	g.code = bytesOf(words)
	if !isa.NewDecoder(g.gpu, g.lanes).Decode(&g.in, g.code, 0) || !g.in.Op.MatrixProduct || g.gpu.Family < target.GFX10 && g.opcode > 127 {
		return false
	}
	name := productName.FindStringSubmatch(g.in.Op.Name)
	for i, size := range []*int{&g.m, &g.n, &g.k} {
		*size, _ = strconv.Atoi(name[3+i])
	}
	g.sparse, g.types = g.in.Op.Name[2] == 's', [4]string{name[7], cmp.Or(name[8], name[7]), cmp.Or(name[2], name[1]), name[1]}
	for i, code := range g.formats {
		if g.types[i] == "f8f6f4" {
			g.types[i] = []string{"fp8", "bf8", "fp6", "bf6", "fp4"}[code]
		} else if g.types[i] == "f4" {
			g.types[i] = "fp4"
		}
	}
	if g.blocks = 1; g.gpu.Family < target.GFX10 {
		g.blocks = int(g.in.Dst[0].Count) * 64 * 32 / g.bits(3) / g.m / g.n
	}
	return true
}

func (g *guide) bits(matrix int) int {
	bits, _ := strconv.Atoi(strings.TrimLeft(g.types[matrix], "bfipux"))
	return bits
}

// factor returns the lane and the item of element k of a row of A or a column of B. In a sparse A, k counts what is stored.
func (g *guide) factor(matrix, block, row, k int) (lane, item int) {
	bits, length, denseB := g.bits(matrix), g.k, g.sparse && matrix == 1
	if g.sparse && matrix == 0 {
		length /= 2
	}
	switch g.gpu.Family {
	case target.GFX11:
		return row, k
	case target.GFX12, target.GFX1250:
		run := min(g.wmmaRun(bits)<<bit[uint32](denseB), length/2)
		lane, item = row%16+16*(k/run%2), row/16*64+k/(2*run)*run+k%run
		if perLane := length / 4; g.lanes == 64 && perLane*bits >= 32 {
			return lane + 32*(item/perLane), item % perLane
		}
		return lane, item
	}
	groups := 64 / (g.m * g.blocks)
	run := length / groups
	if run*bits == 256 {
		run /= 2
	}
	return row + g.m*(block+g.blocks*(k/run%groups)), k/(run*groups)*run + k%run
}

func (g *guide) wmmaRun(bits int) int {
	switch {
	case g.gpu.Family == target.GFX12:
		return 64 / bits
	case bits < 8:
		return 32
	case strings.HasSuffix(g.in.Op.Name, "f8f6f4"):
		return 16
	}
	return 8
}

func (g *guide) result(matrix, block, i, j int) (lane, item int) {
	switch {
	case g.gpu.Family == target.GFX11:
		return (16*i + j) % g.lanes, i / (g.lanes / 16) * (32 / g.bits(matrix))
	case g.gpu.Family >= target.GFX12 && g.lanes == 64:
		return 32*(i/4%2) + 16*(i/8) + j, i % 4
	case g.gpu.Family >= target.GFX12:
		return 16*(i/8%2) + j, i/16*8 + i%8
	case g.bits(matrix) == 64 && g.blocks > 1:
		return 16*i + 4*block + j, 0
	}
	height := 4 >> (2 * bit[uint32](g.bits(matrix) == 64))
	blocksInItem := max(64/(g.n*g.m/height), 1)
	rowsInItem := 64 / blocksInItem / g.n
	return j + g.n*(i/height%rowsInItem+rowsInItem*(block%blocksInItem)),
		i%height + height*(i/(height*rowsInItem)+g.m/(height*rowsInItem)*(block/blocksInItem))
}

func (g *guide) encode(matrix int, v float64) uint64 {
	switch name := g.types[matrix]; {
	case name == "f64":
		return math.Float64bits(v)
	case name[0] == 'i':
		return uint64(int64(v)) & lowBits(uint(g.bits(matrix)))
	default:
		return uint64(number.Named(strings.TrimPrefix(name, "x"), g.gpu.Name).Encode(v, number.ToNearest))
	}
}

func putItem(w *Wave, o isa.Operand, lane, item, bits int, value uint64) {
	for n := range bits {
		word, shift := &w.vector(o, (item*bits+n)/32)[lane], (item*bits+n)%32
		*word = *word&^(1<<shift) | uint32(value>>n&1)<<shift
	}
}

// fillFactor gives a row of A or a column of B random elements and scales, and returns its values.
func (g *guide) fillFactor(w *Wave, random *rand.Rand, matrix, block, row int) []float64 {
	values, stored := make([]float64, g.k), 0
	for k := range g.k {
		if g.sparse && matrix == 0 && (k/4*5+row)%3 != k%4 && k%4 != 3 {
			continue
		}
		if values[k] = float64(random.IntN(4)); !strings.HasPrefix(g.types[matrix], "iu") {
			values[k] -= 2
		}
		lane, item := g.factor(matrix, block, row, stored)
		putItem(w, g.in.Src[matrix], lane, item, g.bits(matrix), g.encode(matrix, values[k]))
		for replica := lane + 16; g.gpu.Family == target.GFX11 && replica < g.lanes; replica += 16 {
			putItem(w, g.in.Src[matrix], replica, item, g.bits(matrix), g.encode(matrix, values[k]))
		}
		if stored++; g.sparse && matrix == 0 {
			putItem(w, g.in.Src[2], lane, item, 2, uint64(k%4))
		}
	}
	g.fillScales(w, random, matrix, row, values)
	return values
}

func (g *guide) fillScales(w *Wave, random *rand.Rand, matrix, row int, values []float64) {
	for n := range g.k / 32 * g.scaleWords {
		exponent, length := random.IntN(4), 32/g.scaleWords
		if g.gpu.Family < target.GFX10 {
			putItem(w, g.in.Src[3+matrix], row+n*g.m, 0, 8, uint64(127+exponent))
		} else {
			putItem(w, g.in.Src[3+matrix], row, n, 8, uint64(127+exponent))
		}
		for k := range length {
			values[n*length+k] *= float64(int(1) << exponent)
		}
	}
}

func (g *guide) check(t *testing.T, o *codeobj.Object, random *rand.Rand) {
	t.Helper()
	o.Kernels[0].Code = g.code
	w := New(NewProgram(o, 0, g.lanes), &Start{Kernel: o.Kernels[0], Size: [3]uint32{5, 1, 1}})
	want, addend := w.Clone(), g.in.Src[2]
	if g.sparse {
		addend = g.in.Dst[0]
	}
	for block := range g.blocks {
		var columns [][]float64
		for j := range g.n {
			columns = append(columns, g.fillFactor(w, random, 1, block, j))
		}
		for i := range g.m {
			a := g.fillFactor(w, random, 0, block, i)
			for j, b := range columns {
				sum := float64(random.IntN(100) - 50)
				lane, item := g.result(2, block, i, j)
				putItem(w, addend, lane, item, g.bits(2), g.encode(2, sum))
				for k := range a {
					sum += a[k] * b[k]
				}
				lane, item = g.result(3, block, i, j)
				putItem(want, g.in.Dst[0], lane, item, g.bits(3), g.encode(3, sum))
			}
		}
	}
	written := int(g.in.Dst[0].Count) * g.lanes >> bit[uint32](g.sparse && g.bits(2) != g.bits(3))
	if err := w.Execute(w.Next()); err != nil || !slices.Equal(w.registers(g.in.Dst[0])[:written], want.registers(g.in.Dst[0])[:written]) {
		t.Errorf("%v, %d lanes: %v gives a wrong result: %v", g.gpu, g.lanes, &g.in, err)
	}
}

func TestProductModifiers(t *testing.T) {
	const ids = "v_cvt_f32_u32 v2, v0; v_mov_b32 v3, 1.0;"
	// In a 4x4x1 product, a lane's result in v[4+i] is its own B times the A of lane i of its group of four.
	const small = "v_mfma_f32_4x4x1_16b_f32 v[4:7], %s, 0 %s; s_nop 7; v_cvt_u32_f32 v1, v5"
	const ones, toInteger = "v_mov_b32 v8, 0x3c003c00; v_mov_b32 v9, v8; v_mov_b32 v10, v8; v_mov_b32 v11, v8;", "; v_nop; v_cvt_i32_f32 v1, v16"
	const bytes = "v_mov_b32 v8, -1; v_mov_b32 v9, -1; v_mov_b32 v16, 0x7fffffff; v_wmma_i32_16x16x16_iu8 v[16:23], v[8:9], v[8:9], v[16:23] %s; v_mov_b32 v1, v16"
	const denormal = "v_mov_b32 v2, 1; v_mov_b32 v3, 0; v_mov_b32 v8, 0x3c00; v_mov_b32 v9, 0; v_mfma_f32_4x4x4f16 v[4:7], v[2:3], v[8:9], 0; s_nop 7; v_mov_b32 v1, v4"
	checkLanes(t, []laneCase{
		{"gfx942", ids + "s_nop 1;" + fmt.Sprintf(small, "v2, v3", "cbsz:2 abid:3"), func(i uint32) uint32 { return i&^15 + 13 }},
		{"gfx942", ids + "s_nop 1;" + fmt.Sprintf(small, "v3, v2", "blgp:3"), func(i uint32) uint32 { return (i + 16) % 64 }},
		{"gfx942", "v_cvt_f64_u32 v[2:3], 3; s_nop 1; v_mfma_f64_4x4x4_4b_f64 v[4:5], v[2:3], v[2:3], 2.0 neg:[1,0,1]; s_nop 15; v_cvt_i32_f64 v1, v[4:5]", all(1<<32 - 38)},
		{"gfx90a", strings.Replace(denormal, "v_mfma", "s_nop 1; v_mfma", 1), all(0)},
		{"gfx942", strings.Replace(denormal, "v_mfma", "s_nop 1; v_mfma", 1), all(math.Float32bits(0x1p-24))},
		{"gfx1201", ones + "v_wmma_f32_16x16x16_f16 v[16:23], v[8:11], v[8:11], -4.0 neg_lo:[1,0,0] neg_hi:[0,0,1]" + toInteger, all(4)},
		{"gfx1100", "v_wmma_f32_16x16x16_f16 v[16:23], v[8:15], v[8:15], 4.0" + toInteger, all(4)},
		{"gfx1100", "v_mov_b32 v16, 7; v_wmma_f16_16x16x16_f16 v[16:23], v[8:15], v[8:15], 1.0 op_sel:[0,0,1]; v_mov_b32 v1, v16", all(0x3c000007)},
		{"gfx1201", fmt.Sprintf(bytes, "neg_lo:[1,0,0]"), all(0x7fffffff - 16*255)},
		{"gfx1201", fmt.Sprintf(bytes, "clamp"), all(0x7fffffff)},
	})
}

func TestProductsKeepInactiveLanesLive(t *testing.T) {
	l, w := start(t, "gfx942", "s_mov_b64 exec, 1; s_nop 7; v_mfma_f32_4x4x1_16b_f32 a[0:3], v2, v3, 0; v_add_u32 v1, v1, v4")
	l.advance(t, w, 2)
	for register, live := range map[int]bool{2: true, 3: true, 4: false} {
		changed := w.Clone()
		changed.files[0][register*w.lanes+9]++
		testkit.Equal(t, fmt.Sprint("an inactive lane of v", register, " counts"), changed.Hash() != w.Hash(), live)
	}
}

// TestTransposingLoads has lane i load random bytes from 16*i on. Each lane must then hold the elements that the
// guides show, whether they came whole or byte by byte.
func TestTransposingLoads(t *testing.T) {
	for _, c := range []struct {
		gpu, code string
		bits      uint
		// source gives the lane that loaded an item, and the item's position there.
		source func(lane, item uint) (uint, uint)
	}{
		{"gfx950", "ds_read_b64_tr_b16 v[4:5], v2", 16, func(l, i uint) (uint, uint) { return l/16*16 + 4*i + l%16/4, l % 4 }},
		{"gfx950", "ds_read_b64_tr_b8 v[4:5], v2", 8, func(l, i uint) (uint, uint) { return l/16*16 + 2*i + l%16/8, l % 8 }},
		{"gfx950", "ds_read_b96_tr_b6 v[4:6], v2", 6, func(l, i uint) (uint, uint) { return l/16*16 + i, l % 16 }},
		{"gfx950", "ds_read_b64_tr_b4 v[4:5], v2", 4, func(l, i uint) (uint, uint) { return l/16*16 + i, l % 16 }},
		{"gfx1250", "ds_load_tr16_b128 v[4:7], v2", 16, func(l, i uint) (uint, uint) { return l/8*8 + i, l % 8 }},
		{"gfx1250", "ds_load_tr8_b64 v[4:5], v2", 8, func(l, i uint) (uint, uint) { return l/16*16 + l%16/8*4 + i/4*8 + i%4, l % 8 }},
		{"gfx1250", "ds_load_tr6_b96 v[4:6], v2", 6, func(l, i uint) (uint, uint) { return l/16*4 + i/4*8 + i%4, l % 16 }},
		{"gfx1250", "ds_load_tr4_b64 v[4:5], v2", 4, func(l, i uint) (uint, uint) { return l/16*8 + i/8*16 + i%8, l % 16 }},
	} {
		l, whole := start(t, c.gpu, "v_lshlrev_b32 v2, 4, v0;"+c.code)
		_, _ = rand.NewChaCha8([32]byte{}).Read(l.lds)
		l.advance(t, whole, 1)
		in, pieces := whole.Next(), whole.Clone()
		l.advance(t, whole, 1)
		loaded := func(lane uint) (bits laneBits) {
			copy(bytesOf(bits[:]), l.lds[16*lane:][:in.Op.Bytes])
			return bits
		}
		for lane := range whole.lanes {
			for offset := range int(in.Op.Bytes) {
				pieces.DeliverBytes(in, lane, offset, l.lds[16*lane+offset:][:1])
			}
			var want laneBits
			for item := range 8 * uint(in.Op.Bytes) / c.bits {
				from, position := c.source(uint(lane), item)
				bits := loaded(from)
				want.set(item*c.bits, c.bits, bits.get(position*c.bits, c.bits))
			}
			for word := range int(in.Dst[0].Count) {
				testkit.Equal(t, c.code, whole.vector(in.Dst[0], word)[lane], want[word])
			}
		}
		testkit.Equal(t, c.code+" in pieces", pieces.registers(in.Dst[0]), whole.registers(in.Dst[0]))
	}
}
