package audit

import (
	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/gpu/waitstate"
)

var waitState = &Rule{
	Name:  finding.WaitState,
	Title: "An instruction comes sooner after another than the hardware allows",
	Reason: `Some pairs of instructions have no interlock, and need a number of other instructions between them:
a matrix product and the use of its result, a vector write and a DPP read, and some twenty more.
Too close together, the second gets an old register. The compiler pads its own code, but cannot see
what an asm statement holds.

It is an error. It is a note where LLVM pads more than AMD's ISA guides, or its generated kernels, do.`,
	Fix:    "put the padding that the finding names between the two, as at the end of the asm statement.",
	Target: "gfx942",
	Example: `__global__ void divide(float *x) {
  asm("v_rcp_f32 %0, %0\n v_mul_f32 %0, 4.0, %0" : "+v"(x[threadIdx.x]));
}`,
	Corrected: `__global__ void divide(float *x) {
  asm("v_rcp_f32 %0, %0\n s_nop 0\n v_mul_f32 %0, 4.0, %0" : "+v"(x[threadIdx.x]));
}`,
	check: checkWaitState,
}

func checkWaitState(p *pass) {
	gravest := map[int]*waitstate.Hazard{} // for each instruction that comes too soon
	for _, h := range p.Hazards() {
		if h.Outweighs(gravest[h.Second]) {
			gravest[h.Second] = &h
		}
	}
	for i, h := range gravest {
		d := diagnosis{
			severity: finding.Error,
			message:  waitstate.Message,
			cause:    h.Cause(p.Insts[h.First].Op.Mnemonic, p.Insts[i].Op.Mnemonic),
			remedy:   h.Remedy(p.place(h.First), p.place(i)),
		}
		if h.Doubt != "" {
			d = d.doubted(finding.Note, h.Doubt)
		}
		p.report(i, d)
	}
}
