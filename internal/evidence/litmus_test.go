package evidence

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/wavecheck/wavecheck/internal/check"
	"github.com/wavecheck/wavecheck/internal/check/launch"
	"github.com/wavecheck/wavecheck/internal/finding"
)

func litmusSource(b build, seed int) string {
	return generateLitmus(seed).kernel(fmt.Sprint("litmus_", seed), b.waveSize())
}

func sources(b build, seeds []int, generate func(build, int) string) string {
	var text strings.Builder
	for _, seed := range seeds {
		text.WriteString(generate(b, seed))
	}
	return text.String()
}

// TestLitmus bounds the machine from both sides: it shows every interleaving, and nothing that the source forbids.
func TestLitmus(t *testing.T) {
	figures := newTally(t)
	eachBatch(t, sized(32, 500), func(t *testing.T, b build, seeds []int) {
		for i, spec := range b.launches(t, sources(b, seeds, litmusSource)) {
			l := generateLitmus(seeds[i])
			allowed, interleaved, seen := newOracle(l).allowed(), l.interleavings(), l.outcomes(t, spec)
			if lost := missing(interleaved, seen); lost != nil {
				t.Errorf("the interleavings %v are never seen in\n%s", lost, litmusSource(b, seeds[i]))
			}
			if forbidden := missing(seen, allowed); forbidden != nil {
				fault := unawaitedWriteBack
				isMended := func() bool {
					return missing(l.outcomes(t, fault.repair(t, b, litmusSource(b, seeds[i]))), allowed) == nil
				}
				if b.target == "gfx90a" && !isMended() {
					fault = releaseWithoutWait
				}
				if figures.add("tests with a forbidden outcome: "+fault.name, 1); !isMended() {
					t.Errorf("the forbidden outcomes %v are seen in\n%s", forbidden, litmusSource(b, seeds[i]))
				}
			}
			weak := len(allowed) - len(interleaved)
			weakSeen := weak - len(missing(allowed, seen))
			figures.add("tests", 1)
			figures.add("tests that allow no weak outcome", 1-min(weak, 1))
			figures.add("tests that show a weak outcome", min(max(weakSeen, 0), 1))
			figures.add("weak outcomes allowed", weak)
			figures.add("weak outcomes seen", weakSeen)
		}
	})
	t.Cleanup(func() {
		if figures.counts["weak outcomes seen"] <= 0 {
			t.Error("no weak outcome was seen, so a forbidden one could not have been")
		}
	})
}

func (l *litmus) outcomes(t *testing.T, spec *launch.Spec) map[outcome]bool {
	t.Helper()
	result, _ := runPastRaces(t, spec, check.Options{Outcomes: true, Samples: 1, Warm: l.warm})
	if result.Verdict != finding.Verified {
		t.Fatalf("%s: %s: %s %+v", spec.Name(), result.Verdict, result.Reason, result.Findings)
	}
	seen := map[outcome]bool{}
	for _, final := range result.Outcomes {
		var o outcome
		for thread := range maxThreads {
			o[thread] = word(t, final, "seen", thread*lineWords)
		}
		for location := range maxLocations {
			o[maxThreads+location] = word(t, final, "shared", location*l.stride)
		}
		seen[o] = true
	}
	return seen
}

// word returns an element of a buffer that started as zeros.
func word(t *testing.T, final finding.Outcome, buffer string, index int) int {
	t.Helper()
	text, written := final[fmt.Sprintf("%s[%d]", buffer, index)]
	value, err := strconv.ParseInt(text, 0, 64)
	if written && err != nil {
		t.Fatal(err)
	}
	return int(value)
}
