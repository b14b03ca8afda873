#include "go_asm.h"
#include "textflag.h"
#include "vector_amd64.h"

DATA ·laneBits+0(SB)/8, $0x0000000200000001
DATA ·laneBits+8(SB)/8, $0x0000000800000004
DATA ·laneBits+16(SB)/8, $0x0000002000000010
DATA ·laneBits+24(SB)/8, $0x0000008000000040
GLOBL ·laneBits(SB), RODATA|NOPTR, $32

DATA laneNumbers<>+0(SB)/8, $0x0706050403020100
GLOBL laneNumbers<>(SB), RODATA|NOPTR, $8

// func adjustAVX2(to, from *Row, a Adjustment, lo, hi uint)
TEXT ·adjustAVX2(SB), NOSPLIT, $0-48
	MOVQ         to+0(FP), DI
	MOVQ         from+8(FP), SI
	VBROADCASTSS a_Left+16(FP), Y1
	VBROADCASTSS a_Right+20(FP), Y2
	VBROADCASTSS a_And+24(FP), Y3
	VBROADCASTSS a_Xor+28(FP), Y4
	MOVQ         lo+32(FP), CX
	MOVQ         hi+40(FP), DX

vector:
	VMOVDQU (SI)(CX*4), Y0
	VPSLLVD Y1, Y0, Y0
	VPSRAVD Y2, Y0, Y0
	VPAND   Y3, Y0, Y0
	VPXOR   Y4, Y0, Y0
	VMOVDQU Y0, (DI)(CX*4)
	ADDQ    $8, CX
	CMPQ    CX, DX
	JB      vector
	VZEROUPPER
	RET

// func mergeAVX2(to, from *Row, lanes uint64, mask, shift uint32)
TEXT ·mergeAVX2(SB), NOSPLIT, $0-32
	MOVQ         to+0(FP), DI
	MOVQ         from+8(FP), SI
	MOVQ         lanes+16(FP), CX
	VBROADCASTSS mask+24(FP), Y2
	VBROADCASTSS shift+28(FP), Y3
	VMOVDQU      ·laneBits(SB), Y4

vector:
	LANE_MASK(CX, Y4, X1, Y1)
	VPAND   Y2, Y1, Y1
	VMOVDQU (SI), Y0
	VPSLLVD Y3, Y0, Y0
	VPXOR   (DI), Y0, Y0
	VPAND   Y1, Y0, Y0
	VPXOR   (DI), Y0, Y0
	VMOVDQU Y0, (DI)
	ADDQ    $32, SI
	ADDQ    $32, DI
	SHRQ    $8, CX
	JNZ     vector
	VZEROUPPER
	RET

// FOLD leaves the result of an operation on all words of a vector in its first.
#define FOLD(op, x, y) \
	VEXTRACTI128 $1, y, X0; op X0, x, x; \
	VPSHUFD $0x4e, x, X0; op X0, x, x; \
	VPSHUFD $0xb1, x, X0; op X0, x, x

// func offsetsAVX2(addresses *[64]uint64, from *Row, base uint64, add, step uint32, lo, hi uint) (least, greatest uint32, stepped bool)
TEXT ·offsetsAVX2(SB), NOSPLIT, $0-57
	MOVQ         addresses+0(FP), DI
	MOVQ         from+8(FP), SI
	VPBROADCASTQ base+16(FP), Y15
	VBROADCASTSS add+24(FP), Y14
	VBROADCASTSS step+28(FP), Y13
	MOVQ         lo+32(FP), CX
	MOVQ         hi+40(FP), DX
	VPMOVZXBD    laneNumbers<>(SB), Y12
	VPMULLD      Y13, Y12, Y12
	VPBROADCASTD (SI)(CX*4), Y0
	VPADDD       Y0, Y12, Y12           // the words, if they are stepped
	VPSLLD       $3, Y13, Y13
	ONES(Y11)
	VPXOR        Y10, Y10, Y10
	VPXOR        Y9, Y9, Y9

vector:
	VMOVDQU      (SI)(CX*4), Y0
	VPXOR        Y0, Y12, Y1
	VPOR         Y1, Y9, Y9
	VPADDD       Y13, Y12, Y12
	VPADDD       Y14, Y0, Y0
	VPMINUD      Y0, Y11, Y11
	VPMAXUD      Y0, Y10, Y10
	VEXTRACTI128 $1, Y0, X1
	VPMOVZXDQ    X0, Y0
	VPMOVZXDQ    X1, Y1
	VPADDQ       Y15, Y0, Y0
	VPADDQ       Y15, Y1, Y1
	VMOVDQU      Y0, (DI)(CX*8)
	VMOVDQU      Y1, 32(DI)(CX*8)
	ADDQ         $8, CX
	CMPQ         CX, DX
	JB           vector

	FOLD(VPMINUD, X11, Y11)
	FOLD(VPMAXUD, X10, Y10)
	VMOVSS X11, least+48(FP)
	VMOVSS X10, greatest+52(FP)
	VPTEST Y9, Y9
	SETEQ  stepped+56(FP)
	VZEROUPPER
	RET

