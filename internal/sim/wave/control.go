package wave

import (
	"fmt"

	"github.com/wavecheck/wavecheck/internal/gpu/isa"
)

const (
	debugTrap        = 3 // does nothing without a debugger
	workgroupBarrier = -1

	messageGetDoorbell = 128
	messageGetRealtime = 131
	messageGetEngineID = 135
)

var passiveClasses = map[isa.Class]Class{
	isa.Nop: Compute, isa.Sleep: Compute, isa.Wait: Wait, isa.Cache: Cache, isa.End: End, isa.Barrier: Barrier,
}

func (p *Program) compileControl(in *Instr) error {
	if class, ok := passiveClasses[in.Op.Class]; ok {
		in.Class = class
		return nil
	}
	switch in.Op.Class {
	case isa.Branch, isa.CondBranch:
		return compileBranch(in)
	case isa.Call, isa.SetPC, isa.AddPC:
		in.run = jumpOrCall
	case isa.Trap:
		if in.Imm()&0xff != debugTrap {
			in.Class = Trap
		}
	case isa.Halt:
		// gfx11's traps end in s_sethalt, after which only a debugger could go on.
		if in.Op.Name == "v_illegal" || in.Op.Name == "s_sethalt" && in.Imm()&1 != 0 {
			in.Class = Trap
		} else if in.Op.Name != "s_sethalt" {
			return unsupported(in)
		}
	case isa.BarrierSignal, isa.BarrierWait:
		return compileSplitBarrier(in)
	case isa.Message:
		return compileMessage(in)
	default:
		return unsupported(in)
	}
	return nil
}

func compileBranch(in *Instr) error {
	if in.target == nil {
		return unsupported(in)
	}
	in.run = func(x *alu, in *Instr) error {
		if x.holds(in.Op.Cond) {
			x.pc = in.target
		}
		return nil
	}
	return nil
}

func (w *Wave) holds(c isa.Cond) bool {
	switch c {
	case isa.IfSCC0, isa.IfSCC1:
		return w.scc == (c == isa.IfSCC1)
	case isa.IfVCCZ, isa.IfVCCNZ:
		return (w.laneMask(isa.VCC) == 0) == (c == isa.IfVCCZ)
	case isa.IfEXECZ, isa.IfEXECNZ:
		return (w.Exec() == 0) == (c == isa.IfEXECZ)
	}
	return c != isa.IfDebug
}

func jumpOrCall(x *alu, in *Instr) error {
	following := x.program.base + in.Next()
	switch {
	case in.target != nil:
		x.pc = in.target
	case in.Op.Class == isa.AddPC:
		x.jump(following + x.read(in, in.Src[0]))
	default:
		x.jump(x.read(in, in.Src[0]))
	}
	x.write(in.Dst[0], following)
	return nil
}

func compileSplitBarrier(in *Instr) error {
	id := int16(in.Imm())
	in.Class = BarrierWait
	if in.Op.Class == isa.BarrierSignal {
		if in.Op.Name != "s_barrier_signal" || !in.Src[0].IsConst() {
			return unsupported(in)
		}
		in.Class, id = BarrierSignal, int16(in.Value(in.Src[0]))
	}
	if id != workgroupBarrier {
		return unsupported(in, fmt.Sprintf("on barrier %d", id))
	}
	return nil
}

func compileMessage(in *Instr) error {
	switch message := uint8(in.Imm()); {
	case in.Op.Name == "s_sendmsg":
		return nil
	case in.Op.Name == "s_memtime", in.Op.Name == "s_memrealtime", in.Returns() && message == messageGetRealtime:
		compileClock(in)
	case in.Returns() && (message == messageGetDoorbell || message == messageGetEngineID):
		in.run = result(func(*Wave, *Instr) uint64 { return 0 })
	default:
		return unsupported(in)
	}
	in.Class = Counted
	return nil
}
