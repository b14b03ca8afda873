package waitstate

// doubt is where LLVM asks more than AMD's own generated kernels keep to, which makes a hazard a note.
type doubt struct {
	why     string
	applies func(p pair, missing int) bool
}

const notInGuides = "LLVM pads this pair, but AMD's ISA guides do not list it"

var (
	onlyLLVM      = doubt{notInGuides, func(pair, int) bool { return true }}
	bufferIntoLDS = doubt{notInGuides, func(p pair, _ int) bool { return p.second.kinds.has(buffer) }}

	productBetween  = doubt{"the product between them probably holds the second up for long enough", madeUpBy(mfma)}
	multiplyBetween = doubt{"a multiplication between them may take long enough", madeUpBy(slow)}

	// A product of doubles runs on the vector unit, so the next vector instruction waits for its passes.
	vectorAfterDoubles = doubt{"a vector instruction between them probably waits for the product", func(p pair, missing int) bool {
		return p.first.kinds.has(dgemm) && p.second.kinds.has(memory) && p.between.has(plainVALU) && missing < int(p.first.passes)
	}}
)

// madeUpBy applies where an instruction that takes four turns stands between the two.
func madeUpBy(lasting kinds) func(pair, int) bool {
	const extraTurns = 3
	return func(p pair, missing int) bool { return p.between.has(lasting) && missing <= extraTurns }
}

func (r *rule) doubtOf(p pair, missing int) string {
	for _, d := range r.doubts {
		if d.applies(p, missing) {
			return d.why
		}
	}
	return ""
}
