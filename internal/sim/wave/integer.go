package wave

import "math/bits"

type ops = map[string]func(*alu)

func (t table) addIntegers() {
	t.addArithmetic()
	t.addBitwise()
	t.addShifts()
	t.addExtremes()
	t.addBytes()
}

func move(x *alu) { copy(x.Dst[0][x.Lo:x.Hi], x.Src[0][0][x.Lo:x.Hi]) }

func (t table) addArithmetic() {
	t.addFor("u32 i32 u16 i16", "*", 0, ops{
		"add_nc_*":           func(x *alu) { x.map2(func(a, b uint32) uint32 { return a + b }) },
		"sub_nc_*":           func(x *alu) { x.map2(func(a, b uint32) uint32 { return a - b }) },
		"subrev_nc_*":        func(x *alu) { x.map2(func(a, b uint32) uint32 { return b - a }) },
		"mul_lo_*":           func(x *alu) { x.map2(func(a, b uint32) uint32 { return a * b }) },
		"mad_* mad_legacy_*": multiplyAdd,
	})
	t.add("u32 u16 u16 u32", 0, ops{"mad_u32_u16": multiplyAdd})
	t.add("i32 i16 i16 i32", 0, ops{"mad_i32_i16": multiplyAdd})
	t.add("u32", 0, ops{
		"add3_u32":       func(x *alu) { x.map3(func(a, b, c uint32) uint32 { return a + b + c }) },
		"xad_u32":        func(x *alu) { x.map3(func(a, b, c uint32) uint32 { return a ^ b + c }) },
		"mul_hi_u32":     func(x *alu) { x.map2(func(a, b uint32) uint32 { return uint32(uint64(a) * uint64(b) >> 32) }) },
		"mul_u32_u24":    func(x *alu) { x.map2(func(a, b uint32) uint32 { return uint32(productU24(a, b)) }) },
		"mad_u32_u24":    func(x *alu) { x.map3(func(a, b, c uint32) uint32 { return uint32(productU24(a, b)) + c }) },
		"mul_hi_u32_u24": binary32(func(a, b uint32) uint32 { return uint32(productU24(a, b) >> 32) }),
	})
	t.add("i32", 0, ops{
		"mul_hi_i32":     binary32(func(a, b uint32) uint32 { return uint32(int64(int32(a)) * int64(int32(b)) >> 32) }),
		"mul_i32_i24":    binary32(func(a, b uint32) uint32 { return uint32(productI24(a, b)) }),
		"mad_i32_i24":    ternary(func(a, b, c uint32) uint32 { return uint32(productI24(a, b)) + c }),
		"mul_hi_i32_i24": binary32(func(a, b uint32) uint32 { return uint32(productI24(a, b) >> 32) }),
	})
}

func multiplyAdd(x *alu) { x.map3(func(a, b, c uint32) uint32 { return a*b + c }) }

func productU24(a, b uint32) int64 { return int64(a&0xffffff) * int64(b&0xffffff) }

func productI24(a, b uint32) int64 { return signExtend(uint64(a), 24) * signExtend(uint64(b), 24) }

func (t table) addBitwise() {
	t.addFor("b32 b16", "*", 0, ops{
		"and_*":             func(x *alu) { x.map2(func(a, b uint32) uint32 { return a & b }) },
		"or_*":              func(x *alu) { x.map2(func(a, b uint32) uint32 { return a | b }) },
		"xor_*":             func(x *alu) { x.map2(func(a, b uint32) uint32 { return a ^ b }) },
		"not_*":             unary(func(a uint32) uint32 { return ^a }),
		"bitop3_* bitop2_*": lookUpBits,
	})
	t.addFor("b32 b16", "*", takesSigns, ops{"mov_* accvgpr_read_* accvgpr_write_* accvgpr_mov_*": move})
	t.addFor("b32 b16", "* * * mask", takesSigns, ops{"cndmask_*": choose})
	t.add("u32 u16", 0, ops{"cvt_u32_u16": move})
	t.add("i32 i16", 0, ops{"cvt_i32_i16": move})
	t.add("u32", 0, ops{
		"or3_b32":      func(x *alu) { x.map3(func(a, b, c uint32) uint32 { return a | b | c }) },
		"xor3_b32":     func(x *alu) { x.map3(func(a, b, c uint32) uint32 { return a ^ b ^ c }) },
		"and_or_b32":   func(x *alu) { x.map3(func(a, b, c uint32) uint32 { return a&b | c }) },
		"bfi_b32":      func(x *alu) { x.map3(func(a, b, c uint32) uint32 { return a&b | c&^a }) },
		"xnor_b32":     binary32(func(a, b uint32) uint32 { return ^(a ^ b) }),
		"bcnt_u32_b32": binary32(func(a, b uint32) uint32 { return uint32(bits.OnesCount32(a)) + b }),
		"prng_b32":     unary(nextRandom),
		"bfrev_b32":    unary(bits.Reverse32),
		"ctz_i32_b32":  unary(func(a uint32) uint32 { return firstOne(uint64(a)) }),
		"clz_i32_u32":  unary(func(a uint32) uint32 { return leadingZeros(uint64(a), 32) }),
		"cls_i32":      unary(func(a uint32) uint32 { return leadingSigns(uint64(a), 32) }),

		"mbcnt_lo_u32_b32": countLanesBelow(0),
		"mbcnt_hi_u32_b32": countLanesBelow(32),
	})
}

