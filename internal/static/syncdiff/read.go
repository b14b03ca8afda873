package syncdiff

import (
	"hash/maphash"
	"slices"

	"github.com/wavecheck/wavecheck/internal/gpu/access"
	"github.com/wavecheck/wavecheck/internal/gpu/codeobj"
	"github.com/wavecheck/wavecheck/internal/gpu/isa"
	"github.com/wavecheck/wavecheck/internal/static/flow"
)

// reader turns functions into graphs of steps, one after another.
type reader struct {
	flow.Func
	functions map[*codeobj.Function]*function

	fn         *function
	steps      []step
	sources    []int // the instruction of each step
	parameters []parameter
	loads      []flow.Flight // those that fill registers
}

var seed = maphash.MakeSeed()

func combine[T comparable](hash uint64, value T) uint64 {
	return maphash.Comparable(seed, struct {
		hash  uint64
		value T
	}{hash, value})
}

func (r *reader) read(o *codeobj.Object, source *codeobj.Function) {
	r.Load(o, source)
	r.fn, r.steps, r.sources, r.parameters = r.functions[source], r.steps[:0], r.sources[:0], nil
	r.fn.waveSize, r.fn.undecoded = r.WaveSize, r.Undecoded
	if k := source.Kernel; k != nil {
		metadata, err := k.Metadata()
		r.fn.isOneWave = err == nil && metadata.MaxWorkgroupSize > 0 && metadata.MaxWorkgroupSize <= r.WaveSize
	}
	r.findSteps()
	for k := range r.steps {
		if s := &r.steps[k]; s.kind != wait || s.deliberate != 0 {
			r.locate(s, r.sources[k])
		}
	}
	r.markLoops()
	r.findExtents()
	r.attachFences()
	r.findBlocks()
}

func (r *reader) findSteps() {
	needed := r.neededWaits()
	var otherCode maphash.Hash
	otherCode.SetSeed(seed)
	for i := range r.Insts {
		in := &r.Insts[i]
		switch class := in.Op.Class; {
		case class == isa.Wait:
			r.addWait(i, needed[i])
		case class == isa.Cache:
			r.addMaintenance(i)
		case class == isa.Barrier, class == isa.BarrierSignal:
			r.add(i, barrier, access.Access{Scope: access.Workgroup})
		case class != isa.Nop && class != isa.Halt:
			_, _ = otherCode.WriteString(in.Op.Name)
			if in.Op.IsAccess() && !r.IsPrivate(i) && !r.PointsToStack(i) && !r.readsArgument(i) {
				r.addAccess(i)
			}
		}
	}
	r.fn.otherCode = otherCode.Sum64()
}

func (r *reader) add(i int, k kind, meaning access.Access) *step {
	s := step{kind: k, meaning: meaning}
	if k != wait || meaning.Waits != (access.Waits{}) {
		r.fn.syncCode = combine(combine(r.fn.syncCode, k), meaning)
	}
	r.steps, r.sources = append(r.steps, s), append(r.sources, i)
	return &r.steps[len(r.steps)-1]
}

func (r *reader) addMaintenance(i int) {
	meaning := r.Access(i)
	if meaning.WritesBack != 0 {
		r.add(i, writeBack, meaning)
	}
	if meaning.Invalidates != 0 {
		r.add(i, invalidate, meaning)
	}
}

func (r *reader) addAccess(i int) {
	in := &r.Insts[i]
	s := r.add(i, load+kind(in.Op.Class-isa.Load), r.Access(i))
	s.atomic, s.bytes = in.Op.Atomic, in.Op.Bytes
	if s.kind == readModifyWrite && in.Op.Unit == isa.VectorMemory {
		s.meaning.Scope = s.meaning.Stated
	}
	if s.kind == readModifyWrite || r.isMarked(i) {
		s.traits |= marked
	}
	if in.Op.Unit == isa.ScalarMemory {
		s.traits |= scalar
	}
	if s.atomic == isa.AtomicSwap && !in.Returns() {
		s.traits |= blindSwap
	}
	if r.LoopOf(i) != nil {
		s.traits |= inLoop
	}
	r.findObject(s, i)
}

// isMarked reports whether the policy of access i differs from a plain one's.
func (r *reader) isMarked(i int) bool {
	plain := r.Insts[i]
	plain.Policy = isa.Policy{}
	return access.Of(r.Target, &plain) != access.Of(r.Target, &r.Insts[i])
}