// FOLLOWERS adds the bits of four lanes to BX.
#define FOLLOWERS(lane) VPADDQ (8*lane-8)(SI), Y1, Y0; VPCMPEQQ (8*lane)(SI), Y0, Y0; VMOVMSKPD Y0, AX; SHLQ $lane, AX; ORQ AX, BX
#define FOLLOWERS_20(lane) FOLLOWERS(lane); FOLLOWERS((lane+4)); FOLLOWERS((lane+8)); FOLLOWERS((lane+12)); FOLLOWERS((lane+16))

// func followsAVX2(addresses *[64]uint64, step uint64) uint64
TEXT ·followsAVX2(SB), NOSPLIT, $0-24
	MOVQ         addresses+0(FP), SI
	VPBROADCASTQ step+8(FP), Y1
	XORL         BX, BX
	FOLLOWERS_20(1)
	FOLLOWERS_20(21)
	FOLLOWERS_20(41)
	FOLLOWERS(60)
	MOVQ         BX, ret+16(FP)
	VZEROUPPER
	RET

// TRANSPOSE turns the four words in each half of Y0 to Y3 into one word of each.
#define TRANSPOSE \
	VUNPCKLPS Y1, Y0, Y4; \
	VUNPCKHPS Y1, Y0, Y5; \
	VUNPCKLPS Y3, Y2, Y6; \
	VUNPCKHPS Y3, Y2, Y7; \
	VUNPCKLPD Y6, Y4, Y0; \
	VUNPCKHPD Y6, Y4, Y1; \
	VUNPCKLPD Y7, Y5, Y2; \
	VUNPCKHPD Y7, Y5, Y3

// These load from the address of a lane, and put it in some words of a vector. The gather instructions are slower.
#define FIRST(load, lane, y) MOVQ (8*lane)(SI), AX; load (BX)(AX*1), y
#define BLEND(load, lane, words, y) FIRST(load, lane, Y7); VPBLENDD $words, Y7, y, y
#define HALVES(lane, x, y) FIRST(VMOVUPS, lane, x); MOVQ (8*lane+32)(SI), AX; VINSERTF128 $1, (BX)(AX*1), y, y

// UNLESS_APART jumps unless the addresses of eight lanes lie as far from the first as two vectors say.
#define UNLESS_APART(low, high, label) \
	VPBROADCASTQ (SI), Y0; VPADDQ low, Y0, Y1; VPADDQ high, Y0, Y0; \
	VPXOR (SI), Y1, Y1; VPXOR 32(SI), Y0, Y0; VPOR Y1, Y0, Y0; VPTEST Y0, Y0; JNZ label

#define STORE_FOUR LEAQ (DI)(DX*2), AX; VMOVUPS Y0, (DI); VMOVUPS Y1, (DI)(DX*1); VMOVUPS Y2, (AX); VMOVUPS Y3, (AX)(DX*1)
#define NEXT_LANES(label) ADDQ $64, SI; ADDQ $32, DI; SUBQ $8, CX; JG label

// func gatherAVX2(registers []uint32, stride, words int, addresses []uint64, base uint64, memory []byte)
TEXT ·gatherAVX2(SB), NOSPLIT, $0-96
	MOVQ registers_base+0(FP), R8
	MOVQ stride+24(FP), DX
	SHLQ $2, DX
	MOVQ words+32(FP), R9
	MOVQ memory_base+72(FP), BX
	SUBQ base+64(FP), BX
	VPXOR     Y13, Y13, Y13
	VPMOVZXBQ laneNumbers<>(SB), Y14
	VPMOVZXBQ laneNumbers<>+4(SB), Y15
	VPSLLQ    $2, Y14, Y14
	VPSLLQ    $2, Y15, Y15

pass:
	MOVQ R8, DI
	MOVQ addresses_base+40(FP), SI
	MOVQ addresses_len+48(FP), CX
	CMPQ R9, $2
	JEQ  two
	CMPQ R9, $4
	JEQ  fourAlike

// Tiles are mostly read along a row, or at one place for a whole row. The first lanes that do neither end those tests.
oneInRow:
	UNLESS_APART(Y14, Y15, oneAlike)
	FIRST(VMOVDQU, 0, Y0)
	VMOVDQU Y0, (DI)
	NEXT_LANES(oneInRow)
	JMP     nextWord

