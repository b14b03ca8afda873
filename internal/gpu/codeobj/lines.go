package codeobj

import (
	"cmp"
	"debug/dwarf"
	"path"
	"slices"
	"sort"
	"strings"

	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/finding/source"
)

// Frame is one level of an inlined call.
type Frame struct {
	Function string // as declared, without namespaces
	finding.Location
	Column int
}

var runtimeFolders = []string{
	source.BuiltinRoot + "/", "/include/hip/", "/include/wavesync/", "/include/c++/", "/lib/clang/",
	"/ockl/src/", "/ocml/src/", "/irif/",
}

// InRuntime reports whether the frame lies in the headers or libraries of HIP, C++, clang or wavesync.
func (f Frame) InRuntime() bool {
	return slices.ContainsFunc(runtimeFolders, func(folder string) bool {
		return strings.Contains(f.File, folder) || strings.HasPrefix(f.File, folder[1:])
	})
}

// row is one entry of a line table. It has no file where it ends a sequence.
type row struct {
	address            uint64
	file, line, column int32
}

const noFile = -1

// scope is a function.
type scope struct {
	entry *dwarf.Entry
	calls *call // nil until it is expanded
}

// call is a function, or one inlined call of a function, with the calls inlined into it.
type call struct {
	function           string
	file, line, column int32 // of the call
	inlined            []*extent[*call]
}

// maxExpandedCalls bounds the trees that are kept, since a large library has millions of inlined calls.
const maxExpandedCalls = 1 << 18

// Frames returns the source of the instruction at an address, innermost inlined function first.
// The first frame's line is 0 where the compiler merged several lines. There are none without a line table.
func (o *Object) Frames(address uint64) []Frame {
	d := o.debug()
	d.Lock()
	defer d.Unlock()
	u, function := d.functionAt(address)
	if u == nil {
		return nil
	}
	return d.frames(u, function, address)
}

// Location returns the innermost line of the user's own code that led to the instruction at an address.
// An instruction that has no line takes that of the nearest before it. It is empty without a line table.
func (o *Object) Location(address uint64) finding.Location {
	d := o.debug()
	d.Lock()
	defer d.Unlock()
	u, holder := valueAt(d.ranges, address), o.FunctionAt(address)
	if u == nil || holder == nil {
		return finding.Location{}
	}
	if innermost := d.frames(u, nil, address); len(innermost) > 0 && innermost[0].Line != 0 && !innermost[0].InRuntime() {
		return innermost[0].Location // which spares reading the inlined calls
	}
	_, function := d.functionAt(address)
	for i := d.rowIndex(u, address); i >= 0; i-- {
		if own := OwnLine(d.frames(u, function, address)); own.Line != 0 {
			return own
		}
		if u.rows[i].address <= holder.Address {
			break
		}
		address = u.rows[i].address - 1
	}
	return finding.Location{}
}

// OwnLine returns the innermost line of the user's own code among some frames, or else the innermost line of all.
func OwnLine(frames []Frame) (innermost finding.Location) {
	for _, f := range frames {
		if f.Line != 0 && !f.InRuntime() {
			return f.Location
		} else if f.Line != 0 && innermost.Line == 0 {
			innermost = f.Location
		}
	}
	return innermost
}

// Declaration returns the line that names the kernel in its definition. It is empty without debug information.
func (k *Kernel) Declaration() finding.Location {
	d := k.Object.debug()
	d.Lock()
	defer d.Unlock()
	u, function := d.functionAt(k.Address)
	if function == nil {
		return finding.Location{}
	}
	return d.location(u, function.entry, dwarf.AttrDeclFile, dwarf.AttrDeclLine)
}

func (d *debugInfo) frames(u *unit, function *scope, address uint64) []Frame {
	i := d.rowIndex(u, address)
	if i < 0 || u.rows[i].file == noFile {
		return nil
	}
	r := u.rows[i]
	innermost := Frame{Location: u.location(int64(r.file), int64(r.line)), Column: int(r.column)}
	if function == nil {
		return []Frame{innermost}
	}
	frames := make([]Frame, 0, 8)
	for c := d.expand(function); c != nil; c = valueAt(c.inlined, address) {
		if len(frames) > 0 {
			caller := &frames[len(frames)-1]
			caller.Location, caller.Column = u.location(int64(c.file), int64(c.line)), int(c.column)
		}
		innermost.Function = c.function
		frames = append(frames, innermost)
	}
	slices.Reverse(frames)
	return frames
}

