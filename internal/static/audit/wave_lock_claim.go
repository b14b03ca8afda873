package audit

import (
	"slices"

	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/gpu/isa"
	"github.com/wavecheck/wavecheck/internal/static/flow"
)

// judgeClaim judges a loop in which the lanes that lost a word to another wait for the winner to write it again.
func (p *pass) judgeClaim(spin *flow.Spin, poll int) {
	if spin.Bounded {
		return
	}
	if p.tries == nil {
		p.tries = append([]int{}, p.filter(p.triesOnce)...)
	}
	const nearest = 16
	for _, claim := range around(p.tries, poll, nearest) {
		if !p.Dominates(claim, poll) || !p.Overlap(poll, claim) && !p.MayAlias(poll, claim) ||
			p.Lanes(claim) == flow.Single || p.Distinct(p.Address(claim)) {
			continue
		}
		writes := p.winnersWrites(claim)
		early := slices.ContainsFunc(writes, func(i int) bool { return p.leadsTo(claim, i, poll) && p.leadsTo(i, poll, claim) })
		late := slices.ContainsFunc(writes, func(i int) bool { return p.leadsTo(poll, i, claim) })
		if late && !early && !p.runsAlone() {
			p.report(poll, laneDeadlock.doubted(finding.Warning, "it hangs if one lane claims the word that another then waits for"))
		}
	}
}

// triesOnce reports whether instruction i is a swap that may take a word, and that no loop repeats until it does.
func (p *pass) triesOnce(i int) bool {
	in := &p.Insts[i]
	return (in.Op.Atomic == isa.AtomicCmpSwap || in.Op.Atomic == isa.AtomicSwap) && in.Returns() && p.takes(i) && !p.isAttempt(i)
}

// winnersWrites returns the writes to a claimed word whose lanes the outcome of the claim chooses.
func (p *pass) winnersWrites(claim int) []int {
	isOutcome := func(v *flow.Value) bool { return v.Op == flow.Read && v.Inst == claim }
	return p.filter(func(i int) bool { return p.releases(i, claim) && !p.triesOnce(i) && p.Depends(isOutcome, p.Exec(i)) })
}

// leadsTo reports whether a path runs from one element of Memory to another without passing a third.
func (p *pass) leadsTo(from, to, avoiding int) (found bool) {
	p.Walk(func(i int) bool {
		found = found || i == to
		return !found && i != avoiding
	}, from)
	return found
}
