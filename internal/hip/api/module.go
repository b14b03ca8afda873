package api

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/wavecheck/wavecheck/internal/check/launch"
	"github.com/wavecheck/wavecheck/internal/gpu/codeobj"
	"github.com/wavecheck/wavecheck/internal/gpu/target"
	"github.com/wavecheck/wavecheck/internal/hip/abi"
	"github.com/wavecheck/wavecheck/internal/hip/heap"
	"github.com/wavecheck/wavecheck/internal/sim/memory"
)

// module is the device code of one translation unit, or one that the program loaded.
type module struct {
	handle    pointer
	functions map[string]pointer // the handles that the program has been given, by name
	open      func() (fatBinary, error)
	object    *codeobj.Object // nil until it is used
	kernels   map[string]*codeobj.Kernel
	images    map[int]*memory.Allocation // the span that each device has it at
	symbols   []pointer                  // its keys in Runtime.symbols
	managed   []symbol
}

// symbol is a kernel or a variable. The program names it by the address of its host twin, or by a handle.
type symbol struct {
	module  *module
	nameAt  pointer // read on first use
	name    string
	managed *heap.Block
}

var moduleCalls = calls{
	"__hipRegisterFatBinary": func(c *call, wrapper pointer) (pointer, error) {
		return c.addModule(func() (fatBinary, error) { return c.registered(wrapper) }).handle, nil
	},
	"__hipRegisterFunction":    (*call).register,
	"__hipRegisterVar":         (*call).register,
	"__hipRegisterManagedVar":  (*call).registerManaged,
	"__hipRegisterTexture":     (*call).register, // the calls that use these are unsupported
	"__hipRegisterSurface":     (*call).register,
	"__hipUnregisterFatBinary": (*call).unload,

	"hipModuleLoad":          (*call).loadFile,
	"hipModuleLoadData":      (*call).loadData,
	"hipModuleLoadDataEx":    (*call).loadData,
	"hipModuleLoadFatBinary": (*call).loadData,
	"hipModuleUnload":        (*call).unload,
	"hipModuleGetFunction":   (*call).moduleFunction,
	"hipModuleGetGlobal":     (*call).moduleVariable,
	"hipGetFuncBySymbol": func(c *call, result, function pointer) error {
		return cmp.Or(only(c.function(function)), put(c, result, function))
	},
	"hipGetSymbolAddress": onSymbol(func(a *memory.Allocation) uint64 { return a.Base }),
	"hipGetSymbolSize":    onSymbol(func(a *memory.Allocation) uint64 { return uint64(len(a.Bytes)) }),
}

func (p *Runtime) addModule(open func() (fatBinary, error)) *module {
	m := &module{open: open, functions: map[string]pointer{}}
	m.handle = p.modules.add(p, m)
	return m
}

func (c *call) register(handle, twin, _, name pointer) error {
	m, err := c.modules.find(handle)
	if err == nil {
		c.symbols[twin], m.symbols = &symbol{module: m, nameAt: name}, append(m.symbols, twin)
	}
	return err
}

// A __managed__ variable is a pointer on both sides.
func (c *call) registerManaged(handle, twin, initial, name pointer, size uint64) error {
	b, err := c.Allocate(c.name, max(size, 1), heap.PageBytes, heap.Like(abi.ManagedMemory, target.Host, 0, 0))
	if err != nil {
		return err
	}
	if err := cmp.Or(c.register(handle, twin, 0, name), c.Read(initial, b.Bytes), put(c, twin, b.Base)); err != nil {
		return err
	}
	s := c.symbols[twin]
	s.managed = b
	err = c.resolve(s)
	b.Name, s.module.managed = codeobj.Demangle(s.name), append(s.module.managed, *s)
	return err
}

func (p *Runtime) resolve(s *symbol) (err error) {
	if s.name == "" {
		s.name, err = p.text(s.nameAt)
	}
	return err
}

