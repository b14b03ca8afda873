package syncdiff

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/wavecheck/wavecheck/internal/gpu/target"
)

// Unmatched is a function, or a whole target, that could not be compared.
type Unmatched struct {
	Input    string
	Target   string
	Function string // empty for a whole target
	Reason   string
}

func (u Unmatched) String() string {
	return fmt.Sprintf("%s: %s on %s", u.Input, cmp.Or(u.Function, "all code"), u.Target)
}

func unmatchedFunction(fn *function, reason string) Unmatched {
	return Unmatched{fn.build.input, fn.build.target.Name, fn.name(), reason}
}

// pair is one function in the old build and in the new.
type pair [2]*function

var onlyIn = [2]string{"only the old build has it", "only the new build has it"}

func match(builds [2][]*Build) (pairs []pair, unmatched []Unmatched) {
	for _, t := range target.All() {
		var functions [2][]*function
		var first [2]*Build
		for i := range builds {
			for _, b := range builds[i] {
				if b.target == t {
					first[i], functions[i] = cmp.Or(first[i], b), append(functions[i], b.functions...)
				}
			}
		}
		for i, b := range first {
			if b != nil && first[side(i).other()] == nil {
				unmatched, functions = append(unmatched, Unmatched{Input: b.input, Target: t.Name, Reason: onlyIn[i]}), [2][]*function{}
			}
		}
		// A change of parameter types changes the symbol, but not the short name.
		pairs, functions = pairBy(pairs, functions, func(fn *function) string { return fn.symbol }, false)
		pairs, functions = pairBy(pairs, functions, (*function).shortName, true)
		for i, rest := range functions {
			for _, fn := range rest {
				if !fn.isCalled { // else it is compared as part of its callers
					unmatched = append(unmatched, unmatchedFunction(fn, onlyIn[i]))
				}
			}
		}
	}
	return pairs, unmatched
}

// pairBy pairs the functions that share a name, and returns the rest. A library may hold several copies of one.
func pairBy(pairs []pair, functions [2][]*function, nameOf func(*function) string, mustBeUnique bool) ([]pair, [2][]*function) {
	copies := map[string]*[2][]*function{}
	var names []string
	for i := range functions {
		for _, fn := range functions[i] {
			name := nameOf(fn)
			if copies[name] == nil {
				copies[name], names = new([2][]*function), append(names, name)
			}
			copies[name][i] = append(copies[name][i], fn)
		}
	}
	var rest [2][]*function
	for _, name := range names {
		olds, news := copies[name][oldSide], copies[name][newSide]
		if len(olds) == 0 || len(news) == 0 || mustBeUnique && (hasSeveralSymbols(olds) || hasSeveralSymbols(news)) {
			rest = [2][]*function{append(rest[oldSide], olds...), append(rest[newSide], news...)}
		} else {
			pairs = pairCopies(pairs, olds, news)
		}
	}
	return pairs, rest
}

func hasSeveralSymbols(functions []*function) bool {
	return slices.ContainsFunc(functions, func(fn *function) bool { return fn.symbol != functions[0].symbol })
}

// pairCopies gives each new copy the next old one with its target features, or failing that, the first.
func pairCopies(pairs []pair, olds, news []*function) []pair {
	byID := map[string][]*function{}
	for _, fn := range olds {
		byID[fn.build.targetID] = append(byID[fn.build.targetID], fn)
	}
	for _, fn := range news {
		alike := byID[fn.build.targetID]
		if len(alike) == 0 {
			alike = olds[:1]
		} else if len(alike) > 1 {
			byID[fn.build.targetID] = alike[1:]
		}
		pairs = append(pairs, pair{alike[0], fn})
	}
	return pairs
}
