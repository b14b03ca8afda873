package codeobj

import (
	"path"
	"regexp"
	"strconv"
	"strings"
)

// RemarkingPasses are the passes of the optimiser whose remarks SetRemarks reads.
const RemarkingPasses = "licm|loop-delete"

// Remark is the optimiser's own word that it has taken something out of a loop, which may have been meant to repeat.
type Remark struct {
	Kind   RemarkKind
	Symbol string // of the function, which may have been inlined since
	Frame
}

// RemarkKind is what the optimiser did.
type RemarkKind uint8

// The kinds.
const (
	HoistedLoad    RemarkKind = iota
	KeptInRegister            // a variable that a loop loads and stores
	DeletedLoop
)

// SetRemarks gives the object the optimisation record of its build, which is YAML.
func (o *Object) SetRemarks(record string) { o.record = record }

var (
	remarkHead = regexp.MustCompile(`(?s)^!Passed\s+Pass:\s+\S+\s+Name:\s+(\w+)\s+DebugLoc:\s+\{ File: (.*?),\s+Line: (\d+),\s+Column: (\d+) \}\s+Function:\s+'?([^'\s]+)`)
	remarkLoad = regexp.MustCompile(`Inst:\s+load\b`)
)

// Remarks lists them in the order in which they were made.
func (o *Object) Remarks() (remarks []Remark) {
	for document := range strings.SplitSeq(o.record, "--- ") {
		match := remarkHead.FindStringSubmatch(document)
		if match == nil {
			continue
		}
		r := Remark{Symbol: match[5]}
		switch name := match[1]; {
		case name == "Hoisted" && remarkLoad.MatchString(document):
			r.Kind = HoistedLoad
		case name == "PromoteLoopAccessesToScalar":
			r.Kind = KeptInRegister
		case name == "Invariant":
			r.Kind = DeletedLoop
		default:
			continue
		}
		r.File = path.Clean(yamlString(match[2]))
		r.Line, _ = strconv.Atoi(match[3])
		r.Column, _ = strconv.Atoi(match[4])
		remarks = append(remarks, r)
	}
	return remarks
}

func yamlString(text string) string {
	if inner, quoted := strings.CutPrefix(text, "'"); quoted {
		return strings.ReplaceAll(strings.TrimSuffix(inner, "'"), "''", "'")
	}
	if unquoted, err := strconv.Unquote(text); err == nil {
		return unquoted
	}
	return text
}
