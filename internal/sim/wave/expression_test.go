package wave

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
)

// The types of generated programs, as testdata/prelude.h names them. Those listed twice are picked more often.
var (
	integerTypes = strings.Fields("u8 i8 u16 i16 u16 i16 u32 i32 u32 i32 u32 u64 i64 u64 u128 i128")
	floatTypes   = strings.Fields("f16 f32 f32 f64")
	vectorTypes  = strings.Fields("u8x4 u16x2 i16x2 u32x3 f16x2 f32x2")
	allTypes     = slices.Concat(integerTypes, floatTypes, floatTypes, vectorTypes)
)

// In a form, $ and a letter stand for: t its type, a an expression of that type, e one of its element type,
// c a condition, n a u32, i any integer, f any float, v any vector, k a constant, s a small number, m an array.
var (
	integerForms = forms(`$a + $a; $a - $a; $a * $a; $a & $a; $a | $a; $a ^ $a; ~$a; -$a; $a & ~$a; $a | ~$a; ~($a ^ $a)
		$a * $a + $a; $a + $a + $a; ($a ^ $a) + $a; $a ^ $a ^ $a; $a | $a | $a; $a & $a | $a; $a * $k; $a + $k; $a & $k
		shl($a, $n); shr($a, $n); shl($a, $s); shr($a, $s); shl($a, $s) + $a; shl($a, $s) | $a; shl<$t>($a + $a, $s)
		shr(shl($a, $s), $s); field($a, $n, $n); field($a, $s, $s); funnel($a, $a, $n); funnel($a, $a, $s)
		least($a, $a); most($a, $a); least(least($a, $a), $a); most(most($a, $a), $a); least(most($a, $k), $k)
		most(least($a, $a), $a); least(most($a, $a), $a); magnitude($a); distance($a, $a) + $a; addSat($a, $a); most(addSat($a, $a), $a); subSat($a, $a)
		ones($a); ones($a) + $a; leading($a); trailing($a); reversed($a); $c ? $a : $a; $c ? $k : $k; $a + $c; $a - $c
		$i; $i; $i; $v[1]; $v[0]; bits($f); bits($v); __builtin_bswap32($n); __builtin_bswap16($n); __builtin_clrsb($n)`)
	narrowIntegerForms = forms(`quotient($a, $a); modulo($a, $a); quotient($a, $k); modulo($a, $k); mulHigh($a, $a)
		product24($a, $a); product24($a, $a) + $a; toInteger<$t>($f); toInteger<$t>($f); toInteger<$t>(floor($f))
		$a + u64($n) * $n; $a + i64(i32($n)) * i32($n); dot<u8>($n, $n); dot<i8>($n, $n); dot<i16>($n, $n)`)
	floatForms = forms(`$a + $a; $a - $a; $a * $a; $a / $a; $a / $a; $k / $a; -$a; fabs($a); -fabs($a) * $a; $a * $k; $k - $a
		fma($a, $a, $a); fma($a, $k, $a); fma(-$a, $a, $k); sqrt($a); sqrt(fabs($a)); fmin($a, $a); fmax($a, $a)
		fmin(lower($a, $a), $a); fmax(higher($a, $a), $a); fmax(lower($a, $a), $a); fmin(higher($a, $t(0)), $t(1))
		fmin(higher($a, $t(-2)), $t(4)); minimum(maximum($a, $a), $a); minimum($a, $a); maximum($a, $a); withSign($a, $a)
		floor($a); ceil($a); trunc($a); rint($a); round($a); scale($a, $n); split($a); $c ? $a : $a; $c ? -$a : fabs($a)
		$f; $f; i32($n); $n; u8($n >> 8); i16($n); u16($n); i64($i); u64($i); fma<f32>($f, $f, $f)`)
	vectorForms = forms(`$a + $a; $a - $a; $a * $a; $a + $k; $a * $e; $c ? $a : $a; -$a`)
	formsOfType = map[string][]string{
		"f16":   forms(`$a * $a + $a; fromBits<f16>(u16($n)); fromBits<f16>(u16($n >> 16))`),
		"f32":   forms(`fromBits<f32>($n)`),
		"f64":   forms(`fromBits<f64>(u64($i))`),
		"u8x4":  forms(`$a.wzyx; $a.yyxw; __builtin_shufflevector($a, $a, 5, 0, 7, 2); $t{$e, $e, $e, $e}; $a >> 3; $t{saturate($n), saturate($n), 0, 0}`),
		"u32x3": forms(`$a.zxy; $t{$e, $e, $e}; $a ^ $a`),
		"u16x2": shortPairForms, "i16x2": shortPairForms,
		"f16x2": floatPairForms, "f32x2": floatPairForms,
	}
	shortPairForms = forms(`$a.yx; $a.yy + $a; $t{$e, $e}; $a * $a + $a; $a << ($a & 15); $a >> ($a & 15); least($a, $a); most($a, $a)
		__builtin_elementwise_add_sat($a, $a); __builtin_elementwise_sub_sat($a, $a); $t{$a.x, $e}; $t{$e, $a.y}
		$t{at<$E>($m, $n), at<$E>($m, $n)}; $t{$E(at<i8>($m, $n)), $E(at<u8>($m, $n))}; $t{$a.x, $E(at<i8>($m, $n))}`)
	floatPairForms = forms(`$a.yx * $a; $a.xx - $a.yy; $t{$e, $e}; fma($a, $a, $a); fma($a.yx, -$a, $k); fmin($a, $a); fmax($a, $a)
		$t{$a.x, $e}; $t{-$a.y, $a.x} + $a; $a / $a; $a * $t{1, 0}; $a + $t{0, 2}`)
	conditionForms  = forms(`$a < $a; $a <= $a; $a > $a; $a >= $a; $a == $a; $a != $a; $a < $k; $a == $k; !($a < $a); !($a >= $a)`)
	integerTests    = forms(`($a & $k) != 0; addOverflows($a, $a); subOverflows($a, $a); shr($a, $n) & 1; $c && $c; $c || $c; $c != $c`)
	floatTests      = forms(`__builtin_isnan($a); __builtin_isinf($a); __builtin_isnormal($a); __builtin_isfpclass($a, $s * 4); __builtin_islessgreater($a, $a); __builtin_isunordered($a, $a)`)
	placeholder     = regexp.MustCompile(`\$[a-zE]`)
	notableIntegers = strings.Fields("0 1 2 3 7 8 16 24 31 32 64 65 -1 -2 -16 -17 127 128 255 256 0x7fff 0x8000 0xffff 0xff00ff 0x3f800000 0x7fffffff 0x80000000 0xffffffff 0x100000000 -0x80000000ll")
	notableFloats   = strings.Fields("0.0 -0.0 0.5 -0.5 1.0 -1.0 2.0 -2.0 4.0 -4.0 3.0 0.1 0.15915494309189532 1000.25 6e-8 1e-40 1e30 -1e300")
)