// locate says where a step comes from. Of the many waits, only those that are fences need that.
func (r *reader) locate(s *step, i int) {
	in := &r.Insts[i]
	frames := r.Object.Frames(in.Addr)
	s.origin = &origin{function: r.fn, address: in.Addr, location: codeobj.OwnLine(frames)}
	if len(frames) > 0 && s.location.Line == 0 {
		s.location = r.Object.Location(in.Addr)
	}
	if at := slices.IndexFunc(frames, func(f codeobj.Frame) bool { return f.Location == s.location }); at >= 0 {
		s.column = int32(frames[at].Column)
	}
	copy(s.code[:], r.Source.Code[in.Addr-r.Source.Address:])
	if len(frames) == 0 || slices.ContainsFunc(frames, func(f codeobj.Frame) bool { return f.Line == 0 }) {
		s.position = combine(0, in.Addr)
		return
	}
	for _, frame := range frames {
		s.position = combine(s.position, frame)
	}
	s.line = int32(frames[len(frames)-1].Line)
}

// stepOf returns the last step of instruction i, or nil.
func (r *reader) stepOf(i int) *step {
	if after, _ := slices.BinarySearch(r.sources, i+1); after > 0 && r.sources[after-1] == i {
		return &r.steps[after-1]
	}
	return nil
}

func (r *reader) mark(i int, t traits) {
	if s := r.stepOf(i); s != nil {
		s.traits |= t
	}
}

func (r *reader) markLoops() {
	for _, retry := range r.Retries() {
		if s := r.stepOf(retry.Inst); s != nil {
			emulation, _ := r.Emulates(retry)
			s.traits, s.emulates = s.traits|retried, emulation.Name
		}
	}
	for _, spin := range r.Spins() {
		for _, test := range spin.Tests {
			for _, i := range test.Reads {
				r.mark(i, polled)
				if !spin.Bounded {
					r.mark(i, polledForever)
				}
			}
		}
	}
}

// findExtents looks for each access's nearest neighbour in memory among those near it in the code.
func (r *reader) findExtents() {
	const window, widest = 24, 16
	for k := range r.steps {
		s := &r.steps[k]
		s.extent = s.bytes
		if s.kind > store || s.bytes >= widest {
			continue
		}
		nearest := widest + 1
		for other := max(0, k-window); other < min(len(r.steps), k+window); other++ {
			if piece := &r.steps[other]; piece.kind == s.kind && piece.object == s.object {
				distance, known := r.Distance(r.sources[other], r.sources[k])
				if known && (distance >= int(s.bytes) || -distance >= int(piece.bytes)) {
					nearest = min(nearest, max(int(s.bytes), distance+int(piece.bytes))-min(0, distance))
				}
			}
		}
		if nearest <= widest {
			s.extent = uint8(nearest)
		}
	}
}

// findBlocks copies the steps into the function's graph. A call ends its block, and the rest becomes a new one.
func (r *reader) findBlocks() {
	steps := slices.Clone(r.steps)
	between := func(first, end int) []step {
		from, _ := slices.BinarySearch(r.sources, first)
		to, _ := slices.BinarySearch(r.sources, end)
		return steps[from:to]
	}
	blocks := make([]block, len(r.Blocks), len(r.Blocks)+1)
	var returning []int
	for b, source := range r.Blocks {
		first := source.First
		for _, i := range r.callsIn(b) {
			blocks[b] = block{steps: between(first, i), next: []int32{int32(len(blocks))}, call: r.callAt(i)}
			b, first, blocks = len(blocks), i, append(blocks, block{})
		}
		blocks[b].steps = between(first, source.End)
		for _, succ := range source.Succs {
			blocks[b].next = append(blocks[b].next, int32(succ))
		}
		if len(source.Succs) == 0 && !r.Aborts(source.End-1) {
			returning = append(returning, b)
		}
	}
	for _, b := range returning {
		blocks[b].next = []int32{int32(len(blocks))}
	}
	r.fn.blocks = append(blocks, block{})
}

// callsIn returns the calls of a block, the jump with which it may leave for another function included.
func (r *reader) callsIn(b int) (calls []int) {
	for _, i := range r.MemoryIn(b) {
		if r.Insts[i].Op.Class == isa.Call {
			calls = append(calls, i)
		}
	}
	if last := r.Blocks[b].End - 1; len(r.Blocks[b].Succs) == 0 && r.Callee(last) != nil {
		calls = append(calls, last)
	}
	return calls
}

func (r *reader) callAt(i int) *call {
	c := &call{callee: r.functions[r.Callee(i)]}
	if c.callee != nil {
		r.locate(&c.at, i)
		c.arguments = r.arguments(i)
	}
	return c
}
