package api

import (
	"cmp"
	"errors"

	"github.com/wavecheck/wavecheck/internal/hip/abi"
	"github.com/wavecheck/wavecheck/internal/sim/memory"
)

func (c *call) moduleVariable(address, size, handle, nameAt pointer) error {
	s, err := c.named(handle, nameAt)
	if err != nil {
		return err
	}
	a, err := c.storage(s)
	if errors.Is(err, abi.InvalidSymbol) {
		return abi.NotFound
	} else if err != nil {
		return err
	}
	return cmp.Or(putIfWanted(c, address, a.Base), putIfWanted(c, size, uint64(len(a.Bytes))))
}

// storage returns the current device's copy of a variable.
func (c *call) storage(s *symbol) (*memory.Allocation, error) {
	if s == nil {
		return nil, abi.InvalidSymbol
	}
	if s.managed != nil {
		return s.managed.Allocation, nil
	}
	base, err := c.image(s.module, c.device)
	if err := cmp.Or(err, c.resolve(s)); err != nil {
		return nil, err
	}
	if v := s.module.variable(s.name); v != nil && c.Space.Find(base+v.Address) != nil {
		return c.Space.Find(base + v.Address), nil
	}
	return nil, abi.InvalidSymbol
}

// variableAt is storage for the address that the host has for a variable. For a managed one, that is the real one.
func (c *call) variableAt(twin pointer) (*memory.Allocation, error) {
	if b := c.BlockAt(twin); b != nil && b.Class == abi.ManagedMemory {
		return b.Allocation, nil
	}
	return c.storage(c.symbols[twin])
}

func onSymbol(of func(*memory.Allocation) uint64) any {
	return func(c *call, result, twin pointer) error {
		a, err := c.variableAt(twin)
		if err != nil {
			return err
		}
		return put(c, result, of(a))
	}
}

func (c *call) withinSymbol(twin pointer, offset, size uint64) (pointer, error) {
	a, err := c.variableAt(twin)
	if err != nil {
		return 0, err
	}
	return a.Base + offset, abi.Valid(abi.Product(offset)+abi.Product(size) <= uint64(len(a.Bytes)))
}
