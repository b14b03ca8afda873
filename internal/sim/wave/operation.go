package wave

import (
	"strings"
	"sync"

	"github.com/wavecheck/wavecheck/internal/sim/wave/simd"
)

// kind is how a vector operation reads a source or writes its result. 16-bit integers are extended to 32 bits.
type kind uint8

const (
	u32 kind = iota
	i32
	u16
	i16
	u64
	laneBit // a bit for each lane, in scalar registers
	f16
	bf16
	f32
	f64
)

var kindNames = map[string]kind{
	"b32": u32, "u32": u32, "i32": i32, "b16": u16, "u16": u16, "i16": i16, "b64": u64, "u64": u64, "i64": u64,
	"mask": laneBit, "f16": f16, "bf16": bf16, "f32": f32, "f64": f64,
}

func (k kind) isFloat() bool { return k >= f16 }

func (k kind) bits() uint {
	switch k {
	case u16, i16, f16, bf16:
		return 16
	case u64, f64:
		return 64
	}
	return 32
}

// operation is what a vector instruction does in each lane, whatever its encoding and modifiers.
type operation struct {
	run     func(*alu)
	result  kind
	sources [3]kind
	traits  traits
	// hostKernel looks up the same on the host's vector instructions, which may have none.
	hostKernel func() simd.Kernel
	// exact is the unbounded result of an integer operation that can be clamped.
	exact func(a, b, c int64) int64
}

type traits uint8

const (
	onReals        traits = 1 << iota // works on alu.real, and is rounded to its result's kind
	flushes                           // treats denormals as zero in every mode
	keepsDenormals                    // reads denormals in every mode
	anyRounding                       // is right in every rounding mode
	takesSigns                        // takes neg and abs on integer sources
	packsResult                       // reads alu.real, but writes the bits of its result itself
)

// table holds operations by their isa.Opcode.Name, without the leading v_.
type table map[string]*operation

var operations = sync.OnceValue(func() table {
	t := table{}
	t.addIntegers()
	t.addWideIntegers()
	t.addSaturation()
	t.addFloats()
	t.addConversions()
	t.addCompares()
	return t
})

// add defines operations with one signature: the result's kind, then those of the sources. The last is repeated.
// A key may hold several names.
func (t table) add(signature string, traits traits, ops map[string]func(*alu)) {
	kinds := strings.Fields(signature)
	kindAt := func(i int) kind { return kindNames[kinds[min(i, len(kinds)-1)]] }
	for names, run := range ops {
		for name := range strings.FieldsSeq(names) {
			t[name] = &operation{run: run, traits: traits, result: kindAt(0), sources: [3]kind{kindAt(1), kindAt(2), kindAt(3)}}
			t[name].hostKernel = sync.OnceValue(func() simd.Kernel { return kernelFor(name) })
		}
	}
}

// addFor defines operations for each of several types, which stands for * in the signature and the names.
func (t table) addFor(types, signature string, traits traits, ops map[string]func(*alu)) {
	for name := range strings.FieldsSeq(types) {
		for names, run := range ops {
			t.add(strings.ReplaceAll(signature, "*", name), traits, map[string]func(*alu){strings.ReplaceAll(names, "*", name): run})
		}
	}
}
