package wave

import (
	"fmt"
	"slices"
	"sort"
	"sync"
	"sync/atomic"

	"github.com/wavecheck/wavecheck/internal/gpu/codeobj"
	"github.com/wavecheck/wavecheck/internal/gpu/isa"
	"github.com/wavecheck/wavecheck/internal/gpu/target"
)

// Program is the code of one object, loaded at one base, for one wave size. A function is decoded and compiled
// once, when a wave first enters it. A Program is safe for concurrent use.
type Program struct {
	object  *codeobj.Object
	decoder *isa.Decoder
	family  target.Family
	base    uint64
	lanes   int

	references func() map[uint64]*codeobj.Variable

	functions sync.Map // *function by address
	// recent holds where calls and returns have gone, since code that is not inlined does little else.
	recent [1024]atomic.Pointer[Instr]

	compiling sync.Mutex
	constants map[uint32]*row
}

// NewProgram prepares to run an object's code in waves of 32 or 64 lanes.
func NewProgram(o *codeobj.Object, base uint64, waveSize int) *Program {
	return &Program{
		object: o, decoder: isa.NewDecoder(o.Target, waveSize), family: o.Target.Family, base: base, lanes: waveSize,
		constants: map[uint32]*row{}, references: sync.OnceValue(o.References),
	}
}

// function is one compiled function.
type function struct {
	instrs    []Instr
	registers [2]int // how many VGPRs and AGPRs it names
	// live holds the registers that matter before each instruction. Only Hash needs it.
	live func() []liveSet
	// anchors holds one for each instruction. Only an access to a variable needs it.
	anchors func() []anchor
	program *Program
}

// instrAt returns the instruction at one of the object's own addresses, or one that faults.
func (p *Program) instrAt(address uint64) *Instr {
	recent := &p.recent[address/4%uint64(len(p.recent))]
	if in := recent.Load(); in != nil && in.Addr == address {
		return in
	}
	if f := p.functionAt(address); f != nil {
		if in := f.find(address); in != nil {
			recent.Store(in)
			return in
		}
	}
	in := p.synthetic(address)
	in.fail(&FaultError{fmt.Sprintf("jump to %#x, which is not an instruction of the code object", p.base+address)})
	return in
}

func (f *function) find(address uint64) *Instr {
	i := sort.Search(len(f.instrs), func(i int) bool { return f.instrs[i].Addr >= address })
	if i == len(f.instrs) || f.instrs[i].Addr != address {
		return nil
	}
	return &f.instrs[i]
}

func (p *Program) functionAt(address uint64) *function {
	source := p.object.FunctionAt(address)
	if source != nil {
		address = source.Address
	} else if s := p.object.SectionAt(address); s == nil || !s.Executable || address%4 != 0 {
		return nil
	}
	f, ok := p.functions.Load(address)
	if !ok {
		p.compiling.Lock()
		defer p.compiling.Unlock()
		if f, ok = p.functions.Load(address); !ok {
			if source == nil {
				source = p.unnamedFunction(address)
			}
			f = p.compileFunction(source)
			p.functions.Store(address, f)
		}
	}
	return f.(*function)
}

// unnamedFunction delimits code that no symbol covers, as in a stripped object. It runs to the first
// instruction past which control neither falls nor branches.
func (p *Program) unnamedFunction(address uint64) *codeobj.Function {
	code, end := p.object.Bytes(address), address
	var in isa.Inst
	for reached := address; end <= reached && end-address < uint64(len(code)); end = in.Next() {
		p.decoder.Decode(&in, code[end-address:], end)
		if target, ok := in.Target(); ok && in.Op.Class != isa.Call {
			reached = max(reached, target)
		}
		if !slices.Contains([]isa.Class{isa.Branch, isa.SetPC, isa.AddPC, isa.End, isa.Halt, isa.Unknown}, in.Op.Class) {
			reached = max(reached, in.Next())
		}
	}
	return &codeobj.Function{Address: address, Code: code[:end-address]}
}

func (p *Program) compileFunction(source *codeobj.Function) *function {
	insts := p.decoder.Append(nil, source.Code, source.Address)
	if source.FailsAssertion() {
		insts = insts[:1]
	}
	f := &function{instrs: make([]Instr, len(insts)), program: p}
	f.anchors = sync.OnceValue(func() []anchor { return p.findAnchors(source) })
	f.live = sync.OnceValue(func() []liveSet { return p.liveness(f, nil) })
	for i := range insts {
		f.instrs[i] = Instr{Inst: insts[i], function: f, index: i}
	}
	for i := range f.instrs {
		in := &f.instrs[i]
		p.link(f, in)
		f.noteRegisters(in)
		p.compile(in)
	}
	f.checkRegisterBanks()
	f.noteIndexing()
	if source.FailsAssertion() {
		f.instrs[0].Class, f.instrs[0].run = Trap, moveOn
		f.registers[0] = assertionArguments
	}
	p.markWaitStates(f, insts)
	return f
}

func (p *Program) link(f *function, in *Instr) {
	if in.index+1 < len(f.instrs) {
		in.next = &f.instrs[in.index+1]
	} else {
		in.next = p.successor(f, in.Next())
	}
	if address, ok := in.Target(); ok {
		in.target = p.successor(f, address)
	}
}

// successor returns the instruction at an address, or one that jumps there if it is not in this function.
func (p *Program) successor(f *function, address uint64) *Instr {
	if in := f.find(address); in != nil {
		return in
	}
	// It sits just below its target, so that taking it never counts as a second backward jump.
	in := p.synthetic(address - 1)
	in.run = func(x *alu, _ *Instr) error {
		x.jump(x.program.base + address)
		return nil
	}
	return in
}

// synthetic returns an instruction that is not in the code.
func (p *Program) synthetic(address uint64) *Instr {
	in := new(Instr)
	p.decoder.Decode(&in.Inst, nil, address)
	return in
}

func (f *function) noteRegisters(in *Instr) {
	var buffer [2 * isa.MaxRegs]isa.Operand
	for _, o := range in.Writes(in.Reads(buffer[:0])) {
		in.touched.Add(o)
		if isVector(o) {
			count := &f.registers[fileIndex(o.File)]
			*count = max(*count, int(o.Reg)+int(o.Count))
		}
	}
}

// checkRegisterBanks refuses the jumps across which s_set_vgpr_msb differs, since the decoder follows it in
// address order only. The compiler resets it at the end of each block.
func (f *function) checkRegisterBanks() {
	banks := make([]uint8, len(f.instrs))
	for i := range len(f.instrs) - 1 {
		if banks[i+1] = banks[i]; f.instrs[i].Op.Name == "s_set_vgpr_msb" {
			banks[i+1] = uint8(f.instrs[i].Imm())
		}
	}
	for i := range f.instrs {
		in := &f.instrs[i]
		var expected uint8
		if in.target != nil && in.target.function == f {
			expected = banks[in.target.index]
		}
		if in.jumps() && banks[i] != expected {
			in.fail(unsupported(in, "across a change of s_set_vgpr_msb"))
		}
	}
}

// constant returns a row that holds one value in every lane, and is never written.
func (p *Program) constant(value uint32) *row {
	r := p.constants[value]
	if r == nil {
		r = new(row)
		fill(r, value)
		p.constants[value] = r
	}
	return r
}

func isVector(o isa.Operand) bool { return o.File == isa.Vector || o.File == isa.Accum }
