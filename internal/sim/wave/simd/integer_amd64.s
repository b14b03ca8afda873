#include "go_asm.h"
#include "textflag.h"
#include "vector_amd64.h"
#include "kernel_amd64.h"

BINARY(·add, VPADDD)
BINARY(·subtract, VPSUBD)
BINARY(·multiplyLow, VPMULLD)
BINARY(·and, VPAND)
BINARY(·or, VPOR)
BINARY(·xor, VPXOR)
BINARY(·minSigned, VPMINSD)
BINARY(·maxSigned, VPMAXSD)
BINARY(·minUnsigned, VPMINUD)
BINARY(·maxUnsigned, VPMAXUD)

#define TERNARY(name, first, second) BEGIN(name); step: VMOVDQU A, Y0; first B, Y0, Y0; second C, Y0, Y0; END

TERNARY(·add3, VPADDD, VPADDD)
TERNARY(·or3, VPOR, VPOR)
TERNARY(·xor3, VPXOR, VPXOR)
TERNARY(·andOr, VPAND, VPOR)
TERNARY(·xorAdd, VPXOR, VPADDD)
TERNARY(·multiplyAdd, VPMULLD, VPADDD)

BEGIN(·move)
step:
	VMOVDQU A, Y0
	END

BEGIN(·subtractReversed)
step:
	VMOVDQU B, Y0
	VPSUBD  A, Y0, Y0
	END

BEGIN(·insertBits)
step:
	VMOVDQU B, Y0
	VPXOR   C, Y0, Y0
	VPAND   A, Y0, Y0
	VPXOR   C, Y0, Y0
	END

BEGIN(·packHalves)
step:
	VMOVDQU B, Y0
	VPSLLD  $16, Y0, Y0
	VPOR    A, Y0, Y0
	END

BEGIN(·choose)
	VMOVDQU ·laneBits(SB), Y15
step:
	SELECTED(X1, Y1)
	VMOVDQU   A, Y0
	VBLENDVPS Y1, B, Y0, Y0
	END

// SHIFT shifts Y0 by the bits of a source that Y15 has.
#define SHIFT(op, count) VPAND count, Y15, Y1; op Y1, Y0, Y0
#define SHIFT_REVERSED(name, op, mask) BEGIN(name); SPLAT(mask, X15, Y15); step: VMOVDQU B, Y0; SHIFT(op, A); END
#define SHIFT_THEN(name, op) BEGIN(name); SPLAT(31, X15, Y15); step: VMOVDQU A, Y0; SHIFT(VPSLLVD, B); op C, Y0, Y0; END

SHIFT_REVERSED(·shiftLeft, VPSLLVD, 31)
SHIFT_REVERSED(·shiftRight, VPSRLVD, 31)
SHIFT_REVERSED(·shiftRightSigned, VPSRAVD, 31)
SHIFT_REVERSED(·shiftLeft16, VPSLLVD, 15)
SHIFT_REVERSED(·shiftRight16, VPSRAVD, 15)
SHIFT_THEN(·shiftAdd, VPADDD)
SHIFT_THEN(·shiftOr, VPOR)

BEGIN(·addShift)
	SPLAT(31, X15, Y15)
step:
	VMOVDQU A, Y0
	VPADDD  B, Y0, Y0
	SHIFT(VPSLLVD, C)
	END

// A shift by 32 leaves nothing, or only the sign.
#define EXTRACT(name, shiftRight) \
BEGIN(name); \
	SPLAT(31, X15, Y15); \
	SPLAT(32, X14, Y14); \
step: \
	VMOVDQU A, Y0; \
	SHIFT(shiftRight, B); \
	VPAND C, Y15, Y1; \
	VPSUBD Y1, Y14, Y1; \
	VPSLLVD Y1, Y0, Y0; \
	shiftRight Y1, Y0, Y0; \
	END

EXTRACT(·extract, VPSRLVD)
EXTRACT(·extractSigned, VPSRAVD)

BEGIN(·alignBits)
	SPLAT(31, X15, Y15)
	SPLAT(32, X14, Y14)
step:
	VMOVDQU B, Y0
	SHIFT(VPSRLVD, C)
	VPSUBD  Y1, Y14, Y1
	VMOVDQU A, Y2
	VPSLLVD Y1, Y2, Y2
	VPOR    Y2, Y0, Y0
	END