func choose(x *alu) {
	a, b, d, selector := x.Src[0][0][:], x.Src[1][0][:], x.Dst[0][:], x.Selector>>(x.Lo&63)
	x.each(func(i uint) {
		d[i] = a[i] ^ (a[i]^b[i])&-uint32(selector&1)
		selector >>= 1
	})
}

// lookUpBits applies a truth table to each bit of up to three sources.
func lookUpBits(x *alu) {
	if len(x.part.src) < 3 {
		x.Src[2][0] = &noBits
	}
	var entries [8]uint32
	for i := range entries {
		entries[i] = -uint32(x.part.table >> i & 1)
	}
	pick := func(selector, zero, one uint32) uint32 { return zero ^ (zero^one)&selector }
	x.map3(func(a, b, c uint32) uint32 {
		return pick(a,
			pick(b, pick(c, entries[0], entries[1]), pick(c, entries[2], entries[3])),
			pick(b, pick(c, entries[4], entries[5]), pick(c, entries[6], entries[7])))
	})
}

var noBits row

func countLanesBelow(first uint) func(*alu) {
	return func(x *alu) {
		a, b, d := x.Src[0][0], x.Src[1][0], x.Dst[0]
		x.each(func(i uint) { d[i] = uint32(bits.OnesCount32(a[i]&uint32(lowBits(i)>>first))) + b[i] })
	}
}

func (t table) addShifts() {
	t.add("u16", 0, ops{
		"lshlrev_b16": binary32(func(a, b uint32) uint32 { return b << (a & 15) }),
		"lshrrev_b16": binary32(func(a, b uint32) uint32 { return b >> (a & 15) }),
	})
	t.add("i16", 0, ops{"ashrrev_i16": binary32(func(a, b uint32) uint32 { return uint32(int32(b) >> (a & 15)) })})
	t.add("u32", 0, ops{
		"lshlrev_b32":  func(x *alu) { x.map2(func(a, b uint32) uint32 { return b << (a & 31) }) },
		"lshrrev_b32":  func(x *alu) { x.map2(func(a, b uint32) uint32 { return b >> (a & 31) }) },
		"ashrrev_i32":  func(x *alu) { x.map2(func(a, b uint32) uint32 { return uint32(int32(b) >> (a & 31)) }) },
		"lshl_add_u32": func(x *alu) { x.map3(func(a, b, c uint32) uint32 { return a<<(b&31) + c }) },
		"add_lshl_u32": func(x *alu) { x.map3(func(a, b, c uint32) uint32 { return (a + b) << (c & 31) }) },
		"lshl_or_b32":  func(x *alu) { x.map3(func(a, b, c uint32) uint32 { return a<<(b&31) | c }) },
		"bfe_u32":      func(x *alu) { x.map3(func(a, b, c uint32) uint32 { return a >> (b & 31) & (1<<(c&31) - 1) }) },
		"alignbit_b32": func(x *alu) { x.map3(func(a, b, c uint32) uint32 { return funnel(a, b, c) }) },

		"alignbyte_b32": ternary(func(a, b, c uint32) uint32 { return funnel(a, b, 8*c) }),
		"bfm_b32":       binary32(func(a, b uint32) uint32 { return (1<<(a&31) - 1) << (b & 31) }),
		"bfe_i32": ternary(func(a, b, c uint32) uint32 {
			return uint32(signExtend(uint64(int32(a)>>(b&31)), uint(c&31)))
		}),
	})
}

func funnel(high, low, shift uint32) uint32 {
	return uint32((uint64(high)<<32 | uint64(low)) >> (shift & 31))
}

