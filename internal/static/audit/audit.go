// Package audit judges machine code by rules that need no launch. Each rule has a file of its own.
package audit

import (
	"context"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/gpu/codeobj"
	"github.com/wavecheck/wavecheck/internal/static/flow"
)

// Result is what the rules found in some code objects. It refers to none of them.
type Result struct {
	Findings []finding.Finding
	Unjudged []Unjudged
	Counts

	groups []group // from which Findings are made
}

// Unjudged is a function that the rules could not be applied to, or not to all of it.
type Unjudged struct{ Function, Reason string }

// Counts says how much code was judged.
type Counts struct {
	Objects      int `json:"code_objects"`
	Functions    int `json:"functions"`
	Instructions int `json:"instructions"`
	Undecoded    int `json:"undecoded"`
}

// maxNesting bounds the times that an instruction is looked at, once for each loop around it.
const maxNesting = 256

var workspaces = sync.Pool{New: func() any { return new(flow.Func) }}

// Object applies every rule to every function of a code object.
func Object(ctx context.Context, o *codeobj.Object) (Result, error) {
	results := make([]Result, len(o.Functions), len(o.Functions)+1)
	calls := sync.OnceValue(func() callGraph { return findCalls(o) })
	var next atomic.Int64
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), len(o.Functions)) {
		workers.Go(func() {
			f := workspaces.Get().(*flow.Func)
			for k := next.Add(1) - 1; int(k) < len(o.Functions) && ctx.Err() == nil; k = next.Add(1) - 1 {
				f.Load(o, o.Functions[k])
				results[k] = judge(f, calls)
			}
			f.Object, f.Source = nil, nil // or the pool would keep the whole object alive
			workspaces.Put(f)
		})
	}
	workers.Wait()
	all := gather(append(results, Result{Counts: Counts{Objects: 1}}))
	for k := range all.groups {
		all.groups[k].locateRemedy(o)
	}
	return all.worded(), ctx.Err()
}

func judge(f *flow.Func, calls func() callGraph) Result {
	result := Result{Counts: Counts{Functions: 1, Instructions: len(f.Insts), Undecoded: f.Undecoded}}
	skip := func(reason string) {
		result.Unjudged = append(result.Unjudged, Unjudged{f.Object.String() + ": " + f.Source.Name(), reason})
	}
	if f.Undecoded > 0 {
		skip("instructions that do not decode on " + f.Target.Name)
	}
	if f.Nesting > maxNesting {
		skip(fmt.Sprintf("loops nested over %d deep", maxNesting))
		return result
	}
	p := &pass{Func: f, calls: calls}
	for _, rule := range Rules() {
		rule.check(p)
		p.file(rule)
	}
	result.groups = p.groups
	return result
}