func (p *Runtime) load(m *module) error {
	if m.object != nil {
		return nil
	}
	code, err := m.open()
	if err != nil {
		return err
	}
	if m.object, err = code.loadShared(p.gpu()); err != nil {
		return err
	}
	m.kernels, m.images = map[string]*codeobj.Kernel{}, map[int]*memory.Allocation{}
	for _, k := range m.object.Kernels {
		m.kernels[k.Symbol] = k
	}
	return nil
}

// image returns where a device has a module, mapping it on first use.
func (p *Runtime) image(m *module, device int) (pointer, error) {
	if err := p.load(m); err != nil {
		return 0, err
	}
	if span := m.images[device]; span != nil {
		return span.Base, nil
	}
	span, err := p.Arena.Reserve(max(m.object.Size(), 1), heap.GuardBytes)
	if err != nil {
		return 0, err
	}
	suffix := ""
	if len(p.devices) > 1 {
		suffix = fmt.Sprint("@", device)
	}
	m.images[device] = span
	err = launch.MapImage(&p.Space, m.object, span.Base, device, suffix)
	for _, a := range p.Within(span.Base, uint64(len(span.Bytes))) {
		a.Holders = []memory.Process{p.Own}
	}
	for _, s := range m.managed {
		if v := m.variable(s.name); v != nil {
			err = cmp.Or(err, p.Write(span.Base+v.Address, bytesOf(&s.managed.Base)))
		}
	}
	return span.Base, err
}

func (m *module) variable(name string) *codeobj.Variable {
	if i := slices.IndexFunc(m.object.Variables, func(v *codeobj.Variable) bool { return v.Symbol == name }); i >= 0 {
		return m.object.Variables[i]
	}
	return nil
}

// unload waits for all work, as HIP's does. So the kernels of a program that never waits still run, when it exits.
func (c *call) unload(handle pointer) error {
	m, err := c.modules.remove(handle)
	if err := cmp.Or(c.AwaitAll(), err); err != nil {
		return err
	}
	for _, key := range m.symbols {
		delete(c.symbols, key)
	}
	for _, span := range m.images {
		for _, a := range c.Within(span.Base, uint64(len(span.Bytes))) {
			c.Space.Remove(a)
		}
		err = cmp.Or(err, c.Arena.Release(span))
	}
	return err
}

// resolvePath takes a path from the program's working directory.
func (p *Runtime) resolvePath(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return fmt.Sprintf("/proc/%d/cwd/%s", p.Program.PID, path)
}

func (c *call) loadFile(result, pathAt pointer) error {
	path, err := c.text(pathAt)
	if err != nil {
		return err
	}
	file, err := os.Open(c.resolvePath(path))
	if err != nil {
		return abi.FileNotFound
	}
	defer file.Close()
	return c.loadNow(result, fatBinary{name: path, read: bundleIn(file)})
}

func (c *call) loadData(result, at pointer) error {
	if at == 0 {
		return abi.InvalidValue
	}
	return c.loadNow(result, c.inProgram(at))
}

// loadNow reads at once, since the program may free what it passed.
func (c *call) loadNow(result pointer, code fatBinary) error {
	m := c.addModule(func() (fatBinary, error) { return code, nil })
	err := c.load(m)
	if err != nil {
		delete(c.modules, m.handle)
	}
	if _, damaged := errors.AsType[*codeobj.ReadError](err); damaged {
		return abi.InvalidImage
	}
	return cmp.Or(err, put(c, result, m.handle))
}

// named returns a symbol of a module by the name that the program gives.
func (c *call) named(handle, nameAt pointer) (*symbol, error) {
	m, err := c.modules.find(handle)
	if err != nil {
		return nil, err
	}
	s := &symbol{module: m, nameAt: nameAt}
	return s, cmp.Or(c.resolve(s), c.load(m))
}

func (c *call) moduleFunction(result, handle, nameAt pointer) error {
	s, err := c.named(handle, nameAt)
	if err != nil {
		return err
	}
	if s.module.kernels[s.name] == nil {
		return abi.NotFound
	}
	return put(c, result, c.functionHandle(s.module, s.name))
}
