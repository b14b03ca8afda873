package evidence

import (
	"slices"
	"strings"
	"testing"

	"github.com/wavecheck/wavecheck/internal/check/launch"
	"github.com/wavecheck/wavecheck/internal/gpu/codeobj"
	"github.com/wavecheck/wavecheck/internal/testkit"
)

// listing is a source file's assembly, to be edited and run under the source's launch comments.
type listing struct {
	build
	path  string
	text  []byte
	lines []string
}

func newListing(t *testing.T, b build, path string, flags ...string) listing {
	t.Helper()
	assembly := testkit.Code(t, b.target, path, b.flags(append(flags, "-S")...)...)
	return listing{b, path, testkit.Text(t, b.target, path, b.flags(flags...)...), strings.Split(string(assembly), "\n")}
}

func (l listing) with(index int, line string) listing {
	l.lines = slices.Clone(l.lines)
	l.lines[index] = line
	return l
}

func (l listing) assemble(t *testing.T) []byte {
	t.Helper()
	return testkit.Code(t, l.target, testkit.Write(t, "test.s", strings.Join(l.lines, "\n")), l.flags()...)
}

// launch binds the source's first launch comment to some code.
func (l listing) launch(t *testing.T, code []byte, flags launch.Flags) *launch.Spec {
	t.Helper()
	o, err := codeobj.Parse(code)
	if err != nil {
		t.Fatal(err)
	}
	o.Input = l.path
	specs, err := testkit.Find(flags, o, l.text)
	if err != nil {
		t.Fatal(err)
	}
	return specs[0]
}

// instruction returns a line without its comment and its indentation.
func instruction(line string) string {
	code, _, _ := strings.Cut(line, ";")
	return strings.Join(strings.Fields(code), " ")
}
