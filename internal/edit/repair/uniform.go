package repair

import (
	"maps"
	"regexp"
	"slices"

	"github.com/wavecheck/wavecheck/internal/edit/cxx"
)

// spread says whether the threads of a workgroup agree on a value, or on reaching a statement. It is judged on the
// source, so that it holds for every launch and every compiler.
type spread uint8

const (
	uniform spread = iota
	// unknown is for what is read from memory, or comes from code that is out of sight. A barrier that the author has
	// put under such a condition shows that it is uniform.
	unknown
	varying
)

var (
	varyingName = regexp.MustCompile(`^(threadIdx|hipThreadIdx_.|__lane_id|thread_rank|thread_index|meta_group_rank|atomic[A-Z].*|__(scoped_|hip_)?atomic_.*|` +
		`__(shfl|ballot|any|all|activemask|match).*|__builtin_amdgcn_(workitem_id|mbcnt|ballot|read|ds_|mov_dpp|update_dpp).*|__ockl_get_(local|global)_.*id|clock(64)?)$`)
	uniformName = regexp.MustCompile(`^(blockIdx|blockDim|gridDim|warpSize|hip(Block|Grid)(Idx|Dim)_.|true|false|nullptr|NULL|min|max|abs|std|` +
		`static_cast|const|constexpr|auto|unsigned|signed|int|long|short|char|bool|float|double|u?int\d*(_t)?|size_t|__[A-Z]+_\w+|[A-Z]+_M(AX|IN))$`)
	uniformCall = regexp.MustCompile(`^(sizeof|alignof|__syncthreads_\w+)$`)
)

func isKernel(d *cxx.Decl) bool { return d.Specifiers.Has("__global__") }

// judge follows values and control through the source.
type judge struct {
	*source
	// open holds the questions that are being answered. One that comes up again adds nothing to its own answer.
	open  map[any]bool
	steps int
}

// mostSteps bounds the questions about one point. Past it, a value is taken to vary.
const mostSteps = 20_000

func (j *judge) once(question any, answer func() spread) spread {
	if j.steps++; j.steps > mostSteps {
		return varying
	}
	if j.open[question] {
		return uniform
	}
	j.open[question] = true // and it stays so, since the answers are only ever combined by taking the worst
	return answer()
}

func (s *source) allThreadsReach(p point) bool {
	j := &judge{source: s, open: map[any]bool{}}
	return j.reach(p) == uniform
}

// reach judges whether all threads come to a point, as often and in the same turns.
func (j *judge) reach(p point) spread {
	return j.once(p, func() spread {
		worst, body := uniform, p.Statement
		for s := range p.Outwards() {
			worst, body = max(worst, j.jumpsPast(point{s, p.after && s == p.Statement}), j.condition(s.Parent)), s.Parent
		}
		return max(worst, j.entry(body))
	})
}

// vouched takes the word of a barrier for what cannot be seen, but not against what can.
func (j *judge) vouched(s *cxx.Statement, judged func(*judge) spread) spread {
	if !j.holdsBarrier(s) {
		return judged(j)
	}
	// What the barrier excuses here must still count wherever else it is met.
	apart := &judge{j.source, maps.Clone(j.open), j.steps}
	answer := judged(apart)
	if j.steps = apart.steps; answer == unknown {
		return uniform
	}
	return answer
}

// condition judges the head of an if or a loop, and the jumps that end a loop's turn.
func (j *judge) condition(s *cxx.Statement) spread {
	if s.Kind != cxx.If && s.Kind != cxx.Loop || s.Head.First().Prev().Prev().Is("constexpr") {
		return uniform
	}
	return j.once(s, func() spread {
		return j.vouched(s, func(j *judge) spread {
			worst := j.value(s.Head)
			if s.Kind == cxx.Loop {
				if !s.Head.First().Prev().Prev().Is("for", "while") {
					worst = max(worst, unknown) // a macro
				}
				worst = max(worst, j.jumpsOut(s, s, "break", "return", "goto"))
			}
			return worst
		})
	})
}

// jumpsPast judges the jumps that come before a point in its block. Threads that return before a barrier of
// the author's have left for good, and hold up no later one.
func (j *judge) jumpsPast(p point) (worst spread) {
	jumps := []string{"break", "continue", "goto", "return"}
	if p.Parent.Kind != cxx.Block && p.after {
		return j.jumpsOut(p.Statement, p.Parent, jumps...)
	}
	for _, s := range p.neighbours(false, len(p.Parent.Children)) {
		if s.Kind == cxx.Simple && j.holdsBarrier(s) {
			jumps = jumps[:3]
		}
		worst = max(worst, j.jumpsOut(s, p.Parent, jumps...))
	}
	return worst
}

// jumpsOut judges the conditions, within an outer statement, of the jumps that leave an inner one.
func (j *judge) jumpsOut(inner, outer *cxx.Statement, words ...string) (worst spread) {
	for jump := range inner.Inwards() {
		if jump.Kind != cxx.Simple || !jump.First().Is(words...) || jump.First().Is("break", "continue") && isCaught(jump, outer) {
			continue
		}
		for s := jump.Parent; s != outer && s != nil; s = s.Parent {
			worst = max(worst, j.condition(s))
		}
	}
	return worst
}

// isCaught reports whether a break or a continue ends at a statement within another.
func isCaught(jump, outer *cxx.Statement) bool {
	for s := jump.Parent; s != outer && s != nil; s = s.Parent {
		if s.Kind == cxx.Loop || jump.First().Is("break") && s.First().Is("switch") {
			return true
		}
	}
	return false
}

// entry judges whether all threads call a function together.
func (j *judge) entry(body *cxx.Statement) spread {
	d := body.First().Definition()
	if d == nil {
		d = body.First().Next().Definition() // of a function's own brace
	}
	if body.Parent == nil && isKernel(d) {
		return uniform
	}
	return j.vouched(body, func(j *judge) spread {
		uses := j.uses(d)
		if body.Parent != nil || len(uses) == 0 {
			return unknown
		}
		worst := uniform
		for _, use := range uses {
			worst = max(worst, j.evaluation(use))
		}
		return worst
	})
}

// evaluation judges whether all threads evaluate a token.
func (j *judge) evaluation(t cxx.Token) spread {
	s := j.statement(t)
	if s == nil {
		return unknown
	}
	if s.IsBody() {
		return j.entry(s)
	}
	worst := j.reach(point{s, false})
	if s.Kind == cxx.Loop {
		worst = max(worst, j.condition(s))
	}
	for earlier := range s.Before(t).Tokens() {
		if earlier.Is("?", "&&", "||") {
			return max(worst, j.value(s.Before(earlier)))
		}
	}
	return worst
}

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
		worst = max(worst, j.once(d, func() spread { return j.declared(d) }))
		if isRead := t.Next().Is("[", "->") || t.Prev().Is("*") && !t.Prev().Prev().IsWord(); isRead && !d.Specifiers.Has("const", "constexpr", "__constant__") {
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
	return t.Is("=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "++", "--") ||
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
func (j *judge) mayBeChangedBy(use cxx.Token) bool {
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
	position := slices.IndexFunc(use.Parent().Inside().SplitExpressions(), func(s cxx.Span) bool { return s.Holds(use) })
	return slices.ContainsFunc(j.declarations(callee, cxx.Function, cxx.Prototype, cxx.Macro), func(d *cxx.Decl) bool {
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
