package launch

import (
	"fmt"
	"regexp"
	"strings"
)

const marker = "wavecheck"

var (
	// firstWord takes a marker that is split in two as one word.
	firstWord = regexp.MustCompile(`^@?((?i:wave[-_ ]check)|\pL+)(?:\s*(:)|\s*[^\w\s]*\s|[^\w\s'-])\s*(.*)`)
	// Prose about wavecheck, and its command lines, do not start so.
	startsStatement = regexp.MustCompile(`^(?:\w+\s*=|\w+\s+\S+\s+=|(?:` + verbPattern + `)\s+[^\s=]+\s*=|buffer\s|(?:case|launch)(?:\s+\S+)?\s*$|launch\s.*=)`)
	// unmarked matches the statements that are worth refusing even with no marker at all.
	unmarked = regexp.MustCompile(`^(?:expect\s+[^\s=]+\s*=|buffer\s+\w+\s+\w+\[|(?:grid|block|resident|lds|args|devices|outputs)=)`)
)

const verbPattern = "set|expect|write|await|copy|signal"

// launchText returns what follows the marker of a launch comment. A line that nearly is one would otherwise
// drop an expectation in silence, so it is understood or refused.
func launchText(remark string, amongLaunchLines bool) (text string, marked bool, err error) {
	remark = strings.TrimLeft(remark, "/;#*!< \t")
	if parts := nearMarker(remark); parts != nil {
		word, hasColon, rest := strings.ToLower(parts[1]), parts[2] != "", parts[3]
		switch isStatement := startsStatement.MatchString(rest); {
		case word == marker && hasColon:
			return rest, true, nil
		case word == marker && isStatement:
			return "", false, fmt.Errorf("a launch comment starts with %q, and this one lacks the colon", marker+":")
		case isStatement && editDistance(word, marker) <= 2:
			return "", false, fmt.Errorf("a launch comment starts with %q, not %s", marker+":", excerpt(parts[1]))
		}
	}
	if amongLaunchLines && unmarked.MatchString(remark) {
		if _, err := parseStatement(remark); err == nil {
			return "", false, fmt.Errorf("each line of a launch comment starts with %q, found %s", marker+":", excerpt(remark))
		}
	}
	return "", false, nil
}

// nearMarker returns the groups of firstWord. The headers bring thousands of comments, so it first looks for a third of the
// marker: two slips leave one whole.
func nearMarker(remark string) []string {
	start := strings.ToLower(remark[:min(len(remark), 2*len(marker))])
	if !strings.Contains(start, marker[:3]) && !strings.Contains(start, marker[3:6]) && !strings.Contains(start, marker[6:]) {
		return nil
	}
	return firstWord.FindStringSubmatch(remark)
}

// editDistance counts the bytes to add, remove or change.
func editDistance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0]++
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
