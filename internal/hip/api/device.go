package api

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/wavecheck/wavecheck/internal/hip/abi"
	"github.com/wavecheck/wavecheck/internal/hip/queue"
)

// device is what HIP keeps for each GPU.
type device struct {
	flags  uint32
	pool   pointer
	peers  map[int32]bool
	limits [abi.LimitHeap + 1]uint64
	services
}

func newDevice() *device {
	return &device{
		peers:  map[int32]bool{},
		limits: [...]uint64{abi.LimitStack: 1 << 10, abi.LimitPrintf: 4 << 20, abi.LimitHeap: 8 << 20},
	}
}

var deviceCalls = calls{
	"hipInit":              func(_ *call, flags uint32) error { return abi.Valid(flags == 0) },
	"hipRuntimeGetVersion": (*call).runtimeVersion,
	"hipDriverGetVersion":  (*call).runtimeVersion,
	"hipGetDeviceCount":    func(c *call, result pointer) error { return put(c, result, int32(len(c.devices))) },
	"hipGetDevice":         (*call).currentDevice,
	"hipCtxGetDevice":      (*call).currentDevice,
	"hipSetDevice":         (*call).setDevice,
	"hipDeviceReset":       (*call).resetDevice,
	"hipGetDeviceFlags":    func(c *call, result pointer) error { return put(c, result, c.devices[c.device].flags) },
	"hipSetDeviceFlags": func(c *call, flags uint32) error {
		c.devices[c.device].flags = flags
		return nil
	},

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
		return cmp.Or(only(c.deviceAt(ordinal)), c.putText(result, size, busID(ordinal)))
	},
	"hipDeviceGetByPCIBusId": (*call).deviceOnBus,
	"hipDeviceComputeCapability": func(c *call, majorResult, minorResult pointer, ordinal int32) error {
		major, minor := c.gpu().Version()
		return cmp.Or(only(c.deviceAt(ordinal)), put(c, majorResult, major), put(c, minorResult, minor))
	},
	"hipDeviceGetLimit": (*call).limit,
	"hipDeviceSetLimit": (*call).setLimit,

	// AMD GPUs have none of these settings, so HIP accepts and ignores them.
	"hipDeviceSetCacheConfig":     ignore,
	"hipDeviceSetSharedMemConfig": ignore,
	"hipFuncSetCacheConfig":       ignore,
	"hipFuncSetSharedMemConfig":   ignore,
	"hipDeviceGetCacheConfig":     func(c *call, result pointer) error { return put[int32](c, result, 0) },
	"hipDeviceGetSharedMemConfig": func(c *call, result pointer) error { return put[int32](c, result, 1) },

	"hipDeviceCanAccessPeer": func(c *call, result pointer, ordinal, peer int32) error {
		return cmp.Or(only(c.deviceAt(ordinal)), only(c.deviceAt(peer)), put(c, result, flag(ordinal != peer)))
	},
	"hipDeviceEnablePeerAccess":  (*call).enablePeer,
	"hipDeviceDisablePeerAccess": (*call).disablePeer,
	"hipDeviceGetP2PAttribute": func(c *call, result pointer, attribute uint32, ordinal, peer int32) error {
		answers := []int32{0, 1, 1, 0} // rank, access, atomics, arrays
		if err := cmp.Or(c.checkPeers(ordinal, peer), abi.Valid(int(attribute) < len(answers))); err != nil {
			return err
		}
		return put(c, result, answers[attribute])
	},
	"hipExtGetLinkTypeAndHopCount": func(c *call, ordinal, peer int32, link, hops pointer) error {
		const xgmi = 4
		return cmp.Or(c.checkPeers(ordinal, peer), put[uint32](c, link, xgmi), put[uint32](c, hops, 1))
	},
}

func ignore(*call) error { return nil }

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
	c.device = int(ordinal)
	return nil
}

func (c *call) resetDevice() error {
	if err := c.AwaitAll(); err != nil {
		return err
	}
	maps.DeleteFunc(c.streams, func(_ pointer, s *queue.Stream) bool { return s.Device == c.device })
	for _, a := range slices.Clone(c.Space.All()) {
		if b, err := c.Freeable(a.Base); err == nil && b.Home == c.device && b.Class == abi.DeviceMemory {
			if err := c.Release(b); err != nil {
				return err
			}
		}
	}
	c.devices[c.device].services = services{}
	clear(c.devices[c.device].peers)
	return nil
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

func busID(ordinal int32) string { return fmt.Sprintf("0000:%02x:00.0", ordinal+1) }

func (c *call) deviceOnBus(result, idAt pointer) error {
	id, _ := c.text(idAt)
	for ordinal := range int32(len(c.devices)) {
		if strings.EqualFold(id, busID(ordinal)) {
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

func (p *Runtime) checkPeers(ordinal, peer int32) error {
	if ordinal == peer {
		return abi.InvalidDevice
	}
	return cmp.Or(only(p.deviceAt(ordinal)), only(p.deviceAt(peer)))
}

func (c *call) enablePeer(peer int32, flags uint32) error {
	if err := cmp.Or(abi.Valid(flags == 0), c.checkPeers(int32(c.device), peer)); err != nil {
		return err
	}
	return c.setPeer(peer, true, abi.PeerAccessAlreadyEnabled)
}

func (c *call) disablePeer(peer int32) error {
	if err := c.checkPeers(int32(c.device), peer); err != nil {
		return err
	}
	return c.setPeer(peer, false, abi.PeerAccessNotEnabled)
}

func (c *call) setPeer(peer int32, enabled bool, already abi.Status) error {
	peers := c.devices[c.device].peers
	if peers[peer] == enabled {
		return already
	}
	peers[peer] = enabled
	return nil
}
