package wave

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
)

// The layout of struct Memory in testdata/prelude.h, in words of 64 bits.
const (
	oracleThreads = 83 // the last wave is partial, at either size
	oracleInputs  = 32
	oracleTotals  = 16
	oracleResults = 256

	inputWords   = oracleInputs * (1 + oracleThreads)
	resultsStart = inputWords + oracleTotals + 8*oracleThreads
	oracleWords  = resultsStart + oracleThreads*oracleResults
)

// generated is a C++ program and its input.
type generated struct {
	source string
	memory []byte
	// results holds the statement that computes each result.
	results []string
}

type generator struct {
	expressions
	generated
	text      strings.Builder
	functions []string // the type of each function's arguments and result
	divergent bool     // control flow here depends on the thread
	loops     int
}

const (
	parameters = "const u64* __restrict common, const u64* inputs, u64* totals, u64* own, u64* shared, u64* results"
	arguments  = "common, inputs, totals, own, shared, results"
)

// generate returns a program with about the given number of statements.
func generate(seed uint64, statements int) generated {
	g := &generator{expressions: expressions{Rand: rand.New(rand.NewPCG(seed, 0))}}
	for range 3 {
		typ := g.pick(allTypes)
		g.line("CALLED %s function%d(%s, %[1]s a, %[1]s b) {", typ, len(g.functions), parameters)
		g.declare()
		g.line("v0_%s = a, v1_%[1]s = b;", typ)
		g.block(statements/16, 1)
		g.line("return %s;\n}", g.value(typ, 2))
		g.functions = append(g.functions, typ)
	}
	g.line("INLINE void program(%s) {", parameters)
	g.line("for (u32 i = 0; i < 8; i++) shared[i] = inputs[i + 3];")
	g.declare()
	g.block(statements, 3)
	g.line("for (u32 i = 0; i < 8; i++) own[i] += shared[i] * 3 + stack[i] * 5;\n}")
	g.source = g.text.String()
	g.memory = make([]byte, 8*oracleWords)
	for i := range inputWords {
		le.PutUint64(g.memory[8*i:], g.input())
	}
	return g.generated
}

func (g *generator) line(format string, args ...any) { fmt.Fprintf(&g.text, format+"\n", args...) }

// input favours the ends of ranges, for integers and for floats of each size.
func (g *generator) input() uint64 {
	word := func(size uint) uint64 {
		switch g.IntN(8) {
		case 0:
			return uint64(g.IntN(5) - 2)
		case 1:
			return 1<<g.UintN(size) - uint64(g.IntN(2))
		case 2:
			return g.Uint64() & lowBits(g.UintN(size))
		case 3:
			return ^lowBits(g.UintN(size)) >> g.UintN(2) & lowBits(size-g.UintN(2))
		}
		return g.Uint64()
	}
	switch g.IntN(6) {
	case 0:
		return math.Float64bits(g.NormFloat64() * 100)
	case 1:
		return uint64(math.Float32bits(float32(g.NormFloat64()*100))) | word(32)<<32
	case 2:
		return word(32)&lowBits(32) | word(32)<<32
	case 3:
		return word(16)&lowBits(16) | word(16)<<16
	}
	return word(64)
}

// declare defines the variables: v for those that differ between threads, s for those that all share.
func (g *generator) declare() {
	g.line("alignas(16) u64 stack[8];\nfor (u32 i = 0; i < 8; i++) stack[i] = inputs[i + %d];", g.IntN(oracleInputs-8))
	g.line("u64* anywhere = inputs[%d] %% 3 == 0 ? stack : inputs[0] & 4 ? shared : own;", g.IntN(oracleInputs))
	g.line("vec<u32, 16> table = *(const vec<u32, 16> __attribute__((aligned(8)))*)inputs;")
	for _, typ := range slices.Compact(slices.Sorted(slices.Values(allTypes))) {
		for i := range variablesOfType {
			g.line("%s v%d_%[1]s = %[3]s, s%[2]d_%[1]s = %[4]s;", typ, i, g.initial(typ, "inputs"), g.initial(typ, "common"))
		}
	}
}

func (g *generator) initial(typ, from string) string {
	element, count, isVector := strings.Cut(typ, "x")
	word := func() string { return fmt.Sprintf("%s[%d]", from, g.IntN(oracleInputs)) }
	switch {
	case isVector:
		elements := make([]string, count[0]-'0')
		for i := range elements {
			elements[i] = g.initial(element, from)
		}
		return typ + "{" + strings.Join(elements, ", ") + "}"
	case typ[0] == 'f':
		return fmt.Sprintf("fromBits<%s>(u%s(%s))", typ, typ[1:], word())
	case typ[1:] == "128":
		return fmt.Sprintf("%s(%s) << 64 | %s", typ, word(), word())
	}
	return typ + "(" + word() + ")"
}

