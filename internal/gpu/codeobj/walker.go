package codeobj

import (
	"bytes"
	"debug/elf"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/zstd"
)

// walker descends through containers and hands on what it finds.
type walker struct {
	keep        Filter
	yield       func(*Object, error) bool
	stopped     bool
	idleDecoder *zstd.Decoder // kept for its window, which is large

	opened map[string]bool // files, by resolved path
	packed map[string]bool // binaries whose code a kpack archive among them held
	linked []linkedBinary

	// Of the file in hand:
	input         string
	found         bool // anything at all: an object, wanted or not, or an error
	failures      int
	expansionLeft uint64
}

func newWalker(keep Filter, yield func(*Object, error) bool) *walker {
	return &walker{keep: keep, yield: yield, opened: map[string]bool{}, packed: map[string]bool{}}
}

func (w *walker) begin(input string, file *io.SectionReader) {
	w.input, w.found, w.failures, w.expansionLeft = input, false, 0, freeExpansion+maxExpansion*uint64(file.Size())
}

func (w *walker) file(input string, file *io.SectionReader, read func(region)) {
	w.begin(input, file)
	whole := region{SectionReader: file}
	if read(whole); !w.found {
		w.fail(whole, fmt.Errorf("%w: %s", ErrNoGPUCode, describe(whole.head())))
	}
}

func (w *walker) allowExpansion(size uint64) error {
	if size > w.expansionLeft {
		return fmt.Errorf("claims to expand to %d bytes, which is past the limit", size)
	}
	w.expansionLeft -= size
	return nil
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
	switch read := w.readerOf(r.head()); {
	case w.stopped:
	case r.depth > maxNesting:
		w.fail(r, fmt.Errorf("containers nest more than %d deep", maxNesting))
	case read == nil:
		return false
	default:
		read(r)
	}
	return true
}

// readerOf returns the reader of the format that starts so, or nil.
func (w *walker) readerOf(head []byte) func(region) {
	reporting := func(read func(region) error) func(region) { return func(r region) { w.fail(r, read(r)) } }
	switch {
	case isGPUCode(head):
		return func(r region) { w.object(r, r.slice(0, uint64(r.Size())), uint64(r.Size())) }
	case hasPrefix(head, elf.ELFMAG):
		return w.hostELF
	case hasPrefix(head, bundleMagic), hasPrefix(head, compressedMagic):
		return func(r region) { w.scan(r, true) }
	case hasPrefix(head, archiveMagic):
		return reporting(w.archive)
	case hasPrefix(head, thinArchiveMagic):
		return func(r region) { w.fail(r, errors.New("a thin archive holds no code: name its members instead")) }
	case hasPrefix(head, kpackMagic) && bytes.Contains(head, []byte{0}): // text can start so too
		return reporting(w.wholeKpack)
	case hasPrefix(head, aks2Magic) && bytes.Contains(head, []byte{0}):
		return reporting(w.aks2)
	case hasPrefix(head, zipMagic):
		return reporting(w.zip)
	case isWindows(head):
		return w.windows
	}
	return nil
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
	case hasPrefix(head, archiveMagic), hasPrefix(head, zipMagic), hasPrefix(head, kpackMagic), hasPrefix(head, aks2Magic):
		return "an archive with no code object in it"
	case hasPrefix(head, bundleMagic), hasPrefix(head, compressedMagic):
		return "an offload bundle with no entry for one"
	}
	return "neither a binary of a known format nor source, which needs an extension such as .hip, .cu, .ll or .s"
}
