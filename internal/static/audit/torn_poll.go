package audit

import (
	"math"

	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/gpu/access"
	"github.com/wavecheck/wavecheck/internal/gpu/isa"
	"github.com/wavecheck/wavecheck/internal/static/flow"
)

var tornPoll = &Rule{
	Name:  "torn-poll",
	Title: "A poll reads a flag and its data with separate loads",
	Reason: `A flag vouches for data only if both arrive in one load, or if the data is loaded after the flag
has arrived. Otherwise the writer can come between the two loads, and the loop ends with the new
flag and the old data. An optimiser may split a load that the source wrote as one. Halves that
each carry their own flag, both checked, are correct.

It is a warning, since the code does not say that the data belongs to the flag. It is a note if
the data is loaded straight after the flag from what is probably the same cache line.`,
	Fix:    "load the flag and its data with one atomic load, or load the data after the loop.",
	Target: "gfx942",
	Example: `__global__ void receive(volatile unsigned *pair, unsigned *out) {
  unsigned data, flag;
  do {
    data = pair[0];
    flag = pair[1];
  } while (flag != 1);
  *out = data;
}`,
	Corrected: `__global__ void receive(unsigned long long *pair, unsigned *out) {
  unsigned long long both;
  do both = __scoped_atomic_load_n(pair, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE);
  while (both >> 32 != 1);
  *out = unsigned(both);
}`,
	check: checkTornPoll,
}

func checkTornPoll(p *pass) {
	for _, spin := range p.Spins() {
		if p.Works(spin.Loop) {
			continue
		}
		for i := range p.Body(spin.Loop) {
			isCandidate := p.Insts[i].Op.Class == isa.Load && p.Reads(i) && p.LoopOf(i) == spin.Loop && !spin.Polls(i)
			if isCandidate && p.Variation(spin.Loop, p.Result(i)) == flow.Polled {
				p.judgePayload(spin, i)
			}
		}
	}
}

func (p *pass) judgePayload(spin *flow.Spin, data int) {
	flags, gap := p.nearestFlags(spin, data)
	// Unless it touches the flag, only a load that bypasses a cache shows that it is meant to see new data.
	if gap > 0 && (p.InLDS(data) || p.Access(data).Hits&access.WithinDevice != 0) || !p.runsEveryTurn(spin.Loop, data) {
		return
	}
	d := diagnosis{
		severity: finding.Warning,
		message:  "a poll reads a flag and its data with separate loads",
		cause:    "this load can return the old data just before the flag's load returns the new flag",
		remedy:   finding.Remedy{Action: finding.LoadWithFlag},
	}
	for _, flag := range flags {
		switch {
		case !p.Dominates(flag, data):
		case p.Awaits(flag, data), p.InLDS(flag) && p.InLDS(data):
			return
		case gap == 0:
			d = d.doubted(finding.Note, "that takes a cache line boundary between the two")
		}
	}
	if len(flags) > 0 && p.UsedAfter(spin.Loop, data) {
		p.report(data, d)
	}
}

// nearestFlags returns the polled reads that lie nearest to a load, and the bytes between them and it.
func (p *pass) nearestFlags(spin *flow.Spin, data int) (flags []int, gap int) {
	gap = math.MaxInt
	for _, test := range spin.Tests {
		for _, flag := range test.Reads {
			between := math.MaxInt
			if bytes, ok := p.Distance(data, flag); ok {
				between = max(0, bytes-int(p.Insts[flag].Op.Bytes), -bytes-int(p.Insts[data].Op.Bytes))
			} else if p.InLDS(data) != p.InLDS(flag) {
				continue
			}
			if between < gap {
				flags, gap = nil, between
			}
			if between == gap {
				flags = append(flags, flag)
			}
		}
	}
	return flags, gap
}
