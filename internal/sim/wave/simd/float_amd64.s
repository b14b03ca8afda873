#include "go_asm.h"
#include "textflag.h"
#include "vector_amd64.h"
#include "kernel_amd64.h"

// Which NaN a processor passes on depends on the order of the operands, so NaNs are left to the portable loop.
#define END_UNLESS_NAN VCMPPS UNORDERED, Y0, Y0, Y1; END_UNLESS(Y1)
#define ARITHMETIC(name, left, op, right) BEGIN(name); step: VMOVUPS left, Y0; op right, Y0, Y0; END_UNLESS_NAN

ARITHMETIC(·addFloats, A, VADDPS, B)
ARITHMETIC(·subtractFloats, A, VSUBPS, B)
ARITHMETIC(·subtractFloatsReversed, B, VSUBPS, A)
ARITHMETIC(·multiplyFloats, A, VMULPS, B)

BEGIN(·fusedMultiplyAdd)
step:
	VMOVUPS     A, Y1
	VMOVUPS     C, Y0
	VFMADD231PS B, Y1, Y0
	END_UNLESS_NAN

// The product of two halves is exact. The sum is rounded to odd, so that rounding it to a half rounds once.
BEGIN(·fusedMultiplyAddToOdd)
	VPXOR Y15, Y15, Y15
step:
	VMOVUPS A, Y1
	VMULPS  B, Y1, Y1
	VMOVUPS C, Y2
	VADDPS  Y1, Y2, Y0
	VSUBPS  Y1, Y0, Y3
	VSUBPS  Y3, Y2, Y2
	VSUBPS  Y3, Y0, Y3
	VSUBPS  Y3, Y1, Y1
	VADDPS  Y1, Y2, Y1             // what was lost
	VCMPPS  $0x0c, Y15, Y1, Y2     // is not zero
	VPSRLD  $31, Y2, Y2
	VPXOR   Y0, Y1, Y1
	VPSRLD  $31, Y1, Y1
	VPAND   Y2, Y1, Y1
	VPSUBD  Y1, Y0, Y0             // round toward zero
	VPOR    Y2, Y0, Y0
	END_UNLESS_NAN

// EXTREME takes both orders of the operands, which orders the zeros.
#define EXTREME(op, join, other) VMOVUPS other, Y2; VCMPPS UNORDERED, Y0, Y2, Y3; VORPS Y3, Y4, Y4; op Y0, Y2, Y3; op Y2, Y0, Y0; join Y3, Y0, Y0
#define EXTREME2(name, op, join) BEGIN(name); VPXOR Y4, Y4, Y4; step: VMOVUPS A, Y0; EXTREME(op, join, B); END_UNLESS(Y4)
#define EXTREME3(name, op, join) BEGIN(name); VPXOR Y4, Y4, Y4; step: VMOVUPS A, Y0; EXTREME(op, join, B); EXTREME(op, join, C); END_UNLESS(Y4)

EXTREME2(·minFloats, VMINPS, VORPS)
EXTREME2(·maxFloats, VMAXPS, VANDPS)
EXTREME3(·min3Floats, VMINPS, VORPS)
EXTREME3(·max3Floats, VMAXPS, VANDPS)

#define ROUND(name, mode) BEGIN(name); step: VROUNDPS $mode, A, Y0; END_UNLESS_NAN

ROUND(·roundToEven, 8)
ROUND(·floor, 9)
ROUND(·truncate, 11)

BEGIN(·moveFloat)
step:
	VMOVUPS A, Y0
	END_UNLESS_NAN

// reciprocal gives up unless the number and its reciprocal are both normal.
BEGIN(·reciprocal)
	SPLAT(0x3f800000, X15, Y15)
	SPLAT(0x00800000, X14, Y14)
	SPLAT(0x7fffffff, X13, Y13)
step:
	VDIVPS A, Y15, Y0
	VANDPS A, Y13, Y1
	VANDPS Y0, Y13, Y2
	VMINPS Y1, Y2, Y1
	VCMPPS $9, Y14, Y1, Y1 // not at least
	END_UNLESS(Y1)