oneAlike:
	UNLESS_APART(Y13, Y13, one)
	FIRST(VPBROADCASTD, 0, Y0)
	VMOVDQU Y0, (DI)
	NEXT_LANES(oneAlike)
	JMP     nextWord

one:
	FIRST(VPBROADCASTD, 0, Y0)
	FIRST(VPBROADCASTD, 4, Y1)
	BLEND(VPBROADCASTD, 1, 0x02, Y0)
	BLEND(VPBROADCASTD, 5, 0x20, Y1)
	BLEND(VPBROADCASTD, 2, 0x04, Y0)
	BLEND(VPBROADCASTD, 6, 0x40, Y1)
	BLEND(VPBROADCASTD, 3, 0x08, Y0)
	BLEND(VPBROADCASTD, 7, 0x80, Y1)
	VPBLENDD $0xf0, Y1, Y0, Y0
	VMOVDQU  Y0, (DI)
	NEXT_LANES(one)

nextWord:
	ADDQ     DX, R8
	ADDQ     $4, BX
	DECQ     R9
	JNZ      pass
	VZEROUPPER
	RET

two:
	FIRST(VPBROADCASTQ, 0, Y0)
	FIRST(VPBROADCASTQ, 2, Y1)
	BLEND(VPBROADCASTQ, 1, 0x0c, Y0)
	BLEND(VPBROADCASTQ, 3, 0x0c, Y1)
	BLEND(VPBROADCASTQ, 4, 0x30, Y0)
	BLEND(VPBROADCASTQ, 6, 0x30, Y1)
	BLEND(VPBROADCASTQ, 5, 0xc0, Y0)
	BLEND(VPBROADCASTQ, 7, 0xc0, Y1)
	VSHUFPS $0x88, Y1, Y0, Y2
	VSHUFPS $0xdd, Y1, Y0, Y3
	VMOVUPS Y2, (DI)
	VMOVUPS Y3, (DI)(DX*1)
	NEXT_LANES(two)
	VZEROUPPER
	RET

fourAlike:
	UNLESS_APART(Y13, Y13, four)
	MOVQ         (SI), AX
	VPBROADCASTD (BX)(AX*1), Y0
	VPBROADCASTD 4(BX)(AX*1), Y1
	VPBROADCASTD 8(BX)(AX*1), Y2
	VPBROADCASTD 12(BX)(AX*1), Y3
	STORE_FOUR
	NEXT_LANES(fourAlike)
	VZEROUPPER
	RET

four:
	HALVES(0, X0, Y0)
	HALVES(1, X1, Y1)
	HALVES(2, X2, Y2)
	HALVES(3, X3, Y3)
	TRANSPOSE
	STORE_FOUR
	NEXT_LANES(four)
	VZEROUPPER
	RET

#define STORE_HALVES(x, y, low, high) VMOVUPS x, low(DI); VEXTRACTF128 $1, y, high(DI)

// func interleaveAVX2(to []byte, registers []uint32, stride, words int)
TEXT ·interleaveAVX2(SB), NOSPLIT, $0-64
	MOVQ to_base+0(FP), DI
	MOVQ to_len+8(FP), CX
	ADDQ DI, CX
	MOVQ registers_base+24(FP), SI
	MOVQ stride+48(FP), DX
	SHLQ $2, DX
	CMPQ words+56(FP), $2
	JEQ  two
	CMPQ words+56(FP), $4
	JEQ  four
	JMP  ·interleave(SB)

two:
	VMOVUPS   (SI), Y0
	VUNPCKHPS (SI)(DX*1), Y0, Y1
	VUNPCKLPS (SI)(DX*1), Y0, Y0
	STORE_HALVES(X0, Y0, 0, 32)
	STORE_HALVES(X1, Y1, 16, 48)
	ADDQ      $32, SI
	ADDQ      $64, DI
	CMPQ      DI, CX
	JB        two
	VZEROUPPER
	RET

four:
	LEAQ    (SI)(DX*2), AX
	VMOVUPS (SI), Y0
	VMOVUPS (SI)(DX*1), Y1
	VMOVUPS (AX), Y2
	VMOVUPS (AX)(DX*1), Y3
	TRANSPOSE
	STORE_HALVES(X0, Y0, 0, 64)
	STORE_HALVES(X1, Y1, 16, 80)
	STORE_HALVES(X2, Y2, 32, 96)
	STORE_HALVES(X3, Y3, 48, 112)
	ADDQ    $32, SI
	ADDQ    $128, DI
	CMPQ    DI, CX
	JB      four
	VZEROUPPER
	RET
