package isa

import (
	"strconv"
	"strings"

	"github.com/wavecheck/wavecheck/internal/gpu/isa/encoding"
)

// classes gives the class of each operation that neither computes nor accesses memory. The first match counts.
var classes = []struct {
	class    Class
	patterns string
}{
	{Nop, `?_nop ds_nop s_delay_alu s_clause s_wait_alu s_wait_event s_version s_setprio* s_*perflevel s_ttracedata*
		s_wakeup s_icache_inv s_atc_probe* *prefetch* v_pipeflush`},
	{Sleep, "s_sleep* s_monitor_sleep"},
	{Branch, "s_branch"},
	{CondBranch, "s_cbranch_scc? s_cbranch_vcc* s_cbranch_exec* s_cbranch_cdbg*"},
	{Call, "s_call_b64 s_swappc_b64"},
	{SetPC, "s_setpc_b64"},
	{AddPC, "s_add_pc_i64"},
	{End, "s_endpgm*"},
	{Trap, "s_trap"},
	{Halt, "s_sethalt s_setkill s_code_end s_sendmsghalt v_illegal"},
	{Wait, "s_wait*"},
	{Barrier, "s_barrier"},
	{BarrierSignal, "s_barrier_signal*"},
	{BarrierWait, "s_barrier_wait"},
	{Message, "s_sendmsg* s_memtime s_memrealtime s_get_waveid_in_workgroup"},
	{Cache, "buffer_*inv* buffer_wbl2 global_inv global_wb* s_dcache_inv* s_dcache_wb* s_gl1_inv"},
	{Permute, "ds_swizzle_* ds_*permute_*"},
	{ALU, asyncLoads},
	{Other, `s_setreg* s_set_gpr_idx* s_set_vgpr_msb s_setvskip s_*_mode s_*barrier* s_alloc_vgpr s_rfe* s_cbranch_*
		s_subvector_* s_dcache_* v_clrexcp ds_gws_* ds_ordered_count ds_*_gs_reg_* ds_bvh_* *_async_* tensor_*`},
}

const asyncLoads = "global_load_async_to_lds_*"

var conditions = map[string]Cond{
	"s_cbranch_scc0": IfSCC0, "s_cbranch_scc1": IfSCC1, "s_cbranch_vccz": IfVCCZ, "s_cbranch_vccnz": IfVCCNZ,
	"s_cbranch_execz": IfEXECZ, "s_cbranch_execnz": IfEXECNZ,
}

const (
	readsSCC  = "s_*_co_ci_u32 s_cselect_* s_cmov* s_cbranch_scc?"
	writesSCC = `s_*_co_* s_min_[iu]32 s_max_[iu]32 s_and_* s_or_* s_xor_* s_nand_* s_nor_* s_xnor_* s_not_* s_lsh* s_ashr_*
		s_bfe_* s_abs* s_cmp* s_bitcmp* s_wqm_* s_bcnt* s_quadmask_* s_barrier_signal_isfirst s_barrier_leave s_alloc_vgpr`
)

var formats = [...]struct {
	unit  Unit
	space Space
}{
	encoding.SALU:    {ScalarUnit, NoSpace},
	encoding.VALU:    {VectorUnit, NoSpace},
	encoding.DualX:   {VectorUnit, NoSpace},
	encoding.DualY:   {VectorUnit, NoSpace},
	encoding.SMEM:    {ScalarMemory, ScalarSpace},
	encoding.DS:      {LDSUnit, LDS},
	encoding.Flat:    {VectorMemory, Flat},
	encoding.Global:  {VectorMemory, Global},
	encoding.Scratch: {VectorMemory, Scratch},
	encoding.Buffer:  {VectorMemory, Buffer},
	encoding.Image:   {VectorMemory, Image},
	encoding.Tensor:  {VectorMemory, NoSpace},
}