// expand returns the whole tree of calls inlined into a function.
func (d *debugInfo) expand(function *scope) *call {
	if function.calls != nil {
		return function.calls
	}
	if d.expandedCalls > maxExpandedCalls {
		for _, s := range d.expanded {
			s.calls = nil
		}
		d.expanded, d.expandedCalls = nil, 0
	}
	function.calls = &call{function: attribute[string](d, function.entry, dwarf.AttrName)}
	all, enclosing := []*call{function.calls}, []*call{function.calls}
	d.walk(function.entry.Offset, func(e *dwarf.Entry, depth int) bool {
		c := enclosing[depth-1]
		if e.Tag == dwarf.TagInlinedSubroutine {
			inlined := d.newCall(e)
			c.inlined = appendExtents(c.inlined, d, e, inlined)
			c, all = inlined, append(all, inlined)
		}
		enclosing = append(enclosing[:depth], c)
		return e.Tag != dwarf.TagSubprogram
	})
	for _, c := range all {
		sortExtents(c.inlined)
	}
	d.expanded, d.expandedCalls = append(d.expanded, function), d.expandedCalls+len(all)
	return function.calls
}

func (d *debugInfo) newCall(e *dwarf.Entry) *call {
	origin, _ := e.Val(dwarf.AttrAbstractOrigin).(dwarf.Offset)
	name, known := d.inlinedNames[origin]
	if !known || origin == 0 {
		name = attribute[string](d, e, dwarf.AttrName)
		d.inlinedNames[origin] = name
	}
	number := func(a dwarf.Attr) int32 {
		n, _ := e.Val(a).(int64)
		return int32(n)
	}
	return &call{function: name, file: number(dwarf.AttrCallFile), line: number(dwarf.AttrCallLine), column: number(dwarf.AttrCallColumn)}
}

func (d *debugInfo) location(u *unit, e *dwarf.Entry, fileAttribute, lineAttribute dwarf.Attr) finding.Location {
	d.readLines(u)
	return u.location(attribute[int64](d, e, fileAttribute), attribute[int64](d, e, lineAttribute))
}

func (u *unit) location(file, line int64) finding.Location {
	if file < 0 || file >= int64(len(u.files)) || u.files[file] == nil {
		return finding.Location{}
	}
	return finding.Location{File: u.files[file].Name, Line: int(line)}
}

// rowIndex returns the index of the last row at or before an address, or -1.
func (d *debugInfo) rowIndex(u *unit, address uint64) int {
	d.readLines(u)
	return sort.Search(len(u.rows), func(i int) bool { return u.rows[i].address > address }) - 1
}

func (d *debugInfo) readLines(u *unit) {
	if u.linesRead {
		return
	}
	u.linesRead = true
	r, err := d.data.LineReader(u.entry)
	if r == nil || err != nil {
		return
	}
	var file *dwarf.LineFile
	numbers, number := map[*dwarf.LineFile]int32{nil: noFile}, int32(noFile)
	for i, f := range r.Files() {
		if f != nil {
			numbers[f] = int32(i)
		}
	}
	for e := (dwarf.LineEntry{}); r.Next(&e) == nil; {
		if e.File != file {
			file, number = e.File, numbers[e.File]
		}
		next := row{e.Address, number, int32(e.Line), int32(e.Column)}
		if e.EndSequence {
			next.file = noFile
		}
		if len(u.rows) == cap(u.rows) { // append would copy millions of rows five times over
			u.rows = slices.Grow(u.rows, len(u.rows))
		}
		u.rows = append(u.rows, next)
	}
	// Where one sequence ends at the start of another, the start must win.
	slices.SortStableFunc(u.rows, func(a, b row) int {
		if a.address == b.address && (a.file == noFile) != (b.file == noFile) {
			if a.file == noFile {
				return -1
			}
			return 1
		}
		return cmp.Compare(a.address, b.address)
	})
	u.files = r.Files()
	u.cleanFileNames()
}

// cleanFileNames also undoes a slip of package dwarf, which puts the unit's folder before an absolute main file.
func (u *unit) cleanFileNames() {
	folder, _ := u.entry.Val(dwarf.AttrCompDir).(string)
	main, _ := u.entry.Val(dwarf.AttrName).(string)
	for _, f := range u.files {
		if f == nil {
			continue
		}
		if path.IsAbs(main) && path.Clean(f.Name) == path.Join(folder, main) {
			f.Name = main
		}
		f.Name = path.Clean(f.Name)
	}
}
