// Package source reads the lines that findings point at.
package source

import (
	"os"
	"strings"

	"github.com/wavecheck/wavecheck/internal/finding"
)

// BuiltinRoot is the folder that debug information names for the headers that wavecheck embeds.
const BuiltinRoot = "/wavecheck-builtin"

const maxFileSize = 64 << 20

// Files remembers the files that it has read.
type Files map[string][]string

// Lines returns a file's lines, or none if it is not here: a library's source seldom is.
func (f Files) Lines(path string) []string {
	lines, known := f[path]
	if !known {
		lines = read(path)
		f[path] = lines
	}
	return lines
}

// Line returns the text at a location, if there is any.
func (f Files) Line(at finding.Location) (string, bool) {
	if lines := f.Lines(at.File); at.Line >= 1 && at.Line <= len(lines) {
		return lines[at.Line-1], true
	}
	return "", false
}

func read(path string) []string {
	// Debug information may name anything, a device or a pipe included.
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() == 0 || info.Size() > maxFileSize {
		return nil
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil
	}
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.TrimPrefix(string(data), "\ufeff"))
	return strings.Split(strings.TrimSuffix(text, "\n"), "\n")
}
