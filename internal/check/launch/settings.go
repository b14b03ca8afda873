package launch

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/wavecheck/wavecheck/internal/gpu/target"
	"github.com/wavecheck/wavecheck/internal/sim/plan"
)

// setters maps each key that a statement takes to the function that parses and stores its text.
type setters map[string]func(text string) error

func (s setters) apply(options []option) error {
	for _, o := range options {
		set := s[o.key]
		if set == nil {
			return fmt.Errorf("unknown key %s (expected %s)", excerpt(o.key), listed(slices.Sorted(maps.Keys(s))))
		}
		if err := set(o.text); err != nil {
			return fmt.Errorf("%s: %w", o.key, err)
		}
	}
	return nil
}

// into makes a setter of a parser and the field that it fills.
func into[T any](field *T, parse func(string) (T, error)) func(string) error {
	return func(text string) (err error) {
		*field, err = parse(text)
		return err
	}
}

// shape is how one kernel is launched. A nil field was not given.
type shape struct {
	grid, block   *plan.Extent
	resident, lds *int
	args          *list
}

func (s *shape) setters() setters {
	return setters{
		"grid":     into(&s.grid, parseExtent),
		"block":    into(&s.block, parseExtent),
		"resident": into(&s.resident, optional(between(1, 1<<31-1))),
		"lds":      into(&s.lds, optional(between(0, 1<<31-1))),
		"args":     into(&s.args, optional(parseList)),
	}
}

// over fills the fields that were not given from defaults.
func (s shape) over(defaults shape) shape {
	return shape{
		grid:     cmp.Or(s.grid, defaults.grid),
		block:    cmp.Or(s.block, defaults.block),
		resident: cmp.Or(s.resident, defaults.resident),
		lds:      cmp.Or(s.lds, defaults.lds),
		args:     cmp.Or(s.args, defaults.args),
	}
}

func (s shape) words() (words []string) {
	if s.grid != nil {
		words = append(words, "grid="+s.grid.String())
	}
	if s.block != nil {
		words = append(words, "block="+s.block.String())
	}
	if s.resident != nil {
		words = append(words, fmt.Sprint("resident=", *s.resident))
	}
	if s.lds != nil {
		words = append(words, fmt.Sprint("lds=", *s.lds))
	}
	if s.args != nil {
		words = append(words, "args=("+s.args.join()+")")
	}
	return words
}

func parseExtent(text string) (*plan.Extent, error) {
	sizes := strings.Split(strings.ReplaceAll(strings.Trim(text, "(){}[]"), "x", ","), ",")
	e := plan.Extent{1, 1, 1}
	for i, size := range sizes {
		n, err := strconv.ParseUint(strings.TrimSpace(size), 10, 32)
		if err != nil || n == 0 || i >= len(e) {
			return nil, fmt.Errorf("expected one to three positive 32-bit numbers, such as 4 or 4x2x2, found %s", excerpt(text))
		}
		e[i] = uint32(n)
	}
	return &e, nil
}

// product multiplies sizes, and stops growing far above every limit so that it cannot overflow.
func product(factors ...int) int {
	const ceiling = 1 << 50
	result := 1
	for _, factor := range factors {
		if factor != 0 && result > ceiling/factor {
			result = ceiling
		} else {
			result *= factor
		}
	}
	return result
}

func between(low, high int) func(string) (int, error) {
	return func(text string) (int, error) {
		n, err := strconv.Atoi(text)
		if err != nil || n < low || n > high {
			return 0, fmt.Errorf("expected a number from %d to %d, found %s", low, high, excerpt(text))
		}
		return n, nil
	}
}

func optional[T any](parse func(string) (T, error)) func(string) (*T, error) {
	return func(text string) (*T, error) {
		parsed, err := parse(text)
		return &parsed, err
	}
}

func parseName(text string) (string, error) {
	if text == "" {
		return "", fmt.Errorf("expected a name")
	}
	return text, nil
}

// parseList reads values that commas separate, with or without brackets around them.
func parseList(text string) (list, error) {
	v, err := parseValue("(" + text + ")")
	if err != nil {
		return list{}, err
	}
	l := v.(list)
	if len(l.items) == 1 && l.names == nil {
		if inner, bracketed := l.items[0].(list); bracketed {
			return inner, nil
		}
	}
	return l, nil
}

func parsePlaces(text string) (places []place, err error) {
	l, err := parseList(text)
	if err != nil {
		return nil, err
	}
	for _, item := range l.items {
		if p, isPlace := item.(place); isPlace {
			places = append(places, p)
		}
	}
	if len(places) == 0 || len(places) < len(l.items) {
		return nil, fmt.Errorf("expected buffers or variables, found %s", excerpt(text))
	}
	return places, nil
}

func parseKind(text string) (target.MemoryKind, error) {
	var known []string
	for kind := target.Coarse; kind <= target.HostCoarse; kind++ {
		if kind.String() == text {
			return kind, nil
		}
		known = append(known, kind.String())
	}
	return 0, fmt.Errorf("expected one of %s, found %s", strings.Join(known, ", "), excerpt(text))
}
