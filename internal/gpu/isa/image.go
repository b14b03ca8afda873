package isa

import (
	"cmp"
	"iter"
	"math/bits"
	"strings"

	"github.com/wavecheck/wavecheck/internal/gpu/isa/encoding"
)

// dimensions are the shapes of an image, with the coordinates and the gradients that address one.
var dimensions = [...]struct {
	name                   string
	coordinates, gradients uint8
}{
	{"1D", 1, 2}, {"2D", 2, 4}, {"3D", 3, 6}, {"CUBE", 3, 4},
	{"1D_ARRAY", 2, 2}, {"2D_ARRAY", 3, 4}, {"2D_MSAA", 3, 4}, {"2D_MSAA_ARRAY", 4, 4},
}

// chooseImageOperands sizes the data by the mask of channels, and the address by the image's shape.
func (in *Inst) chooseImageOperands(w *encoding.Words) {
	l := in.Op.form.layout
	data := in.at(in.Op.form.places[0].slot)
	if data.Count != 4 { // else it gathers one channel of four texels
		data.Count = uint8(max(1, bits.OnesCount32(w.Get(l.Modifier("dmask")))))
	}
	if in.Op.Atomic == AtomicCmpSwap { // whatever the mask says, it takes two values
		data.Count = max(data.Count, 2)
	} else if w.Get(l.Modifier("d16")) != 0 {
		data.Count = (data.Count + 1) / 2
	}
	if in.Has(TFE) {
		data.Count++
	}
	in.Size += 4 * uint8(w.Get(l.Modifier("nsa")))
	address := &in.Src[slotAddress]
	address.Count = 0
	for o := range in.imageAddresses(w) {
		address.Count = cmp.Or(address.Count, o.Count)
		if o.Reg+uint16(o.Count) > 256 {
			address.File = None // which does not decode
		}
	}
}

// imageAddresses yields the runs of registers that make up an image's address. Each but the last is one register.
func (in *Inst) imageAddresses(w *encoding.Words) iter.Seq[Operand] {
	return func(yield func(Operand) bool) {
		left := in.imageAddressWords(w)
		fields := in.Op.form.layout.ScatteredAddresses
		for k, field := range fields {
			o := Operand{File: Vector, Reg: uint16(w.Get(field)), Count: 1}
			if k+1 == len(fields) || fields[k+1].Pos >= 8*in.Size {
				o.Count = left
			}
			if left -= o.Count; !yield(o) || left == 0 {
				return
			}
		}
	}
}

// imageAddressWords is exact from gfx10 on. Before, only the descriptor has the shape, so it is the least possible.
func (in *Inst) imageAddressWords(w *encoding.Words) (words uint8) {
	l := in.Op.form.layout
	if l.Modifier("dim").Width == 0 {
		return in.Op.form.places[1].template.Count
	}
	shape := dimensions[w.Get(l.Modifier("dim"))]
	components, gradients := shape.coordinates, uint8(0)
	for word := range strings.SplitSeq(in.Op.Mnemonic, "_") {
		switch word {
		case "b", "c", "o":
			words++
		case "l", "cl", "mip":
			components++
		case "d", "cd":
			gradients = shape.gradients
		case "g16":
			gradients = (gradients/2 + 1) &^ 1
		case "resinfo":
			components = 1
		}
	}
	if w.Get(l.Modifier("a16")) != 0 {
		components = (components + 1) / 2
	}
	return words + components + gradients
}

// encoded returns the instruction in the form from which fields are read.
func (in *Inst) encoded() (w encoding.Words) {
	if copy(w[:], in.words[:]); in.Has(Scaled) {
		return encoding.Words{w[2], w[3]}
	}
	return w
}

func (p *printer) imageAddress() {
	if p.Address().Count == p.imageAddressWords(&p.raw) {
		p.registers("v", p.Address().Reg, p.Address().Count)
		return
	}
	joint := "["
	for o := range p.imageAddresses(&p.raw) {
		p.add(joint)
		p.registers("v", o.Reg, o.Count)
		joint = ", "
	}
	p.add("]")
}
