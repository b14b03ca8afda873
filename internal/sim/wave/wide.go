package wave

import (
	"math"
	"math/bits"
)

// addWideIntegers defines the operations with a carry or with 64 bits.
func (t table) addWideIntegers() {
	t.add("u32 u32 u32 mask", 0, ops{
		"add_co_u32":       addCarryingOut,
		"sub_co_u32":       subtractBorrowingOut,
		"subrev_co_u32":    reversed(subtractBorrowingOut),
		"add_co_ci_u32":    addWithCarry,
		"sub_co_ci_u32":    subtractWithBorrow,
		"subrev_co_ci_u32": reversed(subtractWithBorrow),
	})
	t.add("u64 u32 u32 u64", 0, ops{"mad_co_u64_u32 mad_nc_u64_u32": multiplyAddU64, "mad_co_i64_i32 mad_nc_i64_i32": multiplyAddI64})
	t.add("u64 u64 u32 u64", 0, ops{"lshl_add_u64": func(x *alu) {
		a, b, c, d := wordsOf(&x.Src[0]), x.Src[1][0], wordsOf(&x.Src[2]), wordsOf(&x.Dst)
		x.each(func(i uint) { d.set(i, a.get(i)<<(b[i]&7)+c.get(i)) })
	}})
	t.add("u64 u32 u64", 0, ops{
		"lshlrev_b64": func(x *alu) {
			a, b, d := x.Src[0][0], wordsOf(&x.Src[1]), wordsOf(&x.Dst)
			x.each(func(i uint) { d.set(i, b.get(i)<<(a[i]&63)) })
		},
		"lshrrev_b64": shift64(func(v uint64, n uint32) uint64 { return v >> (n & 63) }),
		"ashrrev_i64": shift64(func(v uint64, n uint32) uint64 { return uint64(int64(v) >> (n & 63)) }),
	})
	t.add("u64", 0, ops{
		"mov_b64": func(x *alu) {
			a, d := wordsOf(&x.Src[0]), wordsOf(&x.Dst)
			x.each(func(i uint) { d.set(i, a.get(i)) })
		},
		"add_nc_u64": binary64(func(a, b uint64) uint64 { return a + b }),
		"sub_nc_u64": binary64(func(a, b uint64) uint64 { return a - b }),
		"mul_u64":    binary64(product),
		"min_u64":    binary64(func(a, b uint64) uint64 { return min(a, b) }),
		"max_u64":    binary64(func(a, b uint64) uint64 { return max(a, b) }),
		"min_i64":    binary64(func(a, b uint64) uint64 { return uint64(min(int64(a), int64(b))) }),
		"max_i64":    binary64(func(a, b uint64) uint64 { return uint64(max(int64(a), int64(b))) }),
	})
}

func shift64(f func(v uint64, n uint32) uint64) func(*alu) {
	return func(x *alu) {
		a, b, d := x.Src[0][0], wordsOf(&x.Src[1]), wordsOf(&x.Dst)
		x.each(func(i uint) { d.set(i, f(b.get(i), a[i])) })
	}
}

func reversed(run func(*alu)) func(*alu) {
	return func(x *alu) {
		x.Src[0], x.Src[1] = x.Src[1], x.Src[0]
		run(x)
	}
}

// carryOut stores the low word of a sum or difference, and returns whether it has a high word.
func carryOut(r *row, lane uint, v uint64) uint64 {
	r[lane] = uint32(v)
	return v >> 32 & 1
}

func addCarryingOut(x *alu) {
	a, b, d := x.Src[0][0][:], x.Src[1][0][:], (*row)(x.Dst[0][:])
	x.test(func(i uint) uint64 { return carryOut(d, i, uint64(a[i])+uint64(b[i])) })
}

func subtractBorrowingOut(x *alu) {
	a, b, d := x.Src[0][0][:], x.Src[1][0][:], (*row)(x.Dst[0][:])
	x.test(func(i uint) uint64 { return carryOut(d, i, uint64(a[i])-uint64(b[i])) })
}

func addWithCarry(x *alu) {
	a, b, d, carries := x.Src[0][0][:], x.Src[1][0][:], (*row)(x.Dst[0][:]), x.Selector
	x.test(func(i uint) uint64 { return carryOut(d, i, uint64(a[i])+uint64(b[i])+bit[uint64](carries&(1<<i) != 0)) })
}

