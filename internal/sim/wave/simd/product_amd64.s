#include "go_asm.h"
#include "textflag.h"
#include "vector_amd64.h"

#define LOAD_ROW(row, factors, left, right) \
	MOVLQSX (Tile_A+4*row)(SI), factors; \
	LEAQ (DX)(factors*4), factors; \
	MOVLQSX (Tile_D+4*row)(SI), AX; \
	VMOVUPS (DI)(AX*4), left; \
	VMOVUPS 32(DI)(AX*4), right

#define ADD_TERM(factors, left, right) \
	VBROADCASTSS (factors)(AX*4), Y10; \
	VFMADD231PS Y8, Y10, left; \
	VFMADD231PS Y9, Y10, right

#define STORE_ROW(row, left, right) \
	MOVLQSX (Tile_D+4*row)(SI), AX; \
	VMOVUPS left, (DI)(AX*4); \
	VMOVUPS right, 32(DI)(AX*4)

#define REPLACE_NAN(v) VCMPPS UNORDERED, v, v, Y8; VBLENDVPS Y8, Y15, v, v

// func multiplyAVX2(d, a, b []float32, tiles []Tile, terms []Term)
TEXT ·multiplyAVX2(SB), NOSPLIT, $0-120
	MOVQ d_base+0(FP), DI
	MOVQ tiles_base+72(FP), SI
	MOVQ tiles_len+80(FP), CX
	MOVQ terms_len+104(FP), R13
	SHLQ $3, R13
	ADDQ terms_base+96(FP), R13
	SPLAT(const_NaN, X15, Y15)

tile:
	MOVQ a_base+24(FP), DX
	LOAD_ROW(0, R8, Y0, Y1)
	LOAD_ROW(1, R9, Y2, Y3)
	LOAD_ROW(2, R10, Y4, Y5)
	LOAD_ROW(3, R11, Y6, Y7)
	MOVLQSX Tile_B(SI), AX
	MOVQ    b_base+48(FP), R12
	LEAQ    (R12)(AX*4), R12
	MOVQ    terms_base+96(FP), BX

term:
	MOVLQSX Term_A(BX), AX
	MOVLQSX Term_B(BX), DX
	VMOVUPS (R12)(DX*4), Y8
	VMOVUPS 32(R12)(DX*4), Y9
	ADD_TERM(R8, Y0, Y1)
	ADD_TERM(R9, Y2, Y3)
	ADD_TERM(R10, Y4, Y5)
	ADD_TERM(R11, Y6, Y7)
	ADDQ $Term__size, BX
	CMPQ BX, R13
	JB   term

	VCMPPS  UNORDERED, Y0, Y1, Y8
	VCMPPS  UNORDERED, Y2, Y3, Y9
	VCMPPS  UNORDERED, Y4, Y5, Y10
	VCMPPS  UNORDERED, Y6, Y7, Y11
	VORPS   Y8, Y9, Y8
	VORPS   Y10, Y11, Y10
	VORPS   Y8, Y10, Y8
	VTESTPS Y8, Y8
	JNZ     unordered

store:
	STORE_ROW(0, Y0, Y1)
	STORE_ROW(1, Y2, Y3)
	STORE_ROW(2, Y4, Y5)
	STORE_ROW(3, Y6, Y7)
	ADDQ $Tile__size, SI
	DECQ CX
	JNZ  tile
	VZEROUPPER
	RET

unordered:
	REPLACE_NAN(Y0)
	REPLACE_NAN(Y1)
	REPLACE_NAN(Y2)
	REPLACE_NAN(Y3)
	REPLACE_NAN(Y4)
	REPLACE_NAN(Y5)
	REPLACE_NAN(Y6)
	REPLACE_NAN(Y7)
	JMP store

// WIDEN_HALVES takes its arguments in DI, SI, CX and DX.
// It runs a step that turns the words in Y0 into their low halves in Y1 and their high halves in Y2.
#define WIDEN_HALVES(step) \
register: \
	XORL BX, BX; \
vector: \
	VMOVDQU (SI)(BX*4), Y0; \
	step; \
	VMOVDQU Y1, (DI); \
	VMOVDQU Y2, (DI)(DX*4); \
	ADDQ $32, DI; \
	ADDQ $8, BX; \
	CMPQ BX, DX; \
	JB vector; \
	LEAQ (SI)(DX*4), SI; \
	LEAQ (DI)(DX*4), DI; \
	SUBQ DX, CX; \
	JG register; \
	VZEROUPPER; \
	RET

