package isa

// Opcode is one operation in one encoding of one target. Compare opcodes by Name or Class, not by pointer.
type Opcode struct {
	// Mnemonic is the target's own spelling, without _e32, _e64, _dpp or _sdwa.
	Mnemonic string
	// Name is the same for one operation on every family: its spelling on gfx1201, or on the newest family
	// that has it, without dual_. So s_add_u32 is s_add_co_u32, and gfx9's v_add_u32 is v_add_nc_u32.
	Name string

	Class  Class
	Unit   Unit
	Cond   Cond // what a CondBranch tests
	Packed bool // op_sel and op_sel_hi choose each source's halves (v_pk_*, v_fma_mix*)
	// MatrixProduct is set for MFMA, WMMA and their sparse forms, which use every lane whatever EXEC holds.
	MatrixProduct bool

	ReadsSCC  bool
	WritesSCC bool

	Space      Space
	Bytes      uint8 // moved for each lane and address; 0 if more than the address decides (format, addtid)
	Signed     bool  // a load of under 4 bytes is sign-extended
	D16        Half  // the half that a d16 load fills, or that a d16_hi store takes
	TwoAddress bool  // an LDS form that uses both Offset and Offset2
	Transposes bool  // a load hands its elements to other lanes
	Async      bool  // a load into LDS with a counter of its own; Data holds the LDS address
	Atomic     AtomicOp
	AtomicType AtomicType

	form form
}

// Class is what kind of thing an instruction does.
type Class uint8

// The classes.
const (
	Unknown       Class = iota // did not decode
	ALU                        // computes registers from registers, s_getreg and s_getpc included
	Nop                        // a hint with no effect on results: s_nop, s_delay_alu, s_wait_alu, s_clause, prefetches
	Sleep                      // s_sleep
	Branch                     // s_branch
	CondBranch                 // s_cbranch_*
	Call                       // s_call_b64, s_swappc_b64
	SetPC                      // s_setpc_b64: a return, a long branch or a tail call
	AddPC                      // s_add_pc_i64
	End                        // s_endpgm
	Trap                       // s_trap
	Halt                       // s_sethalt, s_setkill, s_code_end
	Wait                       // s_waitcnt* and s_wait_*cnt, s_wait_idle
	Barrier                    // s_barrier
	BarrierSignal              // s_barrier_signal*
	BarrierWait                // s_barrier_wait
	Message                    // s_sendmsg*, s_memtime and s_memrealtime: on the scalar counter, but no access
	Load
	Store
	Atomic
	Cache   // invalidates or writes back
	Permute // ds_swizzle, ds_permute and ds_bpermute: on the LDS counter, but no access
	Other   // changes other state: s_setreg, s_set_gpr_idx, named barriers, exports, GWS
)

// Unit is the part of the processor that takes an instruction.
type Unit uint8

// The units. All but ScalarUnit and ScalarMemory obey EXEC.
const (
	ScalarUnit Unit = iota
	VectorUnit
	ScalarMemory
	VectorMemory
	LDSUnit
	ExportUnit
)

// Cond is the condition of a branch.
type Cond uint8

// The conditions.
const (
	NoCond Cond = iota
	IfSCC0
	IfSCC1
	IfVCCZ
	IfVCCNZ
	IfEXECZ
	IfEXECNZ
	IfDebug // taken only under a debugger
)

// Space is how a memory instruction forms its address.
type Space uint8

// The spaces.
const (
	NoSpace Space = iota
	Global
	Flat
	Scratch
	Buffer
	LDS
	ScalarSpace  // s_load and s_store
	ScalarBuffer // s_buffer_load and s_buffer_store
	Image
)

// AtomicOp is what an atomic does.
type AtomicOp uint8

// The atomic operations.
const (
	NoAtomic AtomicOp = iota
	AtomicSwap
	AtomicCmpSwap
	AtomicAdd
	AtomicSub
	AtomicRSub     // data - old
	AtomicSubClamp // old - data, or 0 if that would wrap
	AtomicCondSub  // old - data, or old if that would wrap
	AtomicMin
	AtomicMax
	AtomicAnd
	AtomicOr
	AtomicXor
	AtomicInc    // 0 if old >= data, else old + 1
	AtomicDec    // data if old == 0 or old > data, else old - 1
	AtomicMaskOr // old &^ data | data2
	AtomicOther
)

// AtomicType is how an atomic reads its bits. Opcode.Bytes has the width.
type AtomicType uint8

// The atomic types.
const (
	AtomicUnsigned AtomicType = iota
	AtomicSigned
	AtomicFloat
	AtomicPackedF16
	AtomicPackedBF16
)

// IsAccess reports whether the operation is a load, a store or an atomic.
func (op *Opcode) IsAccess() bool { return op.Class >= Load && op.Class <= Atomic }

func (op AtomicOp) String() string {
	return [...]string{
		"none", "swap", "compare-and-swap", "add", "sub", "rsub", "clamped sub", "conditional sub", "min", "max",
		"and", "or", "xor", "inc", "dec", "masked or", "update",
	}[op]
}
