package api

import (
	"cmp"
	"math/bits"
	"slices"
	"strings"

	"github.com/wavecheck/wavecheck/internal/hip/abi"
	"github.com/wavecheck/wavecheck/internal/hip/queue"
	"github.com/wavecheck/wavecheck/internal/hip/shim"
)

// device is what HIP keeps for each GPU.
type device struct {
	flags             uint32
	active            bool // it has been given an allocation
	pool, defaultPool pointer
	graphPool         pool
	reachedBy         uint32 // a bit for each device that has enabled peer access to it
	lastCooperative   *queue.Operation
	limits            [abi.LimitHeap + 1]uint64
	services
}

func (p *Runtime) newDevice(ordinal int) *device {
	handle := p.pools.add(p, newPool(ordinal))
	return &device{pool: handle, defaultPool: handle, limits: [...]uint64{abi.LimitStack: 1 << 10, abi.LimitPrintf: 4 << 20, abi.LimitHeap: 8 << 20}}
}

var deviceCalls = calls{
	"hipInit":              func(_ *call, flags uint32) error { return abi.Valid(flags == 0) },
	"hipRuntimeGetVersion": (*call).runtimeVersion,
	"hipDriverGetVersion":  (*call).runtimeVersion,
	"hipGetDeviceCount":    func(c *call, result pointer) error { return put(c, result, int32(len(c.devices))) },
	"hipGetDevice":         (*call).currentDevice,
	"hipSetDeviceFlags":    (*call).setDeviceFlags,
	"hipSetValidDevices":   (*call).setValidDevices,
	"hipChooseDevice":      (*call).chooseDevice,
	"hipChooseDeviceR0000": (*call).chooseDevice,
	"hipChooseDeviceR0600": (*call).chooseDevice,
	"hipSetDevice":         (*call).setDevice,
	"hipDeviceReset":       (*call).resetDevice,
	"hipGetDeviceFlags":    func(c *call, result pointer) error { return put(c, result, c.devices[c.device].flags) },

	"hipGetDevicePropertiesR0600": deviceQuery(func(p *abi.Properties) abi.Properties { return *p }),
	"hipGetDevicePropertiesR0000": deviceQuery((*abi.Properties).Old),
	"hipGetDeviceProperties":      deviceQuery((*abi.Properties).Old),
	"hipDeviceGet":                deviceQuery(func(p *abi.Properties) int32 { return p.PCIBusID - 1 }),
	"hipDeviceTotalMem":           deviceQuery(func(p *abi.Properties) int64 { return p.TotalGlobalMem }),
	"hipDeviceGetUuid":            deviceQuery(func(p *abi.Properties) [16]byte { return p.UUID }),
	"hipDeviceGetAttribute":       (*call).deviceAttribute,
	"hipDeviceGetName": func(c *call, result pointer, size, ordinal int32) error {
		return cmp.Or(only(c.deviceAt(ordinal)), c.putText(result, size, c.gpu().productName()))
	},
	"hipDeviceGetPCIBusId": func(c *call, result pointer, size, ordinal int32) error {
		return cmp.Or(only(c.deviceAt(ordinal)), c.putText(result, size, shim.BusID(ordinal)))
	},
	"hipDeviceGetByPCIBusId": (*call).deviceOnBus,
	"hipDeviceComputeCapability": func(c *call, majorResult, minorResult pointer, ordinal int32) error {
		major, minor := c.gpu().Version()
		return cmp.Or(only(c.deviceAt(ordinal)), put(c, majorResult, major), put(c, minorResult, minor))
	},
	"hipDeviceGetLimit": (*call).limit,
	"hipDeviceSetLimit": (*call).setLimit,

	// AMD GPUs have none of these settings, so HIP accepts and ignores them.
	"hipDeviceSetCacheConfig":     func(_ *call, preference uint32) error { return abi.Valid(preference <= abi.LastCachePreference) },
	"hipDeviceSetSharedMemConfig": func(_ *call, size uint32) error { return abi.Valid(size <= abi.BanksOfEightBytes) },
	"hipFuncSetCacheConfig":       ignore,
	"hipFuncSetSharedMemConfig":   ignore,
	"hipDeviceGetCacheConfig":     func(c *call, result pointer) error { return put[int32](c, result, 0) },
	"hipDeviceGetSharedMemConfig": (*call).bankSize,
}

func ignore(*call) error { return nil }

