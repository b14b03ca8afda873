package api

import (
	"slices"
	"strings"

	"github.com/wavecheck/wavecheck/internal/hip/abi"
	"github.com/wavecheck/wavecheck/internal/hip/queue"
)

// unsafeInCapture holds the calls that take effect at once and might wait, so that no graph can hold them.
var unsafeInCapture = strings.Fields(`hipMalloc hipMallocManaged hipMallocPitch hipMemAllocPitch hipMalloc3D hipFree
	hipHostMalloc hipHostAlloc hipMallocHost hipMemAllocHost hipHostFree hipFreeHost hipHostRegister hipHostUnregister
	hipMallocArray hipMalloc3DArray hipArrayCreate hipArray3DCreate hipFreeArray hipArrayDestroy`)

// checkCaptures refuses a call that a capture under way does not allow. Synchronous copies and fills are refused in transfer.
func (c *call) checkCaptures() error {
	switch {
	case len(c.capturing) == 0:
		return nil
	case c.name == "hipDeviceSynchronize":
		return c.spoilCaptures(abi.CaptureUnsupported, everyCapture)
	case slices.Contains(unsafeInCapture, c.name):
		return c.spoilCaptures(abi.CaptureUnsupported, c.forbidsUnsafeCalls)
	}
	return nil
}

func everyCapture(*capture) bool { return true }

// forbidsUnsafeCalls weighs the mode of a capture against that of the calling thread.
func (c *call) forbidsUnsafeCalls(other *capture) bool {
	if other.thread == c.Thread {
		return other.mode != abi.CaptureRelaxed && c.captureMode != abi.CaptureRelaxed
	}
	return other.mode == abi.CaptureGlobal && c.captureMode == abi.CaptureGlobal
}

// spoilCaptures invalidates some captures, and returns a status if there was one.
func (c *call) spoilCaptures(status abi.Status, spoils func(*capture) bool) (err error) {
	for _, b := range c.capturing {
		if spoils(b.capture) {
			b.spoilt, err = true, status
		}
	}
	return err
}

// mayWaitFor refuses to wait for a stream, or to ask about it, where that would spoil a capture.
func (c *call) mayWaitFor(s *queue.Stream) error {
	if b := c.capturing[s]; b != nil {
		b.spoilt = true
		return abi.CaptureUnsupported
	}
	return c.spoilCaptures(abi.CaptureUnsupported, c.forbidsUnsafeCalls)
}

// capturesBlockingStream reports whether the null stream would have to wait for work that is only being recorded.
func (p *Runtime) capturesBlockingStream() bool {
	for s := range p.capturing {
		if s.Flags&abi.StreamNonBlocking == 0 {
			return true
		}
	}
	return false
}
