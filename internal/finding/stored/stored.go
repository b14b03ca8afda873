// Package stored reads the JSON files that wavecheck writes for itself: baselines, saved runs and reports.
package stored

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxSize = 1 << 30

// Read decodes a file of any version up to the given one into value. An unknown field is an error. what names the kind of file.
func Read(path, what string, version int, value any) error {
	data, err := readText(path)
	if err != nil {
		return err
	}
	var header struct{ Version *int }
	if err := json.Unmarshal(data, &header); err != nil {
		return fmt.Errorf("%s: not a %s: %w", position(path, data, err), what, err)
	}
	if header.Version == nil {
		return fmt.Errorf("%s: not a %s: version: missing; expected %d", path, what, version)
	}
	if *header.Version < 1 || *header.Version > version {
		return fmt.Errorf("%s: version: this wavecheck reads a %s up to version %d, not %d", path, what, version, *header.Version)
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(value); err != nil {
		return fmt.Errorf("%s: not a %s: %w", position(path, data, err), what, err)
	}
	return nil
}

// readText follows a byte order mark, which Windows editors and PowerShell's redirection write.
func readText(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), maxSize+1))
	if len(data) > maxSize {
		return nil, fmt.Errorf("%s: larger than %d bytes", path, maxSize)
	}
	return data, err
}

func position(path string, data []byte, err error) string {
	var offset int64
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		offset = syntax.Offset
	} else if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		offset = mismatch.Offset
	} else {
		return path
	}
	return fmt.Sprintf("%s:%d", path, 1+bytes.Count(data[:min(offset, int64(len(data)))], []byte("\n")))
}