func (t table) addExtremes() {
	t.addFor("u32 u16", "*", 0, extremes[uint32]())
	t.addFor("i32 i16", "*", 0, extremes[int32]())
	for _, name := range []string{"u32", "i32", "u16", "i16"} {
		k := kindNames[name]
		lowest, highest := k.integerRange()
		sum := func(a, b uint32) int64 { return min(max(k.integer(a)+k.integer(b), lowest), highest) }
		t.addFor(name, "*", 0, ops{
			"add_min_*": ternary(func(a, b, c uint32) uint32 { return uint32(min(sum(a, b), k.integer(c))) }),
			"add_max_*": ternary(func(a, b, c uint32) uint32 { return uint32(max(sum(a, b), k.integer(c))) }),
		})
	}
}

func extremes[T int32 | uint32]() ops {
	three := func(f func(a, b, c T) T) func(*alu) {
		return ternary(func(a, b, c uint32) uint32 { return uint32(f(T(a), T(b), T(c))) })
	}
	return ops{
		"min_*":    func(x *alu) { x.map2(func(a, b uint32) uint32 { return uint32(min(T(a), T(b))) }) },
		"max_*":    func(x *alu) { x.map2(func(a, b uint32) uint32 { return uint32(max(T(a), T(b))) }) },
		"min3_*":   three(func(a, b, c T) T { return min(a, b, c) }),
		"max3_*":   three(func(a, b, c T) T { return max(a, b, c) }),
		"med3_*":   three(func(a, b, c T) T { return max(min(a, b), min(max(a, b), c)) }),
		"minmax_*": three(func(a, b, c T) T { return max(min(a, b), c) }),
		"maxmin_*": three(func(a, b, c T) T { return min(max(a, b), c) }),
	}
}

func (t table) addBytes() {
	t.add("u32", 0, ops{
		"perm_b32":  ternary(permuteBytes),
		"sad_u8":    ternary(func(a, b, c uint32) uint32 { return sumOfDifferences(a, b, 8) + c }),
		"sad_hi_u8": ternary(func(a, b, c uint32) uint32 { return sumOfDifferences(a, b, 8)<<16 + c }),
		"msad_u8":   ternary(func(a, b, c uint32) uint32 { return sumOfDifferences(a&nonzeroBytes(b), b, 8) + c }),
		"lerp_u8":   ternary(func(a, b, c uint32) uint32 { return a&b + (a^b)>>1&0x7f7f7f7f + (a^b)&c&0x01010101 }),
		"sad_u16":   ternary(func(a, b, c uint32) uint32 { return sumOfDifferences(a, b, 16) + c }),
		"sad_u32":   ternary(func(a, b, c uint32) uint32 { return sumOfDifferences(a, b, 32) + c }),

		"cvt_pk_u16_u32": binary32(func(a, b uint32) uint32 { return min(a, 0xffff) | min(b, 0xffff)<<16 }),
		"cvt_pk_i16_i32": binary32(func(a, b uint32) uint32 { return packSaturated(int32(a), int32(b), 16, -1<<15) }),
	})
	t.add("u16 u32", 0, ops{
		"sat_pk_u8_i16": unary(func(a uint32) uint32 { return packSaturated(int32(int16(a)), int32(a)>>16, 8, 0) }),
		"ashr_pk_u8_i32": ternary(func(a, b, c uint32) uint32 {
			return packSaturated(int32(a)>>(c&31), int32(b)>>(c&31), 8, 0)
		}),
		"ashr_pk_i8_i32": ternary(func(a, b, c uint32) uint32 {
			return packSaturated(int32(a)>>(c&31), int32(b)>>(c&31), 8, -1<<7)
		}),
	})
}

// packSaturated puts two numbers side by side, each clamped to the field that starts at lowest.
func packSaturated(a, b int32, width uint, lowest int32) uint32 {
	mask := int32(lowBits(width))
	fit := func(v int32) uint32 { return uint32(min(max(v, lowest), lowest+mask) & mask) }
	return fit(a) | fit(b)<<width
}

func sumOfDifferences(a, b uint32, width uint) (sum uint32) {
	mask := uint32(lowBits(width))
	for shift := uint(0); shift < 32; shift += width {
		p, q := a>>shift&mask, b>>shift&mask
		sum += max(p, q) - min(p, q)
	}
	return sum
}

func nonzeroBytes(v uint32) (mask uint32) {
	for b := uint32(0xff); b != 0; b <<= 8 {
		mask |= b * bit[uint32](v&b != 0)
	}
	return mask
}

func permuteBytes(high, low, selectors uint32) (result uint32) {
	all := uint64(high)<<32 | uint64(low)
	for shift := 0; shift < 32; shift += 8 {
		var b uint8
		switch s := uint8(selectors >> shift); {
		case s < 8:
			b = uint8(all >> (8 * s))
		case s < 12:
			b = -uint8(all >> (16*(s-8) + 15) & 1)
		case s > 12:
			b = 0xff
		}
		result |= uint32(b) << shift
	}
	return result
}
