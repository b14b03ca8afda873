package codeobj

import (
	"errors"
	"io"
	"iter"
	"os"
)

// Limits, each far above what ROCm's largest libraries need.
const (
	maxNesting    = 8
	maxFailures   = 50_000
	maxObjectSize = 4 << 30
	// All the compressed data of a file may expand to this much, plus maxExpansion times its size.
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
	return SelectAll([]string{path}, keep)
}

// SelectAll is Select for files that are installed together: code that a binary links to in another is read once.
// Its errors are of type *ReadError.
func SelectAll(paths []string, keep Filter) iter.Seq2[*Object, error] {
	return func(yield func(*Object, error) bool) {
		w := newWalker(keep, yield)
		for i := 0; i < len(paths) && !w.stopped; i++ {
			w.input, w.opened[resolve(paths[i])] = paths[i], true
			w.fail(region{}, withFile(paths[i], func(file *io.SectionReader) { w.file(paths[i], file, func(r region) { w.open(r) }) }))
		}
		w.followLinks()
	}
}

func withFile(path string, read func(*io.SectionReader)) error {
	file, err := os.Open(path)
	if err != nil {
		return errors.Unwrap(err) // the caller names the file
	}
	defer file.Close()
	size, err := file.Seek(0, io.SeekEnd)
	if err == nil {
		read(io.NewSectionReader(file, 0, size))
	}
	return err
}

// Read is Select for a file that is already open, or in memory.
func Read(name string, file *io.SectionReader, keep Filter) iter.Seq2[*Object, error] {
	return func(yield func(*Object, error) bool) {
		w := newWalker(keep, yield)
		w.file(name, file, func(whole region) { w.open(whole) })
		w.followLinks()
	}
}

// ReadFirst is Read for the one bundle or code object at the start of memory whose end is unknown.
func ReadFirst(name string, memory io.ReaderAt, keep Filter) iter.Seq2[*Object, error] {
	const beyondAnyBundle = 64 << 30
	return func(yield func(*Object, error) bool) {
		w := newWalker(keep, yield)
		w.file(name, io.NewSectionReader(memory, 0, beyondAnyBundle), func(whole region) {
			_, err := w.embedded(whole)
			w.fail(whole, err)
		})
	}
}
