package cxx

import (
	"path/filepath"
	"slices"
	"strings"
)

// Project looks names up across files. It is not safe for concurrent use.
type Project struct {
	files  []*File
	byBase map[string][]*File
	// open returns the file at a path that an #include names, or nil.
	open     func(path string) *File
	folders  []string
	included map[*File][]*File

	includers map[*File][]*File
	mentions  map[string][]Token
	views     map[viewKey]*view
}

// NewProject searches for an included file beside its includer, then in the folders, then among the files.
func NewProject(files []*File, folders []string, open func(path string) *File) *Project {
	p := &Project{files: files, folders: folders, open: open, byBase: map[string][]*File{}, included: map[*File][]*File{}, views: map[viewKey]*view{}}
	for _, f := range files {
		p.byBase[filepath.Base(f.Path)] = append(p.byBase[filepath.Base(f.Path)], f)
	}
	return p
}

func (p *Project) includedBy(f *File) []*File {
	headers, known := p.included[f]
	if !known {
		f.Parse()
		for _, name := range f.includes {
			headers = append(headers, p.findHeader(f, name)...)
		}
		p.included[f] = headers
	}
	return headers
}

func (p *Project) findHeader(from *File, name string) (candidates []*File) {
	for _, folder := range append([]string{filepath.Dir(from.Path)}, p.folders...) {
		if header := p.open(filepath.Join(folder, name)); header != nil {
			return []*File{header}
		}
	}
	for _, f := range p.byBase[filepath.Base(name)] {
		if strings.HasSuffix("/"+f.Path, "/"+name) {
			candidates = append(candidates, f)
		}
	}
	return candidates
}

// reach returns the files, and all that next leads to from them.
func reach(files []*File, next func(*File) []*File) (reached []*File) {
	seen := map[*File]bool{}
	for queue := slices.Clone(files); len(queue) > 0; queue = queue[1:] {
		if f := queue[0]; !seen[f] {
			seen[f] = true
			reached, queue = append(reached, f), append(queue, next(f)...)
		}
	}
	return reached
}

// index reads every file, which only the following of names needs.
func (p *Project) index() {
	if p.mentions != nil {
		return
	}
	p.includers, p.mentions = map[*File][]*File{}, map[string][]Token{}
	for _, f := range reach(p.files, p.includedBy) {
		for _, header := range p.includedBy(f) {
			p.includers[header] = append(p.includers[header], f)
		}
		for t := range f.All().Tokens() {
			if t.IsWord() {
				p.mentions[t.Text()] = append(p.mentions[t.Text()], t)
			}
		}
	}
}

// Mentions lists every token with a spelling, in the files and in all that they include.
func (p *Project) Mentions(name string) []Token {
	p.index()
	return p.mentions[name]
}
