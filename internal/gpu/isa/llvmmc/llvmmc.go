// Package llvmmc asks LLVM's disassembler about single instructions, for the table generator and the tests.
package llvmmc

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"os/exec"
	"strconv"
	"strings"

	"github.com/wavecheck/wavecheck/internal/gpu/target"
)

// Pad is the word that follows each instruction, and so the value of any literal that it takes. It is an s_nop.
const Pad = 0xbf807777

const (
	pads      = 2
	padText   = "s_nop 0x7777"
	fence     = 0xbf806666
	fenceText = "s_nop 0x6666"
)

// Result is what LLVM made of one instruction.
type Result struct {
	Text       string  // empty if it is invalid
	Size       int     // in bytes
	Canonical  bool    // assembling it gives the same bytes
	Immediates []int64 // LLVM's internal operands that are not registers
}

// Disassemble decodes each instruction on its own. Features are as for -mattr.
// An instruction that crashes LLVM, as some malformed ones do, counts as invalid.
func Disassemble(gpu, features string, insts [][]uint32) ([]Result, error) {
	results := make([]Result, 0, len(insts))
	const fullBatch = 4096
	for batch := fullBatch; len(results) < len(insts); {
		rest := insts[len(results):]
		rest = rest[:min(batch, len(rest))]
		answered, err := run(gpu, features, rest)
		if err != nil {
			return nil, err
		}
		results = append(results, answered...)
		switch {
		case len(answered) == len(rest):
			batch = min(2*batch, fullBatch)
		case len(rest) == 1:
			results, batch = append(results, Result{}), fullBatch
		default: // the crash lost some buffered output, so close in on it
			batch = min(len(rest)/2, 32)
		}
	}
	return results, nil
}

// run returns the answers that llvm-mc gave before it ended.
func run(gpu, features string, insts [][]uint32) ([]Result, error) {
	var input []byte
	for _, words := range insts {
		input = appendGroup(input, padded(words))
		input = appendGroup(input, binary.LittleEndian.AppendUint32(nil, fence))
	}
	var output strings.Builder
	cmd := exec.Command("llvm-mc-22", "-disassemble", "-show-inst", "-show-encoding",
		"-triple=amdgcn-amd-amdhsa", "-mcpu="+gpu, "-mattr="+features)
	cmd.Env = append(cmd.Environ(), "LLVM_DISABLE_SYMBOLIZATION=1")
	cmd.Stdin, cmd.Stdout = bytes.NewReader(input), &output
	if err := cmd.Run(); cmd.ProcessState == nil { // its status says only that some instruction was invalid
		return nil, fmt.Errorf("disassembling for %s: %w", gpu, err)
	}
	groups := strings.Split(output.String(), "\t"+fenceText+" ")
	results := make([]Result, len(groups)-1)
	for i := range results {
		results[i] = parse(groups[i], padded(insts[i]))
	}
	return results, nil
}

func padded(words []uint32) []byte {
	var code []byte
	for _, w := range words {
		code = binary.LittleEndian.AppendUint32(code, w)
	}
	for range pads {
		code = binary.LittleEndian.AppendUint32(code, Pad)
	}
	return code
}

func appendGroup(text, code []byte) []byte {
	return append(append(text, bracketed(code)...), '\n')
}

func bracketed(code []byte) string {
	const digits = "0123456789abcdef"
	var text []byte
	for _, b := range code {
		text = append(text, ',', '0', 'x', digits[b>>4], digits[b&15])
	}
	return "[" + string(text[1:]) + "]"
}

// parse reads the output for one padded instruction. The pads that are left over give its size.
func parse(output string, code []byte) Result {
	insts := strings.Split("\n"+output, "\n\t")[1:]
	if len(insts) == 0 {
		return Result{}
	}
	text, comments, _ := strings.Cut(insts[0], ";")
	r := Result{Text: strings.TrimSpace(text), Size: len(code)}
	for _, inst := range insts[1:] {
		if !strings.HasPrefix(inst, padText) {
			return Result{}
		}
		r.Size -= 4
	}
	r.Canonical = strings.Contains(comments, bracketed(code[:r.Size]))
	for _, operand := range strings.Split(comments, "Imm:")[1:] {
		digits, _, _ := strings.Cut(operand, ">")
		if value, err := strconv.ParseInt(digits, 10, 64); err == nil {
			r.Immediates = append(r.Immediates, value)
		}
	}
	return r
}

// Features returns the -mattr value under which LLVM reads a target's code as the hardware does: with a given
// wave size, and with the register halves that it would otherwise ignore from gfx12 on.
func Features(t *target.Target, waveSize int) string {
	features := fmt.Sprintf("+wavefrontsize%d", waveSize)
	if t.Family >= target.GFX11 {
		features += ",+real-true16"
	}
	return features
}
