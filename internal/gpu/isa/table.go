package isa

import (
	"embed"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/wavecheck/wavecheck/internal/gpu/isa/encoding"
	"github.com/wavecheck/wavecheck/internal/gpu/target"
)

//go:generate go run ./sweep
//go:embed tables
var tables embed.FS

// Decoder decodes the code of one target. It is cheap to make and safe for concurrent use.
type Decoder struct {
	target   *target.Target
	waveSize uint8
	byPrefix [1 << prefixBits][]*opcodeTable // the encodings that an instruction's top bits allow, in order
	sources  [512]Operand                    // by operand code
	symbols  map[symbol]string
}

const prefixBits = 9

type symbol struct {
	field string
	value uint32
}

// opcodeTable holds the operations of one encoding. A row is parsed when its opcode is first met, since
// a short run meets few of them.
type opcodeTable struct {
	mask, match uint64
	layout      *encoding.Layout
	rows        []string
	opcodes     []atomic.Pointer[Opcode]
	second      *opcodeTable
}

// decoders are made on first use, by machine number and by wave size.
var decoders [256][2]struct {
	once    sync.Once
	decoder *Decoder
}

// NewDecoder returns a decoder for waves of 32 or 64 lanes, which sets the width of lane masks.
func NewDecoder(t *target.Target, waveSize int) *Decoder {
	wide := 0
	if waveSize == 64 || t.Family < target.GFX10 {
		wide = 1
	}
	shared := &decoders[t.Mach][wide]
	shared.once.Do(func() { shared.decoder = loadDecoder(t, 32<<wide) })
	return shared.decoder
}

func loadDecoder(t *target.Target, waveSize uint8) *Decoder {
	d := &Decoder{target: t, waveSize: waveSize, symbols: map[symbol]string{}}
	for code := range d.sources {
		d.sources[code] = sourceOperand(t.Family, uint16(code))
	}
	byName := map[string]*opcodeTable{}
	layouts := encoding.Layouts(t.Family)
	for i := range layouts {
		table := newOpcodeTable(&layouts[i], byName)
		for prefix := range uint32(len(d.byPrefix)) {
			if (prefix<<(32-prefixBits)^uint32(table.match))&uint32(table.mask)>>(32-prefixBits) == 0 {
				d.byPrefix[prefix] = append(d.byPrefix[prefix], table)
			}
		}
	}
	d.readRows(byName)
	return d
}

func newOpcodeTable(l *encoding.Layout, byName map[string]*opcodeTable) *opcodeTable {
	table := &opcodeTable{
		mask: l.Mask.Head(), match: l.Match.Head(), layout: l,
		rows: make([]string, l.NumOpcodes()), opcodes: make([]atomic.Pointer[Opcode], l.NumOpcodes()),
	}
	if l.Second != nil {
		table.second = newOpcodeTable(l.Second, byName)
	}
	byName[l.Name] = table
	return table
}

func (d *Decoder) readRows(byName map[string]*opcodeTable) {
	text, err := tables.ReadFile(encoding.TableName(d.target.Family))
	if err != nil {
		panic(err) // every family's table is embedded
	}
	gpu := d.target.GPUs()[0] // generic code is valid for each of its GPUs
	for line := range strings.SplitSeq(string(text), "\n") {
		layouts, rest, _ := strings.Cut(line, "\t")
		number, rest, _ := strings.Cut(rest, "\t")
		targets, row, _ := strings.Cut(rest, "\t")
		if targets != "*" && !strings.Contains(targets, gpu.Name) {
			continue
		}
		opcode, _ := strconv.Atoi(number)
		if slices.Contains(encoding.Symbols, layouts) {
			d.symbols[symbol{layouts, uint32(opcode)}] = row
			continue
		}
		for name := range strings.SplitSeq(layouts, ",") {
			byName[name].rows[opcode] = row
		}
	}
}

// encodingOf returns the table for an instruction's encoding, or nil.
func (d *Decoder) encodingOf(w *encoding.Words) *opcodeTable {
	head := w.Head()
	for _, table := range d.byPrefix[w[0]>>(32-prefixBits)] {
		if head&table.mask == table.match {
			return table
		}
	}
	return nil
}

// opcodeOf returns an instruction's operation, or nil.
func (d *Decoder) opcodeOf(table *opcodeTable, w *encoding.Words) *Opcode {
	number := table.layout.OpcodeOf(w)
	op := table.opcodes[number].Load()
	if op == nil && table.rows[number] != "" {
		table.opcodes[number].CompareAndSwap(nil, d.newOpcode(table.layout, encoding.ParseRow(table.rows[number])))
		op = table.opcodes[number].Load()
	}
	return op
}

// sourceOperand says what an operand code names. It is no operand if the code is reserved.
func sourceOperand(f target.Family, code uint16) Operand {
	switch {
	case code >= firstVectorCode:
		return Operand{File: Vector, Reg: code - firstVectorCode}
	case code == 125 && f < target.GFX10:
		return Operand{}
	case uint32(code) == encoding.NullCode(f) && f >= target.GFX10:
		return Operand{File: Null}
	case code == 125:
		return Operand{File: Scalar, Reg: M0}
	case code < NumScalar:
		return Operand{File: Scalar, Reg: code}
	case code <= codeLastInt, code >= codeFloats && code <= codeInv2Pi:
		return Operand{File: Inline, Reg: code}
	case code == codeLiteral, code == codeLiteral64 && f == target.GFX1250:
		return Operand{File: Literal, Reg: code}
	case code < SharedBase && f < target.GFX1250, specialNames[code] == "":
		return Operand{}
	}
	return Operand{File: Special, Reg: code}
}
