package migrate

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/wavecheck/wavecheck/internal/edit/cxx"
	"github.com/wavecheck/wavecheck/internal/edit/patch"
	"github.com/wavecheck/wavecheck/internal/finding"
)

// Options widens what is rewritten.
type Options struct {
	Wrappers       bool // atomicAdd and its kin too
	FineGrained    bool // ported wrappers stay right for fine-grained and remote memory, as HIP 7's are
	ConvertScopes  bool // translate, at the call, a scope that cannot be followed
	AssumeIntegers bool // take a type that the text does not show for an integer
}

// Migration is a rewrite that has not been applied.
type Migration struct {
	Changes  []patch.Change
	Findings []finding.Finding
	Ported   int // calls
	Left     int // uses that need the user

	callLines map[string][]int // of the ported calls outside macros, for each changed file
}

// call is a use whose arguments are known.
type call struct {
	use
	arguments []cxx.Argument
	form      form
	group     *group // of the scope; nil for a wrapper
	origin    origin
}

type planner struct {
	Migration
	tree    *Tree
	options Options
	scopes  *follower
	editors map[*cxx.File]*editor
}

// Plan works out the rewrite of a tree.
func Plan(tree *Tree, options Options) *Migration {
	p := &planner{tree: tree, options: options, scopes: newFollower(tree), editors: map[*cxx.File]*editor{}}
	p.Findings, p.callLines = []finding.Finding{}, map[string][]int{}
	var calls []*call
	for _, f := range tree.relevant {
		for _, u := range usesIn(f) {
			if c := p.examine(u); c != nil {
				calls = append(calls, c)
			}
		}
	}
	// Whether a name can be renumbered depends on all the calls that it reaches, so none is written until here.
	p.scopes.pinShared()
	for _, c := range calls {
		p.port(c)
	}
	p.renumber()
	for _, drift := range newScopeAudit(tree).drifts {
		drift.Severity = finding.Warning
		p.Findings, p.Left = append(p.Findings, drift), p.Left+1
	}
	for _, f := range tree.Files {
		if e := p.editors[f]; e != nil && len(e.edits) > 0 {
			p.Changes, p.callLines[f.Path] = append(p.Changes, patch.Apply(f.Path, f.Text, e.edits)), e.callLines
		}
	}
	sortFindings(p.Findings)
	return &p.Migration
}

func sortFindings(findings []finding.Finding) {
	slices.SortStableFunc(findings, func(a, b finding.Finding) int {
		return cmp.Or(cmp.Compare(a.Location.File, b.Location.File), a.Location.Line-b.Location.Line)
	})
}

func (p *planner) editor(f *cxx.File) *editor {
	if p.editors[f] == nil {
		p.editors[f] = &editor{file: f}
	}
	return p.editors[f]
}

func (p *planner) leave(u use, o *obstacle) {
	p.Findings = append(p.Findings, findingAt(u.name, NotMigrated, finding.Warning, u.spelled+" is left as it is", *o))
	p.Left++
}

// examine returns the call that a use makes, if it is to be ported.
func (p *planner) examine(u use) *call {
	if u.wrapper != nil && !p.options.Wrappers {
		return nil
	}
	if u.wrapper == nil && u.builtin != nil && u.isFeatureTest() && !slices.ContainsFunc(p.tree.project.Callables(u.name.File, u.spelled), isMacro) {
		p.editor(u.name.File).replaceName(u, u.builtin.successor)
		return nil
	}
	c := &call{use: u}
	var o *obstacle
	if c.arguments, o = u.arguments(); o == nil {
		o = p.chooseForm(c)
	}
	if o == nil && u.wrapper == nil {
		o = p.followScope(c)
	}
	if o != nil {
		p.leave(u, o)
		return nil
	}
	return c
}

func isMacro(d *cxx.Decl) bool { return d.Kind == cxx.Macro }

