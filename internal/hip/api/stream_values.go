package api

import (
	"cmp"
	"math"

	"github.com/wavecheck/wavecheck/internal/hip/abi"
	"github.com/wavecheck/wavecheck/internal/hip/queue"
)

var valueCalls = calls{
	"hipStreamWriteValue32": func(c *call, stream, at pointer, value uint32) error {
		return c.submitValues(stream, valueStep{at: at, size: 4, value: uint64(value), writes: true})
	},
	"hipStreamWriteValue64": func(c *call, stream, at pointer, value uint64) error {
		return c.submitValues(stream, valueStep{at: at, size: 8, value: value, writes: true})
	},
	"hipStreamWaitValue32": func(c *call, stream, at pointer, value, condition, mask uint32) error {
		return c.submitValues(stream, valueStep{at: at, size: 4, value: uint64(value), condition: condition, mask: uint64(mask)})
	},
	"hipStreamWaitValue64": func(c *call, stream, at pointer, value uint64, condition uint32, mask uint64) error {
		return c.submitValues(stream, valueStep{at: at, size: 8, value: value, condition: condition, mask: mask})
	},
	"hipStreamBatchMemOp": func(c *call, stream pointer, count uint32, list pointer, flags uint32) error {
		t, err := c.batchTask(abi.BatchParameters{Count: count, Operations: list, Flags: flags})
		if err != nil {
			return err
		}
		return c.submit(stream, t)
	},
}

// valueStep writes a word, or waits for it to meet a condition.
type valueStep struct {
	at                pointer
	size, value, mask uint64
	condition         uint32
	writes            bool
}

// valuesTask takes its steps in turn.
type valuesTask struct {
	steps      []valueStep
	parameters abi.BatchParameters
}

func (valuesTask) nodeType() abi.NodeType { return abi.BatchNode }

func (c *call) checkStep(s valueStep) error {
	return cmp.Or(abi.Valid(c.Holder(s.at) != nil && s.condition <= abi.WaitNor), c.Read(s.at, make([]byte, s.size)))
}

func (c *call) submitValues(stream pointer, step valueStep) error {
	if err := c.checkStep(step); err != nil {
		return err
	}
	return c.submit(stream, valuesTask{steps: []valueStep{step}})
}

func (c *call) batchTask(p abi.BatchParameters) (task, error) {
	const mostSteps = 256
	operations, err := getAll[abi.ValueOperation](c, p.Operations, uint64(p.Count))
	if err != nil || p.Count == 0 || p.Count > mostSteps || p.Flags != 0 {
		return nil, abi.InvalidValue
	}
	t := valuesTask{parameters: p}
	for _, op := range operations {
		step := valueStep{at: op.Address, size: 8, mask: math.MaxUint64, writes: op.Type == abi.WriteValue32 || op.Type == abi.WriteValue64}
		switch op.Type {
		case abi.WaitValue32, abi.WriteValue32:
			step.size, step.mask = 4, math.MaxUint32
		case abi.WaitValue64, abi.WriteValue64:
		default:
			return nil, abi.InvalidValue
		}
		if step.value = op.Value & step.mask; !step.writes {
			step.condition = op.Condition
		}
		t.steps, err = append(t.steps, step), cmp.Or(err, c.checkStep(step))
	}
	return t, err
}

func (t valuesTask) enqueue(c *call, at slot) error {
	var operations []*queue.Operation
	for _, step := range t.steps {
		operations = append(operations, step.operation(c))
	}
	return c.add(at, operations[0], operations[1:]...)
}

func (s valueStep) operation(c *call) *queue.Operation {
	b := c.Holder(s.at)
	if s.writes || b == nil {
		return c.moving(queue.Transfer{To: queue.Region{At: s.at}, Pattern: bytesOf(&s.value)[:s.size], Size: line(s.size)}, nil)
	}
	return &queue.Operation{
		Awaits: c.name + " on " + b.ElementAt(s.at).Name,
		Ready: func() bool {
			var value uint64
			err := c.Read(s.at, bytesOf(&value)[:s.size])
			value &= s.mask
			return err == nil && [...]bool{
				abi.WaitAtLeast: value >= s.value, abi.WaitEqual: value == s.value,
				abi.WaitAnd: value&s.value != 0, abi.WaitNor: ^(value|s.value)&s.mask != 0,
			}[s.condition]
		},
	}
}
