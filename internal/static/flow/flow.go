// Package flow works out the control flow, value flow and active lanes of one function.
//
// Loading a function decodes it and finds its blocks and loops. Everything else is computed when first asked
// for, since most of a library has nothing to do with synchronisation. Instructions and blocks are named by
// their index in Func.Insts and Func.Blocks.
package flow

import (
	"sort"

	"github.com/wavecheck/wavecheck/internal/gpu/access"
	"github.com/wavecheck/wavecheck/internal/gpu/codeobj"
	"github.com/wavecheck/wavecheck/internal/gpu/isa"
	"github.com/wavecheck/wavecheck/internal/gpu/target"
	"github.com/wavecheck/wavecheck/internal/gpu/waitstate"
)

// Func is one analysed function. It is not safe for concurrent use. The zero value is ready for Load.
type Func struct {
	Object *codeobj.Object
	Source *codeobj.Function
	Target *target.Target

	Insts   []isa.Inst
	Blocks  []Block // by address
	Loops   []*Loop // inner before outer
	Nesting int     // of the deepest loop

	// Memory lists the accesses, cache instructions, barriers, calls and whatever else takes a counter, by address.
	Memory    []int
	Undecoded int

	WaveSize int

	mode       mode
	castsStack bool // to flat pointers
	changedBy  map[*codeobj.Function]*placeSet
	summaries  []summary
	timings    []waitstate.Summary
	graph
	spills
	values
	follower
}

// New analyses a function of an object.
func New(o *codeobj.Object, source *codeobj.Function) *Func {
	f := new(Func)
	f.Load(o, source)
	return f
}

// Load is New in the memory of the previous function, whose instructions, loops and values become invalid.
func (f *Func) Load(o *codeobj.Object, source *codeobj.Function) {
	f.Object, f.Source, f.Target = o, source, o.Target
	f.WaveSize, f.mode = o.Target.WaveSize(), mode{target: o.Target, targetID: o.TargetID}
	if k := f.Kernel(); k != nil {
		f.WaveSize, f.mode.tgSplit = k.WaveSize(), k.TgSplit()
	}
	f.mode.waveSize = f.WaveSize
	f.values.reset()
	f.decode()
	f.findBlocks()
	f.orderBlocks()
	f.findLoops()
	if f.castsStack {
		f.changedBy = map[*codeobj.Function]*placeSet{}
		f.findLocals()
	}
}

// Kernel returns the kernel whose modes the function runs in: itself, or one that may call it. There may be none.
func (f *Func) Kernel() *codeobj.Kernel {
	if f.Source.Kernel == nil && len(f.Object.Kernels) > 0 {
		return f.Object.Kernels[0]
	}
	return f.Source.Kernel
}

// mode is what the meaning of an instruction depends on.
type mode struct {
	target   *target.Target
	targetID string
	waveSize int
	tgSplit  bool
}

func (m mode) meaningOf(in *isa.Inst) access.Access {
	a := access.Of(m.target, in)
	if m.tgSplit {
		return a.UnderTgSplit()
	}
	return a
}

// Access returns the meaning of instruction i.
func (f *Func) Access(i int) access.Access { return f.mode.meaningOf(&f.Insts[i]) }

// Index returns the instruction that starts at an address.
func (f *Func) Index(address uint64) (int, bool) { return f.indexAmong(address, 0, len(f.Insts)) }

func (f *Func) indexAmong(address uint64, first, end int) (int, bool) {
	i := first + sort.Search(end-first, func(i int) bool { return f.Insts[first+i].Addr >= address })
	return i, i < len(f.Insts) && f.Insts[i].Addr == address
}

// Reads reports whether instruction i brings a value from memory that other waves can write.
func (f *Func) Reads(i int) bool {
	in := &f.Insts[i]
	return in.Op.IsAccess() && in.Returns() && !f.IsPrivate(i)
}

// Writes reports whether instruction i is a store or an atomic on memory that other waves can read.
func (f *Func) Writes(i int) bool {
	class := f.Insts[i].Op.Class
	return (class == isa.Store || class == isa.Atomic) && !f.IsPrivate(i)
}

// resized returns s with n zero elements, in its own memory if that is large enough.
func resized[T any](s []T, n int) []T {
	return append(s[:0], make([]T, n)...)
}
