package evidence

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/wavecheck/wavecheck/internal/check"
	"github.com/wavecheck/wavecheck/internal/finding"
)

// excuse is one paragraph of testdata/survivors.txt.
type excuse struct {
	count   int
	reason  string
	pattern *regexp.Regexp
}

func readExcuses(t *testing.T) (all []excuse) {
	t.Helper()
	for _, paragraph := range strings.Split(strings.TrimSpace(readText(t, "testdata/survivors.txt")), "\n\n")[1:] {
		parts := strings.Split(paragraph, "\n\t")
		number, reason, _ := strings.Cut(strings.ReplaceAll(parts[0], "\n", " "), " ")
		count, err := strconv.Atoi(number)
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, excuse{count, "survive: " + reason, regexp.MustCompile(strings.Join(parts[1:], "|"))})
	}
	return all
}

// TestMutants weakens each wait, invalidate, write-back and scope of every corrected example, one at a time.
func TestMutants(t *testing.T) {
	figures, excuses := newTally(t), readExcuses(t)
	t.Cleanup(func() {
		for _, e := range excuses {
			if got := figures.counts[e.reason]; *full && got != e.count {
				t.Errorf("%d mutants, not %d, %s", got, e.count, e.reason)
			}
		}
	})
	for i, e := range allExamples {
		for _, b := range someDefaultBuilds(i) {
			t.Run(e.name+"/"+b.target, func(t *testing.T) {
				t.Parallel()
				for _, fate := range e.fatesOfMutants(t, b, excuses) {
					figures.add("mutants", 1)
					figures.add(fate, 1)
				}
			})
		}
	}
}

func (e example) fatesOfMutants(t *testing.T, b build, excuses []excuse) (fates []string) {
	code := newListing(t, b, e.path(), "-DFIXED", "-Wall", "-Wextra", "-Werror")
	judge := func(elf []byte) string { return summary(run(t, code.launch(t, elf, e.smaller), check.Options{})) }
	unchanged, mutants := code.mutants(t)
	if got := judge(unchanged); got != verified {
		t.Fatalf("the corrected example is not verified: %s", got)
	}
	for _, m := range mutants {
		name := fmt.Sprintf("%s %s %s | %s | %s", e.name, b, m.change, instruction(code.lines[m.line]), code.mnemonicsAfter(m.line))
		switch got := judge(m.code); finding.Verdict(got) {
		case finding.Verified:
			if judge(m.trapping) == verified {
				name = "unreached " + name
			}
			if i := slices.IndexFunc(excuses, func(e excuse) bool { return e.pattern.MatchString(name) }); i >= 0 {
				fates = append(fates, excuses[i].reason)
			} else {
				t.Errorf("survives for no known reason: %s", name)
			}
		case finding.NoBugFound, finding.Unsupported:
			t.Errorf("%s: %s", got, name)
		default:
			fates = append(fates, "caught: "+got)
		}
	}
	return fates
}

func (l listing) mnemonicsAfter(index int) string {
	var found []string
	for _, line := range l.lines[index+1:] {
		if mnemonic, _, _ := strings.Cut(instruction(line), " "); mnemonic != "" && mnemonic[0] != '.' && len(found) < 2 {
			found = append(found, mnemonic)
		}
	}
	return strings.Join(found, " ")
}
