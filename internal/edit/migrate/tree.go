package migrate

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/wavecheck/wavecheck/internal/edit/cxx"
)

// largestFile is far above any written source, and keeps the tokens of one file within a few gigabytes.
const largestFile = 128 << 20

var (
	unitExtensions   = strings.Fields(".hip .cu .cpp .cc .cxx .c++ .c")
	headerExtensions = strings.Fields(".h .hh .hpp .hxx .h++ .cuh .hiph .inl .inc .ipp .tpp .tcc .icc .txx .def .cppm .ixx")
	directiveLine    = regexp.MustCompile(`(?m)^#(include [<"]|pragma |ifndef |define )`)
)

func extension(path string) string {
	return strings.ToLower(filepath.Ext(strings.TrimSuffix(path, ".in"))) // a template for CMake to fill in
}

// isUnit reports whether a file is compiled, rather than included.
func isUnit(path string) bool { return slices.Contains(unitExtensions, extension(path)) }

// isSource judges by the extension. Where there is none, as for <cuda/atomic>, it looks for a directive.
func isSource(path string) bool {
	if extension(path) != "" {
		return isUnit(path) || slices.Contains(headerExtensions, extension(path))
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	start, _ := io.ReadAll(io.LimitReader(file, 16<<10))
	return !slices.Contains(start, 0) && !strings.HasPrefix(string(start), "#!") && directiveLine.Match(start)
}

// Unread is a file or a folder that may hold a use, and why it could not be read.
type Unread struct{ Path, Reason string }

// Tree is the source under some paths.
type Tree struct {
	Files  []*cxx.File
	Unread []Unread

	relevant []*cxx.File // those that may hold a use
	project  *cxx.Project
	excluded []string
	owned    map[*cxx.File]bool
	byPath   map[string]*cxx.File // by resolved path; also headers outside the paths, which are read and never changed
	links    []string

	neighbours map[string]neighbours // by the folder that holds them
}

// Load reads the source under some paths, but for what a pattern excludes. Headers are also looked for in the folders.
// A path with no source is an error, and the tree then holds what the other paths gave.
func Load(paths, excluded, folders []string) (*Tree, error) {
	var bad []error
	t := &Tree{excluded: excluded, owned: map[*cxx.File]bool{}, byPath: map[string]*cxx.File{}, neighbours: map[string]neighbours{}}
	for _, pattern := range excluded {
		if _, err := filepath.Match(pattern, ""); err != nil {
			bad = append(bad, fmt.Errorf("cannot exclude %q: %w", pattern, err))
		}
	}
	for _, path := range paths {
		bad = append(bad, t.addPath(filepath.Clean(path)))
	}
	t.checkLinks(paths)
	for _, f := range t.Files {
		if !f.Mentions(telltales...) && !strings.Contains(f.Text, "\x00") {
			continue
		}
		if err := f.Parse(); err != nil {
			t.Unread = append(t.Unread, Unread{fmt.Sprintf("%s:%d", f.Path, err.Line), err.Reason})
		}
		t.relevant = append(t.relevant, f)
	}
	if len(t.Files)+len(t.Unread) == 0 && len(paths) > 0 && errors.Join(bad...) == nil {
		bad = append(bad, errors.New("every source file is excluded"))
	}
	t.project = cxx.NewProject(t.Files, folders, t.header)
	return t, errors.Join(bad...)
}

func (t *Tree) owns(f *cxx.File) bool { return t.owned[f] }

func (t *Tree) addPath(root string) error {
	info, err := os.Lstat(root)
	if err == nil && info.Mode()&fs.ModeSymlink != 0 {
		root, err = filepath.EvalSymlinks(root) // so that a write changes the file, and keeps the link
	}
	if err != nil {
		return err
	}
	found := false
	err = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			t.Unread, found = append(t.Unread, Unread{path, err.Error()}), true
		case t.excludes(path) || path != root && entry.IsDir() && slices.Contains([]string{".git", ".hg", ".svn"}, entry.Name()):
			if found = found || path == root; entry.IsDir() {
				return fs.SkipDir
			}
		case entry.Type()&fs.ModeSymlink != 0:
			t.links = append(t.links, path)
		case entry.Type().IsRegular() && isSource(path):
			t.addFile(path)
			found = true
		}
		return nil
	})
	if err == nil && !found {
		return fmt.Errorf("%s holds no C++, HIP or CUDA source", root)
	}
	return err
}

// excludes matches a pattern against the whole path, and against each run of its elements.
func (t *Tree) excludes(path string) bool {
	elements := strings.Split(path, "/")
	return slices.ContainsFunc(t.excluded, func(pattern string) bool {
		pattern = filepath.Clean(pattern)
		for size, i := strings.Count(pattern, "/")+1, 0; i+size <= len(elements); i++ {
			if matched, _ := filepath.Match(pattern, strings.Join(elements[i:i+size], "/")); matched {
				return true
			}
		}
		return false
	})
}

func (t *Tree) addFile(path string) {
	f, err := t.read(path)
	if err != nil {
		t.Unread = append(t.Unread, Unread{path, err.Error()})
	} else if !t.owned[f] {
		t.Files, t.owned[f] = append(t.Files, f), true
	}
}

// header returns the file that an #include names, or nil.
func (t *Tree) header(path string) *cxx.File {
	f, _ := t.read(path)
	return f
}

func (t *Tree) read(path string) (*cxx.File, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() || info.Size() > largestFile {
		return nil, fmt.Errorf("only plain files of up to %d MiB are read", largestFile>>20)
	}
	resolved := resolve(path)
	if t.byPath[resolved] == nil {
		text, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		t.byPath[resolved] = cxx.NewFile(path, string(text))
	}
	return t.byPath[resolved], nil
}

// resolve gives every name of a file one spelling.
func resolve(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		path = resolved
	}
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	return path
}

// checkLinks counts as unread the source that only a link leads to. Following it could rewrite another project.
func (t *Tree) checkLinks(roots []string) {
	for _, link := range t.links {
		info, err := os.Stat(link)
		if err != nil || !info.IsDir() && (!info.Mode().IsRegular() || !isSource(link)) {
			continue
		}
		if !slices.ContainsFunc(roots, func(root string) bool {
			relative, err := filepath.Rel(resolve(root), resolve(link))
			return err == nil && filepath.IsLocal(relative)
		}) {
			t.Unread = append(t.Unread, Unread{link, "a link leads out of the paths: name it as a path, or give it to --exclude"})
		}
	}
}
