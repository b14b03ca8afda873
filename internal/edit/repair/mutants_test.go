package repair_test

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/wavecheck/wavecheck/internal/edit/cxx"
	"github.com/wavecheck/wavecheck/internal/edit/patch"
)

// mutant weakens one order, scope, fence or barrier, and keeps every line's number.
type mutant struct {
	patch.Change

	line, column int
	function     string // that holds it, if one does
	old, new     string
}

func (m mutant) String() string {
	return fmt.Sprintf("%s:%d:%d %s -> %s", filepath.Base(m.Path), m.line, m.column, m.old, m.new)
}

func (m mutant) in(source, target string) string {
	return fmt.Sprintf("%v in %s on %s", m, filepath.Base(source), target)
}

var (
	weakerOrders = map[string][]string{
		"__ATOMIC_ACQUIRE": {"__ATOMIC_RELAXED"}, "__ATOMIC_RELEASE": {"__ATOMIC_RELAXED"},
		"__ATOMIC_ACQ_REL": {"__ATOMIC_ACQUIRE", "__ATOMIC_RELEASE"}, "__ATOMIC_SEQ_CST": {"__ATOMIC_RELAXED"},
		"order::acquire": {"relaxed"}, "order::release": {"relaxed"}, "order::acq_rel": {"acquire", "release"}, "order::seq_cst": {"acq_rel"},
	}
	narrowerScopes = map[string][]string{
		"__MEMORY_SCOPE_SYSTEM": {"__MEMORY_SCOPE_DEVICE"}, "__MEMORY_SCOPE_DEVICE": {"__MEMORY_SCOPE_WRKGRP"},
		"scope::system": {"agent"}, "scope::agent": {"workgroup"},
	}
	fences   = []string{"fence", "gpu_fence", "__threadfence", "__builtin_amdgcn_fence"}
	barriers = []string{"__syncthreads", "sync_group", "sync"}
)

func mutantsOf(path, text string) (mutants []mutant) {
	for t := range cxx.NewFile(path, text).All().Tokens() {
		add := func(span cxx.Span, replacement string) {
			start, end := span.Bytes()
			m := mutant{patch.Apply(path, text, []patch.Edit{{Start: start, End: end, Text: replacement}}), t.Line(), t.Column(), "", span.Source(), replacement}
			if d := t.Definition(); d != nil {
				m.function = d.Name.Text()
			}
			mutants = append(mutants, m)
		}
		name, before := t.Text(), t.Prev()
		if t.Prev().Is("::") {
			name, before = t.Prev().Prev().Text()+"::"+name, t.Prev().Prev().Prev()
		}
		// On a GPU, wavesync's host_order is relaxed whatever it is given.
		if before.Is("==", "!=") || t.Parent().Prev().Is("host_order") {
			continue
		}
		for _, weaker := range weakerOrders[name] {
			if !t.Parent().Prev().Is("__builtin_amdgcn_fence") {
				add(cxx.Through(t, t), weaker)
			}
		}
		for _, narrower := range narrowerScopes[name] {
			add(cxx.Through(t, t), narrower)
		}
		if call, callee, _, ok := t.Call(); ok && callee == t && cxx.Discarded(call.First(), call.Last()) && !strings.Contains(call.Source(), "\n") {
			whole, nothing := cxx.Through(call.First(), call.Last().Next()), ""
			if !call.First().Prev().Is(";", "{", "}") {
				nothing = "{}"
			}
			if t.Is(fences...) || t.Is(barriers...) {
				add(whole, nothing)
			}
		}
	}
	return mutants
}

// corrected resolves an example's #ifdef FIXED, and keeps every line's number.
func corrected(text string) string {
	var out strings.Builder
	inFixed, inWrong := false, false
	for line := range strings.Lines(text) {
		switch word := strings.TrimSpace(line); {
		case word == "#ifdef FIXED":
			inFixed = true
		case word == "#else" && inFixed:
			inFixed, inWrong = false, true
		case word == "#endif" && (inFixed || inWrong):
			inFixed, inWrong = false, false
		case !inWrong:
			out.WriteString(strings.TrimSuffix(line, "\n"))
		}
		out.WriteString("\n")
	}
	return out.String()
}