func (g *generator) block(statements, nesting int) {
	for statements > 0 {
		size := 1
		switch n := g.IntN(20); {
		case n < 3 && nesting > 0:
			size = 2 + g.IntN(min(statements, 10))
			g.control(size-1, nesting-1)
		case n < 7:
			g.effect()
		default:
			g.uniform = !g.divergent && g.IntN(4) == 0
			typ := g.pick(allTypes)
			g.assign(typ, g.value(typ, 1+g.IntN(3)))
			g.uniform = false
		}
		statements -= size
	}
}

// assign records a value among the results, and may keep it in a variable.
func (g *generator) assign(typ, value string) {
	slot := len(g.results) % oracleResults
	g.results = append(g.results, value)
	g.line("{ %s value = %s; results[%d] = results[%[3]d] * 3 + bits(value);", typ, value, slot)
	if kind := map[bool]string{false: "v", true: "s"}[g.uniform]; g.IntN(3) == 0 {
		g.line("%s%d_%s = value;", kind, g.IntN(variablesOfType), typ)
	}
	g.line("}")
}

func (g *generator) control(statements, nesting int) {
	wasDivergent := g.divergent
	g.uniform = g.IntN(3) == 0
	g.divergent = g.divergent || !g.uniform
	condition, exit, number := g.condition(2), g.condition(1), g.value("u32", 1)
	g.uniform = false
	switch g.IntN(4) {
	case 0:
		g.loops++
		g.line("for (u32 n%d = %s %% 5; n%[1]d > 0; n%[1]d--) {", g.loops, number)
		g.block(statements/2, nesting)
		g.line("if (%s) %s;", exit, g.pick([]string{"break", "continue"}))
	case 1:
		g.line("switch (%s %% 5) {\ncase 0:", number)
		g.block(statements/4, nesting)
		g.line("case 2:")
		g.block(statements/4, nesting)
		g.line("break;\ncase 3:")
	case 2:
		g.line("if (%s) {", condition)
		g.block(statements/2, nesting)
		g.line("} else {")
	default:
		g.line("if (%s) {", condition)
	}
	g.block(statements-statements/2, nesting)
	g.line("}")
	g.divergent = wasDivergent
}

var atomicNames = []string{"add", "sub", "and", "or", "xor", "min", "max", "nand"}

// effect writes a statement that changes memory, or calls a function.
func (g *generator) effect() {
	typ := g.pick([]string{"u32", "i32", "u64", "i64", "u32", "u16", "i8"})
	place, name := g.expand("&at<$t>($m, $n)", typ, 1), g.pick(atomicNames)
	if typ == "u16" || typ == "i8" || name == "nand" { // clang 22 cannot compile these in scratch memory on gfx1250
		place = g.expand("&at<$t>("+g.pick([]string{"own", "shared"})+", $n)", typ, 1)
	}
	switch n := g.IntN(12); {
	case n < 3:
		typ = g.pick(append([]string{"u8x4", "u16x2"}, integerTypes...))
		g.line("%s", g.expand("{ $t value = $a; at<$t>($m, "+g.pick([]string{"$n", "$s"})+") = value; }", typ, 2))
	case n < 5:
		g.assign(typ, fmt.Sprintf("__atomic_fetch_%s(%s, %s, __ATOMIC_RELAXED)", name, place, g.value(typ, 1)))
	case n == 5:
		g.assign(typ, g.expand(g.pick([]string{
			"__atomic_exchange_n(" + place + ", $a, __ATOMIC_RELAXED)", "compareAndSwap(" + place + ", at<$t>($m, 1), $a)",
			"compareAndSwap(&at<$t>(own, 1), at<$t>(own, $n & 1), $a)", "compareAndSwap(&at<$t>(shared, 1), at<$t>(shared, $n & 1), $a)",
		}), typ, 1))
	case n == 6:
		typ = g.pick([]string{"f32", "f64"})
		g.assign(typ, g.expand("addFloat(&at<$t>($m, $n), $a)", typ, 1))
	case n == 7:
		// Each total has one operation, whose result does not depend on the order of the threads.
		total := g.IntN(oracleTotals - 2)
		typ = []string{"u32", "i64"}[total%2]
		g.line("__atomic_fetch_%s((%s*)&totals[%d], %s, __ATOMIC_RELAXED);", atomicNames[total/2], typ, total, g.value(typ, 1))
	case n == 8:
		g.line("%s", g.expand("{ u32 value = $a; table[$n % 16] = value; }", "u32", 1))
		g.assign("u32", g.expand("table[$n % 16]", "u32", 1))
	default:
		g.call()
	}
}

func (g *generator) call() {
	if len(g.functions) == 0 || g.IntN(4) == 0 {
		g.assign("u32", g.expand("recurse($n % 4, $n)", "u32", 1))
		return
	}
	n := g.IntN(len(g.functions))
	typ, callee := g.functions[n], fmt.Sprint("function", n)
	if g.IntN(3) == 0 {
		g.line("{ auto* volatile callee = %s;", callee)
		defer g.line("}")
		callee = "callee"
	}
	// The arguments are variables, since the call changes memory.
	g.assign(typ, fmt.Sprintf("%s(%s, %s, %s)", callee, arguments, g.variable(typ), g.variable(typ)))
}
