package simd

// kernelsAVX2 is by patterns of names. The kernels on floats take and give f32, whatever the name says.
var kernelsAVX2 = map[string]Kernel{
	"add_nc_?32 add_nc_?16":             add,
	"sub_nc_?32 sub_nc_?16":             subtract,
	"subrev_nc_?32 subrev_nc_?16":       subtractReversed,
	"mul_lo_*":                          multiplyLow,
	"mad_[iu]16 mad_[iu]32 mad_?32_?16": multiplyAdd,
	"mul_hi_u32":                        multiplyHigh,
	"mul_u32_u24":                       multiply24,
	"mul_i32_i24":                       multiplySigned24,
	"mad_u32_u24":                       multiplyAdd24,
	"mad_i32_i24":                       multiplyAddSigned24,
	"add3_u32":                          add3,
	"xad_u32":                           xorAdd,
	"min_i32 min_i16":                   minSigned,
	"max_i32 max_i16":                   maxSigned,
	"min_u32 min_u16":                   minUnsigned,
	"max_u32 max_u16":                   maxUnsigned,
	"mov_b32 mov_b16 accvgpr_* cvt_?32_[iu]16": move,
	"cndmask_*":                           choose,
	"and_b??":                             and,
	"or_b??":                              or,
	"xor_b??":                             xor,
	"or3_b32":                             or3,
	"xor3_b32":                            xor3,
	"and_or_b32":                          andOr,
	"bfi_b32":                             insertBits,
	"lshlrev_b32":                         shiftLeft,
	"lshrrev_b32":                         shiftRight,
	"ashrrev_i32":                         shiftRightSigned,
	"lshlrev_b16":                         shiftLeft16,
	"lshrrev_b16 ashrrev_i16":             shiftRight16,
	"lshl_add_u32":                        shiftAdd,
	"lshl_or_b32":                         shiftOr,
	"add_lshl_u32":                        addShift,
	"bfe_u32":                             extract,
	"bfe_i32":                             extractSigned,
	"alignbit_b32":                        alignBits,
	"perm_b32":                            permuteBytes,
	"pack_b32_f16":                        packHalves,
	"dot4_i32_i8":                         dot4Signed,
	"dot4_u32_u8":                         dot4Unsigned,
	"cmp_eq_[iu]32 cmp_eq_[iu]16":         equal,
	"cmp_lt_i32 cmp_lt_i16":               lessSigned,
	"cmp_lt_u32 cmp_lt_u16":               lessUnsigned,
	"add_co_u32":                          addCarryingOut,
	"add_co_ci_u32":                       addWithCarry,
	"mad_??_u64_u32":                      multiplyAdd64,
	"mad_??_i64_i32":                      multiplyAddSigned64,
	"lshl_add_u64":                        shiftAdd64,
	"lshlrev_b64":                         shiftLeft64,
	"mov_b64":                             move64,
	"add_f32 add_f16":                     addFloats,
	"sub_f32 sub_f16":                     subtractFloats,
	"subrev_f32 subrev_f16":               subtractFloatsReversed,
	"mul_f32 mul_f16":                     multiplyFloats,
	"fma_f32 fmac_f32 fma?k_f32":          fusedMultiplyAdd,
	"fma_f16 fmac_f16 fma?k_f16":          fusedMultiplyAddToOdd,
	"min_num_f32 min_num_f16 minimum_f32": minFloats,
	"max_num_f32 max_num_f16 maximum_f32": maxFloats,
	"min3_num_f32 minimum3_f32":           min3Floats,
	"max3_num_f32 maximum3_f32":           max3Floats,
	"rndne_f32":                           roundToEven,
	"floor_f32":                           floor,
	"trunc_f32":                           truncate,
	"rcp_f32 rcp_iflag_f32":               reciprocal,
	"cvt_f32_f16 cvt_f16_f32":             moveFloat,
	"cvt_f32_i32 cvt_f16_[iu]16":          fromSigned,
	"cvt_f32_u32":                         fromUnsigned,
	"cvt_i32_f32":                         toSigned,
	"cvt_u32_f32":                         toUnsigned,
	"cvt_f32_ubyte0":                      fromByte0,
	"cvt_f32_ubyte1":                      fromByte1,
	"cvt_f32_ubyte2":                      fromByte2,
	"cvt_f32_ubyte3":                      fromByte3,
	"cvt_pk_f16_f32":                      packToNearest,
	"cvt_pk_rtz_f16_f32":                  packTowardZero,
	"dot2_f32_f16 dot2acc_f32_f16":        dot2,
	"cmp_eq_f32 cmp_eq_f16":               equalFloats,
	"cmp_lt_f32 cmp_lt_f16":               lessFloats,
	"cmp_le_f32 cmp_le_f16":               atMostFloats,
	"cmp_lg_f32 cmp_lg_f16":               differentFloats,
	"cmp_o_f32 cmp_o_f16":                 orderedFloats,
}

