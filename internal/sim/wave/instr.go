package wave

import (
	"strings"

	"github.com/wavecheck/wavecheck/internal/gpu/access"
	"github.com/wavecheck/wavecheck/internal/gpu/isa"
	"github.com/wavecheck/wavecheck/internal/sim/wave/matrix"
)

// Class says what the caller must do about an instruction.
type Class uint8

// The classes. Execute only moves past those from Wait to Trap.
const (
	Compute Class = iota // Execute does all of it
	Counted              // likewise, but only a wait on Access.Counter covers its destination
	Memory               // a load, store or atomic: Prepare, Issue, Deliver
	Wait
	Cache
	Barrier
	BarrierSignal
	BarrierWait
	End
	Trap        // a trap, or the first instruction of __assert_fail
	Unsupported // Execute returns the reason
)

// Instr is an instruction that is ready to run. Its Addr is the object's own address.
type Instr struct {
	run    func(x *alu, in *Instr) error
	next   *Instr
	target *Instr
	Class  Class

	// indexes is set if the registers that it really uses depend on M0.
	indexes    bool
	readsClock bool
	shuffle    shuffle // which lanes of one source it reads, if not each lane's own
	// wholeWave holds the operands that it uses in every lane, active or not.
	wholeWave []isa.Operand
	keepsPart bool // of its result, in a way that the operand does not show
	touched   RegSet
	loaded    [2]regWord // its Destination
	parts     []part     // of a vector operation

	destination   isa.Operand // of a memory instruction
	transpose     *matrix.Transpose
	flushesAtomic bool // its f32 addition treats denormals in global memory as zero

	isa.Inst
	Access access.Access

	function *function // nil for a synthetic instruction
	index    int
}

func (in *Instr) jumps() bool { return in.Op.Class >= isa.Branch && in.Op.Class <= isa.AddPC }

// compile gives an instruction its class and its semantics.
func (p *Program) compile(in *Instr) {
	in.Access = access.Of(p.object.Target, &in.Inst)
	in.run = moveOn
	var err error
	switch op := in.Op; {
	case op.IsAccess():
		err = p.compileAccess(in)
	case op.Class == isa.Permute:
		err = p.compilePermute(in)
	case op.MatrixProduct:
		err = p.compileProduct(in)
	case op.Unit == isa.VectorUnit && op.Class != isa.Nop && op.Class != isa.Halt:
		err = p.compileVector(in)
	case op.Class == isa.ALU, op.Class == isa.Other:
		err = p.compileScalar(in)
	default:
		err = p.compileControl(in)
	}
	if err != nil {
		in.fail(err)
	}
	in.loaded = regWordsOf(in.Destination())
}

func moveOn(*alu, *Instr) error { return nil }

func (in *Instr) fail(err error) {
	in.Class = Unsupported
	in.run = func(*alu, *Instr) error { return err }
}

// unsupported names an instruction, and what about it is not implemented if the rest is.
func unsupported(in *Instr, detail ...string) error {
	name := in.Op.Mnemonic
	if in.Op.Class == isa.Unknown {
		name = "the undecoded instruction " + in.String()
	}
	return &UnsupportedError{strings.Join(append([]string{name}, detail...), " ")}
}
