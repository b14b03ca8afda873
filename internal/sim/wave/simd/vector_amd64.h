// SPLAT fills a vector with a constant word. It overwrites AX.
#define SPLAT(value, x, y) MOVL $value, AX; VMOVD AX, x; VPBROADCASTD x, y

// ONES sets all bits of a vector.
#define ONES(y) VPCMPEQD y, y, y

// LANE_MASK turns the low 8 bits of a register into a word of ones or zeros for each lane. bits holds ·laneBits.
#define LANE_MASK(register, bits, x, y) VMOVD register, x; VPBROADCASTD x, y; VPAND bits, y, y; VPCMPEQD bits, y, y

// The predicate of VCMPPS that finds NaNs.
#define UNORDERED $3
