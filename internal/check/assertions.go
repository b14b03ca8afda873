package check

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"sync/atomic"

	"github.com/wavecheck/wavecheck/internal/load/toolchain"

	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/finding/source"
	"github.com/wavecheck/wavecheck/internal/gpu/codeobj"
	"github.com/wavecheck/wavecheck/internal/gpu/isa"
	"github.com/wavecheck/wavecheck/internal/sim/model"
	"github.com/wavecheck/wavecheck/internal/sim/search"
	"github.com/wavecheck/wavecheck/internal/sim/wave"
	"github.com/wavecheck/wavecheck/internal/static/flow"
)

// assertions knows the source lines at which the code of a launch asserts.
type assertions struct {
	object *codeobj.Object
	first  finding.Location
	lines  map[finding.Location]bool
	// tests holds the instructions that work out whether one fails.
	tests    map[uint64]bool
	branches map[uint64]bool
	files    map[string]bool           // of the user's own code
	compiled map[finding.Location]bool // the lines that have instructions
	seen     map[*codeobj.Function]bool
	reached  atomic.Bool
}

func findAssertions(m *model.Machine, o *codeobj.Object) *assertions {
	a := &assertions{
		object: o, lines: map[finding.Location]bool{}, compiled: map[finding.Location]bool{},
		files: map[string]bool{}, seen: map[*codeobj.Function]bool{}, tests: map[uint64]bool{}, branches: map[uint64]bool{},
	}
	for _, d := range m.Dispatches() {
		a.scan(d.Kernel.Function)
	}
	return a
}

func (a *assertions) scan(function *codeobj.Function) {
	if function == nil || a.seen[function] || function.FailsAssertion() {
		return
	}
	a.seen[function] = true
	f := flow.New(a.object, function)
	a.files[a.object.Location(function.Address).File] = true
	for i := range f.Insts {
		at := a.object.Location(f.Insts[i].Addr)
		a.compiled[finding.Location{File: at.File, Line: at.Line}] = true
		if callee := f.Callee(i); f.Aborts(i) || callee.FailsAssertion() {
			a.note(f, i)
		} else {
			a.scan(callee)
		}
	}
}

// note records the instruction that fails an assertion, with those of its line and the branches that lead to it.
// A compiler may give the first a wrong line, and merge the last with others, so either shows that a run has come here.
func (a *assertions) note(f *flow.Func, fails int) {
	at := a.object.Location(f.Insts[fails].Addr)
	if len(a.lines) == 0 {
		a.first = at
	}
	if !a.lines[at] {
		a.lines[at] = true
		for i := range f.Insts {
			if address := f.Insts[i].Addr; at.Line == 0 || a.object.Location(address) == at {
				a.tests[address] = true
			}
		}
	}
	a.noteBranchesTo(f, f.BlockOf(fails))
}

// noteBranchesTo looks through the blocks that only pass a decision on.
func (a *assertions) noteBranchesTo(f *flow.Func, block int) {
	for _, from := range f.Blocks[block].Preds {
		b := &f.Blocks[from]
		if last := f.Insts[b.End-1].Addr; !a.branches[last] {
			a.tests[last], a.branches[last] = true, true
			if b.End-b.First == 1 || len(b.Succs) == 1 {
				a.noteBranchesTo(f, from)
			}
		}
	}
}

func (a *assertions) watch(_ model.Actor, in *wave.Instr, lanes uint64) {
	if a.tests[in.Addr] && (lanes != 0 || in.Op.Unit != isa.VectorUnit) {
		a.reached.Store(true)
	}
}

var assertCall = regexp.MustCompile(`(?m)^[^/]*\bassert\s*\(`)

// areRemoved reports whether NDEBUG is defined, and the kernel's own file has assertions for it to remove.
func (a *assertions) areRemoved() bool {
	if !slices.ContainsFunc(a.object.Variables, func(v *codeobj.Variable) bool { return v.Symbol == toolchain.NDEBUGSymbol }) {
		return false
	}
	sources := source.Files{}
	for file := range a.files {
		if slices.ContainsFunc(sources.Lines(file), assertCall.MatchString) {
			return true
		}
	}
	return false
}

// isAnyProved reports whether the compiler has removed an assertion from the code of the launch. Runs may well reach that one.
func (a *assertions) isAnyProved() bool {
	sources, kept := source.Files{}, map[finding.Location]bool{}
	for at := range a.lines {
		kept[finding.Location{File: at.File, Line: at.Line}] = true
	}
	for file := range a.files {
		// A definition runs from one line that is not indented to the next, but for its closing brace.
		isCompiled, hasRemoved := false, false
		for i, text := range sources.Lines(file) {
			if startsDefinition.MatchString(text) {
				isCompiled, hasRemoved = false, false
			}
			at := finding.Location{File: file, Line: i + 1}
			isCompiled, hasRemoved = isCompiled || a.compiled[at], hasRemoved || !kept[at] && assertCall.MatchString(text)
			if isCompiled && hasRemoved {
				return true
			}
		}
	}
	return false
}

var startsDefinition = regexp.MustCompile(`^[^\s{}#]`)

// judgeAssertions says what a verified launch has checked, and warns if its assertions had no part in that.
func (c *checker) judgeAssertions(ctx context.Context, cold *inquiry) {
	m := cold.search.Machine
	a := findAssertions(m, c.plan.Object)
	f := finding.Finding{
		Kind: finding.NothingAsserted, Severity: finding.Warning, Sites: []finding.Site{},
		Target: c.result.Target, TargetID: c.result.TargetID, Input: c.result.File,
	}
	switch {
	case len(a.lines) == 0 && a.areRemoved():
		f.Location, f.Message, f.Cause = c.spec.Kernel().Declaration(), "no assertion was checked", "NDEBUG has removed them"
		f.Advise(finding.Remedy{Action: finding.KeepAssertions})
	case len(a.lines) == 0:
		return
	case c.mayReach(ctx, cold, a):
		c.result.Checked = append(c.result.Checked, "assertions")
		return
	case a.isAnyProved():
		return
	default:
		f.Location, f.Message, f.Cause = a.first, "no assertion was checked", "no run of this launch reaches this one, or any other"
		f.Advise(finding.Remedy{Action: finding.ReachAssertion})
	}
	c.result.Findings = append(c.result.Findings, f)
}

var errReached = errors.New("an assertion was reached")

// mayReach samples first, since watching every instruction slows a search down.
func (c *checker) mayReach(ctx context.Context, cold *inquiry, a *assertions) bool {
	q := c.newInquiry("looking for an assertion", cold.search.Machine, cold.search.Knowledge)
	q.found.Intents, q.found.Accepts = nil, func(*search.Failure) bool { return true }
	q.scout.Executed, q.search.Executed = a.watch, a.watch
	if q.scout.Round(ctx); a.reached.Load() {
		return true
	}
	q.search.Between = func() error {
		if a.reached.Load() {
			return errReached
		}
		return nil
	}
	return q.search.Run(ctx) != nil || a.reached.Load() || q.found.Has(finding.Assertion)
}
