package flow

import (
	"slices"
	"strings"

	"github.com/wavecheck/wavecheck/internal/gpu/isa"
	"github.com/wavecheck/wavecheck/internal/gpu/target"
)

// Emulation is the atomic operation whose work a Retry does.
type Emulation struct {
	Name      string // "xor", "f32 add"
	Operation target.Operation
}

// Emulates returns the one operation that a retry loop applies, if it does nothing else.
func (f *Func) Emulates(r Retry) (Emulation, bool) {
	waitsFirst := f.anyIn(r.Loop, func(i int) bool { return f.LoopOf(i) != r.Loop && f.Reads(i) })
	if waitsFirst || f.Works(r.Loop) {
		return Emulation{}, false
	}
	e := emulator{f, r}
	emulation, ok := e.update()
	for v := range f.Deciders(r.Loop) {
		if f.Variation(r.Loop, v) == Invariant || f.testsSuccess(r, v) {
			continue
		}
		// Only a minimum or a maximum may give up without a swap.
		if !e.ranksOld(v) || ok && !strings.HasSuffix(emulation.Name, minOrMax) || !ok && !e.fixed(r.Desired...) {
			return Emulation{}, false
		}
		emulation, ok = extremum(v.Name), true
	}
	if !ok && e.fixed(r.Desired...) && len(f.WritesIn(r.Loop)) == 1 {
		return Emulation{"exchange", target.IntegerAdd}, true // native wherever an add is
	}
	return emulation, ok
}

const minOrMax = "min or max"

// extremum returns the minimum or maximum of the type that an instruction's name ends in.
func extremum(instruction string) Emulation {
	switch {
	case strings.HasSuffix(instruction, "_f32"):
		return Emulation{"f32 " + minOrMax, target.MinMaxF32}
	case strings.HasSuffix(instruction, "_f64"):
		return Emulation{"f64 " + minOrMax, target.MinMaxF64}
	}
	return Emulation{minOrMax, target.IntegerOther}
}

type emulator struct {
	*Func
	Retry
}

func (e emulator) fixed(values ...*Value) bool {
	return !slices.ContainsFunc(values, func(v *Value) bool { return e.Variation(e.Loop, v) != Invariant })
}

// isOld reports whether v is a word of the expected value, perhaps made canonical by a maximum with itself.
func (e emulator) isOld(v *Value, word int) bool {
	if strings.HasPrefix(v.Name, "v_max_num_f") && v.Op == Other {
		args := e.Args(v)
		half := len(args) / 2
		return slices.Equal(args[:half], args[half:]) && args[0] == e.Expected[0]
	}
	return v == e.Expected[word]
}

// combinesOld reports whether one of two values is a word of the old value, and the other is fixed.
func (e emulator) combinesOld(a, b *Value, word int) bool {
	return e.isOld(a, word) && e.fixed(b) || e.isOld(b, word) && e.fixed(a)
}

// ranksOld reports whether v orders a fixed value and one that memory held.
func (e emulator) ranksOld(v *Value) bool {
	if v.Op != Compare || strings.HasSuffix(v.Name, "16") {
		return false
	}
	args := e.Args(v)
	isFound := func(v *Value) bool { return e.isOld(v, 0) || v.Op == Read && v.Inst == e.Inst }
	return len(args) == 2*len(e.Expected) && (isFound(args[0]) && e.fixed(args[1]) || isFound(args[1]) && e.fixed(args[0]))
}

// update recognises how the desired value comes from the expected one.
func (e emulator) update() (Emulation, bool) {
	for op, name := range map[Op]string{And: "and", Or: "or", Xor: "xor"} {
		if e.isBitwise(op) {
			return Emulation{name, target.IntegerOther}, true
		}
	}
	low, high := e.Desired[0], e.Desired[len(e.Desired)-1]
	isWhole := high.Inst == low.Inst && high.Word == len(e.Desired)-1
	switch low.Op {
	case Add, Sub:
		change := e.Sum(low).Minus(e.Sum(e.Expected[0]))
		carries := isWhole || strings.HasSuffix(high.Name, "_co_ci_u32")
		return Emulation{"add", target.IntegerAdd}, carries && !slices.ContainsFunc(change.Terms, func(t Term) bool { return !e.fixed(t.Value) })
	case Select:
		args := e.Args(low)
		return extremum(args[2].Name), e.combinesOld(args[0], args[1], 0) && e.ranksOld(args[2]) &&
			!slices.ContainsFunc(e.Args(args[2])[:2], func(v *Value) bool { return e.fixed(v) && !slices.Contains(args, v) })
	case Other:
		emulation, ok := e.arithmetic(low)
		return emulation, ok && isWhole
	}
	return Emulation{}, false
}

// isBitwise allows one word of a pair to stay as it is.
func (e emulator) isBitwise(op Op) bool {
	for word, v := range e.Desired {
		if v != e.Expected[word] && (v.Op != op || !e.combinesOld(e.Args(v)[0], e.Args(v)[1], word)) {
			return false
		}
	}
	return !slices.Equal(e.Desired, e.Expected)
}

// arithmetic recognises the floating-point operations, and integer minima and maxima.
func (e emulator) arithmetic(v *Value) (Emulation, bool) {
	in := e.operation(v.Inst, v.place)
	old := none
	for k, o := range in.Src {
		switch {
		case o.File == isa.None:
		case old == none && o.Mods == 0 && int(o.Count) == len(e.Expected) && e.isOld(e.Operand(v.Inst, o, 0), 0):
			old = k
		case !e.fixed(e.Operand(v.Inst, o, 0)):
			return Emulation{}, false
		}
	}
	stem, kind, _ := strings.Cut(strings.Replace(strings.TrimPrefix(v.Name, "v_"), "_num", "", 1), "_")
	addend, isSum := map[string][]int{"add": {0, 1}, "sub": {0}, "subrev": {1}, "fma": {2}, "fmac": {2}, "mad": {2}, "mac": {2}}[stem]
	switch {
	case old == none || in.Has(isa.Clamp|isa.HasSDWA) || in.OMod != 0:
	case stem == "min" || stem == "max":
		return extremum(v.Name), !strings.HasSuffix(kind, "16")
	case isSum && kind == "f32":
		return Emulation{"f32 add", target.AddF32}, slices.Contains(addend, old)
	case isSum && kind == "f64":
		return Emulation{"f64 add", target.AddF64}, slices.Contains(addend, old)
	case v.Name == "v_pk_add_f16":
		return Emulation{"packed f16 add", target.AddPackedF16}, true
	case v.Name == "v_pk_add_bf16":
		return Emulation{"packed bf16 add", target.AddPackedBF16}, true
	}
	return Emulation{}, false
}
