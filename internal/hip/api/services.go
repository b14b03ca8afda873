package api

import (
	"fmt"

	"github.com/wavecheck/wavecheck/internal/gpu/target"
	"github.com/wavecheck/wavecheck/internal/hip/abi"
	"github.com/wavecheck/wavecheck/internal/hip/heap"
	"github.com/wavecheck/wavecheck/internal/hip/hostcall"
	"github.com/wavecheck/wavecheck/internal/hip/queue"
	"github.com/wavecheck/wavecheck/internal/hip/shim"
	"github.com/wavecheck/wavecheck/internal/hip/verdict"
	"github.com/wavecheck/wavecheck/internal/sim/plan"
)

// services is what ROCm's device library expects of the runtime on one device. Each part is made on first use.
type services struct {
	hostcalls                  *hostcall.Buffer
	hostcallsAt, heap, barrier pointer
}

// serviceMemory allocates once, and keeps the address.
func (p *Runtime) serviceMemory(address *pointer, name string, size uint64, kind target.MemoryKind, device int) error {
	if *address != 0 {
		return nil
	}
	b, err := p.Allocate(name, size, heap.PageBytes, heap.Like(abi.DeviceMemory, kind, device, 0))
	if err == nil {
		b.Name, *address = name, b.Base
	}
	return err
}

// provideServices gives a launch the hidden arguments that its kernel asks for. It may map a page at an address.
func (c *call) provideServices(k *queue.Kernel, t *kernelTask, page pointer) (err error) {
	const heapBytes = 128 << 10 // the allocator's tables; it asks the host for what it hands out
	s := &c.devices[k.Device].services
	k.Services = map[string]uint64{}
	for _, a := range t.code.metadata.Arguments {
		switch a.Kind {
		case "hidden_printf_buffer":
			return verdict.UnsupportedError("buffered printf; build with -mprintf-kind=hostcall")
		case queue.HostcallArgument:
			err = c.openHostcalls(k.Device)
			k.Services[a.Kind] = s.hostcallsAt
			k.ServeHostcalls = deviceHost{c.Runtime, k.Device}.serve
		case "hidden_heap_v1":
			err = c.serviceMemory(&s.heap, "malloc tables", heapBytes, target.Coarse, k.Device)
			k.Services[a.Kind] = s.heap
		case plan.GridBarrierArgument:
			if t.cooperative {
				k.Services[a.Kind], k.Segments = page, append(k.Segments, k.GridBarrier(page, t.grids))
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (p *Runtime) openHostcalls(device int) error {
	const concurrentKernels, fewestLanes = 4, 32
	s, waves := &p.devices[device].services, concurrentKernels*p.gpu().units*target.ThreadsPerUnit/fewestLanes
	err := p.serviceMemory(&s.hostcallsAt, "hostcall buffer", hostcall.Size(waves), target.Uncached, device)
	if s.hostcalls == nil && err == nil {
		s.hostcalls = hostcall.New(p.Space.Find(s.hostcallsAt).Bytes, s.hostcallsAt, waves)
	}
	return err
}

// gridsBarrier returns the counter that the grids of a launch on several devices share.
func (p *Runtime) gridsBarrier() (pointer, error) {
	s := &p.devices[0].services
	err := p.serviceMemory(&s.barrier, "barrier between grids", 8, target.Uncached, 0)
	return s.barrier, err
}

// deviceHost is the runtime as the kernels of one device call on it.
type deviceHost struct {
	*Runtime
	device int
}

// serve answers what the kernels have asked for.
func (h deviceHost) serve() error {
	served, err := h.devices[h.device].hostcalls.Serve(h)
	if served {
		h.GPUs().Disturb()
	}
	return err
}

func (h deviceHost) Print(text []byte, toStderr bool) error {
	for _, command := range shim.Print(text, toStderr) {
		if _, err := h.Program.Command(command); err != nil {
			return err
		}
	}
	return nil
}

func (h deviceHost) Allocate(size uint64) pointer {
	const slabAlignment = 2 << 20
	b, err := h.View.Allocate("malloc slab", max(size, 1), slabAlignment, heap.Like(abi.DeviceMemory, target.Coarse, h.device, 0))
	if err != nil {
		return 0
	}
	return b.Base
}

func (h deviceHost) Free(at pointer) error {
	b, err := h.Freeable(at)
	if err != nil {
		return fmt.Errorf("a kernel frees %#x, which malloc did not return", at)
	}
	return h.Release(b)
}

func (deviceHost) Lacks(service uint32) error {
	return verdict.UnsupportedError(fmt.Sprintf("the device library's host call %d", service))
}
