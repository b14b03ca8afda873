package isa

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/wavecheck/wavecheck/internal/gpu/isa/llvmmc"
)

// TestScaledProductsAgreeWithLLVM fills the fields of both halves of the scaled forms at random.
func TestScaledProductsAgreeWithLLVM(t *testing.T) {
	const vgprs = 256 | 272<<9 | 288<<18
	random := rand.New(rand.NewPCG(1, 1))
	pick := func(choices ...uint32) uint32 { return choices[random.IntN(len(choices))] }
	format := func() uint32 { return random.Uint32N(5) }
	forms := map[string]func() []uint32{
		"gfx950": func() []uint32 {
			return []uint32{
				0xd3ac0000 | random.Uint32()&0x1800, 300 | 301<<9 | random.Uint32()&0x18000000,
				pick(0xd3ad0840, 0xd3ae8840) | format()<<8, vgprs | format()<<29,
			}
		},
		"gfx1250": func() []uint32 {
			words := []uint32{
				pick(0xcc350000, 0xcc3a0000) | random.Uint32()&0x6800 | random.Uint32N(3)<<8,
				pick(300, 2) | pick(302, 128)<<9 | 256<<18 | random.Uint32()&0x08000000 | random.Uint32N(3)<<29,
				0xcc884040 | random.Uint32()&0x400, vgprs | 3<<27 | random.Uint32()&(1<<31),
			}
			if b := format(); random.IntN(3) > 0 {
				words[2], words[3] = 0xcc330040|format()<<11|b>>2<<14, vgprs|b&3<<27
			}
			return words
		},
	}
	for gpu, form := range forms {
		d, insts := decoderOf(gpu), make([][]uint32, 100)
		for i := range insts {
			insts[i] = form()
		}
		results, err := llvmmc.Disassemble(gpu, llvmmc.Features(d.target, int(d.waveSize)), insts)
		if err != nil {
			t.Fatal(err)
		}
		for i, want := range results {
			var in Inst
			if d.Decode(&in, bytesOf(insts[i]...), 0); in.String() != strings.Join(strings.Fields(want.Text), " ") || int(in.Size) != want.Size {
				t.Errorf("%08x: got %q (%d bytes), want %q (%d)", insts[i], &in, in.Size, want.Text, want.Size)
			}
		}
	}
}
