package evidence

import (
	"fmt"
	"strings"
)

// racer writes a small kernel with no discipline at all: polls, retry loops, barriers and LDS, and branches and
// addresses that depend on what was read. Its waves fold what they read into r, and store that at their end.
type racer struct {
	dice
	stride            int
	waves             int // in a workgroup
	hasLDS            bool
	budget            int // shared accesses still to be written
	devices           int
	stored, published []string // places that this part, and the parts before it, store to
}

func racySource(b build, seed int) string {
	d := newDice(seed)
	r := racer{dice: d, stride: pick(d, 1, 16, lineWords, lineWords), devices: pick(d, 1, 1, 1, 1, 2)}
	groups, waves, lanes := pick(d, 2, 2, 2, 3), 1, pick(d, 1, 1, 1, 2)
	if d.oneIn(3) || r.devices > 1 {
		groups, waves = pick(d, 1, 1, 3-r.devices), pick(d, 3-r.devices, 2)
	}
	r.waves, r.hasLDS = waves, waves > 1 && b.mode != "-mtgsplit"
	parts := pick(d, 1, 2, 2, 3) // waves with the same part are symmetric
	var body strings.Builder
	for part := range parts {
		r.budget = 2 + d.IntN(9/max(groups*waves*r.devices, 3))
		fmt.Fprintf(&body, "  if (id %% %d == %d) {\n", parts, part)
		for r.budget > 0 {
			fmt.Fprintf(&body, "    %s\n    asm volatile(\"\" ::: \"memory\");\n", r.statement())
		}
		body.WriteString("  }\n")
		r.published = r.stored
	}
	ending := pick(d, "seen[id * 64 + lane] = r;", "seen[id * 64 + lane] = r;", "atomicAdd(seen, 1u << r % 8 * 4);", "assert(r != 5);")
	return fmt.Sprintf(`// wavecheck: devices=%d grid=%d block=%d args=(m, m, seen, device)
// wavecheck: buffer m u32[%d] kind=%s
// wavecheck: buffer seen u32[512] kind=uncached
%sextern "C" __global__ void racy_%d(unsigned *m, const unsigned *__restrict__ constant, unsigned *seen, unsigned device) {
  alignas(8) __shared__ unsigned lds[2];
  unsigned lane = threadIdx.x %% %d, r = 0, zero;
  unsigned id = (device * %[2]d + blockIdx.x) * %[9]d + __builtin_amdgcn_readfirstlane(threadIdx.x / %[8]d);
  if (lane >= %[10]d) return;
  asm volatile("v_mov_b32 %%0, 0" : "=v"(zero));
  m += zero;
%s%s  %s
}
`, r.devices, groups, (waves-1)*b.waveSize()+lanes, 4*r.stride, pick(d, "coarse", "coarse", "fine", "host"),
		r.surroundings(), seed, b.waveSize(), waves, lanes, r.prologue(), body.String(), ending)
}

func (r *racer) prologue() string {
	if r.hasLDS {
		return "  if (threadIdx.x == 0) lds[0] = lds[1] = 0;\n  __syncthreads();\n"
	}
	return ""
}

// surroundings returns more lines of the launch comment.
func (r *racer) surroundings() string {
	lines := pick(r.dice, "", "", "", "", "", "", "", "resident=1", "resident=2", "write X = 1;write Y = 2", "await X = 1;write Y = 1",
		"set Z = 1;copy X = Z;signal Y = 1", "launch;launch", "launch grid=1;launch grid=1 stream=other")
	if lines == "" {
		return ""
	}
	places := strings.NewReplacer("X", "m[0]", "Y", fmt.Sprintf("m[%d]", r.stride), "Z", fmt.Sprintf("m[%d]", 2*r.stride), ";", "\n// wavecheck: ")
	return "// wavecheck: " + places.Replace(lines) + "\n"
}

func (r *racer) statement() string {
	r.budget--
	switch r.IntN(19) {
	case 0, 1, 2, 3:
		r.stored = append(r.stored, r.place())
		return r.access(store, r.stored[len(r.stored)-1]) + ";"
	case 4, 5, 6:
		return fold(r.access(load, r.place()))
	case 7:
		return fold(r.access(swap, r.place()))
	case 8:
		return fold(fmt.Sprintf("%s(&%s, 1u)", pick(r.dice, "atomicAdd", "atomicOr", "atomicAdd_system"), r.place()))
	case 9:
		return fmt.Sprintf("if (%s %s) { %s }", r.access(load, r.place()), pick(r.dice, "== 0", "== 1", "!= 0"), r.statement())
	case 10, 14:
		return r.poll()
	case 11:
		return fmt.Sprintf(`_Pragma("nounroll") for (int i = 0; i < 2; i++) { %s asm volatile("" ::: "memory"); }`, r.statement())
	case 12:
		place := r.place()
		return fmt.Sprintf("while (atomicExch(&%s, 3u) == 3) {} %s atomicExch(&%[1]s, 0u);", place, r.statement())
	case 15, 16:
		return r.update()
	case 13:
		return fold(pick(r.dice, fmt.Sprintf("constant[%d]", r.IntN(2)*r.stride), "__builtin_nontemporal_load(&"+r.place()+")"))
	}
	r.budget++
	if r.waves > 1 && r.oneIn(2) {
		return pick(r.dice, "__syncthreads();", "__builtin_amdgcn_s_barrier();")
	}
	return event{action: fence, order: pick(r.dice, acquire, release, seqCst), scope: r.scope()}.expression("") + ";"
}

// update is an atomic whose result is not read. Some pairs of these commute, and some only seem to.
func (r *racer) update() string {
	r.stored = append(r.stored, r.place())
	return fmt.Sprintf(pick(r.dice,
		"atomicAdd(&%s, 1u);", "atomicAdd(&%s, lane + 1);", "atomicAdd(&%s, ~0u);", "atomicOr(&%s, 2u);", "atomicMax(&%s, 2u);",
		"atomicMax((int *)&%s, -1);", "atomicInc(&%s, 1 + id %% 2);", "atomicAdd((float *)&%s, id %% 2 ? 1.f : 0x1p24f);",
		"atomicAdd((unsigned long long *)((size_t)&%s & ~7ul), 0xffffffffull);", "atomicCAS(&%s, 0u, 2u);",
	), r.stored[len(r.stored)-1])
}

// poll mostly waits for a store that will come, since a hang leaves no outcomes to compare.
func (r *racer) poll() string {
	place := r.place()
	if len(r.published) > 0 {
		place = pick(r.dice, r.published...)
	} else if !r.oneIn(8) {
		return fold(r.access(load, place))
	}
	return fmt.Sprintf(`while (%s == 0) asm volatile("" ::: "memory");`, r.access(pick(r.dice, load, load, load, swap), place))
}

func fold(value string) string { return "r = r * 4 + " + value + ";" }

func (r *racer) scope() scope { return pick(r.dice, workgroup, agent, agent, agent, system) }

func (r *racer) access(a action, place string) string {
	e := event{action: a, value: 1 + r.IntN(2), scope: r.scope()}
	e.order = pick(r.dice, e.orders()...)
	return e.expression(place)
}

func (r *racer) place() string {
	if r.hasLDS && r.oneIn(3) {
		return fmt.Sprintf("lds[%d + zero]", r.IntN(2))
	}
	return fmt.Sprintf("m[%s * %d]", pick(r.dice, "0", "0", "0", "1", "1", "1", "2", "r % 2", "lane", "id % 2"), r.stride)
}
