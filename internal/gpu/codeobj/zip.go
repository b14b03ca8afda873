package codeobj

import (
	"archive/zip"
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
)

const zipMagic = "PK\x03\x04"

// zip opens the binaries in a Python wheel, or in one of AOTriton's bundles of archives.
func (w *walker) zip(r region) error {
	archive, err := zip.NewReader(r, r.Size())
	if err != nil {
		return fmt.Errorf("truncated or damaged zip file: %w", err)
	}
	for _, file := range archive.File {
		if member := r.child(file.Name, nil); !w.stopped {
			w.fail(member, w.zipMember(member, file))
		}
	}
	return nil
}

// zipMember expands a binary into a temporary file, since it is not read in order and may have gigabytes.
func (w *walker) zipMember(member region, file *zip.File) error {
	contents, err := file.Open()
	if err != nil {
		return err
	}
	defer contents.Close()
	buffered := bufio.NewReader(contents)
	head, err := buffered.Peek(elfHeaderSize)
	if err != nil && !errors.Is(err, io.EOF) {
		return fmt.Errorf("damaged: %w", err)
	}
	if w.readerOf(head) == nil {
		return nil
	}
	if err := w.allowExpansion(file.UncompressedSize64); err != nil {
		return err
	}
	expanded, err := os.CreateTemp("", "wavecheck-")
	if err != nil {
		return err
	}
	defer expanded.Close()
	if err := os.Remove(expanded.Name()); err != nil {
		return err
	}
	size, err := io.Copy(expanded, buffered)
	if err != nil {
		return fmt.Errorf("cannot be expanded: %w", err)
	}
	member.SectionReader = io.NewSectionReader(expanded, 0, size)
	w.open(member)
	return nil
}
