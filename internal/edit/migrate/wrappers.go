package migrate

import (
	"strings"

	"github.com/wavecheck/wavecheck/internal/edit/cxx"
	"github.com/wavecheck/wavecheck/internal/finding"
)

// wrapper is a function of HIP's headers that calls an old builtin, relaxed.
type wrapper struct {
	builtin // without a rewrite where HIP chooses the instruction by target
	scope   int
}

var wrappers = listWrappers()

func listWrappers() map[string]*wrapper {
	all := map[string]*wrapper{}
	for name, b := range map[string]builtin{
		"atomicAdd":  {newPrefix + "fetch_add", 2, rewriteFetch},
		"atomicSub":  {newPrefix + "fetch_add", 2, rewriteNegated},
		"atomicAnd":  {newPrefix + "fetch_and", 2, rewriteFetch},
		"atomicOr":   {newPrefix + "fetch_or", 2, rewriteFetch},
		"atomicXor":  {newPrefix + "fetch_xor", 2, rewriteFetch},
		"atomicMin":  {newPrefix + "fetch_min", 2, rewriteFetch},
		"atomicMax":  {newPrefix + "fetch_max", 2, rewriteFetch},
		"atomicExch": {newPrefix + "exchange", 2, rewriteExchange},
		"atomicCAS":  {newPrefix + "compare_exchange", 3, rewriteCAS},
	} {
		all[name], all[name+"_block"], all[name+"_system"] = &wrapper{b, agentScope}, &wrapper{b, workgroupScope}, &wrapper{b, systemScope}
	}
	for name := range strings.FieldsSeq("atomicAddNoRet unsafeAtomicAdd unsafeAtomicMin unsafeAtomicMax safeAtomicAdd safeAtomicMin safeAtomicMax") {
		all[name] = &wrapper{}
	}
	return all
}

// dependsOnMemory reports whether the machine code can change with the kind of memory that the compiler assumes.
// HIP 7 overrides that assumption for floating point and at system scope. An integer add or a swap is native anywhere.
func (w *wrapper) dependsOnMemory(object cxx.Category) bool {
	switch strings.TrimPrefix(w.successor, newPrefix) {
	case "fetch_add":
		return object != cxx.Integer
	case "fetch_min", "fetch_max":
		return object != cxx.Integer || w.scope == systemScope
	case "fetch_and", "fetch_or", "fetch_xor":
		return w.scope == systemScope
	}
	return false
}

// overloaded refuses a wrapper's call that may not mean one of HIP's overloads for numbers.
func (p *planner) overloaded(c *call, object cxx.Category) *obstacle {
	if c.wrapper == nil {
		return nil
	}
	if object == cxx.Record || object == cxx.Pointer {
		return &obstacle{"its operand is not a number, so it calls an overload that no builtin replaces", finding.PortOverload}
	}
	for _, d := range p.tree.project.Callables(c.name.File, c.spelled) {
		if isHIPHeader(d.Name.File.Path) {
			continue
		}
		taken := cxx.Unknown
		if d.Kind != cxx.Macro && len(d.Parts) > 0 {
			taken = p.tree.project.DeclaredType(d.Parts[0]).Pointee().Category()
		}
		if object == cxx.Unknown || taken == cxx.Unknown || taken == object {
			return &obstacle{"it may call the project's own " + c.spelled + " at " + place(d.Name), finding.PortUnlessOverload}
		}
	}
	return nil
}

// isHIPHeader recognises where HIP defines its wrappers. An -I that leads there must not make them the project's.
func isHIPHeader(path string) bool { return strings.Contains(resolve(path), "/hip/amd_detail/") }

// keepMemory writes out HIP 7's assumption if the user has asked for it, and otherwise warns, once for each file.
func (p *planner) keepMemory(c *call, object cxx.Category) {
	if p.options.FineGrained {
		c.form = forAnyMemory(strings.HasPrefix(c.spelled, "atomicSub"), object == cxx.Unknown && !c.wrapper.dependsOnMemory(cxx.Integer))
	} else if e := p.editor(c.name.File); !e.warned {
		e.warned = true
		p.Findings = append(p.Findings, findingAt(c.name, MemoryAssumed, finding.Warning,
			"once ported, this file's floating-point and _system wrappers assume coarse-grained local memory", obstacle{
				"HIP 7 builds them for fine-grained and remote memory too, where a native atomic can do nothing; clang by default does not",
				finding.PortForFineGrained}))
	}
}
