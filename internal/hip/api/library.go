package api

import (
	"cmp"

	"github.com/wavecheck/wavecheck/internal/hip/abi"
)

// A library is a module, and its kernels are functions: the same code serves every device here.
var libraryCalls = calls{
	"hipLibraryLoadData":     (*call).loadData,
	"hipLibraryLoadFromFile": (*call).loadFile,
	"hipLibraryUnload":       (*call).unload,
	"hipLibraryGetKernel":    (*call).moduleFunction,

	"hipLibraryGetKernelCount":   (*call).countKernels,
	"hipModuleGetFunctionCount":  (*call).countKernels,
	"hipLibraryEnumerateKernels": (*call).listKernels,
	"hipKernelGetLibrary": func(c *call, result, handle pointer) error {
		if s := c.symbols[handle]; s != nil {
			return put(c, result, s.module.handle)
		}
		return abi.InvalidValue
	},
	"hipKernelGetName": func(c *call, result, handle pointer) error {
		name, err := c.kernelName(handle)
		return cmp.Or(err, abi.Valid(name != 0), put(c, result, name))
	},
}

func (c *call) loaded(handle pointer) (*module, error) {
	m, err := c.modules.find(handle)
	if err != nil {
		return nil, err
	}
	return m, c.load(m)
}

func (c *call) countKernels(result, handle pointer) error {
	m, err := c.loaded(handle)
	if err != nil {
		return err
	}
	return put(c, result, uint32(len(m.object.Kernels)))
}

func (c *call) listKernels(result pointer, room uint32, handle pointer) error {
	m, err := c.loaded(handle)
	if err != nil {
		return err
	}
	var list []pointer
	for _, k := range m.object.Kernels[:min(int(room), len(m.object.Kernels))] {
		list = append(list, c.functionHandle(m, k.Symbol))
	}
	return putAll(c, result, list)
}

// functionHandle gives the same handle each time for one kernel, since programs compare them.
func (p *Runtime) functionHandle(m *module, name string) pointer {
	if m.functions[name] == 0 {
		m.functions[name] = p.symbols.add(p, &symbol{module: m, name: name})
		m.symbols = append(m.symbols, m.functions[name])
	}
	return m.functions[name]
}