#define LOW_24(source, shiftRight, y) VMOVDQU source, y; VPSLLD $8, y, y; shiftRight $8, y, y
#define PRODUCT_24(shiftRight) LOW_24(A, shiftRight, Y0); LOW_24(B, shiftRight, Y1); VPMULLD Y1, Y0, Y0
#define MULTIPLY_24(name, shiftRight) BEGIN(name); step: PRODUCT_24(shiftRight); END
#define MULTIPLY_ADD_24(name, shiftRight) BEGIN(name); step: PRODUCT_24(shiftRight); VPADDD C, Y0, Y0; END

MULTIPLY_24(·multiply24, VPSRLD)
MULTIPLY_24(·multiplySigned24, VPSRAD)
MULTIPLY_ADD_24(·multiplyAdd24, VPSRLD)
MULTIPLY_ADD_24(·multiplyAddSigned24, VPSRAD)

// permuteBytes leaves the selectors that copy a sign to the portable loop.
BEGIN(·permuteBytes)
	SPLAT(0x03030303, X15, Y15)
	SPLAT(0x08080808, X14, Y14)
	SPLAT(0x0d0d0d0d, X13, Y13)
	VMOVDQU wordStarts<>(SB), Y12
	VPXOR   Y11, Y11, Y11
step:
	VMOVDQU   C, Y1
	VPAND     Y15, Y1, Y2
	VPOR      Y12, Y2, Y2
	VMOVDQU   A, Y3
	VMOVDQU   B, Y0
	VPSHUFB   Y2, Y3, Y3
	VPSHUFB   Y2, Y0, Y0
	VPSLLD    $5, Y1, Y2
	VPBLENDVB Y2, Y3, Y0, Y0
	VPANDN    Y1, Y15, Y4
	VPCMPEQB  Y14, Y4, Y4     // from 8 to 11
	VPMAXUB   Y14, Y1, Y2
	VPCMPEQB  Y1, Y2, Y2      // from 8
	VPANDN    Y0, Y2, Y0
	VPMAXUB   Y13, Y1, Y2
	VPCMPEQB  Y1, Y2, Y2      // from 13
	VPOR      Y2, Y0, Y0
	VPSRLD    $1, Y4, Y4
	VPCMPGTD  Y11, Y4, Y4
	END_UNLESS(Y4)

DATA wordStarts<>+0(SB)/8, $0x0404040400000000
DATA wordStarts<>+8(SB)/8, $0x0c0c0c0c08080808
DATA wordStarts<>+16(SB)/8, $0x0404040400000000
DATA wordStarts<>+24(SB)/8, $0x0c0c0c0c08080808
GLOBL wordStarts<>(SB), RODATA|NOPTR, $32

// BYTES extends the even and the odd bytes of a source to 16 bits.
#define BYTES(source, shiftRight, even, odd) VMOVDQU source, odd; VPSLLW $8, odd, even; shiftRight $8, even, even; shiftRight $8, odd, odd
#define DOT4(name, shiftA, shiftB) \
BEGIN(name); \
step: \
	BYTES(A, shiftA, Y0, Y1); \
	BYTES(B, shiftB, Y2, Y3); \
	VPMADDWD Y2, Y0, Y0; \
	VPMADDWD Y3, Y1, Y1; \
	VPADDD Y1, Y0, Y0; \
	VPADDD C, Y0, Y0; \
	END

DOT4(·dot4Signed, VPSRAW, VPSRAW)
DOT4(·dot4Unsigned, VPSRLW, VPSRLW)

#define COMPARE(name, test) BEGIN(name); XORL BX, BX; SPLAT(0x80000000, X15, Y15); step: test; FLAG(Y0); END_FLAGS
#define EQUAL VMOVDQU A, Y0; VPCMPEQD B, Y0, Y0
#define LESS_SIGNED VMOVDQU B, Y0; VPCMPGTD A, Y0, Y0
#define LESS_UNSIGNED VPXOR A, Y15, Y1; VPXOR B, Y15, Y0; VPCMPGTD Y1, Y0, Y0

COMPARE(·equal, EQUAL)
COMPARE(·lessSigned, LESS_SIGNED)
COMPARE(·lessUnsigned, LESS_UNSIGNED)

// CARRY leaves in the sign of a whether a + b, with or without a carry into it, carried out on the way to sum.
#define CARRY(a, b, sum) VPOR a, b, Y9; VPAND b, a, a; VPANDN Y9, sum, Y9; VPOR Y9, a, a

