package audit

import (
	"slices"

	"github.com/wavecheck/wavecheck/internal/gpu/codeobj"
	"github.com/wavecheck/wavecheck/internal/static/flow"
)

// callGraph lists the direct calls of each function.
type callGraph map[*codeobj.Function][]call

type call struct {
	caller *codeobj.Function
	lanes  flow.Lanes
}

func findCalls(o *codeobj.Object) callGraph {
	graph := callGraph{}
	var f flow.Func
	for _, caller := range o.Functions {
		f.Load(o, caller)
		for _, i := range f.Calls() {
			if callee := f.Callee(i); callee != nil {
				graph[callee] = append(graph[callee], call{caller, f.Lanes(i)})
			}
		}
	}
	return graph
}

// entersAlone reports whether a function is called, and only ever by one lane at a time.
func (g callGraph) entersAlone(f *codeobj.Function, known map[*codeobj.Function]bool) bool {
	if _, seen := known[f]; !seen {
		known[f] = true // recursion adds no lanes
		known[f] = len(g[f]) > 0 && !slices.ContainsFunc(g[f], func(c call) bool {
			return c.lanes != flow.Single && !g.entersAlone(c.caller, known)
		})
	}
	return known[f]
}