// classify fills in what an operation's name and format say of it.
func (op *Opcode) classify(format encoding.Format) {
	op.Unit, op.Class = formats[format].unit, ALU
	for _, c := range classes {
		if matches(op.Name, c.patterns) {
			op.Class = c.class
			break
		}
	}
	if op.form.layout.Name == "VSAMPLE" { // it has a counter of its own
		op.Class = Other
	}
	if op.Unit == ScalarUnit {
		op.ReadsSCC, op.WritesSCC = matches(op.Name, readsSCC), matches(op.Name, writesSCC)
	}
	op.MatrixProduct = matches(op.Name, matrixProducts)
	if op.Class == CondBranch {
		if op.Cond = conditions[op.Name]; op.Cond == NoCond {
			op.Cond = IfDebug
		}
	}
	if op.Class == ALU && formats[format].space != NoSpace {
		op.Space = formats[format].space
		op.classifyAccess()
	}
}

func (op *Opcode) classifyAccess() {
	if strings.HasPrefix(op.Name, "s_buffer_") {
		op.Space = ScalarBuffer
	}
	element := op.Name[strings.LastIndexByte(op.Name, '_')+1:]
	if bits, err := strconv.Atoi(strings.TrimLeft(element, "biuf")); err == nil {
		op.Bytes = uint8(bits / 8)
	}
	op.TwoAddress, op.Async = strings.Contains(op.Name, "_2addr_"), matches(op.Name, asyncLoads)
	switch {
	case matches(op.Name, "*_src2_* ds_append ds_consume"):
		op.Class, op.Atomic = Atomic, AtomicOther
	case matches(op.Name, "*_load* image_sample* image_gather* image_get*"):
		op.Class, op.Signed = Load, element[0] == 'i'
	case matches(op.Name, "*_store *_store_*"):
		op.Class = Store
	default:
		op.classifyAtomic(element)
	}
	if matches(op.Name, "ds_append ds_consume") {
		op.Bytes = 4
	}
	if matches(op.Name, "*_d16_hi*") {
		op.D16 = High
	} else if matches(op.Name, "*_d16 *_d16_[biu]* *_load_d16_format_x") {
		op.D16 = Low
	}
	if op.Space == LDS && op.D16 != Whole { // there the size comes before the half
		op.Bytes, op.Signed = 2, matches(op.Name, "*_i8_*")
		if matches(op.Name, "*8_d16*") {
			op.Bytes = 1
		}
	}
	if op.Transposes = matches(op.Name, "*_load*_tr*"); op.Transposes && matches(op.Name, "*_tr_b? *_tr_b16") {
		op.Bytes = 8 // gfx950 names the element last
		if strings.Contains(op.Name, "b96") {
			op.Bytes = 12
		}
	}
	if matches(op.Name, "image_* *_addtid_* *_src2_* s_scratch_* cluster_*") {
		op.Bytes = 0
	}
}

var atomicOps = map[string]AtomicOp{
	"swap": AtomicSwap, "storexchg": AtomicSwap, "cmpswap": AtomicCmpSwap, "cmpstore": AtomicCmpSwap,
	"add": AtomicAdd, "pk_add": AtomicAdd, "sub": AtomicSub, "rsub": AtomicRSub, "sub_clamp": AtomicSubClamp,
	"cond_sub": AtomicCondSub, "min": AtomicMin, "max": AtomicMax, "and": AtomicAnd, "or": AtomicOr, "xor": AtomicXor,
	"inc": AtomicInc, "dec": AtomicDec, "mskor": AtomicMaskOr,
}

var atomicTypes = map[string]AtomicType{
	"i32": AtomicSigned, "i64": AtomicSigned, "f32": AtomicFloat, "f64": AtomicFloat,
	"f16": AtomicPackedF16, "bf16": AtomicPackedBF16,
}

func (op *Opcode) classifyAtomic(element string) {
	var words []string
	for word := range strings.SplitSeq(op.Name, "_") {
		if word != element && !matches(word, "s ds global flat buffer image atomic rtn num 2addr stride64") {
			words = append(words, word)
		}
	}
	op.Class, op.Atomic, op.AtomicType = Atomic, atomicOps[strings.Join(words, "_")], atomicTypes[element]
	if op.Atomic == NoAtomic {
		op.Atomic = AtomicOther
	}
	if op.AtomicType >= AtomicPackedF16 {
		op.Bytes = 4
	}
}
