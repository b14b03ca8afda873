package launch

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/wavecheck/wavecheck/internal/gpu/codeobj"
	"github.com/wavecheck/wavecheck/internal/sim/memory"
)

// The address space. Neighbours lie further apart than a 32-bit index reaches.
const (
	spacing       = 1 << 36
	firstImage    = 0x0100_0000_0000
	firstBuffer   = 0x1000_0000_0000
	firstDispatch = 0x6000_0000_0000
)

// namespace finds the memory that a place means.
type namespace struct {
	object   *codeobj.Object
	devices  int
	space    *memory.Map
	buffers  map[string]region
	settings map[string]int
	bases    []uint64 // of each GPU's image
	folder   string   // that names of files start from
}

func (n *namespace) multiply(all factors) (int, error) {
	result := 1
	for _, factor := range all {
		size, err := strconv.Atoi(factor)
		if err != nil {
			size = n.settings[factor]
		}
		if size <= 0 {
			return 0, fmt.Errorf("expected a product of positive numbers and the settings grid, block and devices, found %s", excerpt(factor))
		}
		result = product(result, size)
	}
	return result, nil
}

// address returns a pointer to a place, which may lie just past the end of an array.
func (n *namespace) address(p place, device int) (uint64, error) {
	if last := len(p.path) - 1; last >= 0 && p.path[last].member == "" && !p.path[last].isRange {
		array, err := n.resolve(place{p.name, p.device, p.path[:last]}, device)
		if err == nil && array.isArray() && uint64(p.path[last].from) == array.Count {
			return array.addr + array.Size, nil
		}
	}
	r, err := n.resolve(p, device)
	return r.addr, err
}

// resolve returns the initial contents of a place. A variable's plain name means the copy of the given device.
func (n *namespace) resolve(p place, device int) (region, error) {
	r, err := n.root(p, device)
	for i := 0; err == nil && i < len(p.path); i++ {
		r, err = p.path[i].narrow(r)
	}
	return r, err
}

func (n *namespace) root(p place, device int) (region, error) {
	if r, isBuffer := n.buffers[p.name]; isBuffer {
		if p.device != anyDevice {
			return r, fmt.Errorf("%s is a buffer, which all GPUs share: expected no @%s", p.name, deviceText(p.device))
		}
		return r, nil
	}
	device, err := n.deviceOf(p, device)
	if err != nil || n.isOnEach(p.name) {
		return n.buffers[copyName(p.name, device)], err
	}
	v, err := n.variable(p.name)
	if err != nil {
		return region{}, err
	}
	addr := n.bases[device] + v.Address
	a := n.space.Find(addr)
	if a == nil || addr+v.Size > a.End() {
		return region{}, fmt.Errorf("%s overlaps another variable", p.name)
	}
	return region{variableType(n.object, v), addr, a.Bytes[addr-a.Base:][:v.Size], a.ReadOnly}, nil
}

func (n *namespace) checkDevice(device int) error {
	if device >= n.devices {
		return fmt.Errorf("there is no GPU %d with devices=%d", device, n.devices)
	}
	return nil
}

// variable prefers a full name to one without its namespaces.
func (n *namespace) variable(name string) (*codeobj.Variable, error) {
	var matches []*codeobj.Variable
	var all, matching []string
	for _, v := range n.object.Variables {
		if v.Symbol == name || v.Name() == name {
			return v, nil
		}
		if all = append(all, v.SourceName()); strings.HasSuffix("::"+v.SourceName(), "::"+name) {
			matches, matching = append(matches, v), append(matching, v.Symbol)
		}
	}
	switch len(matches) {
	case 0:
		known := append(slices.Sorted(maps.Keys(n.buffers)), all...)
		return nil, fmt.Errorf("no buffer or variable is named %s (known: %s)", name, listed(known))
	case 1:
		return matches[0], nil
	}
	return nil, fmt.Errorf("%s names several variables: expected one of %s", name, listed(matching))
}

func (s selector) narrow(r region) (region, error) {
	if s.member != "" {
		member, err := memberNamed(r.Type, s.member)
		if err != nil {
			return r, err
		}
		if member.Bits > 0 {
			return r, errBitField
		}
		return r.part(member.Type, member.Offset), nil
	}
	switch {
	case !r.isArray():
		return r, fmt.Errorf("%s is not an array", r.Name)
	case s.isRange && (s.from >= s.to || uint64(s.to) > r.Count):
		return r, fmt.Errorf("expected a range within [0:%d], found [%d:%d]", r.Count, s.from, s.to)
	case s.isRange:
		return r.part(arrayOf(r.Elem, uint64(s.to-s.from)), uint64(s.from)*r.Elem.Size), nil
	case uint64(s.from) >= r.Count:
		return r, fmt.Errorf("expected an index below %d, found %d", r.Count, s.from)
	}
	return r.element(s.from), nil
}
