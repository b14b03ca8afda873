package cxx_test

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/wavecheck/wavecheck/internal/edit/cxx"
	"github.com/wavecheck/wavecheck/internal/load/toolchain"
	"github.com/wavecheck/wavecheck/internal/testkit"
)

var corpus = flag.String("corpus", "", "also compare with clang on the files that this glob matches")

const awkward = `int a = 1'000'000, b = 0x1p-3 + 1.e5f; char c = '"', d = '\'', e = u8'x'; int f;
auto g = "\\" h "\"" i "\x" j L"k" l;
auto m = R"(" n /*)" o R"end()" p )end" q u8R"(r)\
" s)" t; R u; NOTR"(" v ")";
// w \
   x
y /* z *\
/ aa /*/ bb */ cc / dd;
#define ee(ff) \` + "  " + `
  gg##ff #ff
  /* hh */ # /* ii
  */ define jj kk
#if 0
it's open
ll "so is this
#endif
m\
m $nn oo...pp 1.qq 1_rr
`

var rawIdentifier = regexp.MustCompile(`(?ms)^raw_identifier '([^']*)'.*?Loc=<[^>]*:(\d+):\d+>`)

// clangWords lists the identifiers that clang's own lexer finds, on the lines that hold code.
func clangWords(t *testing.T, path, text string) (words []string) {
	t.Helper()
	clang, err := toolchain.FindClang("")
	if err != nil {
		t.Fatal(err)
	}
	out, err := exec.CommandContext(t.Context(), clang, "-cc1", "-x", "c++", "-std=c++17", "-dump-raw-tokens", path).CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	prose := map[string]bool{}
	continued := false
	for i, line := range strings.Split(text, "\n") {
		prose[fmt.Sprint(i+1)] = continued || proseLine.MatchString(line)
		continued = prose[fmt.Sprint(i+1)] && strings.HasSuffix(strings.TrimSpace(line), `\`)
	}
	for _, match := range rawIdentifier.FindAllStringSubmatch(string(out), -1) {
		if !prose[match[2]] {
			words = append(words, match[1])
		}
	}
	slices.Sort(words)
	return words
}

var proseLine = regexp.MustCompile(`^\s*#\s*(include|error|warning|line|pragma GCC poison)`)

func TestWordsAgreeWithClang(t *testing.T) {
	paths, _ := filepath.Glob(*corpus)
	paths = append(paths, "../migrate/testdata/port/syntax.hip", testkit.Write(t, "lf.h", awkward),
		testkit.Write(t, "crlf.h", "\ufeff"+strings.ReplaceAll(awkward, "\n", "\r\n")+"// caf\xe9\n\"\xff\" ss"))
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		var words []string
		for token := range cxx.NewFile(path, string(text)).All().Tokens() {
			if token.IsWord() {
				words = append(words, token.Text())
			}
		}
		slices.Sort(words)
		if want := clangWords(t, path, string(text)); !slices.Equal(want, words) {
			t.Errorf("%s (-clang +ours):\n%s", path, cmp.Diff(want, words))
		}
	}
}

func TestUnreadableText(t *testing.T) {
	for text, want := range map[string]cxx.SyntaxError{
		"a\r\n/* b":                        {2, "a comment is never closed"},
		"a\rb\rR\"x(c)\"":                  {3, "a raw string is never closed"},
		"\xff\xfea\x00":                    {1, "it is UTF-16, which clang does not read"},
		"\n" + strings.Repeat("(", 100000): {2, "brackets are nested more than 2048 deep"},
	} {
		if got := cxx.NewFile("f", text).Parse(); got == nil || *got != want {
			t.Errorf("%.20q gives %v, want %v", text, got, want)
		}
	}
}