DATA lowHalvesFirst<>+0(SB)/8, $0x0d0c090805040100
DATA lowHalvesFirst<>+8(SB)/8, $0x0f0e0b0a07060302
GLOBL lowHalvesFirst<>(SB), RODATA|NOPTR, $16

#define FROM_F16 \
	VPSHUFB Y15, Y0, Y0; \
	VPERMQ $0xd8, Y0, Y0; \
	VEXTRACTI128 $1, Y0, X2; \
	VCVTPH2PS X0, Y1; \
	VCVTPH2PS X2, Y2

// func widenF16AVX2(to []float32, from []uint32, lanes int)
TEXT ·widenF16AVX2(SB), NOSPLIT, $0-56
	MOVQ to_base+0(FP), DI
	MOVQ from_base+24(FP), SI
	MOVQ from_len+32(FP), CX
	MOVQ lanes+48(FP), DX
	VBROADCASTI128 lowHalvesFirst<>(SB), Y15
	WIDEN_HALVES(FROM_F16)

#define FROM_BF16 VPSLLD $16, Y0, Y1; VPAND Y15, Y0, Y2

// func widenBF16AVX2(to []float32, from []uint32, lanes int)
TEXT ·widenBF16AVX2(SB), NOSPLIT, $0-56
	MOVQ to_base+0(FP), DI
	MOVQ from_base+24(FP), SI
	MOVQ from_len+32(FP), CX
	MOVQ lanes+48(FP), DX
	SPLAT(0xffff0000, X15, Y15)
	WIDEN_HALVES(FROM_BF16)

// FROM_BYTE converts the byte of Y0 that a shift to the left brings to the top. Y15 has the bits that may stay.
#define FROM_BYTE(shift, to) VPSLLD $shift, Y0, Y1; VPSRAD $24, Y1, Y1; VPAND Y15, Y1, Y1; VCVTDQ2PS Y1, Y1; VMOVUPS Y1, to

// func widenBytesAVX2(to []float32, from []uint32, lanes int, signed bool)
TEXT ·widenBytesAVX2(SB), NOSPLIT, $0-57
	MOVQ to_base+0(FP), DI
	MOVQ from_base+24(FP), SI
	MOVQ from_len+32(FP), CX
	MOVQ lanes+48(FP), DX
	LEAQ (DX)(DX*2), R8
	ONES(Y15)
	CMPB signed+56(FP), $0
	JNE  register
	SPLAT(0xff, X15, Y15)

register:
	MOVQ DX, BX

vector:
	VMOVDQU (SI), Y0
	FROM_BYTE(24, (DI))
	FROM_BYTE(16, (DI)(DX*4))
	FROM_BYTE(8, (DI)(DX*8))
	FROM_BYTE(0, (DI)(R8*4))
	ADDQ    $32, SI
	ADDQ    $32, DI
	SUBQ    $8, BX
	JG      vector
	LEAQ    (DI)(R8*4), DI
	SUBQ    DX, CX
	JG      register
	VZEROUPPER
	RET

// func addIntegersAVX2(to []uint32, integers []float32)
TEXT ·addIntegersAVX2(SB), NOSPLIT, $0-48
	MOVQ to_base+0(FP), DI
	MOVQ integers_base+24(FP), SI
	MOVQ integers_len+32(FP), CX

vector:
	VCVTTPS2DQ (SI), Y0
	VPADDD     (DI), Y0, Y0
	VMOVDQU    Y0, (DI)
	ADDQ       $32, SI
	ADDQ       $32, DI
	SUBQ       $8, CX
	JG         vector
	VZEROUPPER
	RET

// func flushAVX2(values []float32, smallest float32)
TEXT ·flushAVX2(SB), NOSPLIT, $0-28
	MOVQ         values_base+0(FP), DI
	MOVQ         values_len+8(FP), CX
	VBROADCASTSS smallest+24(FP), Y14
	SPLAT(0x7fffffff, X15, Y15)

vector:
	VPAND    (DI), Y15, Y0
	VPCMPGTD Y0, Y14, Y1
	VPAND    Y0, Y1, Y1
	VPXOR    (DI), Y1, Y1
	VMOVDQU  Y1, (DI)
	ADDQ     $32, DI
	SUBQ     $8, CX
	JG       vector
	VZEROUPPER
	RET
