package api

import (
	"cmp"

	"github.com/wavecheck/wavecheck/internal/gpu/codeobj"
	"github.com/wavecheck/wavecheck/internal/gpu/target"
	"github.com/wavecheck/wavecheck/internal/hip/abi"
)

// function is a kernel that the program has named.
type function struct {
	*codeobj.Kernel
	module   *module
	metadata codeobj.Metadata
}

var functionCalls = calls{
	"hipFuncGetAttributes": func(c *call, result, handle pointer) error {
		f, err := c.function(handle)
		if err != nil {
			return err
		}
		return put(c, result, f.attributes(c.gpu()))
	},
	"hipFuncGetAttribute":   (*call).functionAttribute,
	"hipFuncSetAttribute":   (*call).setFunctionAttribute,
	"hipKernelNameRef":      (*call).kernelName,
	"hipKernelNameRefByPtr": (*call).kernelName,

	"hipOccupancyMaxActiveBlocksPerMultiprocessor":                (*call).occupancy,
	"hipOccupancyMaxActiveBlocksPerMultiprocessorWithFlags":       (*call).occupancy,
	"hipModuleOccupancyMaxActiveBlocksPerMultiprocessor":          (*call).occupancy,
	"hipModuleOccupancyMaxActiveBlocksPerMultiprocessorWithFlags": (*call).occupancy,
	"hipOccupancyAvailableDynamicSMemPerBlock":                    (*call).spareLDS,
	"hipOccupancyMaxPotentialBlockSize":                           (*call).bestBlockSize,
	"hipModuleOccupancyMaxPotentialBlockSize":                     (*call).bestBlockSize,
	"hipModuleOccupancyMaxPotentialBlockSizeWithFlags":            (*call).bestBlockSize,
}

func (p *Runtime) function(handle pointer) (*function, error) {
	s := p.symbols[handle]
	if s == nil {
		return nil, abi.InvalidDeviceFunction
	}
	if err := cmp.Or(p.load(s.module), p.resolve(s)); err != nil {
		return nil, err
	}
	k := s.module.kernels[s.name]
	if k == nil {
		return nil, abi.InvalidDeviceFunction
	}
	metadata, err := k.Metadata()
	return &function{k, s.module, metadata}, err
}

func (f *function) maxThreads() int {
	return min(target.MaxBlockThreads, cmp.Or(f.metadata.MaxWorkgroupSize, target.MaxBlockThreads))
}

func (f *function) attributes(g *gpu) abi.FunctionAttributes {
	major, minor := g.Version()
	return abi.FunctionAttributes{
		BinaryVersion: 10*major + minor, PTXVersion: 10*major + minor,
		LocalSizeBytes: int64(f.ScratchSize), SharedSizeBytes: int64(f.LDSSize), MaxDynamicSharedSizeBytes: int32(g.MaxLDSBytes() - int(f.LDSSize)),
		MaxThreadsPerBlock: int32(f.maxThreads()), NumRegs: int32(f.metadata.VGPRs),
	}
}

func (c *call) functionAttribute(result pointer, attribute uint32, handle pointer) error {
	f, err := c.function(handle)
	if err != nil {
		return err
	}
	if all := f.attributes(c.gpu()).List(); int(attribute) < len(all) {
		return put(c, result, all[attribute])
	}
	return abi.InvalidValue
}

// setFunctionAttribute only checks: a kernel may always use all the LDS.
func (c *call) setFunctionAttribute(handle pointer, attribute, value int32) error {
	f, err := c.function(handle)
	if err != nil {
		return err
	}
	return abi.Valid(attribute == abi.FunctionCarveout && value >= -1 && value <= 100 ||
		attribute == abi.FunctionMaxDynamicShared && value >= 0 && value <= f.attributes(c.gpu()).MaxDynamicSharedSizeBytes)
}

func (c *call) kernelName(handle pointer) (pointer, error) {
	if s := c.symbols[handle]; s != nil && c.resolve(s) == nil {
		return c.constant(s.name), nil
	}
	return 0, nil
}

func (c *call) occupancy(result, handle pointer, threads int32, dynamicLDS uint64) error {
	f, err := c.function(handle)
	if err := cmp.Or(err, abi.Valid(threads > 0)); err != nil {
		return err
	}
	return put(c, result, int32(c.gpu().occupancy(f, int(threads), dynamicLDS)))
}

// spareLDS gives the dynamic LDS that each of some workgroups on one unit can have.
func (c *call) spareLDS(result, handle pointer, groups, threads int32) error {
	f, err := c.function(handle)
	if err := cmp.Or(err, abi.Valid(groups > 0 && threads > 0)); err != nil {
		return err
	}
	resident := max(1, min(int(groups), c.gpu().occupancy(f, int(threads), 0)))
	return put(c, result, uint64(max(0, c.gpu().MaxLDSBytes()/resident-int(f.LDSSize))))
}

// bestBlockSize gives the largest of the sizes that keep the most threads resident, and the grid that fills the GPU.
func (c *call) bestBlockSize(grid, block, handle pointer, dynamicLDS uint64, limit int32) error {
	f, err := c.function(handle)
	if err := cmp.Or(err, abi.Valid(limit >= 0)); err != nil {
		return err
	}
	var bestSize, bestCount int
	for size := min(f.maxThreads(), cmp.Or(int(limit), target.MaxBlockThreads)); size > 0; size = (size - 1) / f.WaveSize() * f.WaveSize() {
		if count := c.gpu().occupancy(f, size, dynamicLDS); count*size > bestCount*bestSize {
			bestSize, bestCount = size, count
		}
	}
	return cmp.Or(put(c, grid, int32(bestCount*c.gpu().units)), put(c, block, int32(bestSize)))
}
