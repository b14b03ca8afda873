package repair

import (
	"regexp"
	"slices"

	"github.com/wavecheck/wavecheck/internal/edit/cxx"
)

var (
	varyingName = regexp.MustCompile(`^(threadIdx|hipThreadIdx_.|__lane_id|thread_rank|thread_index|meta_group_rank|atomic[A-Z].*|__(scoped_|hip_)?atomic_.*|` +
		`__(shfl|ballot|any|all|activemask|match).*|__builtin_amdgcn_(workitem_id|mbcnt|ballot|read|ds_|mov_dpp|update_dpp).*|__ockl_get_(local|global)_.*id|clock(64)?)$`)
	uniformName = regexp.MustCompile(`^(blockIdx|blockDim|gridDim|warpSize|hip(Block|Grid)(Idx|Dim)_.|true|false|nullptr|NULL|min|max|abs|std|` +
		`__builtin_amdgcn_(wavefrontsize|(workgroup_id|workgroup_size|grid_size)_.)|` +
		`static_cast|const|constexpr|auto|unsigned|signed|int|long|short|char|bool|float|double|u?int\d*(_t)?|size_t|__[A-Z]+_\w+|[A-Z]+_M(AX|IN))$`)
	uniformCall = regexp.MustCompile(`^(sizeof|alignof|__syncthreads_\w+)$`)
)

// value judges an expression by the names in it.
func (j *judge) value(expression cxx.Span) (worst spread) {
	for t := expression.First(); expression.Holds(t); t = t.Next() {
		if closer, isCall := t.Next().Match(); isCall && uniformCall.MatchString(t.Text()) {
			t = closer
		} else if t.IsWord() && !t.Next().Is("::") {
			worst = max(worst, j.name(t))
		}
	}
	return worst
}

func (j *judge) name(t cxx.Token) (worst spread) {
	isMember := t.Prev().Is(".", "->")
	declarations := j.Resolve(t).Decls
	switch {
	case isMember && !t.Next().Is("("):
		return uniform // as its object is
	case len(declarations) > 0:
	case varyingName.MatchString(t.Text()):
		return varying
	case uniformName.MatchString(t.Text()), t.Is("if", "return", "for", "while"):
		return uniform
	default:
		return unknown
	}
	for _, d := range declarations {
		if d.Kind != cxx.Parameter || j.formula == nil || d.Owner != j.formula {
			worst = max(worst, j.once(d, func() spread { return j.declared(d) }))
		}
		if isRead := t.Next().Is("[", "->") || isDereference(t.Prev()); isRead && !d.Specifiers.Has("const", "constexpr", "__constant__") {
			worst = max(worst, unknown)
		}
	}
	return worst
}

func (j *judge) declared(d *cxx.Decl) (worst spread) {
	switch d.Kind {
	case cxx.Macro:
		return j.value(d.Value)
	case cxx.Prototype:
		return unknown
	case cxx.Function:
		if d.Value.First().Is("return") {
			defer func(outer *cxx.Decl) { j.formula = outer }(j.formula)
			j.formula = d
		}
		for s := range j.body(d).Inwards() {
			if s.Kind == cxx.Simple && s.First().Is("return") {
				worst = max(worst, j.value(s.Span), j.within(s, nil))
			}
		}
		return worst
	case cxx.Parameter:
		return max(j.passed(d), j.assigned(d))
	case cxx.Variable:
		return j.variable(d)
	}
	return uniform
}

func (j *judge) variable(d *cxx.Decl) spread {
	switch {
	case d.Specifiers.Has("constexpr", "__constant__"), !d.Local() && d.Specifiers.Has("const") && d.Value.Len() > 0:
		return uniform
	case !d.Local(), d.Specifiers.Has("__shared__", "static"):
		return unknown
	case d.Specifiers.Len() == 0, d.Name.Next().Is(":"): // a binding, or the variable of a range
		return max(unknown, j.value(j.statementOrName(d.Name)))
	}
	return max(j.value(d.Value), j.assigned(d))
}

func (j *judge) statementOrName(t cxx.Token) cxx.Span {
	if s := j.statement(t); s != nil && s.Kind == cxx.Loop {
		return s.Head
	} else if s != nil {
		return s.Span
	}
	return only(t)
}

