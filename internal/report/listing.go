package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"sort"
	"strconv"

	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/finding/source"
)

// Disassembler returns the instructions of the function that holds an address, in the code of a run.
type Disassembler func(run *finding.Run, address uint64) []finding.Site

// listing is the parts of the source, or of the assembly, that a run passes through.
type listing []excerpt

type excerpt struct {
	Title string
	Lines []listingLine
}

// listingLine stands for lines left out if it has no key.
type listingLine struct{ Key, Label, Text string }

const contextLines = 10

// around returns the lines near some indices of a text of count lines.
func around(indices []int, count int, line func(int) listingLine) (lines []listingLine) {
	near := map[int]bool{}
	for _, at := range indices {
		for i := max(at-contextLines, 0); i < min(at+contextLines+1, count); i++ {
			near[i] = true
		}
	}
	for _, i := range slices.Sorted(maps.Keys(near)) {
		if len(lines) > 0 && !near[i-1] {
			lines = append(lines, listingLine{Label: "⋮"})
		}
		lines = append(lines, line(i))
	}
	return lines
}

func sourceListing(f finding.Finding, sources source.Files) (l listing) {
	locations := []finding.Location{f.Location}
	for _, s := range f.Trace {
		locations = append(locations, s.Location)
	}
	for _, inFile := range groupBy(locations, func(at finding.Location) string { return at.File }) {
		file := inFile[0].File
		text := sources.Lines(file)
		var indices []int
		for _, at := range inFile {
			indices = append(indices, at.Line-1)
		}
		if lines := around(indices, len(text), func(i int) listingLine {
			return listingLine{position(finding.Location{File: file, Line: i + 1}), strconv.Itoa(i + 1), shorten(text[i], longestSourceLine)}
		}); lines != nil {
			l = append(l, excerpt{file, lines})
		}
	}
	return l
}

func addressKey(s finding.Site) string { return fmt.Sprintf("%x", s.Address) }

// assemblyListing shows only the run's own instructions where the code is not at hand, as in a merged report.
func assemblyListing(f finding.Finding, disassemble Disassembler) (l listing) {
	sites := slices.Clone(f.Sites)
	for _, s := range f.Trace {
		sites = append(sites, s.Site)
	}
	sites = slices.DeleteFunc(sites, func(s finding.Site) bool { return s.Instruction == "" })
	slices.SortFunc(sites, func(a, b finding.Site) int { return cmp.Compare(a.Address, b.Address) })
	for _, taken := range groupBy(slices.Compact(sites), func(s finding.Site) string { return s.Function }) {
		code := taken
		if disassemble != nil && f.Run != nil {
			code = disassemble(f.Run, taken[0].Address)
		}
		var indices []int
		for _, s := range taken {
			indices = append(indices, sort.Search(len(code), func(i int) bool { return code[i].Address >= s.Address }))
		}
		l = append(l, excerpt{shorten(taken[0].Function, longestName), around(indices, len(code), func(i int) listingLine {
			return listingLine{addressKey(code[i]), addressKey(code[i]), code[i].Instruction}
		})})
	}
	return l
}
