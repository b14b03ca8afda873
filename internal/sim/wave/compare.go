package wave

import (
	"math"

	"github.com/wavecheck/wavecheck/internal/sim/wave/number"
)

// relation is a set of the ways in which two numbers can compare.
type relation uint8

const (
	less relation = 1 << iota
	equal
	greater
	unordered

	ordered = less | equal | greater
)

var integerRelations = map[string]relation{
	"f": 0, "lt": less, "eq": equal, "le": less | equal, "gt": greater, "ne": less | greater, "lg": less | greater,
	"ge": greater | equal, "t": ordered,
}

func (t table) addCompares() {
	add := func(types, signature string, traits traits, name string, run func(*alu)) {
		t.addFor(types, signature, traits, ops{"cmp_" + name + "_* cmpx_" + name + "_*": run})
	}
	const floats, floatTraits = "f16 f32 f64", onReals | anyRounding
	for name, accepted := range integerRelations {
		add("u32 u16", "mask *", 0, name, compareIntegers(accepted, equal32, less32(0)))
		add("i32 i16", "mask *", 0, name, compareIntegers(accepted, equal32, less32(1<<31)))
		add("u64", "mask *", 0, name, compareIntegers(accepted, equal64, less64(0)))
		add("i64", "mask *", 0, name, compareIntegers(accepted, equal64, less64(1<<63)))
		if name != "ne" { // floats have lg and neq, which differ on NaNs
			add(floats, "mask *", floatTraits, name, compareReals(accepted))
			add(floats, "mask *", floatTraits, "n"+name, compareReals(^accepted))
		}
	}
	for name, accepted := range map[string]relation{"o": ordered, "u": unordered, "t": ordered | unordered} {
		add(floats, "mask *", floatTraits, name, compareReals(accepted))
	}
	add(floats, "mask * u32", floatTraits|keepsDenormals, "class", classify)
}

// compareIntegers builds each relation from a test for equal or for less, by swapping and negating.
func compareIntegers(accepted relation, isEqual, isLess func(*alu)) func(*alu) {
	var negate uint64
	if accepted == less|equal || accepted == greater|equal || accepted == less|greater || accepted == ordered {
		accepted, negate = ordered&^accepted, math.MaxUint64
	}
	test := map[relation]func(*alu){0: func(x *alu) { x.Flags = 0 }, less: isLess, equal: isEqual, greater: reversed(isLess)}[accepted]
	return func(x *alu) {
		test(x)
		x.Flags ^= negate
	}
}

func equal32(x *alu) {
	a, b := x.Src[0][0][:], x.Src[1][0][:]
	x.test(func(i uint) uint64 { return (uint64(a[i]^b[i]) - 1) >> 63 })
}

func equal64(x *alu) {
	a, b := wordsOf(&x.Src[0]), wordsOf(&x.Src[1])
	x.test(func(i uint) uint64 { return bit[uint64](a.get(i) == b.get(i)) })
}

// less32 and less64 compare unsigned numbers after flipping the bias, which is the sign bit for signed ones.
func less32(bias uint32) func(*alu) { return func(x *alu) { x.less32(bias) } }

func less64(bias uint64) func(*alu) { return func(x *alu) { x.less64(bias) } }

func (x *alu) less32(bias uint32) {
	a, b := x.Src[0][0][:], x.Src[1][0][:]
	x.test(func(i uint) uint64 { return (uint64(a[i]^bias) - uint64(b[i]^bias)) >> 63 })
}

func (x *alu) less64(bias uint64) {
	a, b := wordsOf(&x.Src[0]), wordsOf(&x.Src[1])
	x.test(func(i uint) uint64 { return bit[uint64](a.get(i)^bias < b.get(i)^bias) })
}

func compareReals(accepted relation) func(*alu) {
	return func(x *alu) {
		x.test(func(i uint) uint64 { return bit[uint64](accepted&relate(x.real[0][i], x.real[1][i]) != 0) })
	}
}

func relate(a, b float64) relation {
	switch {
	case a < b:
		return less
	case a > b:
		return greater
	case a == b:
		return equal
	}
	return unordered
}

// classify tests a value's class against a mask: the two NaNs, then from -infinity to +infinity.
func classify(x *alu) {
	smallest := x.part.sources[0].smallestNormal()
	x.test(func(i uint) uint64 { return uint64(x.Src[1][0][i] >> classOf(x.real[0][i], smallest) & 1) })
}

func classOf(v, smallestNormal float64) uint32 {
	if math.IsNaN(v) {
		return bit[uint32](!number.IsSignalling(v))
	}
	size := math.Abs(v)
	rank := bit[uint32](size > 0) + bit[uint32](size >= smallestNormal) + bit[uint32](size > math.MaxFloat64)
	if math.Signbit(v) {
		return 5 - rank
	}
	return 6 + rank
}
