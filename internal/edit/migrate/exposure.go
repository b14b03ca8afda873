package migrate

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/wavecheck/wavecheck/internal/edit/cxx"
)

var (
	internalName = regexp.MustCompile(`(?i)^_|(^|_)(details?|impl|internal|private)(_|$)`)
	includeLine  = regexp.MustCompile(`#\s*include\s*["<]([^">\n]+)`)
)

// exposure says why a function, a class or a macro may have users that are out of sight, if it may.
func (t *Tree) exposure(d *cxx.Decl) string {
	name, file := d.Name.Text(), d.Name.File
	switch {
	case isUnit(file.Path), d.Kind == cxx.Macro && t.project.Undefined(d):
		return ""
	case !t.owns(file):
		return fmt.Sprintf("`%s` is in %s, outside the paths given", name, file.Path)
	case !isInternal(d) && slices.Contains(strings.Split(resolve(file.Path), "/"), "include"):
		return fmt.Sprintf("`%s` is in a public header, so other projects may give it HIP's constants", name)
	}
	if user := t.around(file).user(name); user != "" {
		return fmt.Sprintf("%s, outside the paths given, may use `%s` with HIP's constants", user, name)
	}
	return ""
}

// isInternal goes by the conventions that tell users to keep off: a name, namespace or folder such as detail.
func isInternal(d *cxx.Decl) bool {
	if internalName.MatchString(filepath.Base(filepath.Dir(resolve(d.Name.File.Path)))) {
		return true
	}
	for ; d != nil; d = d.Owner {
		if internalName.MatchString(d.Name.Text()) {
			return true
		}
	}
	return false
}

// neighbours is the source near a tree that is no part of it. It is empty if none of it includes a file of the tree.
type neighbours []*cxx.File

// around returns the neighbours in a file's git repository or, if it is in none, in its folder.
func (t *Tree) around(file *cxx.File) neighbours {
	folder := filepath.Dir(resolve(file.Path))
	root, inRepository := repositoryOf(folder)
	if _, known := t.neighbours[root]; !known {
		t.neighbours[root] = t.readNeighbours(root, inRepository)
	}
	return t.neighbours[root]
}

func repositoryOf(folder string) (string, bool) {
	for root := folder; root != filepath.Dir(root); root = filepath.Dir(root) {
		if _, err := os.Stat(filepath.Join(root, ".git")); err == nil {
			return root, true
		}
	}
	return folder, false
}

func (t *Tree) readNeighbours(root string, descend bool) (all neighbours) {
	own := map[string]bool{}
	for _, f := range t.Files {
		own[filepath.Base(f.Path)] = true
	}
	included := false
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error { // what cannot be read is not built either
		if err != nil || entry.IsDir() && path != root && (!descend || strings.HasPrefix(entry.Name(), ".")) {
			return fs.SkipDir
		}
		if !entry.Type().IsRegular() || !isSource(path) {
			return nil
		}
		if f := t.header(path); f != nil && !t.owns(f) {
			all = append(all, f)
			included = included || slices.ContainsFunc(includeLine.FindAllStringSubmatch(f.Text, -1), func(match []string) bool { return own[filepath.Base(match[1])] })
		}
		return nil
	})
	if !included {
		return nil
	}
	return all
}

func (n neighbours) user(name string) string {
	word := regexp.MustCompile(`\b` + regexp.QuoteMeta(name) + `\b`)
	for _, f := range n {
		if strings.Contains(f.Text, name) && word.MatchString(f.Text) {
			return f.Path
		}
	}
	return ""
}