func forms(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == ';' || r == '\n' })
}

// expressions generates expressions that have no side effect.
type expressions struct {
	*rand.Rand
	// uniform restricts them to values that all threads share, which compile to scalar instructions.
	uniform bool
}

func (g *expressions) pick(from []string) string { return strings.TrimSpace(from[g.IntN(len(from))]) }

const variablesOfType = 2

func (g *expressions) variable(typ string) string {
	kind := "v"
	if g.uniform || g.IntN(5) == 0 {
		kind = "s"
	}
	return fmt.Sprintf("%s%d_%s", kind, g.IntN(variablesOfType), typ)
}

func elementOf(typ string) string {
	element, _, _ := strings.Cut(typ, "x")
	return element
}

func (g *expressions) constant(typ string) string {
	value := g.pick(notableIntegers)
	switch {
	case typ[0] == 'f':
		value = g.pick(notableFloats)
	case g.IntN(4) == 0:
		value = fmt.Sprintf("%#xull", g.Uint64()>>g.IntN(64))
	}
	return fmt.Sprintf("%s(%s(%s))", typ, elementOf(typ), value)
}

func (g *expressions) array() string {
	if g.uniform {
		return "(void*)common"
	}
	return g.pick([]string{"own", "shared", "stack", "stack", "anywhere"})
}

func (g *expressions) value(typ string, depth int) string {
	if depth <= 0 {
		return g.leaf(typ)
	}
	choices := slices.Concat(integerForms, narrowIntegerForms)
	switch {
	case slices.Contains(vectorTypes, typ):
		choices = slices.Concat(vectorForms, formsOfType[typ])
	case typ[0] == 'f':
		choices = slices.Concat(floatForms, formsOfType[typ])
	case strings.HasSuffix(typ, "128"):
		choices = integerForms
	}
	return fmt.Sprintf("%s(%s)", typ, g.expand(g.pick(choices), typ, depth))
}

func (g *expressions) leaf(typ string) string {
	switch n := g.IntN(24); {
	case n == 0:
		return g.constant(typ)
	case n <= 2 && typ[0] != 'f':
		return fmt.Sprintf("at<%s>(%s, %s)", typ, g.array(), g.pick([]string{g.variable("u32"), fmt.Sprint(g.IntN(64))}))
	case n == 3 && slices.Contains(integerTypes, typ):
		return fmt.Sprintf("unaligned<%s>(%s, %s)", typ, g.array(), g.variable("u32"))
	}
	return g.variable(typ)
}

func (g *expressions) condition(depth int) string {
	typ, tests := g.pick(integerTypes), integerTests
	if g.IntN(3) == 0 {
		typ, tests = g.pick(floatTypes), floatTests
	}
	if depth <= 0 || g.IntN(3) > 0 {
		tests = conditionForms
	}
	return "bool(" + g.expand(g.pick(tests), typ, depth) + ")"
}

func (g *expressions) expand(form, typ string, depth int) string {
	return placeholder.ReplaceAllStringFunc(form, func(name string) string {
		below := depth - 1 - g.IntN(2)
		switch name[1] {
		case 't':
			return typ
		case 'E':
			return elementOf(typ)
		case 'c':
			return g.condition(below)
		case 'k':
			return g.constant(typ)
		case 's':
			return fmt.Sprint(g.pick([]string{"1", "2", "3", "4", "8", "16", "24", "32", fmt.Sprint(g.IntN(128))}))
		case 'm':
			return g.array()
		}
		return g.value(map[byte]string{
			'a': typ, 'e': elementOf(typ), 'n': "u32", 'i': g.pick(integerTypes), 'f': g.pick(floatTypes),
			'v': g.pick([]string{"u8x4", "u16x2", "i16x2", "u32x3"}),
		}[name[1]], below)
	})
}