func subtractWithBorrow(x *alu) {
	a, b, d, borrows := x.Src[0][0][:], x.Src[1][0][:], (*row)(x.Dst[0][:]), x.Selector
	x.test(func(i uint) uint64 { return carryOut(d, i, uint64(a[i])-uint64(b[i])-bit[uint64](borrows&(1<<i) != 0)) })
}

func multiplyAddU64(x *alu) {
	a, b, c, d := x.Src[0][0], x.Src[1][0], wordsOf(&x.Src[2]), wordsOf(&x.Dst)
	x.test(func(i uint) uint64 {
		sum, carry := bits.Add64(uint64(a[i])*uint64(b[i]), c.get(i), 0)
		d.set(i, sum)
		return carry
	})
}

// multiplyAddI64 sets each lane's flag to bit 64 of its signed result.
func multiplyAddI64(x *alu) {
	a, b, c, d := x.Src[0][0], x.Src[1][0], wordsOf(&x.Src[2]), wordsOf(&x.Dst)
	x.test(func(i uint) uint64 {
		product, addend := uint64(int64(int32(a[i]))*int64(int32(b[i]))), c.get(i)
		sum, carry := bits.Add64(product, addend, 0)
		d.set(i, sum)
		return (product^addend)>>63 ^ carry
	})
}

// addSaturation gives the operations that take clamp their unbounded results.
func (t table) addSaturation() {
	for _, group := range []struct {
		names []string
		exact func(a, b, c int64) int64
	}{
		{[]string{"add_nc_u32", "add_nc_i32", "add_nc_u16", "add_nc_i16", "add_co_u32"}, func(a, b, _ int64) int64 { return a + b }},
		{[]string{"sub_nc_u32", "sub_nc_i32", "sub_nc_u16", "sub_nc_i16", "sub_co_u32"}, func(a, b, _ int64) int64 { return a - b }},
		{[]string{"subrev_nc_u32", "subrev_nc_u16", "subrev_co_u32"}, func(a, b, _ int64) int64 { return b - a }},
		{[]string{"add_co_ci_u32"}, func(a, b, carry int64) int64 { return a + b + carry }},
		{[]string{"sub_co_ci_u32"}, func(a, b, borrow int64) int64 { return a - b - borrow }},
		{[]string{"subrev_co_ci_u32"}, func(a, b, borrow int64) int64 { return b - a - borrow }},
		{[]string{"mad_u16", "mad_i16", "mad_u32_u16", "mad_i32_i16"}, func(a, b, c int64) int64 { return a*b + c }},
		{[]string{"mul_u32_u24"}, func(a, b, _ int64) int64 { return productU24(uint32(a), uint32(b)) }},
		{[]string{"mul_i32_i24"}, func(a, b, _ int64) int64 { return productI24(uint32(a), uint32(b)) }},
		{[]string{"mad_u32_u24"}, func(a, b, c int64) int64 { return productU24(uint32(a), uint32(b)) + c }},
		{[]string{"mad_i32_i24"}, func(a, b, c int64) int64 { return productI24(uint32(a), uint32(b)) + c }},
	} {
		for _, name := range group.names {
			t[name].exact = group.exact
		}
	}
}

// integerRange returns the least and the greatest value of an integer kind of up to 32 bits.
func (k kind) integerRange() (lowest, highest int64) {
	switch k {
	case i16:
		return math.MinInt16, math.MaxInt16
	case i32:
		return math.MinInt32, math.MaxInt32
	}
	return 0, int64(lowBits(k.bits()))
}

// integer reads a fetched source.
func (k kind) integer(v uint32) int64 {
	if k == i16 || k == i32 {
		return int64(int32(v))
	}
	return int64(v)
}

func (x *alu) computeSaturated(p *part) {
	lowest, highest := p.result.integerRange()
	x.each(func(lane uint) {
		var v [3]int64
		for i := range p.src {
			if v[i] = int64(x.Selector >> lane & 1); p.src[i].kind != laneBit {
				v[i] = p.src[i].kind.integer(x.Src[i][0][lane])
			}
		}
		x.spare[lane] = uint32(min(max(p.exact(v[0], v[1], v[2]), lowest), highest))
	})
	p.run(x) // for its carry
	copy(x.Dst[0][x.Lo:x.Hi], x.spare[x.Lo:x.Hi])
}
