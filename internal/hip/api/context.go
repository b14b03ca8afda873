package api

import (
	"cmp"

	"github.com/wavecheck/wavecheck/internal/hip/abi"
)

// A context is only another name for its device, as in HIP.
const firstContext = 0x0f00_0000

var contextCalls = calls{
	"hipCtxCreate": func(c *call, result pointer, flags uint32, ordinal int32) error {
		d, err := c.deviceAt(ordinal)
		if err != nil {
			return abi.InvalidValue
		}
		d.flags, c.contexts = flags, append(c.contexts, int(ordinal))
		return put(c, result, contextOf(int(ordinal)))
	},
	"hipCtxDestroy": func(c *call, context pointer) error {
		if n := len(c.contexts); n > 0 && contextOf(c.contexts[n-1]) == context {
			c.contexts = c.contexts[:n-1]
		}
		return abi.Valid(context != 0)
	},
	"hipCtxPushCurrent": (*call).pushContext,
	"hipCtxPopCurrent": func(c *call, result pointer) error {
		n := len(c.contexts)
		if n == 0 {
			return abi.InvalidContext
		}
		top := c.contexts[n-1]
		c.contexts = c.contexts[:n-1]
		return putIfWanted(c, result, contextOf(top))
	},
	"hipCtxSetCurrent": func(c *call, context pointer) error {
		if c.contexts = c.contexts[:max(0, len(c.contexts)-1)]; context == 0 {
			return nil
		}
		return c.pushContext(context)
	},
	"hipCtxGetCurrent":         func(c *call, result pointer) error { return put(c, result, contextOf(c.device)) },
	"hipCtxGetDevice":          (*call).currentDevice,
	"hipCtxGetSharedMemConfig": (*call).bankSize,
	"hipCtxEnablePeerAccess":   ignore,
	"hipCtxDisablePeerAccess":  ignore,

	"hipDevicePrimaryCtxRetain": func(c *call, result pointer, ordinal int32) error {
		return cmp.Or(only(c.deviceAt(ordinal)), put(c, result, contextOf(int(ordinal))))
	},
	"hipDevicePrimaryCtxRelease": func(c *call, ordinal int32) error { return only(c.deviceAt(ordinal)) },
	"hipDevicePrimaryCtxReset":   ignore,
	"hipDevicePrimaryCtxSetFlags": func(c *call, ordinal int32) error {
		return cmp.Or[error](only(c.deviceAt(ordinal)), abi.ContextAlreadyInUse)
	},
	"hipDevicePrimaryCtxGetState": func(c *call, ordinal int32, flags, active pointer) error {
		d, err := c.deviceAt(ordinal)
		if err != nil {
			return err
		}
		return cmp.Or(putIfWanted[uint32](c, flags, 0), putIfWanted(c, active, flag(d.active)))
	},

	// HIP itself answers these so.
	"hipCtxGetApiVersion":      notSupported,
	"hipCtxGetCacheConfig":     notSupported,
	"hipCtxSetCacheConfig":     notSupported,
	"hipCtxSetSharedMemConfig": notSupported,
	"hipCtxGetFlags":           notSupported,
	"hipCtxSynchronize":        notSupported,
	"hipProfilerStart":         notSupported,
	"hipProfilerStop":          notSupported,
}

func notSupported(*call) error { return abi.NotSupported }

func contextOf(device int) pointer { return firstContext + handleSpacing*uint64(device) }

func (c *call) pushContext(context pointer) error {
	for device := range c.devices {
		if contextOf(device) == context {
			c.device, c.contexts = device, append(c.contexts, device)
			return nil
		}
	}
	return abi.InvalidContext
}
