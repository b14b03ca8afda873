package launch

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/wavecheck/wavecheck/internal/finding"
)

const fileVersion = 1

var byteOrderMark = []byte("\ufeff")

type table = map[string]any

// launchFile turns the tables of a TOML file into the statements that a comment would hold.
type launchFile struct {
	path  string
	lines map[string]int // by the keys that lead to an entry, with keySeparator after each
}

// readFile also returns the path of the code that the file names, if it does.
func readFile(path string) (specs []*Spec, code string, err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, "", err
	}
	text, err := io.ReadAll(io.LimitReader(file, maxFileBytes+1))
	if err := errors.Join(err, file.Close()); err != nil {
		return nil, "", err
	}
	f := launchFile{path, map[string]int{}}
	document, err := f.parse(text)
	if err != nil {
		return nil, "", err
	}
	if named := document["code"]; named != nil {
		code = within(filepath.Dir(path), render(named))
	}
	specs, err = f.specs(document)
	return specs, code, err
}

func (f launchFile) parse(text []byte) (table, error) {
	if len(text) > maxFileBytes {
		return nil, f.errorf(nil, "the launch file is larger than %d MiB", maxFileBytes>>20)
	}
	text = bytes.TrimPrefix(text, byteOrderMark)
	if err := f.indexLines(text); err != nil {
		return nil, err
	}
	var document table
	if err := toml.Unmarshal(text, &document); err != nil {
		at := finding.Location{File: f.path}
		if syntax, ok := errors.AsType[*toml.DecodeError](err); ok {
			at.Line, _ = syntax.Position()
		}
		return nil, errorAt(at, err)
	}
	if document["version"] != int64(fileVersion) {
		return nil, f.errorf([]string{"version"}, "expected version = %d", fileVersion)
	}
	for _, key := range slices.Sorted(maps.Keys(document)) {
		if key != "version" && key != "check" && key != "code" {
			return nil, f.errorf([]string{key}, "unknown key (expected check, code, version)")
		}
	}
	return document, nil
}

func (f launchFile) specs(document table) ([]*Spec, error) {
	checks, ok := tables(document["check"])
	if !ok || len(checks) == 0 {
		return nil, f.errorf([]string{"check"}, "expected at least one [[check]] table")
	}
	var specs []*Spec
	for i, check := range checks {
		spec, err := f.spec([]string{"check", strconv.Itoa(i)}, check)
		if err != nil {
			return nil, err
		}
		specs = append(specs, spec)
	}
	return specs, nil
}

func (f launchFile) spec(path []string, check table) (*Spec, error) {
	statements := []statement{{at: f.locate(path)}}
	for _, key := range slices.Sorted(maps.Keys(check)) {
		more, err := f.statements(under(path, key), check[key])
		if err != nil {
			return nil, err
		}
		statements = append(statements, more...)
	}
	spec := &Spec{deviceCount: 1}
	if err := spec.applyAll(statements); err != nil {
		return nil, err
	}
	if spec.wanted == "" {
		return nil, errorAt(spec.at, errors.New(`expected kernel = "NAME" in each [[check]]`))
	}
	return spec, nil
}

func under(path []string, key string) []string { return append(slices.Clip(path), key) }

// statements converts one entry of a [[check]] table.
func (f launchFile) statements(path []string, entry any) ([]statement, error) {
	switch key := path[len(path)-1]; key {
	case "case":
		return []statement{{verb: key, operands: []string{render(entry)}, at: f.locate(path)}}, nil
	case "steps":
		return f.steps(path, entry)
	case "images":
		return f.images(path, entry)
	case "buffers", "set", "expect":
		return f.named(path, entry)
	default:
		if settings := new(Spec).setters(); settings[key] == nil {
			known := slices.AppendSeq([]string{"buffers", "case", "expect", "images", "set", "steps"}, maps.Keys(settings))
			return nil, errorAt(f.locate(path), fmt.Errorf("unknown key %s (expected %s)", excerpt(key), strings.Join(slices.Sorted(slices.Values(known)), ", ")))
		}
		return []statement{{options: []option{{key, render(entry)}}, at: f.locate(path)}}, nil
	}
}

// named converts a table whose keys are buffers or places.
func (f launchFile) named(path []string, entry any) ([]statement, error) {
	entries, ok := entry.(table)
	if !ok {
		return nil, f.errorf(path, "expected a table")
	}
	var statements []statement
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		s := statement{verb: path[len(path)-1], operands: []string{name}, at: f.locate(under(path, name))}
		if s.verb != "buffers" {
			s.value = render(entries[name])
		} else if fields, _ := entries[name].(table); fields["type"] != nil {
			s.verb, s.operands = "buffer", append(s.operands, take(fields, "type"))
			s.value = take(fields, "value")
			s.options = options(fields)
		} else {
			return nil, f.errorf(under(path, name), `expected a table with a type, such as { type = "u32[64]" }`)
		}
		statements = append(statements, s)
	}
	return statements, nil
}

// stepValueKeys gives, for each verb that a step can have, the key of its value.
var stepValueKeys = map[string]string{"launch": "", "write": "value", "await": "value", "signal": "value", "copy": "from"}

func (f launchFile) steps(path []string, entry any) ([]statement, error) {
	steps, ok := tables(entry)
	if !ok {
		return nil, f.errorf(path, "expected an array of tables")
	}
	statements := make([]statement, len(steps))
	for i, fields := range steps {
		path := under(path, strconv.Itoa(i))
		found := slices.DeleteFunc(slices.Collect(maps.Keys(stepValueKeys)), func(verb string) bool { return fields[verb] == nil })
		if len(found) != 1 {
			return nil, f.errorf(path, "expected exactly one of the keys launch, write, await, copy and signal")
		}
		s := statement{verb: found[0], operands: []string{take(fields, found[0])}, at: f.locate(path)}
		if key := stepValueKeys[s.verb]; key != "" {
			if s.value = take(fields, key); s.value == "" {
				return nil, f.errorf(path, "%s needs the key %q", s.verb, key)
			}
		}
		s.options = options(fields)
		statements[i] = s
	}
	return statements, nil
}

func (f launchFile) images(path []string, entry any) (statements []statement, err error) {
	images, ok := tables(entry)
	if !ok {
		return nil, f.errorf(path, "expected an array of tables")
	}
	for i, fields := range images {
		statements = append(statements, statement{verb: "image", options: options(fields), at: f.locate(under(path, strconv.Itoa(i)))})
	}
	return statements, nil
}

func tables(entry any) ([]table, bool) {
	items, ok := entry.([]any)
	all := make([]table, len(items))
	for i := 0; ok && i < len(items); i++ {
		all[i], ok = items[i].(table)
	}
	return all, ok
}

// take removes a field and returns its text, which is empty if there is no such field.
func take(fields table, key string) string {
	entry, ok := fields[key]
	if !ok {
		return ""
	}
	delete(fields, key)
	return render(entry)
}

func options(fields table) (all []option) {
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		all = append(all, option{key, render(fields[key])})
	}
	return all
}