// passed judges what the callers give a parameter. A kernel's arguments are the same for all its threads.
func (j *judge) passed(d *cxx.Decl) (worst spread) {
	if isKernel(d.Owner) {
		return uniform
	}
	calls := j.uses(d.Owner)
	if len(calls) == 0 {
		return unknown
	}
	for _, call := range calls {
		if arguments, isCall := call.Passed(cxx.Parameter); !isCall {
			worst = max(worst, unknown)
		} else if d.Position < len(arguments) {
			worst = max(worst, j.value(arguments[d.Position]))
		}
	}
	return worst
}

// assigned judges all that changes a local variable, with the conditions under which it does.
func (j *judge) assigned(d *cxx.Decl) (worst spread) {
	isPointer := j.DeclaredType(d).Category() == cxx.Pointer && !d.Name.Next().Is("[")
	for _, use := range j.uses(d) {
		s, last := j.statement(use), use
		for !isPointer && last.Next().Is("[", ".") {
			if closer, paired := last.Next().Match(); paired {
				last = closer
			} else {
				last = last.Next().Next()
			}
		}
		switch {
		case s == nil, isPointer && use.Prev().Is("*"):
		case isAssigning(last.Next()) || use.Prev().Is("++", "--"):
			worst = max(worst, j.value(cxx.Through(use, endOfExpression(last))), j.within(s, j.statement(d.Name)))
		case j.mayBeChangedBy(use):
			worst = max(worst, unknown, j.value(j.statementOrName(use)))
		}
	}
	return worst
}

func isAssigning(t cxx.Token) bool {
	isComparison := t.Is("=") && t.Prev().Is(">") && !t.Prev().Prev().Is(">") // the lexer leaves > alone, for templates
	return !isComparison && t.Is("=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "++", "--") ||
		t.Is("<<") && t.Next().Is("=") || t.Is(">") && t.Next().Is(">") && t.Next().Next().Is("=")
}

func endOfExpression(t cxx.Token) cxx.Token {
	for !t.Next().Is(";", ",", ")", "}", "") {
		if t = t.Next(); t.Is("(", "[", "{") {
			if closer, paired := t.Match(); paired {
				t = closer
			}
		}
	}
	return t
}

// mayBeChangedBy reports whether a mention takes a variable's address, or binds a reference to it.
func (s *source) mayBeChangedBy(use cxx.Token) bool {
	if use.Prev().Is("&") && use.Prev().Prev().Is("(", ",", "=") {
		return true
	}
	if use.Prev().Is("=") && use.Prev().Prev().Prev().Is("&") || use.Parent().Prev().Is(`"=v"`, `"+v"`, `"=r"`, `"+r"`, `"=s"`, `"+s"`) {
		return true
	}
	if !use.Prev().Is("(", ",") || !use.Next().Is(")", ",") {
		return false
	}
	callee := use.Parent().Prev()
	if opener, paired := callee.Match(); paired && callee.Is(">") {
		callee = opener.Prev()
	}
	position := slices.IndexFunc(use.Parent().Inside().SplitExpressions(), func(argument cxx.Span) bool { return argument.Holds(use) })
	return slices.ContainsFunc(s.declarations(callee, cxx.Function, cxx.Prototype, cxx.Macro), func(d *cxx.Decl) bool {
		return slices.ContainsFunc(d.Parts, func(p *cxx.Decl) bool {
			return p.Position == position && (d.Kind == cxx.Macro && isAssignedIn(d.Value, p.Name.Text()) || p.Specifiers.Has("&", "&&") && !p.Specifiers.Has("const"))
		})
	})
}

func isAssignedIn(body cxx.Span, name string) bool {
	for t := range body.Tokens() {
		if t.Is(name) && (isAssigning(t.Next()) || t.Next().Is(")") && isAssigning(t.Next().Next()) || t.Prev().Is("++", "--")) {
			return true
		}
	}
	return false
}

// within judges the conditions on a statement that do not also hold a declaration.
func (j *judge) within(s, declaration *cxx.Statement) (worst spread) {
	for ; s.Parent != nil && (declaration == nil || !s.Holds(declaration.First()) || s == declaration); s = s.Parent {
		if worst = max(worst, j.condition(s)); s.IsBody() {
			worst = max(worst, unknown) // a lambda
		} else if s != declaration && s.Parent.Kind == cxx.Block {
			for _, earlier := range (point{s, false}).neighbours(false, len(s.Parent.Children)) {
				worst = max(worst, j.jumpsOut(earlier, s.Parent, "break", "continue", "goto"))
			}
		}
	}
	return worst
}
