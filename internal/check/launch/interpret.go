package launch

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// interpret turns the statements of one comment, or of one table of a file, into a spec for each case.
func interpret(statements []statement) ([]*Spec, error) {
	parts := [][]statement{nil}
	for _, s := range statements {
		if s.verb == "case" {
			parts = append(parts, nil)
		}
		parts[len(parts)-1] = append(parts[len(parts)-1], s)
	}
	shared, cases := parts[0], parts[1:]
	if len(cases) == 0 {
		cases = [][]statement{nil}
	}
	if len(cases) > maxCases {
		return nil, errorAt(cases[maxCases][0].at, fmt.Errorf("more than %d cases", maxCases))
	}
	var specs []*Spec
	variants := map[string]bool{}
	for _, own := range cases {
		spec := &Spec{deviceCount: 1}
		if err := cmp.Or(spec.applyAll(shared), spec.applyAll(own)); err != nil {
			return nil, err
		}
		if err := once(variants, "case "+spec.variant); err != nil {
			return nil, errorAt(spec.at, err)
		}
		specs = append(specs, spec)
	}
	return specs, nil
}

func once(given map[string]bool, name string) error {
	if given[name] {
		return fmt.Errorf("%s is given twice", name)
	}
	given[name] = true
	return nil
}

// applyAll applies the shared statements or those of one case. A case may replace a shared setting or buffer.
func (s *Spec) applyAll(statements []statement) error {
	given := map[string]bool{}
	for i, st := range statements {
		if i == 0 {
			s.at = st.at
		}
		if err := cmp.Or(st.checkRepeats(given), s.apply(st)); err != nil {
			return errorAt(st.at, err)
		}
	}
	return nil
}

func (s statement) checkRepeats(given map[string]bool) (err error) {
	if s.verb == "buffer" {
		err = once(given, "buffer "+s.operands[0])
	}
	if s.verb != "" && s.verb != "case" {
		given = map[string]bool{}
	}
	for _, o := range s.options {
		err = cmp.Or(err, once(given, o.key))
	}
	return err
}

func (s *Spec) apply(st statement) error {
	switch st.verb {
	case "":
		return s.setters().apply(st.options)
	case "case":
		s.variant = st.operands[0]
		return s.setters().apply(st.options)
	case "buffer":
		return s.addBuffer(st)
	case "image":
		return s.addImage(st)
	case "set":
		return addAssignment(&s.initial, st)
	case "expect":
		return addAssignment(&s.expected, st)
	}
	return s.addStep(st)
}

func (s *Spec) setters() setters {
	all := s.defaults.setters()
	all["kernel"] = into(&s.wanted, parseName)
	all["devices"] = into(&s.deviceCount, between(1, maxDevices))
	all["outputs"] = into(&s.outputs, parsePlaces)
	return all
}

// IsBufferName reports whether a word can name a buffer.
func IsBufferName(name string) bool {
	p, err := parsePlace(name)
	return err == nil && p.name == name
}

func (s *Spec) addBuffer(st statement) error {
	b := buffer{name: st.operands[0], at: st.at}
	if !IsBufferName(b.name) {
		return fmt.Errorf("%s cannot be the name of a buffer", excerpt(b.name))
	}
	typeName, count, isArray := strings.Cut(st.operands[1], "[")
	b.typeName = unquote(typeName)
	if isArray {
		b.count = strings.Split(strings.ReplaceAll(strings.TrimSuffix(count, "]"), " ", ""), "*")
	}
	err := setters{"home": into(&b.home, parseDevice), "kind": into(&b.kind, parseKind), "address": into(&b.address, parseAddress)}.apply(st.options)
	if err == nil && st.value != "" {
		b.contents, err = parseValue(st.value)
	}
	if b.home == eachDevice && b.address != 0 {
		err = errors.New("address: the copies of home=each cannot share one")
	}
	if err != nil {
		return fmt.Errorf("buffer %s: %w", b.name, err)
	}
	s.declared = append(slices.DeleteFunc(s.declared, func(shared buffer) bool { return shared.name == b.name }), b)
	if len(s.declared) > maxBuffers {
		return fmt.Errorf("more than %d buffers", maxBuffers)
	}
	return nil
}

func parseAssignment(st statement, keys setters) (a assignment, err error) {
	if st.value == "" {
		return a, fmt.Errorf("expected %s", verbs[st.verb].description)
	}
	a.at = st.at
	err = cmp.Or(into(&a.place, parsePlace)(st.operands[0]), into(&a.value, parseValue)(st.value), keys.apply(st.options))
	if err != nil {
		return a, fmt.Errorf("%s %s: %w", st.verb, st.operands[0], err)
	}
	return a, nil
}

func addAssignment(to *[]assignment, st statement) error {
	a, err := parseAssignment(st, nil)
	*to = append(*to, a)
	return err
}

func (s *Spec) addStep(st statement) (err error) {
	if len(s.steps) == maxSteps {
		return fmt.Errorf("more than %d steps", maxSteps)
	}
	next := step{verb: st.verb}
	setStream := into(&next.stream, parseName)
	if st.verb == "launch" {
		next.kernel, next.at = st.operands[0], st.at
		keys := next.shape.setters()
		keys["device"], keys["stream"] = into(&next.device, parseDevice), setStream
		err = keys.apply(st.options)
	} else {
		next.assignment, err = parseAssignment(st, setters{"stream": setStream})
	}
	s.steps = append(s.steps, next)
	return err
}
