package codeobj

import (
	"bytes"
	"debug/elf"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"

	"github.com/klauspost/compress/zstd"
)

// Limits, each far above what ROCm's largest libraries need.
const (
	maxNesting    = 8
	maxFailures   = 50_000
	maxObjectSize = 4 << 30
	// All the compressed bundles of a file together may expand to this much, plus maxExpansion times its size.
	freeExpansion = 1 << 30
	maxExpansion  = 1000
)

// ErrNoGPUCode marks a file that is sound, as far as can be told, and holds nothing for an AMD GPU.
var ErrNoGPUCode = errors.New("no AMD GPU code")

// ReadError is a file, or a member of one, that cannot be read.
type ReadError struct {
	Input, Member string
	Err           error
}

// Place names the file and the member.
func (e *ReadError) Place() string { return place(e.Input, e.Member) }

func (e *ReadError) Error() string { return e.Place() + ": " + e.Err.Error() }

func (e *ReadError) Unwrap() error { return e.Err }

// Filter chooses code objects by their target ID, before they are read.
type Filter func(targetID string) bool

// Open yields the code objects in a file, one at a time. After an error it goes on with the next member.
func Open(path string) iter.Seq2[*Object, error] {
	return Select(path, func(string) bool { return true })
}

// Select is Open for some targets.
func Select(path string, keep Filter) iter.Seq2[*Object, error] {
	return func(yield func(*Object, error) bool) {
		file, err := os.Open(path)
		if err != nil {
			yield(nil, err)
			return
		}
		defer file.Close()
		size, err := file.Seek(0, io.SeekEnd)
		if err != nil {
			yield(nil, err)
			return
		}
		Read(path, io.NewSectionReader(file, 0, size), keep)(yield)
	}
}

// Read is Select for a file that is already open, or in memory. Its errors are of type *ReadError.
func Read(name string, file *io.SectionReader, keep Filter) iter.Seq2[*Object, error] {
	return read(name, file, keep, func(w *walker, whole region) { w.open(whole) })
}

// ReadFirst is Read for the one bundle or code object at the start of memory whose end is unknown.
func ReadFirst(name string, memory io.ReaderAt, keep Filter) iter.Seq2[*Object, error] {
	const beyondAnyBundle = 64 << 30
	return read(name, io.NewSectionReader(memory, 0, beyondAnyBundle), keep, func(w *walker, whole region) {
		_, err := w.embedded(whole)
		w.fail(whole, err)
	})
}

func read(name string, file *io.SectionReader, keep Filter, start func(*walker, region)) iter.Seq2[*Object, error] {
	return func(yield func(*Object, error) bool) {
		w := &walker{input: name, keep: keep, yield: yield, expansionLeft: freeExpansion + maxExpansion*uint64(file.Size())}
		whole := region{SectionReader: file}
		start(w, whole)
		if !w.found {
			w.fail(whole, fmt.Errorf("%w: %s", ErrNoGPUCode, describe(whole.head())))
		}
	}
}

// region is a file or a part of one.
type region struct {
	*io.SectionReader
	member string
	depth  int
}

func inMemory(data []byte) *io.SectionReader {
	return io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data)))
}

// child is a named member with its own contents.
func (r region) child(name string, contents *io.SectionReader) region {
	if r.member != "" {
		name = r.member + "/" + name
	}
	return region{contents, name, r.depth + 1}
}

// slice is cut short where the region ends.
func (r region) slice(offset, size uint64) *io.SectionReader {
	offset = min(offset, uint64(r.Size()))
	return io.NewSectionReader(r, int64(offset), int64(min(size, uint64(r.Size())-offset)))
}

func (r region) holds(offset, size uint64) bool {
	return offset <= uint64(r.Size()) && size <= uint64(r.Size())-offset
}

// peek returns up to size bytes.
func (r region) peek(offset uint64, size int) []byte {
	data := make([]byte, size)
	n, _ := r.slice(offset, uint64(size)).ReadAt(data, 0)
	return data[:n]
}

// head is enough to tell every format from the others.
func (r region) head() []byte { return r.peek(0, elfHeaderSize) }

