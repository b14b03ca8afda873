package codeobj

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

const (
	kpackMagic   = "KPAK"
	kpackVersion = 1

	maxKpackIndex = 16 << 20
)

// kpackIndex ends a kpack archive, in which TheRock's builds keep the GPU code of several binaries.
type kpackIndex struct {
	// Units are named like lib/librocblas.so.5#0: a binary and one of its bundles. Each has an entry for each target ID.
	Units      map[string]map[string]kpackEntry `msgpack:"toc"`
	Scheme     string                           `msgpack:"compression_scheme"`
	Blobs      []byteRange                      `msgpack:"blobs"`
	ZstdOffset uint64                           `msgpack:"zstd_offset"`
}

type kpackEntry struct {
	Ordinal uint64 `msgpack:"ordinal"`
	Size    uint64 `msgpack:"original_size"`

	unit, targetID string
}

type byteRange struct {
	Offset uint64 `msgpack:"offset"`
	Size   uint64 `msgpack:"size"`
}

func readKpackIndex(r region) (index kpackIndex, err error) {
	const headerSize = 16
	header := r.peek(0, headerSize)
	if len(header) < headerSize || !hasPrefix(header, kpackMagic) {
		return index, errors.New("damaged kpack archive: its header is truncated or wrong")
	}
	if version := le.Uint32(header[4:]); version != kpackVersion {
		return index, fmt.Errorf("damaged or too new: kpack archive of version %d (known: %d)", version, kpackVersion)
	}
	start := min(le.Uint64(header[8:]), uint64(r.Size()))
	if err := unmarshal(r.peek(start, int(min(uint64(r.Size())-start, maxKpackIndex))), &index); err != nil {
		return index, fmt.Errorf("truncated or damaged kpack archive, or an index of over %d MiB: %w", maxKpackIndex>>20, err)
	}
	switch index.Scheme {
	case "", "none":
	case "zstd-per-kernel":
		index.Blobs = zstdFrames(r, index.ZstdOffset)
	default:
		err = fmt.Errorf("kpack archive with the unknown compression %.40q", index.Scheme)
	}
	return index, err
}

// zstdFrames lists as many as the region holds of a counted run of frames, each of which follows its size.
func zstdFrames(r region, offset uint64) (frames []byteRange) {
	const word = 4
	next := func() uint64 {
		offset += word
		return uint64(le.Uint32(append(r.peek(offset-word, word), 0, 0, 0, 0)))
	}
	for range min(next(), maxKpackIndex) {
		size := next()
		if !r.holds(offset, size) {
			break
		}
		frames, offset = append(frames, byteRange{offset, size}), offset+size
	}
	return frames
}

// entries returns those of the chosen units, in the order of their contents.
func (index kpackIndex) entries(chosen func(unit string) bool) (all []kpackEntry) {
	for unit, builds := range index.Units {
		for targetID, e := range builds {
			if e.unit, e.targetID = unit, targetID; chosen(unit) {
				all = append(all, e)
			}
		}
	}
	slices.SortFunc(all, func(a, b kpackEntry) int {
		return cmp.Or(cmp.Compare(a.Ordinal, b.Ordinal), cmp.Compare(a.unit, b.unit), cmp.Compare(a.targetID, b.targetID))
	})
	return all
}

func binaryOf(unit string) string {
	if i := strings.LastIndex(unit, "#"); i >= 0 {
		return unit[:i]
	}
	return unit
}

func (w *walker) wholeKpack(r region) error {
	return w.kpack(r, func(unit string) bool {
		w.packed[binaryOf(unit)] = true
		return true
	})
}

func (w *walker) kpack(r region, chosen func(unit string) bool) error {
	index, err := readKpackIndex(r)
	if err != nil {
		return err
	}
	for _, e := range index.entries(chosen) {
		if member := r.child(e.unit+"/"+e.targetID, nil); !w.stopped && w.wants(cmp.Or(entryTarget.FindString(e.targetID), e.targetID)) {
			w.fail(member, w.kpackEntry(r, member, index, e))
		}
	}
	return nil
}

func (w *walker) kpackEntry(archive, member region, index kpackIndex, e kpackEntry) error {
	if e.Ordinal >= uint64(len(index.Blobs)) {
		return fmt.Errorf("truncated or damaged: entry %d of an archive that holds %d", e.Ordinal, len(index.Blobs))
	}
	blob := index.Blobs[e.Ordinal]
	if !archive.holds(blob.Offset, blob.Size) {
		return fmt.Errorf("truncated or damaged: claims %d bytes at offset %d", blob.Size, blob.Offset)
	}
	var contents io.Reader = archive.slice(blob.Offset, blob.Size)
	size := blob.Size
	if index.Scheme == "zstd-per-kernel" {
		size = cmp.Or(e.Size, zstdContentSize(archive.peek(blob.Offset, elfHeaderSize)))
		expanded, release, err := w.expand(contents, methodZstd)
		if err != nil {
			return err
		}
		defer release()
		contents = expanded
	}
	err := w.allowExpansion(size)
	if err == nil {
		w.entry(member, e.targetID, contents, size)
	}
	return err
}
