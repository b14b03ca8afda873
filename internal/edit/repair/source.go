package repair

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/wavecheck/wavecheck/internal/edit/cxx"
	"github.com/wavecheck/wavecheck/internal/gpu/codeobj"
	"github.com/wavecheck/wavecheck/internal/load/toolchain"
)

// files reads each of the user's files once.
type files struct {
	inputs, folders []string
	editable        []string // resolved; nil for all of the user's own
	isCUDA          bool
	read            map[string]*file // by resolved path; nil for one that cannot be read
}

func newFiles(job Job) *files {
	f := &files{folders: job.Source.Includes, read: map[string]*file{}}
	for _, path := range job.Editable {
		f.editable = append(f.editable, resolved(path))
	}
	for _, spec := range job.Specs {
		if input := spec.Kernel().Object.Input; !slices.Contains(f.inputs, input) {
			f.inputs, f.isCUDA = append(f.inputs, input), f.isCUDA || toolchain.LanguageOf(input) == toolchain.CUDA
		}
	}
	return f
}

func resolved(path string) string {
	absolute, _ := filepath.Abs(path)
	target, _ := filepath.EvalSymlinks(absolute)
	return target
}

func (f *files) open(path string) *file {
	key := resolved(path)
	if opened, known := f.read[key]; known {
		return opened
	}
	f.read[key] = nil
	if info, err := os.Stat(key); err == nil && info.Mode().IsRegular() {
		if text, err := os.ReadFile(key); err == nil {
			f.read[key] = &file{path, string(text), f.mayEdit(key)}
		}
	}
	return f.read[key]
}

func (f *files) mayEdit(path string) bool {
	if f.editable == nil {
		return !isRuntime(path)
	}
	return slices.ContainsFunc(f.editable, func(given string) bool {
		return path == given || strings.HasPrefix(path, strings.TrimSuffix(given, "/")+"/")
	})
}

func isRuntime(path string) bool {
	var frame codeobj.Frame
	frame.File = path
	return frame.InRuntime()
}

// source is the user's code as one draft has it.
type source struct {
	*files
	*cxx.Project
	draft  draft
	parsed map[*file]*cxx.File
	owners map[*cxx.File]*file
	bodies map[*cxx.Decl]*cxx.Statement
	// synchronising says which functions and macros hold a barrier.
	synchronising map[*cxx.Decl]bool
}

func (f *files) under(d draft) *source {
	s := &source{files: f, draft: d, parsed: map[*file]*cxx.File{}, owners: map[*cxx.File]*file{}, bodies: map[*cxx.Decl]*cxx.Statement{}}
	s.synchronising = map[*cxx.Decl]bool{}
	var inputs []*cxx.File
	for _, path := range f.inputs {
		if parsed := s.parse(path); parsed != nil {
			inputs = append(inputs, parsed)
		}
	}
	s.Project = cxx.NewProject(inputs, f.folders, s.parse)
	return s
}

func (s *source) parse(path string) *cxx.File {
	f := s.open(path)
	if f != nil && s.parsed[f] == nil {
		s.parsed[f] = cxx.NewFile(f.path, s.draft.text(f))
		s.owners[s.parsed[f]] = f
	}
	return s.parsed[f]
}

// statement returns the innermost statement that holds a token, or nil outside every function and macro.
func (s *source) statement(t cxx.Token) *cxx.Statement {
	if d := t.Definition(); d != nil {
		return s.body(d).At(t)
	}
	return nil
}

func (s *source) body(d *cxx.Decl) *cxx.Statement {
	if s.bodies[d] == nil {
		s.bodies[d] = d.Body()
	}
	return s.bodies[d]
}

// declarations returns what a name may mean, of some kinds.
func (s *source) declarations(name cxx.Token, kinds ...cxx.DeclKind) []*cxx.Decl {
	if !name.IsWord() {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(s.Resolve(name).Decls), func(d *cxx.Decl) bool { return !slices.Contains(kinds, d.Kind) })
}

// uses returns the mentions of a declaration's name that may mean it.
func (s *source) uses(d *cxx.Decl) []cxx.Token {
	return slices.DeleteFunc(slices.Clone(s.Mentions(d.Name.Text())), func(t cxx.Token) bool {
		return t.Declares() != nil || !slices.Contains(s.Resolve(t).Decls, d)
	})
}

// mayChange keeps edits out of assertions, and of the files that were not given.
func (s *source) mayChange(t cxx.Token) bool { return s.owners[t.File].editable && !isAsserted(t) }

func isAsserted(t cxx.Token) bool {
	for ; t.Parent().Is("(", "[", "{"); t = t.Parent() {
		if t.Parent().Is("(") && strings.Contains(strings.ToLower(t.Parent().Prev().Text()), "assert") {
			return true
		}
	}
	return false
}

// replace is no way at all where the span may not change.
func (s *source) replace(span cxx.Span, text string) []way {
	if !s.mayChange(span.First()) || span.HasConditionals() {
		return nil
	}
	start, end := span.Bytes()
	return []way{{s.edit(span.File, start, end, text)}}
}

func (s *source) edit(f *cxx.File, start, end int, text string) edit {
	e := edit{file: s.owners[f]}
	e.Start, e.End, e.Text = start, end, text
	return e
}

func only(t cxx.Token) cxx.Span { return cxx.Through(t, t) }
