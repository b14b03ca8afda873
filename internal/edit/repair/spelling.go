package repair

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/wavecheck/wavecheck/internal/edit/cxx"
	"github.com/wavecheck/wavecheck/internal/gpu/access"
	"github.com/wavecheck/wavecheck/internal/gpu/codeobj"
)

// family spells each memory order, or each scope, in one library. It has nothing for a value that the library lacks.
type family struct {
	qualifiers []string // one of which must stand before the name
	names      []string // by codeobj.Order, or by access.Scope
	narrowest  string   // the scope of one thread, which is as narrow as a wave's here
}

func orders(prefix string, upper bool, qualifiers ...string) *family {
	names := []string{"", "relaxed", "acquire", "release", "acq_rel", "seq_cst"}
	for i, name := range names[1:] {
		if upper {
			name = strings.ToUpper(name)
		}
		names[i+1] = prefix + name
	}
	return &family{qualifiers: qualifiers, names: names}
}

func scopes(prefix, thread, wave, workgroup, agent, system string, qualifiers ...string) *family {
	return &family{qualifiers, []string{prefix + wave, prefix + workgroup, prefix + agent, prefix + system}, prefix + thread}
}

var (
	builtinOrders = orders("__ATOMIC_", true)
	namedOrders   = orders("", false, "order", "memory_order")
	orderFamilies = []*family{builtinOrders, namedOrders, orders("memory_order_", false)}

	clangScopes   = scopes("__MEMORY_SCOPE_", "SINGLE", "WVFRNT", "WRKGRP", "DEVICE", "SYSTEM")
	hipScopes     = scopes("__HIP_MEMORY_SCOPE_", "SINGLETHREAD", "WAVEFRONT", "WORKGROUP", "AGENT", "SYSTEM")
	quotedScopes  = scopes(`"`, `singlethread"`, `wavefront"`, `workgroup"`, `agent"`, `"`)
	threadFences  = scopes("__threadfence", "_block", "_block", "_block", "", "_system")
	scopeFamilies = []*family{
		clangScopes, hipScopes, quotedScopes, threadFences,
		scopes("", "thread", "wave", "workgroup", "agent", "system", "scope"),
		scopes("thread_scope_", "thread", "thread", "block", "device", "system"),
	}
	// atomicSuffixes end the names of atomicAdd and its kin.
	atomicSuffixes = []string{"_block", "_block", "", "_system"}
)

// value returns the order or the scope that a token spells in the family.
func (f *family) value(t cxx.Token) (int, bool) {
	if f.qualifiers != nil && (!t.Prev().Is("::") || !t.Prev().Prev().Is(f.qualifiers...)) || t.Text() == "" {
		return 0, false
	}
	for value, name := range slices.Backward(f.names) {
		if t.Is(name) {
			return value, true
		}
	}
	return 0, t.Is(f.narrowest)
}

func scopeNamed(name string) access.Scope {
	for scope := range access.System + 1 {
		if scope.String() == name {
			return scope
		}
	}
	return access.Agent
}

func writes(f *cxx.File, spellings ...string) bool {
	for t := range f.All().Tokens() {
		if t.Is(spellings...) {
			return true
		}
	}
	return false
}

// fences spells a fence in the ways of the code around a token, likeliest first.
func (s *source) fences(at cxx.Token, order codeobj.Order, scope access.Scope) []string {
	f, portable := at.File, threadFences.names[scope]+"();"
	builtin := fmt.Sprintf("__builtin_amdgcn_fence(%s, %s);", builtinOrders.names[order], quotedScopes.names[scope])
	library := func(namespaces ...string) (spellings []string) {
		// Code that is given its scope or its order passes them on, if that is enough.
		for _, given := range slices.Compact([][2]string{{parameterAt(at, "scope"), parameterAt(at, "order")}, {}}) {
			for _, n := range namespaces {
				spellings = append(spellings, fmt.Sprintf("%sfence<%s>(%s);", n, cmp.Or(given[0], n+"scope::"+scope.String()), cmp.Or(given[1], n+"order::"+namedOrders.names[order])))
			}
		}
		return append(spellings, portable)
	}
	switch usesLibrary := len(s.Mentions("WAVESYNC_BEGIN_NAMESPACE")) > 0 || f.Mentions("<wavesync/"); {
	case usesLibrary && f.Mentions("wavesync::"):
		return library("wavesync::")
	case usesLibrary:
		return library("", "wavesync::")
	case s.isCUDA, writes(f, threadFences.names...) && !writes(f, "__builtin_amdgcn_fence"):
		return []string{portable}
	}
	return []string{builtin}
}

// parameterAt names the innermost parameter of a type, of the function or a template around a token, if there is one.
func parameterAt(at cxx.Token, typeName string) (name string) {
	for t := range at.File.All().Before(at).Tokens() {
		if d := t.Declares(); d != nil && (d.Kind == cxx.Parameter || d.Kind == cxx.TemplateParameter) && t.Prev().Is(typeName) && d.Owner != nil && d.Owner.Value.Holds(at) {
			name = t.Text()
		}
	}
	return name
}
