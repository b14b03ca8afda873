package codeobj

import (
	"bufio"
	"compress/zlib"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/zstd"
)

const (
	compressedMagic = "CCOB"

	methodZlib, methodZstd = 0, 1
	maxZstdWindow          = 1 << 30
)

// compressedHeader starts a compressed bundle. Its hash is not checked, as LLVM does not check it either.
type compressedHeader struct {
	size     uint64 // of the header
	method   uint16
	total    uint64 // with the header; version 1 does not state it
	expanded uint64
}

func parseCompressedHeader(data []byte) (h compressedHeader, err error) {
	const longest = 32
	if len(data) <= longest {
		return h, fmt.Errorf("%w compressed bundle: its header is truncated", errNotOne)
	}
	switch version := le.Uint16(data[4:]); version {
	case 1:
		h = compressedHeader{size: 20, expanded: uint64(le.Uint32(data[8:]))}
	case 2:
		h = compressedHeader{size: 24, total: uint64(le.Uint32(data[8:])), expanded: uint64(le.Uint32(data[12:]))}
	case 3:
		h = compressedHeader{size: 32, total: le.Uint64(data[8:]), expanded: le.Uint64(data[16:])}
	default:
		return h, fmt.Errorf("%w or too new: compressed bundle of version %d (known: 1 to 3)", errNotOne, version)
	}
	h.method = le.Uint16(data[6:])
	isZlib := h.method == methodZlib && data[h.size]&15 == 8
	if !isZlib && (h.method != methodZstd || !hasPrefix(data[h.size:], "\x28\xb5\x2f\xfd")) {
		return h, fmt.Errorf("%w compressed bundle: neither zlib nor zstd data (method %d)", errNotOne, h.method)
	}
	return h, nil
}

// compressedBundle expands a bundle as a stream, so that only the entry in hand takes memory.
func (w *walker) compressedBundle(r region) (size uint64, err error) {
	h, err := parseCompressedHeader(r.head())
	if err != nil {
		return 0, err
	}
	if h.total == 0 {
		h.total = h.size + w.payloadSize(region{SectionReader: r.slice(h.size, uint64(r.Size()))}, h)
	}
	if h.total <= h.size || !r.holds(0, h.total) {
		return 0, fmt.Errorf("truncated or damaged compressed bundle: claims %d bytes, and %d are left", h.total, r.Size())
	}
	if err := w.allowExpansion(h.expanded); err != nil {
		return h.total, fmt.Errorf("compressed bundle of %d bytes %w", h.total, err)
	}
	expanded, release, err := w.expand(r.slice(h.size, h.total-h.size), h.method)
	if err != nil {
		return h.total, fmt.Errorf("damaged compressed bundle: %w", err)
	}
	defer release()
	stream := &io.LimitedReader{R: expanded, N: int64(h.expanded)}
	_, err = w.bundleEntries(r, stream, h.expanded, func(offset, _ uint64) (io.Reader, error) {
		position := int64(h.expanded) - stream.N
		if _, err := io.CopyN(io.Discard, stream, int64(offset)-position); err != nil {
			return nil, fmt.Errorf("damaged compressed data: %w", err)
		}
		return stream, nil
	})
	if err != nil {
		err = errors.New("compressed data holds a " + err.Error()) // no longer a doubtful magic number
	}
	return h.total, err
}

func (w *walker) expand(payload io.Reader, method uint16) (expanded io.Reader, release func(), err error) {
	if method == methodZlib {
		expanded, err = zlib.NewReader(payload)
		return expanded, func() {}, err
	}
	decoder := w.idleDecoder
	if w.idleDecoder = nil; decoder == nil {
		decoder, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderLowmem(false), zstd.WithDecoderMaxWindow(maxZstdWindow))
		if err != nil {
			return nil, nil, err
		}
	}
	return decoder, func() { w.idleDecoder = decoder }, decoder.Reset(payload)
}

// payloadSize finds where the compressed data of a version 1 bundle ends.
func (w *walker) payloadSize(payload region, h compressedHeader) uint64 {
	if h.method == methodZstd {
		return zstdFrameSize(payload)
	}
	// zlib takes no byte too many from a buffered reader. Damage is reported when the data is read again.
	buffered := bufio.NewReader(payload)
	if expanded, err := zlib.NewReader(buffered); err == nil {
		_, _ = io.CopyN(io.Discard, expanded, int64(min(h.expanded, w.expansionLeft))+1)
	}
	read, _ := payload.Seek(0, io.SeekCurrent)
	return uint64(read) - uint64(buffered.Buffered())
}

// zstdFrameSize adds up the sizes that a frame's blocks state.
func zstdFrameSize(frame region) uint64 {
	const blockHeaderSize, runLengthBlock, checksumSize = 3, 1, 4
	var header zstd.Header
	if header.Decode(frame.head()) != nil {
		return 0
	}
	size := uint64(header.HeaderSize)
	for last := false; !last && frame.holds(size, blockHeaderSize); {
		block := le.Uint32(append(frame.peek(size, blockHeaderSize), 0, 0, 0, 0))
		stored := uint64(block >> 3)
		if block>>1&3 == runLengthBlock {
			stored = 1
		}
		size, last = size+blockHeaderSize+stored, block&1 != 0
	}
	if header.HasCheckSum {
		size += checksumSize
	}
	return size
}

// zstdContentSize is what a frame's header says that it expands to, or 0.
func zstdContentSize(head []byte) uint64 {
	var header zstd.Header
	if header.Decode(head) != nil {
		return 0
	}
	return header.FrameContentSize
}
