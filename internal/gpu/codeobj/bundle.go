package codeobj

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
)

const (
	bundleMagic = "__CLANG_OFFLOAD_BUNDLE__"

	maxBundleEntries = 1024
	maxEntryID       = 1024
)

// bundleEntry is the code for one device. Its ID looks like hipv4-amdgcn-amd-amdhsa--gfx90a:xnack-.
type bundleEntry struct {
	id           string
	offset, size uint64
}

// readBundleTable returns the entries by offset, and the size of the table.
func readBundleTable(stream io.Reader) (entries []bundleEntry, size uint64, err error) {
	var header struct {
		Magic [len(bundleMagic)]byte
		Count uint64
	}
	if binary.Read(stream, le, &header) != nil || string(header.Magic[:]) != bundleMagic {
		return nil, 0, fmt.Errorf("%w offload bundle: its header is truncated or wrong", errNotOne)
	}
	if header.Count > maxBundleEntries {
		return nil, 0, fmt.Errorf("%w offload bundle: claims %d entries; the limit is %d", errNotOne, header.Count, maxBundleEntries)
	}
	size = uint64(binary.Size(header))
	for i := range header.Count {
		var fields struct{ Offset, Size, IDSize uint64 }
		if binary.Read(stream, le, &fields) != nil || fields.IDSize > maxEntryID || fields.IDSize == 0 {
			return nil, 0, fmt.Errorf("%w offload bundle: entry %d is truncated or wrong", errNotOne, i)
		}
		id, err := readAll(stream, fields.IDSize)
		if err != nil {
			return nil, 0, fmt.Errorf("%w offload bundle: entry %d is truncated", errNotOne, i)
		}
		entries = append(entries, bundleEntry{string(id), fields.Offset, fields.Size})
		size += uint64(binary.Size(fields)) + fields.IDSize
	}
	slices.SortStableFunc(entries, func(a, b bundleEntry) int { return cmp.Compare(a.offset, b.offset) })
	return entries, size, nil
}

func (w *walker) bundle(r region) (uint64, error) {
	return w.bundleEntries(r, bufio.NewReaderSize(r.slice(0, uint64(r.Size())), 512), uint64(r.Size()), func(offset, size uint64) (io.Reader, error) {
		return r.slice(offset, size), nil
	})
}

// bundleEntries reads a bundle of at most limit bytes, and returns where its last sound entry ends.
// It asks for the contents of the wanted entries in rising order, so that they can come from a stream.
func (w *walker) bundleEntries(r region, table io.Reader, limit uint64, contents func(offset, size uint64) (io.Reader, error)) (uint64, error) {
	entries, end, err := readBundleTable(table)
	if err != nil {
		return 0, err
	}
	for _, e := range entries {
		member := r.child(cmp.Or(entryTarget.FindString(e.id), e.id), nil)
		switch {
		case w.stopped:
		case e.size == 0 && !isForAMD(e.id):
		case e.offset > limit || e.size > limit-e.offset:
			w.fail(member, fmt.Errorf("truncated or damaged: claims %d bytes at offset %d of a bundle of at most %d", e.size, e.offset, limit))
		case e.offset < end:
			w.fail(member, errors.New("damaged: overlaps what comes before it in the bundle"))
		default:
			end = e.offset + e.size
			if !w.wantsEntry(e.id) {
				continue
			}
			stream, err := contents(e.offset, e.size)
			if w.fail(member, err); err == nil {
				w.entry(member, e.id, stream, e.size)
			}
		}
	}
	return end, nil
}

var entryTarget = regexp.MustCompile(`(gfx[0-9].*|amdgcnspirv)$`)

func isForAMD(entryID string) bool { return strings.Contains(entryID, "-amd") }

func (w *walker) wantsEntry(entryID string) bool {
	targetID := entryTarget.FindString(entryID)
	return isForAMD(entryID) && (targetID == "" || w.wants(targetID))
}

// entry reads one wanted entry of a bundle.
func (w *walker) entry(member region, entryID string, stream io.Reader, size uint64) {
	buffered := bufio.NewReaderSize(io.LimitReader(stream, int64(size)), elfHeaderSize)
	head, _ := buffered.Peek(elfHeaderSize)
	switch {
	case isGPUCode(head):
		w.object(member, buffered, size)
	case hasPrefix(head, bitcodeMagic):
		w.fail(member, errBitcode)
	case strings.Contains(entryID, "spirv"):
		w.fail(member, errors.New("SPIR-V, which becomes machine code only when it is run"))
	case hasPrefix(head, bundleMagic), hasPrefix(head, compressedMagic), hasPrefix(head, archiveMagic):
		data, err := readAll(buffered, size)
		if w.fail(member, err); err == nil {
			member.SectionReader = inMemory(data)
			w.open(member)
		}
	default:
		w.fail(member, errors.New("truncated or damaged: not an AMD GPU code object"))
	}
}
