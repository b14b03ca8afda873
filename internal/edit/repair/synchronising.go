package repair

import (
	"slices"
	"strings"

	"github.com/wavecheck/wavecheck/internal/edit/cxx"
)

// This file recognises the barriers that the source has. Names only suggest edits; a trial judges them.

func isBareBarrier(t cxx.Token) bool {
	if t.Is("asm", "__asm__") {
		for !t.Is("(", "") {
			t = t.Next()
		}
		return strings.Contains(t.Inside().Source(), "s_barrier")
	}
	return t.Is("__builtin_amdgcn_s_barrier")
}

// isBarrier reports whether a token calls a barrier of the workgroup, by itself or through functions and macros.
func (s *source) isBarrier(t cxx.Token) bool {
	if strings.HasPrefix(t.Text(), "__syncthreads") || isBareBarrier(t) || s.isGroupSync(t) {
		return true
	}
	if _, name, _, isCall := t.Call(); t.Declares() != nil || (!isCall || name != t) && len(s.declarations(t, cxx.Macro)) == 0 {
		return false
	}
	return slices.ContainsFunc(s.declarations(t, cxx.Function, cxx.Macro), func(d *cxx.Decl) bool {
		if _, known := s.synchronising[d]; !known {
			s.synchronising[d] = false // for a function that calls itself
			s.synchronising[d] = s.holdsBarrier(s.body(d))
		}
		return s.synchronising[d]
	})
}

// isGroupSync recognises the sync of a cooperative group that is the whole workgroup.
func (s *source) isGroupSync(t cxx.Token) bool {
	if !t.Is("sync") || !t.Next().Is("(") {
		return false
	}
	group := t.Next().Next()
	if t.Prev().Is(".") {
		group = t.Prev().Prev()
	}
	return slices.ContainsFunc(s.declarations(group, cxx.Variable, cxx.Parameter), func(d *cxx.Decl) bool {
		return d.Specifiers.Has("thread_block") || d.Value.Has("this_thread_block") && !d.Value.Has("<")
	})
}

// holdsBarrier leaves out the bodies of lambdas, which may run under any condition.
func (s *source) holdsBarrier(st *cxx.Statement) bool {
	for t := range st.Tokens() {
		if t.IsWord() && s.isBarrier(t) && !inLambdaOf(st, t) {
			return true
		}
	}
	return false
}

func inLambdaOf(outer *cxx.Statement, t cxx.Token) bool {
	for s := outer.At(t); s != outer; s = s.Parent {
		if s.IsBody() {
			return true
		}
	}
	return false
}

// onlySynchronises reports whether a call does nothing but wait, fence and pass a barrier.
func (s *source) onlySynchronises(call cxx.Token, depth int) bool {
	const deepest = 3
	if name := call.Text(); name == "__syncthreads" || isBareBarrier(call) || s.isGroupSync(call) || strings.Contains(name, "fence") {
		return true
	}
	definitions := s.declarations(call, cxx.Function, cxx.Macro)
	for _, d := range definitions {
		for st := range s.body(d).Inwards() {
			_, name, _, isCall := st.First().Call()
			isWait := st.First().Is("asm", "__asm__") && strings.Contains(st.Source(), "s_wait")
			if st.Kind == cxx.Simple && !isWait && !isBareBarrier(st.First()) && (!isCall || depth == deepest || !s.onlySynchronises(name, depth+1)) {
				return false
			}
		}
	}
	return len(definitions) > 0
}
