package api

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"strings"

	"github.com/wavecheck/wavecheck/internal/gpu/codeobj"
	"github.com/wavecheck/wavecheck/internal/hip/abi"
	"github.com/wavecheck/wavecheck/internal/hip/queue"
	"github.com/wavecheck/wavecheck/internal/hip/shim"
	"github.com/wavecheck/wavecheck/internal/hip/verdict"
)

// pointer is an address in the program, or a handle.
type pointer = uint64

// Thread is what HIP keeps for each thread of the program.
type Thread struct {
	device                int
	choseDevice           bool
	contexts              []int // a stack of devices
	lastError, lastResult abi.Status
	inChevrons            bool             // the next launch is that of <<<>>>
	unread                []*refusedLaunch // that lastError stands for
	captureMode           int32
	configured            []configuration
	defaultStream         map[int]*queue.Stream // by device
}

// NewThread returns the state of a thread that has made no call.
func NewThread() *Thread { return &Thread{defaultStream: map[int]*queue.Stream{}} }

// call is one call of a HIP function.
type call struct {
	*Runtime
	*Thread
	name      string
	words     []uint64           // its arguments
	awaited   []*queue.Operation // of a graph's launch, before that returns
	perThread bool               // the null stream means the thread's own
}

// calls maps the name of a HIP function to a func that takes a *call and then the C parameters. One that returns
// only an error gives the program a hipError_t. An error that is not an abi.Status stops the program.
type calls map[string]any

var allCalls = func() calls {
	all := calls{}
	for _, group := range []calls{
		errorCalls, deviceCalls, allocationCalls, poolCalls, pointerCalls, copyCalls, arrayCalls, arrayCopyCalls,
		streamCalls, eventCalls, moduleCalls, functionCalls, launchCalls,
		ipcCalls, shareableCalls, systemCalls,
		peerCalls, contextCalls, virtualCalls, adviceCalls, fillCalls, valueCalls, libraryCalls,
		captureCalls, graphCalls, edgeCalls, nodeCalls, settableNodeCalls(), executableCalls, graphMemoryCalls, userObjectCalls,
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
	c := &call{Runtime: p, Thread: t, words: request.Words}
	c.name, c.perThread = strings.CutSuffix(request.Name, "_spt")
	if strings.HasPrefix(c.name, "_Z") {
		c.name, _, _ = strings.Cut(codeobj.Demangle(c.name), "(")
	}
	handler, known := allCalls[c.name]
	if !known {
		return 0, verdict.UnsupportedError("the HIP call " + c.name)
	}
	err := c.checkCaptures()
	if err == nil {
		var result any
		if result, err = c.invoke(handler, c.words); result != nil {
			return result.(uint64), err
		}
	}
	status, isStatus := errors.AsType[abi.Status](err)
	if err != nil && !isStatus {
		return 0, err
	}
	c.remember(status)
	return uint64(status), nil
}

// invoke calls a func with some words. The result is nil if it returns only an error.
func (c *call) invoke(handler any, words []uint64) (result any, err error) {
	function := reflect.ValueOf(handler)
	results := function.Call(c.arguments(function.Type(), words))
	if len(results) == 2 {
		result = results[0].Interface()
	}
	err, _ = results[len(results)-1].Interface().(error)
	return result, err
}

// parsed reads the call's arguments, from one on, with a func that takes a word for each of its parameters.
// It returns the words that are left.
func parsed[T any](c *call, parse any, first int) (T, []uint64, error) {
	result, err := c.invoke(parse, c.words[first:])
	value, _ := result.(T)
	return value, c.words[first+reflect.TypeOf(parse).NumIn()-1:], err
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

func flag(set bool) int32 {
	if set {
		return 1
	}
	return 0
}

// handles names the objects of one kind.
type handles[T any] map[pointer]T

const firstHandle, handleSpacing = 0x1000_0000, 64

func (p *Runtime) newHandle() pointer {
	p.handleCount++
	return firstHandle + handleSpacing*p.handleCount
}

func (h handles[T]) add(p *Runtime, object T) pointer {
	handle := p.newHandle()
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

func only[T any](_ T, err error) error { return err }
