package cxx

import (
	"fmt"
	"slices"
)

// deepestNesting is eight times what clang accepts by default.
const deepestNesting = 2048

type conditionalRole uint8

const (
	opens conditionalRole = iota
	divides
	closes
)

var conditionalRoles = map[string]conditionalRole{
	"if": opens, "ifdef": opens, "ifndef": opens,
	"elif": divides, "elifdef": divides, "elifndef": divides, "else": divides,
	"endif": closes,
}

// conditional is an #if, #else or #endif, and the token of code that follows it.
type conditional struct {
	role   conditionalRole
	before int
}

// level is an open bracket. Levels are shared, so that an #else can go back to those of its #if.
type level struct {
	outer   *level
	opener  int32
	depth   int
	isAngle bool
}

// branching is an open #if: the level before it, and that at the end of each finished branch.
type branching struct {
	before *level
	ends   []*level
}

type matcher struct {
	tokens     []token
	top        *level
	branchings []branching
	twins      [][2]int32 // brackets that two branches open, and the code after them closes
}

func (f *File) matchBrackets() *SyntaxError {
	outside := &level{}
	m := matcher{tokens: f.tokens, top: outside}
	pending := f.conditionals
	for i := range f.tokens {
		for ; len(pending) > 0 && pending[0].before == i; pending = pending[1:] {
			m.branch(pending[0].role)
		}
		if f.tokens[i].kind == end {
			m.top = outside
		}
		if m.take(int32(i)); m.top.depth > deepestNesting {
			return &SyntaxError{Token{f, i}.Line(), fmt.Sprintf("brackets are nested more than %d deep", deepestNesting)}
		}
	}
	for _, twin := range slices.Backward(m.twins) {
		f.tokens[twin[0]].match = f.tokens[twin[1]].match
	}
	return nil
}

func (m *matcher) branch(role conditionalRole) {
	if role == opens {
		m.branchings = append(m.branchings, branching{before: m.top})
		return
	}
	if len(m.branchings) == 0 {
		return
	}
	b := &m.branchings[len(m.branchings)-1]
	if role == divides {
		b.ends, m.top = append(b.ends, m.top), b.before
		return
	}
	for _, other := range b.ends {
		for own := m.top; own != other && own.depth == other.depth && own.outer != nil && other.outer != nil; own, other = own.outer, other.outer {
			m.twins = append(m.twins, [2]int32{other.opener, own.opener})
		}
	}
	m.branchings = m.branchings[:len(m.branchings)-1]
}

func (m *matcher) take(i int32) {
	t := &m.tokens[i]
	if t.parent = m.top.opener; m.top.isAngle {
		t.parent = m.tokens[m.top.opener].parent
	}
	if t.kind != punctuation {
		return
	}
	switch t.text {
	case "(", "[", "{":
		m.top = &level{m.top, i, m.top.depth + 1, false}
	case "<":
		if m.tokens[i-1].kind == word && m.tokens[i-1].text != "operator" {
			m.top = &level{m.top, i, m.top.depth, true}
		}
	case ">":
		if m.top.isAngle {
			m.pair(i)
		}
	case ";":
		m.dropAngles()
	case ")", "]", "}":
		m.close(i)
	}
}

func (m *matcher) dropAngles() {
	for m.top.isAngle {
		m.top = m.top.outer
	}
}

// close lets a curly bracket end whatever was left open inside it, so that one slip does not spoil the file.
func (m *matcher) close(i int32) {
	closer := m.tokens[i].text
	m.dropAngles()
	for closer == "}" && m.top.outer != nil && m.tokens[m.top.opener].text != "{" {
		m.top = m.top.outer
	}
	switch m.tokens[m.top.opener].text + closer {
	case "()", "[]", "{}":
		m.pair(i)
	}
}

func (m *matcher) pair(closer int32) {
	opener := &m.tokens[m.top.opener]
	opener.match, m.tokens[closer].match, m.tokens[closer].parent = closer, m.top.opener, opener.parent
	m.top = m.top.outer
}
