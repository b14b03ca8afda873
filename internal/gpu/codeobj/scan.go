package codeobj

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
)

const gpuELFMagic = elf.ELFMAG + "\x02\x01\x01" // 64 bits, little-endian, version 1

// errNotOne is a magic number with nothing plausible behind it. A program that reads these formats holds their magic too.
var errNotOne = errors.New("damaged")

// scan reads the bundles and code objects that lie one after another in a region.
// If exclusive, the region is meant to hold nothing else but padding, so anything else is damage.
func (w *walker) scan(r region, exclusive bool) {
	inStep := exclusive // false while looking for the next sound member after a damaged one
	for offset := uint64(0); !w.stopped; {
		start, found := r.find(offset, bundleMagic, compressedMagic, gpuELFMagic)
		if inStep && !r.isPadding(offset, start) {
			w.fail(r, fmt.Errorf("damaged: bytes %d to %d are no offload bundle", offset, start))
		}
		if !found {
			return
		}
		member := region{r.slice(start, uint64(r.Size())), r.member, r.depth}
		if start > 0 {
			member.member += fmt.Sprintf("+%#x", start)
		}
		failures := w.failures
		size, err := w.embedded(member)
		if exclusive || !errors.Is(err, errNotOne) {
			w.fail(member, err)
		}
		offset, inStep = start+max(size, 1), exclusive && size > 0 && w.failures == failures
	}
}

// embedded reads what starts a region, and returns its size, or 0 if that is unknown.
func (w *walker) embedded(r region) (uint64, error) {
	switch head := r.head(); {
	case hasPrefix(head, bundleMagic):
		return w.bundle(r)
	case hasPrefix(head, compressedMagic):
		return w.compressedBundle(r)
	case !isGPUCode(head):
		return 0, fmt.Errorf("%w: not AMD GPU code", errNotOne)
	}
	size, err := elfSize(r)
	if err == nil {
		w.object(r, r.slice(0, size), size)
	}
	return size, err
}

// elfSize is the distance to the end of the last section, or of the table of sections.
func elfSize(r region) (uint64, error) {
	var header elf.Header64
	var section elf.Section64
	if binary.Read(r.slice(0, elfHeaderSize), le, &header) != nil || int(header.Shentsize) != binary.Size(section) || header.Shnum == 0 {
		return 0, fmt.Errorf("%w: a code object with no sections", errNotOne)
	}
	errTruncated := errors.New("truncated or damaged code object")
	tableSize := uint64(header.Shnum) * uint64(header.Shentsize)
	if !r.holds(header.Shoff, tableSize) {
		return 0, errTruncated
	}
	size, table := header.Shoff+tableSize, r.slice(header.Shoff, tableSize)
	for binary.Read(table, le, &section) == nil {
		if elf.SectionType(section.Type) == elf.SHT_NOBITS {
			continue
		}
		if !r.holds(section.Off, section.Size) {
			return size, errTruncated
		}
		size = max(size, section.Off+section.Size)
	}
	return size, nil
}

// find returns the first place, from an offset on, where one of the magic numbers stands, or else the region's size.
func (r region) find(offset uint64, magics ...string) (uint64, bool) {
	const overlap, largestWindow = len(bundleMagic), 1 << 20
	var window []byte
	// The window starts small, so that the cost follows the distance to the match.
	for size := 256; offset < uint64(r.Size()); size = min(2*size, largestWindow) {
		window = slices.Grow(window[:0], size+overlap)[:size+overlap]
		n, _ := r.ReadAt(window, int64(offset))
		first := size
		for _, magic := range magics {
			if i := bytes.Index(window[:n], []byte(magic)); i >= 0 {
				first = min(first, i)
			}
		}
		if offset += uint64(first); first < size {
			return offset, true
		}
	}
	return uint64(r.Size()), false
}

func (r region) isPadding(start, end uint64) bool {
	_, err := io.Copy(onlyZeros{}, r.slice(start, end-start))
	return err == nil
}

type onlyZeros struct{}

func (onlyZeros) Write(data []byte) (int, error) {
	if bytes.Count(data, []byte{0}) < len(data) {
		return 0, io.ErrShortWrite
	}
	return len(data), nil
}
