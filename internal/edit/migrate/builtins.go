// Package migrate ports source from the __hip_atomic_* builtins to __scoped_atomic_*, and keeps the old ones out.
package migrate

import (
	"maps"
	"slices"

	"github.com/wavecheck/wavecheck/internal/finding"
)

const (
	oldPrefix      = "__hip_atomic_"
	newPrefix      = "__scoped_atomic_"
	oldScopePrefix = "__HIP_MEMORY_SCOPE_"
)

// The kinds of finding.
const (
	NotMigrated       finding.Kind = "not-migrated"
	ScopeConverted    finding.Kind = "scope-converted"
	ScopeRenumbered   finding.Kind = "scope-renumbered"
	MemoryAssumed     finding.Kind = "memory-assumed"
	DeprecatedBuiltin finding.Kind = "deprecated-builtin"
	AtomicWrapper     finding.Kind = "atomic-wrapper"
	ScopeDrift        finding.Kind = "scope-drift"
	OldScopeConstant  finding.Kind = "old-scope-constant"
	PoisonUnarmed     finding.Kind = "poison-unarmed"
	PoisonUnproved    finding.Kind = "poison-unproved"
	NotCompared       finding.Kind = "not-compared"
	BuildBroken       finding.Kind = "build-broken"
)

// builtin is one of the old builtins.
type builtin struct {
	successor string // the new builtin that works for every type
	arity     int    // the scope is the last argument
	rewrite   rewrite
}

var builtins = map[string]*builtin{
	oldPrefix + "load":                    {newPrefix + "load", 3, rewriteLoad},
	oldPrefix + "store":                   {newPrefix + "store", 4, rewriteStore},
	oldPrefix + "exchange":                {newPrefix + "exchange", 4, rewriteExchange},
	oldPrefix + "compare_exchange_strong": {newPrefix + "compare_exchange", 6, rewriteCompareExchange("false")},
	oldPrefix + "compare_exchange_weak":   {newPrefix + "compare_exchange", 6, rewriteCompareExchange("true")},
	oldPrefix + "fetch_add":               {newPrefix + "fetch_add", 4, rewriteArithmetic},
	oldPrefix + "fetch_sub":               {newPrefix + "fetch_sub", 4, rewriteArithmetic},
	oldPrefix + "fetch_and":               {newPrefix + "fetch_and", 4, rewriteFetch},
	oldPrefix + "fetch_or":                {newPrefix + "fetch_or", 4, rewriteFetch},
	oldPrefix + "fetch_xor":               {newPrefix + "fetch_xor", 4, rewriteFetch},
	oldPrefix + "fetch_min":               {newPrefix + "fetch_min", 4, rewriteFetch},
	oldPrefix + "fetch_max":               {newPrefix + "fetch_max", 4, rewriteFetch},
}

var builtinNames = slices.Sorted(maps.Keys(builtins))

// scope is one scope in both families.
type scope struct{ oldName, newName string }

// scopes is indexed by the old number. Up to the system scope, the new number is 5 less the old one.
var scopes = []scope{
	1: {oldScopePrefix + "SINGLETHREAD", "__MEMORY_SCOPE_SINGLE"},
	2: {oldScopePrefix + "WAVEFRONT", "__MEMORY_SCOPE_WVFRNT"},
	3: {oldScopePrefix + "WORKGROUP", "__MEMORY_SCOPE_WRKGRP"},
	4: {oldScopePrefix + "AGENT", "__MEMORY_SCOPE_DEVICE"},
	5: {oldScopePrefix + "SYSTEM", "__MEMORY_SCOPE_SYSTEM"},
	6: {oldScopePrefix + "CLUSTER", "__MEMORY_SCOPE_CLUSTR"},
}

const workgroupScope, agentScope, systemScope, clusterScope = 3, 4, 5, 6

// oldScope returns the number of an old scope constant, or 0.
func oldScope(name string) int {
	return 1 + slices.IndexFunc(scopes[1:], func(s scope) bool { return s.oldName == name })
}

func isNewScope(name string) bool {
	return slices.ContainsFunc(scopes[1:], func(s scope) bool { return s.newName == name })
}
