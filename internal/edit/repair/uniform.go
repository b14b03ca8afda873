package repair

import (
	"maps"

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

func isKernel(d *cxx.Decl) bool { return d.Specifiers.Has("__global__") }

// judge follows values and control through the source.
type judge struct {
	*source
	// open holds the questions that are being answered. One that comes up again adds nothing to its own answer.
	open  map[any]bool
	steps int
	// formula is the function of one expression whose value is being judged. Its caller judges the arguments.
	formula *cxx.Decl
}

// mostSteps bounds the questions about one point. Past it, nothing more is known.
const mostSteps = 20_000

func (j *judge) once(question any, answer func() spread) spread {
	if j.steps++; j.steps > mostSteps {
		return unknown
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
	apart := &judge{j.source, maps.Clone(j.open), j.steps, j.formula}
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