BEGIN(·addCarryingOut)
	XORL BX, BX
step:
	VMOVDQU A, Y1
	VMOVDQU B, Y2
	VPADDD  Y1, Y2, Y0
	CARRY(Y1, Y2, Y0)
	FLAG(Y1)
	VMOVDQU Y0, D
	END_FLAGS

BEGIN(·addWithCarry)
	XORL    BX, BX
	VMOVDQU ·laneBits(SB), Y15
step:
	SELECTED(X3, Y3)
	VMOVDQU A, Y1
	VMOVDQU B, Y2
	VPADDD  Y1, Y2, Y0
	VPSUBD  Y3, Y0, Y0
	CARRY(Y1, Y2, Y0)
	FLAG(Y1)
	VMOVDQU Y0, D
	END_FLAGS

// PRODUCT_64 leaves the low words of A * B in Y2, and the high words in Y3.
#define PRODUCT_64(multiply) \
	VMOVDQU A, Y0; \
	VMOVDQU B, Y1; \
	multiply Y1, Y0, Y4; \
	VPSRLQ $32, Y0, Y0; \
	VPSRLQ $32, Y1, Y1; \
	multiply Y1, Y0, Y5; \
	VPSLLQ $32, Y5, Y2; \
	VPSRLQ $32, Y4, Y3; \
	VPBLENDD $0x55, Y4, Y2, Y2; \
	VPBLENDD $0xaa, Y5, Y3, Y3

// ADD_C_64 stores Y3:Y2 + C. It leaves the carry in the sign of Y3, and the signs of both summands, xor'ed, in Y6.
#define ADD_C_64 \
	VMOVDQU C, Y4; \
	VMOVDQU C_HIGH, Y5; \
	VPXOR Y3, Y5, Y6; \
	VPADDD Y2, Y4, Y0; \
	CARRY(Y2, Y4, Y0); \
	VPSRLD $31, Y2, Y2; \
	VPADDD Y3, Y5, Y1; \
	VPADDD Y2, Y1, Y1; \
	CARRY(Y3, Y5, Y1); \
	VMOVDQU Y0, D; \
	VMOVDQU Y1, D_HIGH

BEGIN(·multiplyHigh)
step:
	PRODUCT_64(VPMULUDQ)
	VMOVDQA Y3, Y0
	END

BEGIN(·multiplyAdd64)
	HIGH_WORDS
	XORL BX, BX
step:
	PRODUCT_64(VPMULUDQ)
	ADD_C_64
	FLAG(Y3)
	END_FLAGS

BEGIN(·multiplyAddSigned64)
	HIGH_WORDS
	XORL BX, BX
step:
	PRODUCT_64(VPMULDQ)
	ADD_C_64
	VPXOR Y6, Y3, Y3
	FLAG(Y3)
	END_FLAGS

// SHIFT_LEFT_64 leaves a pair of words, shifted by Y1, in Y3:Y2. Y14 holds 32. A negative count gives zero.
#define SHIFT_LEFT_64(low, high) \
	VMOVDQU low, Y2; \
	VMOVDQU high, Y3; \
	VPSLLVD Y1, Y3, Y3; \
	VPSUBD Y1, Y14, Y4; \
	VPSRLVD Y4, Y2, Y4; \
	VPOR Y4, Y3, Y3; \
	VPSUBD Y14, Y1, Y4; \
	VPSLLVD Y4, Y2, Y4; \
	VPOR Y4, Y3, Y3; \
	VPSLLVD Y1, Y2, Y2

BEGIN(·shiftAdd64)
	HIGH_WORDS
	SPLAT(7, X15, Y15)
	SPLAT(32, X14, Y14)
step:
	VPAND B, Y15, Y1
	SHIFT_LEFT_64(A, A_HIGH)
	ADD_C_64
	REPEAT
	RETURN(1)

BEGIN(·shiftLeft64)
	HIGH_WORDS
	SPLAT(63, X15, Y15)
	SPLAT(32, X14, Y14)
step:
	VPAND   A, Y15, Y1
	SHIFT_LEFT_64(B, B_HIGH)
	VMOVDQU Y2, D
	VMOVDQU Y3, D_HIGH
	REPEAT
	RETURN(1)

BEGIN(·move64)
	HIGH_WORDS
step:
	VMOVDQU A, Y0
	VMOVDQU A_HIGH, Y1
	VMOVDQU Y1, D_HIGH
	END
