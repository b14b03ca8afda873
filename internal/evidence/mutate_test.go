package evidence

import (
	"bytes"
	"debug/elf"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// mutant weakens one instruction of a listing.
type mutant struct {
	line        int
	change      string // as reports and testdata/survivors.txt spell it
	replacement string // of the same length, or empty
	code        []byte
	trapping    []byte // the code with a trap in the instruction's place
}

var (
	waitField    = regexp.MustCompile(`\b(vmcnt|lgkmcnt)\((\d+)\)`)
	singleWait   = regexp.MustCompile(`^(s_wait_(?:load|store|ds|km)cnt|s_waitcnt_vscnt null,) (\w+)$`)
	combinedWait = regexp.MustCompile(`^s_wait_(loadcnt|storecnt)_dscnt (\w+)$`)
	maintenance  = regexp.MustCompile(`^(buffer_(wb|inv|gl\d_inv)|global_(wb|inv))`)
	memoryAccess = regexp.MustCompile(`^(global|flat|buffer)_(load|store|atomic)`)
	policyBit    = regexp.MustCompile(` (glc|dlc|sc0|sc1)\b`)
	scopeField   = regexp.MustCompile(` scope:SCOPE_(\w+)`)
)

func (l listing) mutants(t *testing.T) (unchanged []byte, all []mutant) {
	t.Helper()
	for i, line := range l.lines {
		text := instruction(line)
		for _, m := range slices.Concat(weakerWaits(text), weakerPolicies(text)) {
			m.line = i
			all = append(all, m)
		}
	}
	return l.patch(t, all), all
}

// patch gives each mutant its code. It assembles once, with the replacements after the program, and copies bytes.
func (l listing) patch(t *testing.T, mutants []mutant) (unchanged []byte) {
	t.Helper()
	l.lines = slices.Clone(l.lines)
	for i, m := range mutants {
		l.lines[m.line] = fmt.Sprintf("old_%d:\n%s\nold_end_%[1]d:", i, l.lines[m.line])
		l.lines = append(l.lines, fmt.Sprintf(".text\nnew_%d:\n%s\ns_nop 0\ns_nop 0\ns_nop 0", i, m.replacement))
	}
	l.lines = append(l.lines, "trap:\ns_trap 2\ns_trap 2\ns_trap 2")
	code := l.assemble(t)
	file, err := elf.NewFile(bytes.NewReader(code))
	if err != nil {
		t.Fatal(err)
	}
	symbols, err := file.Symbols()
	if err != nil {
		t.Fatal(err)
	}
	text, offsets := file.Section(".text"), map[string]uint64{}
	for _, s := range symbols {
		offsets[s.Name] = s.Value - text.Addr + text.Offset
	}
	for i := range mutants {
		at := func(label string) uint64 { return offsets[fmt.Sprint(label, i)] }
		patched := func(from uint64) []byte {
			result := bytes.Clone(code)
			copy(result[at("old_"):at("old_end_")], code[from:])
			return result
		}
		mutants[i].code, mutants[i].trapping = patched(at("new_")), patched(offsets["trap"])
	}
	return code
}

// weakerWaits drops each counter of a wait, and lets it leave one more instruction outstanding.
func weakerWaits(text string) (all []mutant) {
	add := func(counter string, dropped, loosened string) {
		all = append(all, mutant{change: "drop " + counter, replacement: dropped}, mutant{change: "loosen " + counter, replacement: loosened})
	}
	plus := func(limit string, more int64) int64 {
		n, _ := strconv.ParseInt(limit, 0, 32)
		return n + more
	}
	if match := singleWait.FindStringSubmatch(text); match != nil {
		counter := strings.TrimSuffix(match[1][strings.LastIndex(match[1], "_")+1:], " null,")
		add(counter, "", fmt.Sprint(match[1], " ", plus(match[2], 1)))
	}
	if match := combinedWait.FindStringSubmatch(text); match != nil {
		mnemonic, limits := strings.Fields(text)[0], plus(match[2], 0)
		add(match[1], fmt.Sprint("s_wait_dscnt ", limits&0xff), fmt.Sprint(mnemonic, " ", limits+0x100))
		add("dscnt", fmt.Sprint("s_wait_", match[1], " ", limits>>8), fmt.Sprint(mnemonic, " ", limits+1))
	}
	for _, field := range waitField.FindAllStringSubmatch(text, -1) {
		dropped := strings.Replace(text, field[0], "", 1)
		if !strings.Contains(dropped, "(") {
			dropped = ""
		}
		add(field[1], dropped, strings.Replace(text, field[0], fmt.Sprintf("%s(%d)", field[1], plus(field[2], 1)), 1))
	}
	return all
}

// weakerPolicies deletes an invalidate or a write-back, clears each scope bit, and tries each narrower scope.
func weakerPolicies(text string) (all []mutant) {
	if maintenance.MatchString(text) {
		all = append(all, mutant{change: "delete"})
	} else if !memoryAccess.MatchString(text) {
		return nil
	}
	for _, bit := range policyBit.FindAllStringSubmatch(text, -1) {
		if asksForResult := strings.Contains(text, "_atomic") && bit[1] != "sc1"; !asksForResult {
			all = append(all, mutant{change: "clear " + bit[1], replacement: strings.Replace(text, bit[0], "", 1)})
		}
	}
	if field := scopeField.FindStringSubmatch(text); field != nil {
		scopes := []string{"CU", "SE", "DEV", "SYS"}
		for _, narrower := range scopes[:slices.Index(scopes, field[1])] {
			all = append(all, mutant{change: "narrow to " + narrower, replacement: strings.Replace(text, field[0], " scope:SCOPE_"+narrower, 1)})
		}
	}
	return all
}
