package codeobj

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/ulikunitz/xz"
)

const (
	aks2Magic = "AKS2"

	maxAKS2Directory = 16 << 20
)

// aks2Header starts one of AOTriton's kernel archives. An xz stream follows, of a directory and then the code objects.
type aks2Header struct {
	Magic                          [len(aks2Magic)]byte
	Expanded, Count, DirectorySize uint32
}

type aks2Entry struct {
	name         string
	offset, size int64 // from the directory's end
}

func (w *walker) aks2(r region) error {
	var header aks2Header
	stored := bufio.NewReader(r.slice(0, uint64(r.Size())))
	if binary.Read(stored, le, &header) != nil || header.DirectorySize > min(header.Expanded, maxAKS2Directory) {
		return errors.New("damaged AKS2 archive: its header is truncated or wrong")
	}
	if err := w.allowExpansion(uint64(header.Expanded)); err != nil {
		return err
	}
	expanded, err := xz.NewReader(stored)
	if err != nil {
		return fmt.Errorf("damaged AKS2 archive: %w", err)
	}
	entries, err := readAKS2Directory(io.LimitReader(expanded, int64(header.DirectorySize)), header.Count)
	if err != nil {
		return fmt.Errorf("damaged AKS2 archive: %w", err)
	}
	size := int64(header.Expanded - header.DirectorySize)
	code := &io.LimitedReader{R: expanded, N: size}
	for _, e := range entries {
		if e.size == 0 || w.stopped { // a variant that did not compile is empty
			continue
		}
		gap := e.offset - (size - code.N)
		if _, err := io.CopyN(io.Discard, code, gap); err != nil || gap < 0 || e.size > code.N {
			return fmt.Errorf("truncated or damaged AKS2 archive: nothing can be read from %q on", e.name)
		}
		w.entry(r.child(e.name, nil), "", code, uint64(e.size))
	}
	if _, err := io.Copy(io.Discard, io.LimitReader(expanded, code.N+1)); err != nil && !w.stopped { // which checks the sum
		return fmt.Errorf("damaged AKS2 archive: %w", err)
	}
	return nil
}

func readAKS2Directory(directory io.Reader, count uint32) (entries []aks2Entry, err error) {
	for i := range count {
		var fields struct{ LDSBytes, Threads, Offset, Size, NameSize uint32 }
		if binary.Read(directory, le, &fields) != nil || fields.NameSize > maxMemberName {
			return nil, fmt.Errorf("entry %d is truncated or wrong", i)
		}
		name, err := readAll(directory, uint64(fields.NameSize))
		if err != nil {
			return nil, err
		}
		entries = append(entries, aks2Entry{strings.TrimRight(string(name), "\x00"), int64(fields.Offset), int64(fields.Size)})
	}
	_, err = io.Copy(io.Discard, directory)
	return entries, err
}
