package matrix

import (
	"errors"
	"regexp"
	"strconv"
	"strings"

	"github.com/wavecheck/wavecheck/internal/gpu/isa"
	"github.com/wavecheck/wavecheck/internal/gpu/target"
	"github.com/wavecheck/wavecheck/internal/sim/wave/number"
)

// element is the type of a matrix's elements.
type element struct {
	bits   int
	format *number.Format // nil for an integer or an f64
	signed bool           // of an integer
}

var (
	float32s = element{bits: 32, format: number.F32}
	float64s = element{bits: 64}
	int32s   = element{bits: 32, signed: true}
)

func floats(f *number.Format) element { return element{bits: int(f.Bits), format: f} }

// selectable lists the formats that an f8f6f4 form can choose, by their codes.
var selectable = []*number.Format{number.FP8, number.BF8, number.FP6, number.BF6, number.FP4}

// shape is what a mnemonic and its modifiers say of a product.
type shape struct {
	layout          *layout
	lanes           int
	m, n, k, blocks int
	factors         [2]element
	addend, result  element
	sparse          bool
	anyFormat       bool // an f8f6f4 form
	shortMantissa   bool // an xf32 form
}

var mnemonic = regexp.MustCompile(`^v_(s?)[a-z]+_(bf16f32|[a-z]+\d+)_(\d+)x(\d+)x(\d+)(?:_\d+b)?_?(\w+?)(?:_1k)?$`)

func newShape(t *target.Target, name string, lanes, resultRegisters int, m isa.MatrixModifiers) (s shape, err error) {
	words := mnemonic.FindStringSubmatch(name)
	if words == nil {
		return s, errors.New("of an unknown shape")
	}
	s = shape{layout: layouts[t.Family], lanes: lanes, blocks: 1, sparse: words[1] == "s"}
	for i, size := range []*int{&s.m, &s.n, &s.k} {
		*size, _ = strconv.Atoi(words[3+i])
	}
	result, mixed := strings.CutSuffix(words[2], "16f32")
	if mixed {
		result += "16"
	}
	if s.result = elementNamed(result, t, true); mixed {
		s.addend = float32s
	} else {
		s.addend = s.result
	}
	if s.layout == mfmaLayout { // before gfx942 the name leaves the blocks out
		s.blocks = resultRegisters * lanes * 32 / (s.m * s.n * s.result.bits)
	}
	types := strings.Split(words[6], "_")
	s.anyFormat, s.shortMantissa = types[0] == "f8f6f4", types[0] == "xf32"
	for i := range s.factors {
		switch {
		case !s.anyFormat:
			s.factors[i] = elementNamed(types[i%len(types)], t, m.NegLo>>i&1 != 0)
		case int(m.Formats[i]) < len(selectable):
			s.factors[i] = floats(selectable[m.Formats[i]])
		default:
			return s, errors.New("with a reserved format")
		}
	}
	return s, nil
}

// elementNamed reads a word of a mnemonic. A modifier says whether the iu types are signed.
func elementNamed(word string, t *target.Target, signed bool) element {
	switch word {
	case "f64":
		return float64s
	case "i32":
		return int32s
	case "i8":
		return element{bits: 8, signed: true}
	case "iu8":
		return element{bits: 8, signed: signed}
	case "iu4":
		return element{bits: 4, signed: signed}
	case "xf32":
		return float32s
	case "f4":
		return floats(number.FP4)
	}
	return floats(number.Named(word, t.Name))
}

// resultItems is how many elements of the result each lane has.
func (s *shape) resultItems() int { return s.m * s.n * s.blocks / s.lanes }
