package wave

import (
	"math"
	"math/bits"

	"github.com/wavecheck/wavecheck/internal/gpu/isa"
	"github.com/wavecheck/wavecheck/internal/sim/wave/number"
)

// Atomic applies a lane's operation to r.Bytes of memory, in place. It only reads r.
func (r *Request) Atomic(lane int, memory []byte) {
	operands, op := r.Lane(lane), r.Instr.Op
	old, data, second := loadNumber(memory[:r.Bytes]), loadNumber(operands[:r.Bytes]), loadNumber(operands[r.Bytes:])
	var result uint64
	switch op.AtomicType {
	case isa.AtomicUnsigned:
		result = integerAtomic(op.Atomic, old, data, second)
	case isa.AtomicSigned: // only min and max, which flipping the sign bit makes unsigned
		sign := uint64(1) << (8*r.Bytes - 1)
		result = integerAtomic(op.Atomic, old^sign, data^sign, 0) ^ sign
	case isa.AtomicPackedF16:
		result = addHalves(f16, old, data)
	case isa.AtomicPackedBF16:
		result = addHalves(bf16, old, data)
	default:
		result = r.floatAtomic(lane, old, data, second)
	}
	if r.Bytes == 8 {
		le.PutUint64(memory, result)
	} else {
		le.PutUint32(memory, uint32(result))
	}
}

// laneCounts are the atomics that move a counter by the number of active lanes, in this direction.
var laneCounts = map[string]int{"ds_append": 1, "ds_consume": -1}

// countLanes makes additions of one of them. All lanes get the old value, so only the last adds anything.
func (w *Wave) countLanes(r *Request) {
	clear(r.Data)
	r.measured = false
	for i := range setBits(r.Lanes) {
		if r.Addr[0][i] += uint64(uint16(w.sgpr[isa.M0])); r.Lanes>>i == 1 {
			le.PutUint32(r.Lane(int(i)), uint32(laneCounts[r.Instr.Op.Name]*bits.OnesCount64(r.Lanes)))
		}
	}
}

func loadNumber(b []byte) uint64 {
	switch len(b) {
	case 8:
		return le.Uint64(b)
	case 4:
		return uint64(le.Uint32(b))
	}
	return 0
}

func either[T any](condition bool, yes, no T) T {
	if condition {
		return yes
	}
	return no
}

func integerAtomic(op isa.AtomicOp, old, data, second uint64) uint64 {
	switch op {
	case isa.AtomicCmpSwap:
		return either(old == second, data, old)
	case isa.AtomicAdd, isa.AtomicOther: // see countLanes
		return old + data
	case isa.AtomicSub:
		return old - data
	case isa.AtomicRSub:
		return data - old
	case isa.AtomicSubClamp:
		return old - min(old, data)
	case isa.AtomicCondSub:
		return either(old >= data, old-data, old)
	case isa.AtomicMin:
		return min(old, data)
	case isa.AtomicMax:
		return max(old, data)
	case isa.AtomicAnd:
		return old & data
	case isa.AtomicOr:
		return old | data
	case isa.AtomicXor:
		return old ^ data
	case isa.AtomicInc:
		return either(old >= data, 0, old+1)
	case isa.AtomicDec:
		return either(old == 0 || old > data, data, old-1)
	case isa.AtomicMaskOr:
		return old&^data | second
	}
	return data
}

func (r *Request) floatAtomic(lane int, old, data, second uint64) uint64 {
	value := math.Float64frombits
	if r.Bytes == 4 {
		value = func(v uint64) float64 { return f32.decode(uint32(v)) }
	}
	a, b := value(old), value(data)
	switch op := r.Instr.Op.Atomic; {
	case op == isa.AtomicCmpSwap:
		return either(a == value(second), data, old)
	case op == isa.AtomicMin:
		return either(math.IsNaN(a) || b < a || b == a && math.Signbit(b), data, old)
	case op == isa.AtomicMax:
		return either(math.IsNaN(a) || b > a || b == a && !math.Signbit(b), data, old)
	case r.Bytes == 8:
		return math.Float64bits(a + b)
	case r.Instr.flushesAtomic && r.Global>>lane&1 != 0:
		smallest := f32.smallestNormal()
		return uint64(f32.flushBits(f32.encode(number.Flush(a, smallest)+number.Flush(b, smallest), number.ToNearest)))
	}
	return uint64(f32.encode(a+b, number.ToNearest))
}

func addHalves(k kind, a, b uint64) (sum uint64) {
	for shift := 0; shift < 32; shift += 16 {
		sum |= uint64(k.encode(k.decode(uint32(uint16(a>>shift)))+k.decode(uint32(uint16(b>>shift))), number.ToNearest)) << shift
	}
	return sum
}
