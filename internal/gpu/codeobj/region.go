package codeobj

import (
	"bytes"
	"io"
)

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