BEGIN(·fromSigned)
step:
	VCVTDQ2PS A, Y0
	END

BEGIN(·fromUnsigned)
step:
	VMOVDQU   A, Y1
	VCVTDQ2PS Y1, Y0
	END_UNLESS(Y1)

// The conversion gives the least integer for whatever does not fit.
BEGIN(·toSigned)
	SPLAT(0x80000000, X15, Y15)
step:
	VCVTTPS2DQ A, Y0
	VPCMPEQD   Y0, Y15, Y1
	END_UNLESS(Y1)

BEGIN(·toUnsigned)
step:
	VCVTTPS2DQ A, Y0
	END_UNLESS(Y0)

#define FROM_BYTE(name, shift) BEGIN(name); SPLAT(0xff, X15, Y15); step: VMOVDQU A, Y0; VPSRLD $shift, Y0, Y0; VPAND Y15, Y0, Y0; VCVTDQ2PS Y0, Y0; END

FROM_BYTE(·fromByte0, 0)
FROM_BYTE(·fromByte1, 8)
FROM_BYTE(·fromByte2, 16)
FROM_BYTE(·fromByte3, 24)

// WIDEN turns the halves that are alone in the words of a vector into floats, and NARROW is the reverse.
#define WIDEN(x, y) VEXTRACTI128 $1, y, X9; VPACKUSDW X9, x, x; VCVTPH2PS x, y
#define NARROW(mode, x, y) VCVTPS2PH $mode, y, x; VPMOVZXWD x, y

BEGIN(·widenHalf)
step:
	VMOVDQU A, Y0
	WIDEN(X0, Y0)
	END

BEGIN(·narrowToHalf)
step:
	VMOVUPS A, Y0
	NARROW(0, X0, Y0)
	END

#define PACK_HALVES(name, mode) \
BEGIN(name); \
step: \
	VMOVUPS A, Y0; \
	VMOVUPS B, Y1; \
	VCMPPS UNORDERED, Y0, Y1, Y2; \
	NARROW(mode, X0, Y0); \
	NARROW(mode, X1, Y1); \
	VPSLLD $16, Y1, Y1; \
	VPOR Y1, Y0, Y0; \
	END_UNLESS(Y2)

PACK_HALVES(·packToNearest, 0)
PACK_HALVES(·packTowardZero, 3)

// ADD_PRODUCTS adds the products of the floats in Y2 and Y3 to the doubles in Y0 and Y1.
#define ADD_PRODUCTS \
	WIDEN(X2, Y2); \
	WIDEN(X3, Y3); \
	VMULPS Y2, Y3, Y2; \
	VEXTRACTF128 $1, Y2, X3; \
	VCVTPS2PD X2, Y2; \
	VCVTPS2PD X3, Y3; \
	VADDPD Y2, Y0, Y0; \
	VADDPD Y3, Y1, Y1

BEGIN(·dot2)
	SPLAT(0xffff, X15, Y15)
step:
	VCVTPS2PD   C, Y0
	VCVTPS2PD   16(R10)(CX*4), Y1
	VPAND       A, Y15, Y2
	VPAND       B, Y15, Y3
	ADD_PRODUCTS
	VMOVDQU     A, Y2
	VMOVDQU     B, Y3
	VPSRLD      $16, Y2, Y2
	VPSRLD      $16, Y3, Y3
	ADD_PRODUCTS
	VCVTPD2PSY  Y0, X0
	VCVTPD2PSY  Y1, X1
	VINSERTF128 $1, X1, Y0, Y0
	END_UNLESS_NAN

#define COMPARE(name, predicate) BEGIN(name); XORL BX, BX; step: VMOVUPS A, Y0; VCMPPS $predicate, B, Y0, Y0; FLAG(Y0); END_FLAGS

COMPARE(·equalFloats, 0x00)
COMPARE(·lessFloats, 0x11)
COMPARE(·atMostFloats, 0x12)
COMPARE(·differentFloats, 0x0c)
COMPARE(·orderedFloats, 0x07)
