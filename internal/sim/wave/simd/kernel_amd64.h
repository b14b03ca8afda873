// A kernel is a loop round a step, which finds 8 lanes of each source at A, B and C, and leaves its result in Y0.
// Y0 to Y9 and AX are the step's own, and the vectors above hold constants.
#define A (R8)(CX*4)
#define B (R9)(CX*4)
#define C (R10)(CX*4)
#define D (DI)(CX*4)
#define A_HIGH (R11)(CX*4)
#define B_HIGH (R12)(CX*4)
#define C_HIGH (R13)(CX*4)
#define D_HIGH (R15)(CX*4)

#define BEGIN(name) \
TEXT name(SB), NOSPLIT, $0-9; \
	MOVQ o+0(FP), SI; \
	MOVQ (Operands_Src+0)(SI), R8; \
	MOVQ (Operands_Src+16)(SI), R9; \
	MOVQ (Operands_Src+32)(SI), R10; \
	MOVQ Operands_Dst(SI), DI; \
	MOVQ Operands_Lo(SI), CX; \
	MOVQ Operands_Hi(SI), DX

#define HIGH_WORDS \
	MOVQ (Operands_Src+8)(SI), R11; \
	MOVQ (Operands_Src+24)(SI), R12; \
	MOVQ (Operands_Src+40)(SI), R13; \
	MOVQ (Operands_Dst+8)(SI), R15

#define REPEAT ADDQ $8, CX; CMPQ CX, DX; JB step
#define RETURN(value) VZEROUPPER; MOVB $value, done+8(FP); RET

// END follows the step of a kernel that has a result in each lane.
#define END VMOVDQU Y0, D; REPEAT; RETURN(1)

// END_UNLESS is END for one that gives up if the sign is set in any word of a vector.
#define END_UNLESS(y) VTESTPS y, y; JNZ unsure; END; unsure: MOVQ CX, Operands_Lo(SI); RETURN(0)

// FLAG takes the sign of each word as its lane's flag. The flags gather in BX, which starts as zero.
#define FLAG(y) VMOVMSKPS y, AX; SHLQ CX, AX; ORQ AX, BX
#define END_FLAGS REPEAT; MOVQ BX, Operands_Flags(SI); RETURN(1)

// SELECTED is a word of ones in each lane whose bit the selector has. Y15 holds ·laneBits.
#define SELECTED(x, y) MOVQ Operands_Selector(SI), AX; SHRQ CX, AX; LANE_MASK(AX, Y15, x, y)

#define BINARY(name, op) BEGIN(name); step: VMOVDQU A, Y0; op B, Y0, Y0; END
