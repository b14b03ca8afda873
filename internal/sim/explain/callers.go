package explain

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/gpu/codeobj"
)

// callers gives a line for each operation that the remedies name within a helper, with the calls that lead to it.
// A library makes all its atomics in one place, and their orders and scopes are chosen on the way there.
func (x *explainer) callers(remedies []finding.Remedy) (text string) {
	for _, r := range remedies {
		places := []finding.Place{r.At}
		if r.Action == finding.AddBarrier || r.Action == finding.AddFence {
			places = []finding.Place{r.Other, r.At}
		}
		for _, p := range places {
			if line := x.callersOf(p); !strings.Contains(text, line) {
				text += line
			}
		}
	}
	return text
}

func (x *explainer) callersOf(p finding.Place) string {
	i := slices.IndexFunc(x.evidence, func(e *event) bool { return e != nil && e.Instr != nil && e.where() == p })
	if i < 0 {
		return ""
	}
	frames := framesOf(x.evidence[i].Actor, x.evidence[i].Instr)
	own := slices.IndexFunc(frames, func(f codeobj.Frame) bool { return f.Location == p.Location })
	var calls []string
	for _, f := range frames[own+1:] {
		if own >= 0 && f.Line != 0 && f.Location != p.Location && !f.InRuntime() {
			calls = append(calls, fmt.Sprintf("%s:%d", filepath.Base(f.File), f.Line))
		}
	}
	if calls == nil {
		return ""
	}
	return fmt.Sprintf("\n%s is called from %s", p, strings.Join(slices.Compact(calls), ", from "))
}
