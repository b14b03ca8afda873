package syncdiff_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/gpu/codeobj"
	"github.com/wavecheck/wavecheck/internal/testkit"
)

var (
	numKernels = flag.Int("kernels", 12, "random kernels to build for each GPU")
	firstSeed  = flag.Uint64("seed", 1, "of the random kernels")
)

// author writes random kernels. One synchronising statement in each is weaker with -DWEAK.
type author struct {
	*rand.Rand
	strings.Builder
	hasWeakPoint bool
}

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

func (a *author) line(format string, args ...any) { fmt.Fprintf(a, format+"\n", args...) }

func (a *author) element(arrays ...string) string {
	return fmt.Sprintf("%s[%s + %d]", pick(a.Rand, arrays...), pick(a.Rand, "t", "t", "i", "t + 64 * i", "(x & 63)", "0"), a.IntN(4))
}

func (a *author) data() string { return a.element("in", "out", "table", "tile") }

func (a *author) flag() string { return "&" + a.element("flags", "signals") }

// order returns a memory order, or a macro that is relaxed in the weak build.
func (a *author) order(name string) string {
	if !a.hasWeakPoint && a.IntN(2) == 0 {
		a.hasWeakPoint = true
		return "WEAKENED(__ATOMIC_" + name + ")"
	}
	return "__ATOMIC_" + pick(a.Rand, name, name, "RELAXED")
}

func (a *author) scope() string {
	return "__MEMORY_SCOPE_" + pick(a.Rand, "DEVICE", "DEVICE", "SYSTEM")
}

func (a *author) block(header string, depth int) {
	a.line("%s {", header)
	for range 1 + a.IntN(4) + max(0, 2*depth-1) {
		a.statement(depth - 1)
	}
	a.line("}")
}

func (a *author) statement(depth int) {
	switch choice := a.IntN(14 + 4*min(depth+1, 1)); choice {
	case 0, 1, 2:
		a.line("%s = x + %d;", a.data(), a.IntN(9))
	case 3, 4, 5:
		a.line("x += %s;", a.data())
	case 6, 7:
		a.line("__scoped_atomic_store_n(%s, %s, %s, %s);", a.flag(), pick(a.Rand, "x", "1u"), a.order("RELEASE"), a.scope())
	case 8:
		a.line("x ^= __scoped_atomic_load_n(%s, %s, %s);", a.flag(), a.order("ACQUIRE"), a.scope())
	case 9:
		a.line("while (__scoped_atomic_load_n(%s, %s, %s) != n) {}", a.flag(), a.order("ACQUIRE"), a.scope())
	case 10:
		a.line("%s__scoped_atomic_fetch_add(%s, 1u, %s, %s);", pick(a.Rand, "", "x += "), a.flag(), a.order("ACQ_REL"), a.scope())
	case 11:
		a.line("%s", pick(a.Rand, "__threadfence();", "__threadfence_block();", "__syncthreads();", "__syncthreads();"))
	case 12:
		a.line(pick(a.Rand, "x += *(volatile unsigned *)%s;", "*(volatile unsigned *)%s = x;"), a.flag())
	case 13:
		a.line("x = x * %d + t;", 3+a.IntN(100))
	case 14, 15:
		a.block(pick(a.Rand, "if (t == 0)", "if (x & 1)", "if (n > 3)", "if (t < n)"), depth)
		if choice == 15 {
			a.block("else", depth)
		}
	default:
		// With nothing outstanding on entry, clang 22 drops the waits that only later turns need.
		a.line("table[t + 1024] = x;\ntile[t + 1024] = x;")
		a.block(pick(a.Rand, "for (unsigned i = 0; i < 3; i++)", "for (unsigned i = 0; i < n; i++)", "for (unsigned i = t; i < n; i += 64)"), depth)
	}
}

func randomKernels() string {
	a := author{Rand: rand.New(rand.NewPCG(*firstSeed, 0))}
	a.line("#ifdef WEAK\n#define WEAKENED(order) __ATOMIC_RELAXED\n#else\n#define WEAKENED(order) order\n#endif")
	a.line("__device__ unsigned table[4096], signals[4096];\n__shared__ unsigned tile[4096];")
	for k := range *numKernels {
		a.hasWeakPoint = false
		a.line(`extern "C" __global__ void k%d(unsigned *%s in, unsigned *out, unsigned *flags, unsigned n) {`, k, pick(a.Rand, "", "__restrict__"))
		a.block("unsigned t = threadIdx.x, i = blockIdx.x, x = t;", 2)
		a.line("out[t] = x;\n}")
	}
	return a.String()
}

func TestRandomKernels(t *testing.T) {
	path := testkit.Write(t, "random.hip", "#include <hip/hip_runtime.h>\n"+randomKernels())
	eachTarget(t, func(t *testing.T, gpu string) {
		reference := testkit.Build(t, gpu, path)
		t.Run("optimisation", func(t *testing.T) {
			for _, flags := range [][]string{{"-O1"}, {"-Os", "-g0"}} {
				checkNoDifference(t, reference, testkit.Build(t, gpu, path, flags...), flags)
			}
		})
		t.Run("weakening", func(t *testing.T) { checkWeakened(t, reference, testkit.Build(t, gpu, path, "-DWEAK")) })
	})
}

func checkWeakened(t *testing.T, strong, weak *codeobj.Object) {
	weakened, strengthened := compare(strong, weak), compare(weak, strong)
	var differing, errors int
	for _, k := range strong.Kernels {
		if sameCode(k.Function, testkit.Function(t, weak, k.Symbol)) {
			continue
		}
		lost, gained := worstIn(weakened, k.Symbol), worstIn(strengthened, k.Symbol)
		if lost == "" || gained == "" {
			t.Errorf("%s: the code differs, but weakening gives %q and strengthening %q", k.Symbol, lost, gained)
		}
		if differing++; lost == finding.Error {
			errors++
		}
	}
	// The rest lose only a wait that had nothing to order.
	if t.Logf("%d of %d weakenings are errors", errors, differing); errors < differing*3/4 || errors == 0 {
		t.Fail()
	}
}
