package api

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"strings"
	"unsafe"

	"github.com/wavecheck/wavecheck/internal/gpu/codeobj"
	"github.com/wavecheck/wavecheck/internal/hip/abi"
	"github.com/wavecheck/wavecheck/internal/hip/heap"
	"github.com/wavecheck/wavecheck/internal/hip/queue"
	"github.com/wavecheck/wavecheck/internal/hip/shim"
	"github.com/wavecheck/wavecheck/internal/hip/verdict"
)

// pointer is an address in the program, or a handle.
type pointer = uint64

// Thread is what HIP keeps for each thread of the program.
type Thread struct {
	device        int
	lastError     abi.Status
	captureMode   int32
	configured    []configuration
	defaultStream map[int]*queue.Stream // by device
}

// NewThread returns the state of a thread that has made no call.
func NewThread() *Thread { return &Thread{defaultStream: map[int]*queue.Stream{}} }

// call is one call of a HIP function.
type call struct {
	*Runtime
	*Thread
	name      string
	perThread bool // the null stream means the thread's own
}

// calls maps the name of a HIP function to a func that takes a *call and then the C parameters. One that returns
// only an error gives the program a hipError_t. An error that is not an abi.Status stops the program.
type calls map[string]any

var allCalls = func() calls {
	all := calls{}
	for _, group := range []calls{
		errorCalls, deviceCalls, allocationCalls, poolCalls, pointerCalls, copyCalls,
		streamCalls, eventCalls, moduleCalls, functionCalls, launchCalls,
		ipcCalls, systemCalls,
	} {
		maps.Copy(all, group)
	}
	return all
}()

func (c *call) lacks(feature string, values ...any) error {
	return verdict.UnsupportedError(fmt.Sprintf("%s with %s", c.name, fmt.Sprintf(feature, values...)))
}

// Answer carries a call out and returns its C result.
func (p *Runtime) Answer(t *Thread, request shim.Request) (uint64, error) {
	c := &call{Runtime: p, Thread: t}
	c.name, c.perThread = strings.CutSuffix(request.Name, "_spt")
	if strings.HasPrefix(c.name, "_Z") {
		c.name, _, _ = strings.Cut(codeobj.Demangle(c.name), "(")
	}
	handler, known := allCalls[c.name]
	if !known {
		return 0, verdict.UnsupportedError("the HIP call " + c.name)
	}
	function := reflect.ValueOf(handler)
	results := function.Call(c.arguments(function.Type(), request.Words))
	err, _ := results[len(results)-1].Interface().(error)
	if len(results) == 2 {
		return results[0].Uint(), err
	}
	status, isStatus := errors.AsType[abi.Status](err)
	if err != nil && !isStatus {
		return 0, err
	}
	// Before HIP 7, a call that succeeds clears the last error.
	if p.version < 7 || status != abi.Success && status != abi.NotReady {
		t.lastError = status
	}
	return uint64(status), nil
}

// arguments gives each parameter its word. A dim3 travels in two.
func (c *call) arguments(handler reflect.Type, words []uint64) []reflect.Value {
	values := []reflect.Value{reflect.ValueOf(c)}
	for i := 1; i < handler.NumIn(); i++ {
		if parameter := handler.In(i); parameter == reflect.TypeFor[abi.Dim3]() {
			values, words = append(values, reflect.ValueOf(abi.Dim3{uint32(words[0]), uint32(words[0] >> 32), uint32(words[1])})), words[2:]
		} else {
			values, words = append(values, reflect.ValueOf(words[0]).Convert(parameter)), words[1:]
		}
	}
	return values
}

func bytesOf[T any](value *T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(value)), unsafe.Sizeof(*value))
}

// get reads a value that has C's layout from the program.
func get[T any](c *call, at pointer) (value T, err error) {
	err = c.Read(at, bytesOf(&value))
	return value, err
}

// put writes a value that has C's layout to the program.
func put[T any](c *call, at pointer, value T) error { return c.Write(at, bytesOf(&value)) }

// putIfWanted is put for a result that the caller may decline with a null pointer.
func putIfWanted[T any](c *call, at pointer, value T) error {
	if at == 0 {
		return nil
	}
	return put(c, at, value)
}

// putText fills a buffer with as much of a text as fits beside its terminator.
func (c *call) putText(at pointer, size int32, text string) error {
	if size <= 0 {
		return abi.InvalidValue
	}
	return c.Write(at, append([]byte(text[:min(len(text), int(size)-1)]), 0))
}

// maxTextBytes is far above the longest name of a template instance.
const maxTextBytes = 1 << 20

func (p *Runtime) text(at pointer) (string, error) {
	var text []byte
	for len(text) < maxTextBytes {
		// The next page may be unmapped.
		chunk := make([]byte, heap.PageBytes-at%heap.PageBytes)
		if _, err := p.Own.ReadAt(chunk, int64(at)); err != nil {
			break
		}
		part, _, ended := bytes.Cut(chunk, []byte{0})
		if text, at = append(text, part...), at+uint64(len(chunk)); ended {
			return string(text), nil
		}
	}
	return "", abi.InvalidValue
}

func flag(set bool) int32 {
	if set {
		return 1
	}
	return 0
}

// handles names the objects of one kind.
type handles[T any] map[pointer]T

func (h handles[T]) add(p *Runtime, object T) pointer {
	const first, spacing = 0x1000_0000, 64
	p.handleCount++
	handle := first + spacing*p.handleCount
	h[handle] = object
	return handle
}

// create is add for a call that returns the handle through a pointer.
func (h handles[T]) create(c *call, result pointer, object T) error {
	return put(c, result, h.add(c.Runtime, object))
}

func (h handles[T]) find(handle pointer) (T, error) {
	object, ok := h[handle]
	if !ok {
		return object, abi.InvalidHandle
	}
	return object, nil
}

func (h handles[T]) remove(handle pointer) (T, error) {
	defer delete(h, handle)
	return h.find(handle)
}

var errorCalls = calls{
	"hipGetLastError":    (*call).takeLastError,
	"hipExtGetLastError": (*call).takeLastError,
	"hipPeekAtLastError": func(c *call) (uint64, error) { return uint64(c.lastError), nil },
	"hipGetErrorName":    func(c *call, s abi.Status) (pointer, error) { return c.constant(s.Name()), nil },
	"hipGetErrorString":  func(c *call, s abi.Status) (pointer, error) { return c.constant(s.Error()), nil },
	"hipDrvGetErrorName": func(c *call, s abi.Status, result pointer) error { return put(c, result, c.constant(s.Name())) },
	"hipDrvGetErrorString": func(c *call, s abi.Status, result pointer) error {
		return put(c, result, c.constant(s.Error()))
	},
}

func (c *call) takeLastError() (uint64, error) {
	defer func() { c.lastError = abi.Success }()
	return uint64(c.lastError), nil
}
