package evidence

import (
	"fmt"
	"strings"
)

// relay is a program that hands plain data from wave to wave, as real kernels do: by flags, tickets, locks and
// barriers. It is right in the source language, unless one link has been weakened.
type relay struct {
	dice
	build
	groups, waves, devices int
	parts                  []strings.Builder // by wave
	flags                  int
	weaken                 int  // counts down to the link to weaken; below 0, none is
	unordered              bool // a link to or from a write is missing altogether
	weakened               bool
}

const relayFlags = 3

func newRelay(b build, seed int) *relay {
	d := newDice(seed)
	r := &relay{dice: d, build: b, groups: 2, waves: pick(d, 1, 2, 2), devices: 1, weaken: pick(d, -1, -1, 0, 1, 2, 3, 4)}
	switch d.IntN(6) {
	case 0:
		r.groups, r.devices = 1, 2
	case 1:
		r.groups, r.waves = 1, 2
	case 2:
		r.groups, r.waves = 3, 1
	}
	r.parts = make([]strings.Builder, r.devices*r.groups*r.waves)
	if d.oneIn(4) {
		r.takeTurns()
		return r
	}
	owner := d.IntN(len(r.parts))
	r.use(owner, true)
	wrote := true
	for range pick(d, 1, 1, 2) {
		next := (owner + 1 + d.IntN(len(r.parts)-1)) % len(r.parts)
		before := r.unordered
		r.handOver(owner, next)
		writes := d.oneIn(2)
		r.use(next, writes)
		// Two waves that only read need no link.
		r.unordered, owner, wrote = before || r.unordered && (wrote || writes), next, writes
	}
	return r
}

func (r *relay) say(wave int, format string, arguments ...any) {
	fmt.Fprintf(&r.parts[wave], "    "+format+" asm volatile(\"\" ::: \"memory\");\n", arguments...)
}

// isWeak reports whether the next link is the one to weaken.
func (r *relay) isWeak() bool {
	r.weaken--
	r.weakened = r.weakened || r.weaken == -1
	return r.weaken == -1
}

// use reads both words of the data, and may then change one.
func (r *relay) use(wave int, writes bool) {
	r.say(wave, "r = r * 8 + data[0] + 2 * data[%d];", lineWords)
	if writes {
		r.say(wave, "data[%d] = r + 1;", pick(r.dice, 0, lineWords))
	}
}

func (r *relay) groupOf(wave int) int { return wave / r.waves }

func (r *relay) barrier(group int) {
	text := "__syncthreads();"
	if r.isWeak() {
		text = pick(r.dice, "__builtin_amdgcn_s_barrier();", "")
	}
	for wave := range r.waves {
		r.say(group*r.waves+wave, "%s", text)
	}
}

func (r *relay) scope() scope {
	needed := agent
	if r.devices > 1 {
		needed = system
	}
	if r.isWeak() {
		return needed - 1
	}
	return needed
}

func (r *relay) order(needed order) order {
	if r.isWeak() {
		return relaxed
	}
	return needed
}

// handOver may let another wave of either workgroup do the signalling.
func (r *relay) handOver(from, to int) {
	if r.weaken == 0 && r.oneIn(2) {
		r.unordered = r.isWeak()
		return
	}
	if r.groupOf(from) == r.groupOf(to) && !r.oneIn(4) {
		r.barrier(r.groupOf(from))
		return
	}
	apart := r.groupOf(from) != r.groupOf(to) && r.waves > 1
	if apart && r.oneIn(2) {
		r.barrier(r.groupOf(from))
		from ^= 1
	}
	flag := fmt.Sprintf("flags[%d]", r.flags*lineWords)
	r.flags++
	r.say(from, "%s;", event{action: pick(r.dice, store, swap), value: 1, order: r.order(release), scope: r.scope()}.expression(flag))
	if apart && r.oneIn(2) {
		defer r.barrier(r.groupOf(to))
		to ^= 1
	}
	r.await(to, flag, "1")
}

// await spins, and may count its turns to decide when to sleep or to look at another flag, which may be raised.
func (r *relay) await(wave int, flag, value string) {
	poll := event{action: load, order: r.order(acquire), scope: r.scope()}.expression(flag)
	body := pick(r.dice, "", "", "if (++turns > 1) { turns = 1; __builtin_amdgcn_s_sleep(1); }",
		fmt.Sprintf("if (++turns == 2) { turns = 0; if (*(volatile unsigned *)&flags[%d]) __builtin_trap(); }", relayFlags*lineWords),
		"if (++turns == 3) { turns = 0; if (*(volatile unsigned *)flags) r |= 1 << 20; }")
	r.say(wave, "for (unsigned turns = 0; %s != %s;) { %s }", poll, value, body)
}

// takeTurns puts the data under a ticket lock, which the first wave of each workgroup takes.
func (r *relay) takeTurns() {
	serving := fmt.Sprintf("flags[%d]", lineWords)
	for group := range r.devices * r.groups {
		first := group * r.waves
		r.say(first, "unsigned ticket = __scoped_atomic_fetch_add(flags, 1u, __ATOMIC_RELAXED, %s);", system)
		r.await(first, serving, "ticket")
		r.barrier(group)
		r.use(first+r.IntN(r.waves), true)
		r.barrier(group)
		r.say(first, "__scoped_atomic_store_n(&%s, ticket + 1, %s, %s);", serving, r.order(release), r.scope())
	}
}

func relaySource(b build, seed int) string {
	r := newRelay(b, seed)
	var body strings.Builder
	for id := range r.parts {
		fmt.Fprintf(&body, "  if (id == %d) {\n%s    if (r) seen[%d] = r;\n    return;\n  }\n", id, r.parts[id].String(), id*lineWords)
	}
	kind := "coarse"
	if r.devices > 1 {
		kind = pick(r.dice, "fine", "uncached")
	}
	return fmt.Sprintf(`// wavecheck: devices=%d grid=%d block=%d args=(data, flags, seen, device)
// wavecheck: buffer data u32[%d] kind=%s
// wavecheck: buffer flags u32[%d] kind=%[5]s
// wavecheck: buffer seen u32[%[7]d] kind=uncached
extern "C" __global__ void relay_%d(unsigned *data, unsigned *flags, unsigned *seen, unsigned device) {
  unsigned id = (device * %[2]d + blockIdx.x) * %[9]d + __builtin_amdgcn_readfirstlane(threadIdx.x / %d), r = 0, zero;
  if (threadIdx.x %% %[10]d) return;
  asm volatile("v_mov_b32 %%0, 0" : "=v"(zero));
  data += zero;
%s}
`, r.devices, r.groups, (r.waves-1)*b.waveSize()+1, 2*lineWords, kind, (relayFlags+1)*lineWords, len(r.parts)*lineWords,
		seed, r.waves, b.waveSize(), body.String())
}
