package launch

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/big"
	"strconv"

	"github.com/x448/float16"

	"github.com/wavecheck/wavecheck/internal/gpu/codeobj"
)

// number is an integer or floating-point literal.
type number string

func (n number) String() string { return string(n) }

// integer reads the number as C does, and returns nil if it is not an integer.
func (n number) integer() *big.Int {
	const maxDigits = 100
	if len(n) > maxDigits {
		return nil
	}
	i, _ := new(big.Int).SetString(string(n), 0)
	return i
}

func (n number) float() (float64, error) {
	if i := n.integer(); i != nil {
		f, _ := i.Float64()
		return f, nil
	}
	f, err := strconv.ParseFloat(string(n), 64)
	if err != nil {
		return 0, fmt.Errorf("expected a number, found %s", excerpt(string(n)))
	}
	return f, nil
}

// bits encodes the number as a scalar of a type. Without a type, the way that it is written decides.
func (n number) bits(t *codeobj.Type) (uint64, error) {
	i := n.integer()
	switch {
	case !isScalarSize(t.Size):
		return 0, fmt.Errorf("expected a list in braces for %s, found %s", t.Name, n)
	case t.Kind == codeobj.Float, t.Kind == codeobj.Unknown && i == nil:
		f, err := n.float()
		if err != nil {
			return 0, err
		}
		return floatBits(f, t)
	case i == nil:
		return 0, fmt.Errorf("expected an integer for %s, found %s", t.Name, excerpt(string(n)))
	}
	return integerBits(i, t)
}

func integerBits(i *big.Int, t *codeobj.Type) (uint64, error) {
	low, high := int64(math.MinInt64)>>(64-8*t.Size), uint64(math.MaxUint64)>>(64-8*t.Size)
	switch t.Kind {
	case codeobj.Signed:
		high >>= 1
	case codeobj.Bool:
		low, high = 0, 1
	case codeobj.Unsigned, codeobj.Pointer:
		low = 0
	}
	switch {
	case i.IsUint64() && i.Uint64() <= high:
		return i.Uint64(), nil
	case i.Sign() < 0 && i.IsInt64() && i.Int64() >= low:
		return uint64(i.Int64()), nil
	}
	return 0, fmt.Errorf("expected a number from %d to %d for %s, found %s", low, high, t.Name, i)
}

func floatBits(f float64, t *codeobj.Type) (uint64, error) {
	single := math.Float32bits(float32(f))
	bits, rounded := uint64(single), float32(f)
	switch {
	case t.Size == 8:
		return math.Float64bits(f), nil
	case t.Size == 1:
		return 0, fmt.Errorf("expected an integer for %s, found %g", t.Name, f)
	case isBfloat(t):
		bits = uint64(single+0x7fff+single>>16&1) >> 16 // to nearest, ties to even
		rounded = math.Float32frombits(uint32(bits) << 16)
	case t.Size == 2:
		half := float16.Fromfloat32(rounded)
		bits, rounded = uint64(half.Bits()), half.Float32()
	}
	if math.IsInf(float64(rounded), 0) && !math.IsInf(f, 0) {
		return 0, fmt.Errorf("%g is too large for %s", f, t.Name)
	}
	return bits, nil
}

// putBits stores the low bytes of a value.
func putBits(to []byte, bits uint64) {
	var all [8]byte
	binary.LittleEndian.PutUint64(all[:], bits)
	copy(to, all[:])
}

// sequence counts through an array.
type sequence struct{ start, step number }

func (s sequence) String() string { return fmt.Sprintf("iota(%s, %s)", s.start, s.step) }

// fill writes the sequence as scalars of a type.
func (s sequence) fill(to []byte, t *codeobj.Type) error {
	size := int(t.Size)
	term, err := s.terms(t, len(to)/size)
	for i := 0; err == nil && i < len(to)/size; i++ {
		var bits uint64
		bits, err = term(i)
		putBits(to[i*size:][:size], bits)
	}
	return err
}

func (s sequence) terms(t *codeobj.Type, count int) (func(i int) (uint64, error), error) {
	first, err := s.start.bits(t)
	if err != nil {
		return nil, err
	}
	if t.Kind == codeobj.Float {
		start, _ := s.start.float()
		step, err := s.step.float()
		return func(i int) (uint64, error) { return floatBits(start+float64(i)*step, t) }, err
	}
	start, step := s.start.integer(), s.step.integer()
	if start == nil || step == nil {
		return nil, fmt.Errorf("expected integers for %s, found %s", t.Name, s)
	}
	stride := new(big.Int).And(step, new(big.Int).SetUint64(math.MaxUint64)).Uint64()
	_, err = integerBits(start.Add(start, step.Mul(step, big.NewInt(int64(count-1)))), t)
	return func(i int) (uint64, error) { return first + uint64(i)*stride, nil }, err
}
