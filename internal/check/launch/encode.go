package launch

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/wavecheck/wavecheck/internal/gpu/codeobj"
	"github.com/wavecheck/wavecheck/internal/sim/plan"
)

// region is typed memory: a buffer, a variable, an argument or a part of one.
type region struct {
	*codeobj.Type
	addr     uint64
	bytes    []byte
	readOnly bool
}

func (r region) part(t *codeobj.Type, offset uint64) region {
	return region{t, r.addr + offset, r.bytes[offset:][:t.Size], r.readOnly}
}

func (r region) element(i int) region { return r.part(r.Elem, uint64(i)*r.Elem.Size) }

func (r region) isArray() bool { return r.Kind == codeobj.Array && r.Elem != nil && r.Elem.Size > 0 }

// encoder writes values into regions.
type encoder struct {
	names      *namespace
	device     int          // whose variables plain names mean
	hasDevice  bool         // whether that is also a GPU for "device" to mean
	wholeBytes bool         // whether bytes that are given a value in part would lose the rest
	written    []plan.Write // the bytes that were given a value, neighbours joined
}

func (e *encoder) encode(r region, v value) error {
	switch v := v.(type) {
	case list:
		return e.list(r, v)
	case sequence:
		return e.sequence(r, v)
	case typed:
		if _, isList := v.operand.(list); r.Size != v.scalar.Size && (!r.isArray() && !isList || r.Size%v.scalar.Size != 0) {
			return fmt.Errorf("expected %s, found %s, which has %d bytes", r.Name, v, v.scalar.Size)
		}
		return e.encode(r.part(arrayOf(v.scalar, r.Size/v.scalar.Size), 0), v.operand)
	case thisDevice:
		return e.scalar(r, factors{"device"})
	case dataFile:
		e.note(r)
		return v.read(e.names.folder, r.bytes)
	case place:
		if v.device == eachDevice {
			return e.list(r, e.names.copies(v))
		}
	}
	return e.scalar(r, v)
}

func (e *encoder) note(r region) {
	if n := len(e.written); n > 0 && e.written[n-1].Addr+uint64(len(e.written[n-1].Bytes)) == r.addr {
		last := &e.written[n-1]
		last.Bytes = last.Bytes[:len(last.Bytes)+len(r.bytes)]
	} else if len(r.bytes) > 0 {
		e.written = append(e.written, plan.Write{Addr: r.addr, Bytes: r.bytes})
	}
}

// innermost returns the first scalar of an array, or the member that a struct such as std::atomic only wraps.
func innermost(r region) region {
	for range maxNesting {
		if r.isArray() && r.Count > 0 {
			r = r.element(0)
		} else if inner := wrapped(r.Type); inner != nil {
			r = r.part(inner, 0)
		} else {
			break
		}
	}
	return r
}

func isAggregate(r region) bool { return r.Kind == codeobj.Struct || r.Kind == codeobj.Array }

// scalar fills a region with a number or a pointer. Zero fits every type.
func (e *encoder) scalar(r region, v value) error {
	if n, isNumber := v.(number); isNumber && n == "0" {
		clear(r.bytes)
		e.note(r)
		return nil
	}
	first := innermost(r)
	if isAggregate(first) {
		return fmt.Errorf("expected the members of %s in braces, found %s", first.Name, v)
	}
	bits, err := e.bits(first.Type, v)
	if err != nil {
		return err
	}
	putBits(first.bytes, bits)
	for done := len(first.bytes); done < len(r.bytes); done *= 2 {
		copy(r.bytes[done:], r.bytes[:done])
	}
	e.note(r)
	return nil
}

func (e *encoder) bits(t *codeobj.Type, v value) (uint64, error) {
	switch v := v.(type) {
	case number:
		return v.bits(t)
	case factors:
		n, err := e.multiply(v)
		if err != nil {
			return 0, err
		}
		return number(strconv.Itoa(n)).bits(t)
	case place:
		return e.named(t, v)
	}
	return 0, fmt.Errorf("expected a number for %s, found %s", t.Name, v)
}

// multiply also takes the GPU's number for a factor.
func (e *encoder) multiply(all factors) (int, error) {
	others := slices.DeleteFunc(slices.Clone(all), func(factor string) bool { return factor == "device" })
	if len(others) < len(all) && !e.hasDevice {
		return 0, errors.New("device has a value only in args, and in what is given for each GPU")
	}
	n, err := e.names.multiply(others)
	for range len(all) - len(others) {
		n = product(n, e.device)
	}
	return n, err
}