// operands finds out what it can about a call's types. In a macro, they may be those of each use.
func (p *planner) operands(c *call) operands {
	project, address := p.tree.project, c.arguments[0].Whole()
	object := project.TypeOf(address).Pointee()
	known := operands{objects: []cxx.Category{object.Category()}, value: c.arguments[1].Whole(), qualified: project.SeesAddressSpaces(c.name.File)}
	known.locals = p.findLocals(c, object.Dependent(), known.qualified)
	if object.Category() != cxx.Unknown {
		return known
	}
	known.valueFits = object.SameDependent(project.TypeOf(known.value))
	if uses := project.UsesOf(address); uses.Types != nil && c.wrapper == nil {
		known.objects = nil
		for _, t := range uses.Types {
			known.objects = append(known.objects, t.Pointee().Category())
		}
		known.mayHaveOthers = func() bool {
			return slices.ContainsFunc(uses.Macros, func(macro *cxx.Decl) bool { return p.tree.exposure(macro) != "" })
		}
	}
	return known
}

func (p *planner) chooseForm(c *call) *obstacle {
	known := p.operands(c)
	if o := p.overloaded(c, known.objects[0]); o != nil {
		return o
	}
	if slices.Contains(known.objects, cxx.Unknown) && p.options.AssumeIntegers {
		known.objects, known.mayHaveOthers = []cxx.Category{cxx.Integer}, nil
	}
	c.form = c.builtin.rewrite(known)
	if c.wrapper != nil && c.wrapper.dependsOnMemory(known.objects[0]) {
		p.keepMemory(c, known.objects[0])
	}
	if c.form.block && c.name.Place() == cxx.Signature {
		return &obstacle{"its type needs temporaries, which cannot stand outside a function", finding.NameType}
	}
	return nil
}

func (p *planner) followScope(c *call) *obstacle {
	c.group = &group{}
	c.origin = p.scopes.followArgument(c.arguments[len(c.arguments)-1], c.group)
	o := c.origin.lost
	if o == nil && !c.group.root().sourced {
		o = &obstacle{"its scope is defined only by itself", finding.PassScopeConstant}
	}
	if t := c.origin.new; t.File != nil {
		o = &obstacle{fmt.Sprintf("it is given %s from %s, which means another scope to the old builtins", t.Text(), place(t)), finding.DecideScope}
	}
	if o == nil {
		return nil
	}
	c.group.pin("the scope of the call at " + place(c.name) + " could not be followed")
	if p.options.ConvertScopes && c.origin.new.File == nil {
		return nil
	}
	return o
}

func (p *planner) port(c *call) {
	ordering := "@, @"
	switch {
	case c.wrapper != nil:
		ordering = "__ATOMIC_RELAXED, " + scopes[c.wrapper.scope].newName
	case c.group.root().pinned != "":
		if ordering = "@, " + conversion + "(@)"; c.origin.cluster {
			ordering = "@, (11 - (@)) % 6" // the cluster scope goes from 6 to 5
		}
		p.Findings = append(p.Findings, findingAt(c.name, ScopeConverted, finding.Note,
			fmt.Sprintf("`%v` keeps HIP's numbering, and the call translates it", c.arguments[len(c.arguments)-1].Parts[0]), obstacle{cause: c.group.root().pinned}))
	}
	p.editor(c.name.File).rewrite(c, ordering)
	p.Ported++
}

// conversion turns an old scope's number into the new one.
const conversion = "5 - "

func (p *planner) renumber() {
	for t, c := range p.scopes.constants {
		if c.group.root().pinned == "" {
			p.editor(t.File).replace(t, scopes[c.scope].newName)
		}
	}
	noted := map[string]bool{}
	for _, c := range p.scopes.found {
		name, message, action := c.decl.Name, "now has the new numbering", finding.KeepFromOldCalls
		owner := takenBy(c.decl)
		if owner != nil {
			name, message, action = owner.Name, "now takes its scope in the new numbering", finding.RenameInCallers
		}
		key := name.File.Path + ":" + name.Text()
		if c.group.root().pinned == "" && (owner != nil || !c.decl.Local()) && !isUnit(name.File.Path) && !noted[key] {
			noted[key] = true
			p.Findings = append(p.Findings, findingAt(name, ScopeRenumbered, finding.Note, "`"+name.Text()+"` "+message, obstacle{action: action}))
		}
	}
}