func add(o *Operands) (done bool)
func subtract(o *Operands) (done bool)
func subtractReversed(o *Operands) (done bool)
func multiplyLow(o *Operands) (done bool)
func multiplyAdd(o *Operands) (done bool)
func multiplyHigh(o *Operands) (done bool)
func multiply24(o *Operands) (done bool)
func multiplySigned24(o *Operands) (done bool)
func multiplyAdd24(o *Operands) (done bool)
func multiplyAddSigned24(o *Operands) (done bool)
func add3(o *Operands) (done bool)
func xorAdd(o *Operands) (done bool)
func minSigned(o *Operands) (done bool)
func maxSigned(o *Operands) (done bool)
func minUnsigned(o *Operands) (done bool)
func maxUnsigned(o *Operands) (done bool)
func move(o *Operands) (done bool)
func choose(o *Operands) (done bool)
func and(o *Operands) (done bool)
func or(o *Operands) (done bool)
func xor(o *Operands) (done bool)
func or3(o *Operands) (done bool)
func xor3(o *Operands) (done bool)
func andOr(o *Operands) (done bool)
func insertBits(o *Operands) (done bool)
func shiftLeft(o *Operands) (done bool)
func shiftRight(o *Operands) (done bool)
func shiftRightSigned(o *Operands) (done bool)
func shiftLeft16(o *Operands) (done bool)
func shiftRight16(o *Operands) (done bool)
func shiftAdd(o *Operands) (done bool)
func shiftOr(o *Operands) (done bool)
func addShift(o *Operands) (done bool)
func extract(o *Operands) (done bool)
func extractSigned(o *Operands) (done bool)
func alignBits(o *Operands) (done bool)
func permuteBytes(o *Operands) (done bool)
func packHalves(o *Operands) (done bool)
func dot4Signed(o *Operands) (done bool)
func dot4Unsigned(o *Operands) (done bool)
func equal(o *Operands) (done bool)
func lessSigned(o *Operands) (done bool)
func lessUnsigned(o *Operands) (done bool)
func addCarryingOut(o *Operands) (done bool)
func addWithCarry(o *Operands) (done bool)
func multiplyAdd64(o *Operands) (done bool)
func multiplyAddSigned64(o *Operands) (done bool)
func shiftAdd64(o *Operands) (done bool)
func shiftLeft64(o *Operands) (done bool)
func move64(o *Operands) (done bool)
func addFloats(o *Operands) (done bool)
func subtractFloats(o *Operands) (done bool)
func subtractFloatsReversed(o *Operands) (done bool)
func multiplyFloats(o *Operands) (done bool)
func fusedMultiplyAdd(o *Operands) (done bool)
func fusedMultiplyAddToOdd(o *Operands) (done bool)
func minFloats(o *Operands) (done bool)
func maxFloats(o *Operands) (done bool)
func min3Floats(o *Operands) (done bool)
func max3Floats(o *Operands) (done bool)
func roundToEven(o *Operands) (done bool)
func floor(o *Operands) (done bool)
func truncate(o *Operands) (done bool)
func reciprocal(o *Operands) (done bool)
func moveFloat(o *Operands) (done bool)
func fromSigned(o *Operands) (done bool)
func fromUnsigned(o *Operands) (done bool)
func toSigned(o *Operands) (done bool)
func toUnsigned(o *Operands) (done bool)
func fromByte0(o *Operands) (done bool)
func fromByte1(o *Operands) (done bool)
func fromByte2(o *Operands) (done bool)
func fromByte3(o *Operands) (done bool)
func packToNearest(o *Operands) (done bool)
func packTowardZero(o *Operands) (done bool)
func dot2(o *Operands) (done bool)
func equalFloats(o *Operands) (done bool)
func lessFloats(o *Operands) (done bool)
func atMostFloats(o *Operands) (done bool)
func differentFloats(o *Operands) (done bool)
func orderedFloats(o *Operands) (done bool)
func widenHalf(o *Operands) (done bool)
func narrowToHalf(o *Operands) (done bool)
