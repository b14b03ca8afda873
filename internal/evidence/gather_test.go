package evidence

import (
	"fmt"
	"strings"
)

// gather is a program in which the lanes of one wave poll a word each, as in an all-reduce or a look-back scan. The
// words may change more than once, and the loop may do more than wait.
type gather struct {
	dice
	lanes, stride int
	scope         scope
}

const gatherLanes = 3

func gatherSource(b build, seed int) string {
	d := newDice(seed)
	g := gather{dice: d, lanes: pick(d, 2, 2, gatherLanes), stride: pick(d, 2, 2, lineWords), scope: agent}
	devices, groups, waves, kind, resident := 1, pick(d, 2, 2, 3), 1, "coarse", ""
	switch d.IntN(8) {
	case 0, 1:
		devices, groups, kind, g.scope = 2, 1, pick(d, "uncached", "uncached", "fine"), system
	case 2:
		groups, waves = 2, 2
	case 3:
		groups, resident = 3, " resident=2"
	}
	parts := make([]string, devices*groups*waves)
	poller, spread := d.IntN(len(parts)), d.IntN(2)
	for _, write := range g.writes() {
		// A word has one writer, unless the dice say otherwise, and that is seldom the poller.
		writer := (poller + 1 + (write.location*spread+pick(d, 0, 0, 0, 0, 0, 1))%(len(parts)-1)) % len(parts)
		if d.oneIn(24) {
			writer = poller
		}
		parts[writer] += "    if (lane == 0) { " + g.statement(write) + " }\n"
	}
	parts[poller] += g.loop()
	if other := (poller + 1) % len(parts); d.oneIn(8) {
		parts[other] += g.loop()
	}
	var body strings.Builder
	for id, part := range parts {
		fmt.Fprintf(&body, "  if (id == %d) {\n%s    return;\n  }\n", id, part)
	}
	return fmt.Sprintf(`// wavecheck: devices=%d grid=%d block=%d%s args=(flags, data, seen, device)
// wavecheck: buffer flags u32[%d] kind=%s
// wavecheck: buffer data u32[%[5]d] kind=%[6]s
// wavecheck: buffer seen u32[512] kind=uncached
extern "C" __global__ void gather_%d(unsigned *flags, unsigned *data, unsigned *seen, unsigned device) {
  unsigned id = (device * %[2]d + blockIdx.x) * %[8]d + __builtin_amdgcn_readfirstlane(threadIdx.x / %d), lane = threadIdx.x %% %[9]d;
  if (lane >= %d) return;
  unsigned *mine = &flags[lane * %d], v = 0, r = 0;
%s}
`, devices, groups, (waves-1)*b.waveSize()+g.lanes, resident, (gatherLanes+1)*lineWords, kind, seed, waves, b.waveSize(), g.lanes, g.stride, body.String())
}

// writes gives most words a value that ends the wait, and some others before or after it.
func (g *gather) writes() (writes []event) {
	for _, lane := range g.Perm(g.lanes) {
		values := pick(g.dice, []int{3}, []int{3}, []int{3}, []int{1, 3}, []int{2, 3}, []int{3, 7}, []int{3, 7}, []int{3, 0, 3})
		if g.oneIn(24) {
			values = pick(g.dice, nil, []int{3, 0})
		}
		for _, value := range values {
			writes = append(writes, event{action: store, location: lane, value: value, order: pick(g.dice, relaxed, release, release), scope: g.scope})
		}
	}
	return writes
}

func (g *gather) statement(write event) string {
	flag := write.location * g.stride
	before := pick(g.dice, "", "", fmt.Sprintf("data[%d] = %d; ", flag, write.value), write.expression(fmt.Sprintf("flags[%d]", flag+1))+"; ")
	if g.oneIn(24) {
		write.scope--
	}
	return before + write.expression(fmt.Sprintf("flags[%d]", flag)) + `; asm volatile("" ::: "memory");`
}

func (g *gather) loop() string {
	poll := event{action: load, order: pick(g.dice, relaxed, acquire), scope: g.scope}
	read := "v = " + poll.expression("*mine") + ";"
	switch g.IntN(6) {
	case 0:
		read += " r = " + event{action: load, order: relaxed, scope: g.scope}.expression("mine[1]") + ";"
	case 1:
		read = "auto both = " + poll.expression("*(unsigned long long *)mine") + "; v = both, r = both >> 32;"
	}
	waits := pick(g.dice, "v == 0", "v == 0", "v < 2", "v % 4 != 3", "v % 2 == 0")
	waits = fmt.Sprintf(pick(g.dice, "%s", "%s", "%s", "__any(%s)", "__all(%s)"), waits)
	body := pick(g.dice, "", "", "", "__builtin_amdgcn_s_sleep(1);",
		"if (++turns > 1) { turns = 1; __builtin_amdgcn_s_sleep(1); }",
		"kept |= v + 8;", "kept = v;", "if (v == 1) __builtin_trap();", "if (++turns == 5) break;",
		fmt.Sprintf("if (%s) break;", event{action: load, order: relaxed, scope: g.scope}.expression(pick(g.dice, "flags[1]", "flags[3 * 64]"))))
	after := pick(g.dice, "", "", fmt.Sprintf("r = r * 8 + data[lane * %d];", g.stride), "v = 1;")
	return fmt.Sprintf(`    unsigned kept = 0;
    for (unsigned turns = 0;;) { %s if (!(%s)) break; %s }
    %s seen[id * 64 + lane] = (kept * 8 + v) * 64 + r;
`, read, waits, body, after)
}
