package codeobj

import (
	"fmt"
	"io"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// kpackSections hold a KpackLink, on Linux and on Windows.
var kpackSections = []string{".rocm_kpack_ref", ".kpackrf"}

// KpackLink is what a binary holds in place of GPU code that has been moved to kpack archives.
type KpackLink struct {
	Binary string   `msgpack:"kernel_name"`        // its name in their indices
	Paths  []string `msgpack:"kpack_search_paths"` // from the binary's folder, with @GFXARCH@ for any target ID
}

// ReadKpackLink reads the link that starts a stream.
func ReadKpackLink(stream io.Reader) (link KpackLink, err error) {
	const maxSize = 64 << 10
	data, _ := io.ReadAll(io.LimitReader(stream, maxSize)) // in a program's memory, it is read until that ends
	if err := unmarshal(data, &link); err != nil {
		return link, fmt.Errorf("damaged link to kpack archives: %w", err)
	}
	return link, nil
}

// Unit yields the code objects of one of the bundles that the binary at a path once held.
func (l KpackLink) Unit(path string, number uint32, keep Filter) iter.Seq2[*Object, error] {
	return func(yield func(*Object, error) bool) {
		w, wanted := newWalker(keep, yield), fmt.Sprint(l.Binary, "#", number)
		if !w.readArchives(path, l.archives(path), func(unit string) bool { return unit == wanted }) {
			w.fail(region{}, l.missing())
		}
	}
}

// archives looks where the HIP runtime would.
func (l KpackLink) archives(binary string) (found []string) {
	literal := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`).Replace
	paths := filepath.SplitList(os.Getenv("ROCM_KPACK_PATH"))
	if len(paths) == 0 {
		paths = filepath.SplitList(os.Getenv("ROCM_KPACK_PATH_PREFIX"))
		for _, path := range l.Paths {
			if !filepath.IsAbs(path) {
				path = filepath.Join(filepath.Dir(resolve(binary)), path)
			}
			paths = append(paths, path)
		}
	}
	for _, path := range paths {
		matches, _ := filepath.Glob(strings.Replace(literal(path), "@GFXARCH@", "*", 1)) // the pattern is well formed
		for _, match := range matches {
			if info, err := os.Stat(match); err == nil && info.Mode().IsRegular() && !slices.Contains(found, resolve(match)) {
				found = append(found, resolve(match))
			}
		}
	}
	return found
}

func (l KpackLink) missing() error {
	return fmt.Errorf("its GPU code is in kpack archives at %q, and none has it: install the packages for its GPUs, or name their archives or wheels",
		strings.Join(l.Paths, ", "))
}

func resolve(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		path = resolved
	}
	absolute, _ := filepath.Abs(path) // it fails only without a current folder
	return absolute
}

// linkedBinary waits until all files have been read, since its archives may be among them.
type linkedBinary struct {
	KpackLink
	input, member string
}

func (w *walker) followLinks() {
	for _, b := range w.linked {
		w.input = b.input
		packed := w.packed[b.Binary]
		if b.member == "" {
			archives := b.archives(b.input)
			packed = packed && len(archives) > 0
			unread := slices.DeleteFunc(archives, func(path string) bool { return w.opened[path] })
			packed = w.readArchives(b.input, unread, func(unit string) bool { return binaryOf(unit) == b.Binary }) || packed
		}
		if !packed {
			w.fail(region{member: b.member}, b.missing())
		}
	}
}

// readArchives reads some units for a binary. It reports whether there were any.
func (w *walker) readArchives(binary string, archives []string, chosen func(unit string) bool) (found bool) {
	w.input = binary
	for _, path := range archives {
		archive := region{member: filepath.Base(path)}
		w.fail(archive, withFile(path, func(file *io.SectionReader) {
			w.begin(binary, file)
			archive.SectionReader = file
			w.fail(archive, w.kpack(archive, func(unit string) bool {
				found = found || chosen(unit)
				return chosen(unit)
			}))
		}))
	}
	return found
}
