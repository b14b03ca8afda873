package api

import (
	"bytes"
	"cmp"
	"unsafe"

	"github.com/wavecheck/wavecheck/internal/hip/abi"
	"github.com/wavecheck/wavecheck/internal/hip/heap"
)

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

// mostListed is the longest list that a call takes or gives.
const mostListed = 1 << 20

func bytesOfAll[T any](values []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(*new(T))))
}

// readOwn reads what the program can, which includes what it has been lent.
func (p *Runtime) readOwn(at pointer, data []byte) error {
	_, err := p.Own.ReadAt(data, int64(at))
	return abi.Valid(err == nil)
}

// getAll is get for an array.
func getAll[T any](c *call, at pointer, count uint64) ([]T, error) {
	if count > mostListed {
		return nil, abi.InvalidValue
	}
	values := make([]T, count)
	if err := c.readOwn(at, bytesOfAll(values)); err != nil {
		return nil, err
	}
	return values, nil
}

// putAll is put for an array.
func putAll[T any](c *call, at pointer, values []T) error {
	_, err := c.Own.WriteAt(bytesOfAll(values), int64(at))
	return abi.Valid(err == nil)
}

// lend shows the program some bytes that belong to an object of HIP's. The object's next loan takes their place.
func (p *Runtime) lend(owner any, data []byte) (pointer, error) {
	if span := p.loans[owner]; span == nil || len(span.Bytes) < len(data) {
		larger, err := p.Arena.Reserve(heap.AlignUp(uint64(len(data))+1, heap.PageBytes), heap.PageBytes)
		if err := cmp.Or(err, p.endLoan(owner)); err != nil {
			return 0, err
		}
		p.loans[owner] = larger
	}
	copy(p.loans[owner].Bytes, data)
	return p.loans[owner].Base, nil
}

func (p *Runtime) endLoan(owner any) error {
	span := p.loans[owner]
	if delete(p.loans, owner); span == nil {
		return nil
	}
	return p.Arena.Release(span)
}