// walker descends through containers and hands on what it finds.
type walker struct {
	input         string
	keep          Filter
	yield         func(*Object, error) bool
	found         bool // anything at all: an object, wanted or not, or an error
	failures      int
	stopped       bool
	expansionLeft uint64
	idleDecoder   *zstd.Decoder // kept for its window, which is large
}

func (w *walker) emit(o *Object, err error) {
	w.found = true
	w.stopped = w.stopped || !w.yield(o, err)
}

func (w *walker) fail(r region, err error) {
	if err == nil {
		return
	}
	w.emit(nil, &ReadError{w.input, r.member, err})
	if w.failures++; w.failures == maxFailures {
		w.emit(nil, &ReadError{Input: w.input, Err: fmt.Errorf("the rest is not read, after %d members that could not be", maxFailures)})
		w.stopped = true
	}
}

func (w *walker) wants(targetID string) bool {
	w.found = true
	return w.keep(targetID)
}

func hasPrefix(data []byte, prefix string) bool { return bytes.HasPrefix(data, []byte(prefix)) }

// open reads a region of any format. It reports whether it knew the format.
func (w *walker) open(r region) bool {
	switch head := r.head(); {
	case w.stopped:
	case r.depth > maxNesting:
		w.fail(r, fmt.Errorf("containers nest more than %d deep", maxNesting))
	case isGPUCode(head):
		w.object(r, r.slice(0, uint64(r.Size())), uint64(r.Size()))
	case hasPrefix(head, elf.ELFMAG):
		w.hostELF(r)
	case hasPrefix(head, bundleMagic), hasPrefix(head, compressedMagic):
		w.scan(r, true)
	case hasPrefix(head, archiveMagic):
		w.fail(r, w.archive(r))
	case hasPrefix(head, thinArchiveMagic):
		w.fail(r, errors.New("a thin archive holds no code: name its members instead"))
	case hasPrefix(head, kpackMagic):
		w.fail(r, errKpack)
	case isWindows(head):
		w.windows(r)
	default:
		return false
	}
	return true
}

// object reads a bare code object from a stream. r only names it.
func (w *walker) object(r region, stream io.Reader, size uint64) {
	head := make([]byte, min(size, elfHeaderSize))
	if _, err := io.ReadFull(stream, head); err != nil {
		w.fail(r, err)
		return
	}
	_, id, err := identify(head)
	if unknown, ok := errors.AsType[UnknownGPUError](err); ok {
		id = fmt.Sprintf("GPU %#x", unknown.Mach)
	}
	if id != "" && !w.wants(id) {
		return
	}
	var data []byte
	if err == nil {
		data, err = readAll(io.MultiReader(bytes.NewReader(head), stream), size)
	}
	if err != nil {
		w.fail(r, err)
		return
	}
	o, err := Parse(data)
	if err != nil {
		w.fail(r, err)
		return
	}
	o.Input, o.Member = w.input, r.member
	w.emit(o, nil)
}

func readAll(stream io.Reader, size uint64) ([]byte, error) {
	if size > maxObjectSize {
		return nil, fmt.Errorf("claims %d bytes; the limit for one member is %d", size, maxObjectSize)
	}
	data := make([]byte, size)
	if _, err := io.ReadFull(stream, data); err != nil {
		return nil, fmt.Errorf("truncated or damaged: %w", err)
	}
	return data, nil
}

// describe says what a file without GPU code is instead.
func describe(head []byte) string {
	switch {
	case len(head) == 0:
		return "the file is empty"
	case hasPrefix(head, elf.ELFMAG) && len(head) >= elfHeaderSize:
		return fmt.Sprintf("an ELF file for %v with no code object in it", elf.Machine(le.Uint16(head[18:])))
	case isWindows(head):
		return "a Windows binary with no code object in it"
	case hasPrefix(head, archiveMagic):
		return "an archive with no code object in it"
	case hasPrefix(head, bundleMagic), hasPrefix(head, compressedMagic):
		return "an offload bundle with no entry for one"
	}
	return "neither a binary of a known format nor source, which needs an extension such as .hip, .cu, .ll or .s"
}