func (c *call) bankSize(result pointer) error { return put[int32](c, result, abi.BanksOfFourBytes) }

func (p *Runtime) isDevice(l abi.Location) bool {
	return l.Type == abi.OnDevice && only(p.deviceAt(l.ID)) == nil
}

func (p *Runtime) deviceAt(ordinal int32) (*device, error) {
	if ordinal < 0 || int(ordinal) >= len(p.devices) {
		return nil, abi.InvalidDevice
	}
	return p.devices[ordinal], nil
}

// runtimeVersion answers with a late release of the major version that the program was linked against.
func (c *call) runtimeVersion(result pointer) error {
	minor := map[uint64]uint64{5: 7, 6: 4, 7: 2}[c.version]
	return put(c, result, int32(c.version*10_000_000+minor*100_000))
}

func (c *call) currentDevice(result pointer) error { return put(c, result, int32(c.device)) }

func (c *call) setDevice(ordinal int32) error {
	if _, err := c.deviceAt(ordinal); err != nil {
		return err
	}
	c.device, c.choseDevice = int(ordinal), true
	return nil
}

func (c *call) setDeviceFlags(flags uint32) error {
	if flags&^abi.DeviceFlags != 0 || bits.OnesCount32(flags&abi.DeviceSchedules) > 1 {
		return abi.InvalidValue
	}
	c.devices[c.device].flags = flags & abi.DeviceSchedules
	return nil
}

// setValidDevices makes the first the current one, unless the thread has set that.
func (c *call) setValidDevices(list pointer, count int32) error {
	ordinals, err := getAll[int32](c, list, uint64(count))
	err = cmp.Or(err, abi.Valid(len(ordinals) <= len(c.devices)))
	for _, ordinal := range ordinals {
		err = cmp.Or(err, only(c.deviceAt(ordinal)))
	}
	if err == nil && len(ordinals) > 0 && !c.choseDevice {
		c.device = int(ordinals[0])
	}
	return err
}

// chooseDevice takes the first, since all are alike.
func (c *call) chooseDevice(result, wanted pointer) error {
	return cmp.Or(abi.Valid(wanted != 0), put[int32](c, result, 0))
}

func (c *call) resetDevice() (err error) {
	if err := c.Await(c.workOn(c.device)...); err != nil {
		return err
	}
	for handle, s := range c.streams {
		if s.Device == c.device {
			err = cmp.Or(err, c.destroyStream(handle))
		}
	}
	for _, a := range slices.Clone(c.Space.All()) {
		if b, invalid := c.Freeable(a.Base); invalid == nil && b.Home == c.device && !b.OnHost() && c.notesOn(b).graph == nil {
			err = cmp.Or(err, c.release(b))
		}
	}
	for _, peer := range c.devices {
		peer.reachedBy &^= 1 << c.device
	}
	d := c.devices[c.device]
	d.services, d.flags, d.pool = services{}, 0, d.defaultPool
	return err
}

func deviceQuery[T any](of func(*abi.Properties) T) any {
	return func(c *call, result pointer, ordinal int32) error {
		if _, err := c.deviceAt(ordinal); err != nil {
			return err
		}
		return put(c, result, of(c.gpu().properties(ordinal)))
	}
}

func (c *call) deviceAttribute(result pointer, attribute, ordinal int32) error {
	if _, err := c.deviceAt(ordinal); err != nil {
		return err
	}
	value, known := c.gpu().properties(ordinal).Attributes()[attribute]
	if !known {
		return abi.InvalidValue
	}
	return put(c, result, value)
}

func (c *call) deviceOnBus(result, idAt pointer) error {
	id, _ := c.text(idAt)
	for ordinal := range int32(len(c.devices)) {
		if strings.EqualFold(id, shim.BusID(ordinal)) {
			return put(c, result, ordinal)
		}
	}
	return abi.InvalidValue
}

func (c *call) limit(result pointer, limit uint32) error {
	if limit > abi.LimitHeap {
		return abi.UnsupportedLimit
	}
	return put(c, result, c.devices[c.device].limits[limit])
}

func (c *call) setLimit(limit uint32, value uint64) error {
	const maxStackBytes = 128 << 10
	switch {
	case limit > abi.LimitHeap:
		return abi.UnsupportedLimit
	case limit == abi.LimitStack && value > maxStackBytes:
		return abi.InvalidValue
	}
	c.devices[c.device].limits[limit] = value
	return nil
}
