// Package syncdiff lists the synchronising accesses of compiled functions, and finds what changed between two builds.
//
// Instructions cannot be paired one to one across builds, since compilers unroll, merge and move them. So accesses
// are put in groups by what they touch, and each property is compared by how many sites of a group have it.
package syncdiff

import (
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/wavecheck/wavecheck/internal/gpu/codeobj"
	"github.com/wavecheck/wavecheck/internal/gpu/target"
)

// Build is the synchronisation of one code object. It does not keep the object alive.
type Build struct {
	input     string
	target    *target.Target
	targetID  string
	functions []*function
	// widePolls holds the variables that some function polls with more than one word at a time.
	widePolls map[string]bool
}

// function is the graph of what one function does to memory.
type function struct {
	build     *Build
	symbol    string
	address   uint64
	isKernel  bool
	waveSize  int
	undecoded int
	blocks    []block // the first is the entry, and the last an empty exit

	// otherCode and syncCode hash the operations that do not synchronise, and the instructions that do.
	otherCode, syncCode uint64
	// isCalled is set if another function calls this one by name.
	isCalled bool
	// isOneWave is set for a kernel whose workgroup has no second wave.
	isOneWave bool
	// inlinedBlocks counts the blocks that inlining its callees would add, up to largestGraph.
	inlinedBlocks int
	measured      bool
}

// block is a run of steps, of which only the last can be a call.
type block struct {
	steps []step
	next  []int32
	call  *call
}

type call struct {
	at        step              // only its place
	callee    *function         // nil if it goes through a pointer
	arguments map[string]string // the objects that the argument registers point into
}

// Read finds the synchronisation of every function of an object.
func Read(o *codeobj.Object) *Build {
	b := &Build{input: o.Input, target: o.Target, targetID: o.TargetID, widePolls: map[string]bool{}}
	bySource := map[*codeobj.Function]*function{}
	for _, source := range o.Functions {
		bySource[source] = &function{build: b, symbol: codeobj.StableSymbol(source.Symbol), address: source.Address, isKernel: source.Kernel != nil}
		b.functions = append(b.functions, bySource[source])
	}
	var taken atomic.Int64
	var workers sync.WaitGroup
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			r := reader{functions: bySource}
			for i := int(taken.Add(1)) - 1; i < len(o.Functions); i = int(taken.Add(1)) - 1 {
				r.read(o, o.Functions[i])
			}
		})
	}
	workers.Wait()
	for _, fn := range b.functions {
		b.link(fn)
		fn.measure()
	}
	return b
}

// link records what a function says about the rest of its build.
func (b *Build) link(fn *function) {
	for _, block := range fn.blocks {
		if c := block.call; c != nil && c.callee != nil && c.callee != fn {
			c.callee.isCalled = true
		}
		for _, s := range block.steps {
			if s.is(polled|inVariable) && s.extent > wordBytes {
				b.widePolls[s.object] = true
			}
		}
	}
}

func (fn *function) name() string { return codeobj.Demangle(fn.symbol) }

func (fn *function) shortName() string { return (&codeobj.Function{Symbol: fn.symbol}).ShortName() }
