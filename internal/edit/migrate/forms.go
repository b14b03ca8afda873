package migrate

import (
	"regexp"
	"slices"
	"strings"

	"github.com/wavecheck/wavecheck/internal/edit/cxx"
)

// form is the text that replaces a call. Each argument stays where it is, so it is evaluated once and keeps its comments:
//
//	@   the next argument        %   the new builtin
//	^   the orders and the scope  $   the prefix of a temporary's name
type form struct {
	text string
	// A block is statements, whose value, if it has one, is result.
	block  bool
	result string
	// A form that splits a statement replaces the token before the call with lead.
	before cxx.Token
	lead   string
}

// operands is what is known about a call's types.
type operands struct {
	objects []cxx.Category // what the address points to; in a macro, at each use
	// mayHaveOthers reports whether the macro may have uses that are out of sight. It is nil elsewhere.
	mayHaveOthers func() bool
	locals        locals

	valueFits bool // the second argument has that very type
	value     cxx.Span
	qualified bool // the address may have an address space
}

type rewrite func(operands) form

// The _n builtins take values, but only integers and pointers. For the rest, and for what may be the rest, the values
// pass through temporaries. clang does not parse a statement that starts with __typeof_unqual__, hence the typedef.
func throughTemporaries(statements, result string) form {
	return form{text: "auto $ptr = @; typedef __typeof_unqual__(*$ptr) $type; " + statements, block: true, result: result}
}

func (o operands) only(categories ...cxx.Category) bool {
	return !slices.ContainsFunc(o.objects, func(c cxx.Category) bool { return !slices.Contains(categories, c) })
}

func (o operands) takesValues() bool { return o.only(cxx.Integer, cxx.Pointer) }

// address is the first argument of a builtin that takes a new value by pointer. Both must be in one address space.
func (o operands) address() string {
	if o.qualified {
		return "__builtin_choose_expr(__is_volatile(__typeof__(*$ptr)), (volatile $type *)$ptr, ($type *)$ptr)"
	}
	return "$ptr"
}

func rewriteLoad(o operands) form {
	if o.takesValues() {
		return form{text: "%_n(@, ^)"}
	}
	if o.locals.result != "" {
		return o.locals.into("%(@, &$, ^)", "")
	}
	return throughTemporaries("$type $old; %($ptr, &$old, ^);", "$old")
}

func rewriteStore(o operands) form {
	if o.takesValues() {
		return form{text: "%_n(@, @, ^)"}
	}
	if o.locals.value != "" {
		return form{text: "%(@, &@, ^)"}
	}
	return throughTemporaries("$type $new = @; %("+o.address()+", &$new, ^);", "")
}

func rewriteExchange(o operands) form {
	if o.takesValues() {
		return form{text: "%_n(@, @, ^)"}
	}
	if o.locals.value != "" && o.locals.result != "" {
		return o.locals.into("%(@, &@, &$, ^)", o.locals.value)
	}
	return throughTemporaries("$type $new = @; $type $old = $new; %("+o.address()+", &$new, &$old, ^);", "$old")
}

func rewriteCompareExchange(weak string) rewrite {
	return func(o operands) form {
		if o.takesValues() {
			return form{text: "%_n(@, @, @, " + weak + ", @, ^)"}
		}
		if o.locals.value != "" {
			return form{text: "%(@, @, &@, " + weak + ", @, ^)"}
		}
		return throughTemporaries("auto $expected = @; $type $new = @;", "%("+o.address()+", $expected, &$new, "+weak+", @, ^)")
	}
}

func rewriteFetch(operands) form { return form{text: "%(@, @, ^)"} }

// On a pointer, the old add and subtract count elements and the new ones count bytes.
// An operand of the object's own type shows that it is no pointer, since two pointers cannot be added.
// The short form compiles for a pointer too, so no use of a macro may be out of sight.
func rewriteArithmetic(o operands) form {
	if o.valueFits || o.only(cxx.Integer, cxx.Floating) && (o.mayHaveOthers == nil || !o.mayHaveOthers()) {
		return rewriteFetch(o)
	}
	return throughTemporaries("", "%($ptr, (@) * long(__is_pointer($type) ? sizeof(__remove_pointer($type)) : 1), ^)")
}

var smallDecimal = regexp.MustCompile(`^[1-9][0-9]{0,8}$`)

// HIP subtracts by adding the negation, because only an add is native for floating point and over PCIe.
// The operand must have the object's type before it is negated: -1u is not -1ull.
func rewriteNegated(o operands) form {
	switch {
	case o.value.Len() == 1 && smallDecimal.MatchString(o.value.First().Text()):
		return form{text: "%(@, -@, ^)"}
	case o.valueFits:
		return form{text: "%(@, -(@), ^)"}
	}
	return throughTemporaries("$type $new = @;", "%($ptr, -$new, ^)")
}

// With floatsOnly, an integer keeps clang's assumption, and so its native instruction.
func forAnyMemory(negated, floatsOnly bool) form {
	call := "{ $new = %($ptr, $new, ^); }"
	if negated {
		call = "{ $new = %($ptr, -$new, ^); }"
	}
	statement := "[[clang::atomic(fine_grained_memory, remote_memory)]] " + call
	if floatsOnly {
		statement = "if (__is_floating_point($type)) " + statement + " else " + call
	}
	return throughTemporaries("$type $new = @; "+statement, "$new")
}

func rewriteCAS(operands) form {
	return throughTemporaries("$type $old = @; $type $new = @; %($ptr, &$old, &$new, false, __ATOMIC_RELAXED, ^);", "$old")
}

// enclosure lets statements stand where a call did.
type enclosure struct{ opener, yield, closer string }

var (
	statementExpression = enclosure{"__extension__({", "", "})"}
	capturingLambda     = enclosure{"[&]() {", "return ", "}()"}
	bareLambda          = enclosure{"[]() {", "return ", "}()"}
)

// expression is the whole text for the call from first to its closing bracket.
func (f form) expression(first, closer cxx.Token) string {
	if !f.block {
		return f.text
	}
	// clang warns where the value of a statement expression is an unused variable.
	result, isVariable := f.result, strings.HasPrefix(f.result, "$")
	if isVariable && cxx.Discarded(first, closer) {
		result = ""
	}
	e := statementExpression
	switch place := first.Place(); {
	case place == cxx.GlobalInitialiser:
		e = bareLambda
	case place == cxx.MemberInitialiser, cxx.Between(first, closer).NamesPack(), isVariable && cxx.MayBeDiscarded(first, closer):
		e = capturingLambda
	}
	parts := []string{e.opener, strings.TrimSpace(f.text)}
	if result != "" {
		parts = append(parts, e.yield+result+";")
	}
	return strings.Join(append(parts, e.closer), " ")
}