// named encodes an enumerator, a setting or a pointer.
func (e *encoder) named(t *codeobj.Type, p place) (uint64, error) {
	name := p.String()
	if n, found := t.Enumerators[name[strings.LastIndex(name, ":")+1:]]; found {
		return uint64(n), nil
	}
	addr, err := e.names.address(p, e.device)
	switch {
	case err != nil && t.Kind != codeobj.Pointer && e.names.settings[name] > 0:
		return e.bits(t, factors{name})
	case t.Enumerators != nil:
		return 0, fmt.Errorf("expected a number for %s or one of %s, found %s", t.Name, listed(slices.Sorted(maps.Keys(t.Enumerators))), p)
	case t.Size == 8 && t.Kind != codeobj.Float:
		return addr, err
	case err == nil:
		name = "the pointer " + name
	}
	return 0, fmt.Errorf("expected a number for %s, found %s", t.Name, name)
}

func (e *encoder) sequence(r region, s sequence) error {
	first := innermost(r)
	if !r.isArray() || isAggregate(first) {
		return fmt.Errorf("iota needs an array of numbers, found %s", r.Name)
	}
	e.note(r)
	return s.fill(r.bytes, first.Type)
}

func (e *encoder) list(r region, l list) error {
	switch {
	case r.Kind == codeobj.Struct:
		return e.members(r, l)
	case l.names != nil:
		return fmt.Errorf("%s has no known members: list the values without names", r.Name)
	case r.Kind == codeobj.Unknown:
		return e.layOut(r, l)
	case !r.isArray():
		return fmt.Errorf("expected one value for %s, found a list", r.Name)
	case uint64(len(l.items)) > r.Count:
		return fmt.Errorf("expected at most %d values for %s, found %d", r.Count, r.Name, len(l.items))
	}
	for i, item := range l.items {
		if err := e.encode(r.element(i), item); err != nil {
			return fmt.Errorf("element %d: %w", i, err)
		}
	}
	return nil
}

func (e *encoder) members(r region, l list) (err error) {
	all := members(r.Type)
	if len(l.items) > len(all) && l.names == nil {
		if inner := wrapped(r.Type); inner != nil && r.part(inner, 0).isArray() {
			return e.list(r.part(inner, 0), l)
		}
		return fmt.Errorf("expected at most %d members for %s, found %d", len(all), r.Name, len(l.items))
	}
	for i, item := range l.items {
		var member codeobj.Field
		if l.names == nil {
			member = all[i]
		} else if member, err = memberNamed(r.Type, l.names[i]); err != nil {
			return err
		}
		if member.Bits > 0 {
			err = e.bitField(r.bytes[member.Offset:], member, item)
		} else {
			err = e.encode(r.part(member.Type, member.Offset), item)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", member.Name, err)
		}
	}
	return nil
}

var errBitField = errors.New("a bit field takes a value only within braces, in args, buffer or set")

func (e *encoder) bitField(to []byte, f codeobj.Field, v value) error {
	if e.wholeBytes {
		return errBitField
	}
	bits, err := e.bits(f.Type, v)
	if err != nil {
		return err
	}
	unused := 64 - f.Bits
	kept := bits << unused >> unused
	if f.Type.Kind == codeobj.Signed {
		kept = uint64(int64(bits<<unused) >> unused)
	}
	if kept != bits {
		return fmt.Errorf("expected a number that fits %d bits, found %s", f.Bits, v)
	}
	for i := range f.Bits {
		at, shift := (f.Shift+i)/8, (f.Shift+i)%8
		to[at] = to[at]&^(1<<shift) | byte(bits>>i&1)<<shift
	}
	return nil
}

// layOut encodes a struct that only its values describe. They must fill it, or the user has left one out.
func (e *encoder) layOut(r region, l list) error {
	t, _, err := typeOfValue(l)
	if err != nil {
		return err
	}
	if t.Size != r.Size {
		return fmt.Errorf("expected members that take %d bytes, found %d", r.Size, t.Size)
	}
	return e.members(r.part(t, 0), l)
}

// typeOfValue returns the type that C would give a value, and its alignment.
func typeOfValue(v value) (*codeobj.Type, uint64, error) {
	switch v := v.(type) {
	case typed:
		return v.scalar, v.scalar.Size, nil
	case place:
		return scalarTypes["ptr"], 8, nil
	case list:
		t, alignment := &codeobj.Type{Name: "struct", Kind: codeobj.Struct}, uint64(1)
		for i, item := range v.items {
			member, needs, err := typeOfValue(item)
			if err != nil {
				return nil, 0, err
			}
			offset := alignUp(t.Size, needs)
			t.Fields = append(t.Fields, codeobj.Field{Name: fmt.Sprint("member ", i+1), Offset: offset, Type: member})
			t.Size, alignment = offset+member.Size, max(alignment, needs)
		}
		t.Size = alignUp(t.Size, alignment)
		return t, alignment, nil
	}
	return nil, 0, fmt.Errorf("the code has no type for %s: expected one such as u32(%[1]s) or ptr(%[1]s)", v)
}

func alignUp(n, alignment uint64) uint64 { return (n + alignment - 1) / alignment * alignment }
