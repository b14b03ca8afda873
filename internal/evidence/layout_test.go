package evidence

import (
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/wavecheck/wavecheck/internal/testkit"
)

const internalRoot = "github.com/wavecheck/wavecheck/internal/"

// TestImportOrder holds the code to the manual: a folder imports only the rows above its own, and within sim a package does.
func TestImportOrder(t *testing.T) {
	manual := readText(t, "../../docs/architecture.md")
	var order []string
	for _, row := range regexp.MustCompile("(?m)^\\| `([a-z/]+)` \\|").FindAllStringSubmatch(manual, -1) {
		order = append(order, row[1])
	}
	folderOf := func(path string) string { return strings.Split(path, "/")[0] }
	rank := func(path string) (folder, own int) {
		return slices.Index(order, folderOf(path)), slices.Index(order, path)
	}

	listing := testkit.Must(exec.CommandContext(t.Context(), "go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "../...").Output())
	for line := range strings.Lines(string(listing)) {
		words := strings.Fields(line)
		importer := strings.TrimPrefix(words[0], internalRoot)
		folder, own := rank(importer)
		switch {
		case importer == "testkit" || importer == "evidence":
			continue
		case folder < 0:
			t.Errorf("docs/architecture.md has no row for %s", importer)
		}
		for _, word := range words[1:] {
			imported, isOurs := strings.CutPrefix(word, internalRoot)
			otherFolder, other := rank(imported)
			isFormat := folderOf(importer) == "report" && !slices.Contains([]string{"finding", "gpu", "report"}, folderOf(imported))
			if isOurs && (otherFolder < 0 || otherFolder > folder || otherFolder == folder && own >= 0 && other > own && importer != folderOf(importer) || isFormat) {
				t.Errorf("%s imports %s", importer, imported)
			}
		}
	}
}
