package api

import (
	"cmp"

	"github.com/wavecheck/wavecheck/internal/hip/abi"
)

// The calls on nodes differ only in how they read a task's parameters, so each is made from a function that does that.
var nodeCalls = calls{
	"hipGraphAddEmptyNode":      adding(func(*call) (task, error) { return emptyTask{}, nil }),
	"hipGraphAddMemAllocNode":   adding((*call).allocationNode),
	"hipGraphAddMemFreeNode":    adding((*call).freeNode),
	"hipDrvGraphAddMemFreeNode": adding((*call).freeNode),

	"hipGraphNodeGetType":             getting(func(_ *call, t task) (abi.NodeType, bool) { return t.nodeType(), true }),
	"hipGraphKernelNodeGetParams":     (*call).kernelParameters,
	"hipGraphMemcpyNodeGetParams":     getting(func(_ *call, t *transferTask) (abi.Copy3D, bool) { return t.copy, t.Pattern == nil }),
	"hipDrvGraphMemcpyNodeGetParams":  getting(func(_ *call, t *transferTask) (abi.DriverCopy3D, bool) { return t.driver, t.Pattern == nil }),
	"hipGraphMemsetNodeGetParams":     getting(func(_ *call, t *transferTask) (abi.FillParameters, bool) { return t.fill, t.Pattern != nil }),
	"hipGraphEventRecordNodeGetEvent": getting(func(_ *call, t eventTask) (pointer, bool) { return t.handle, t.records }),
	"hipGraphEventWaitNodeGetEvent":   getting(func(_ *call, t eventTask) (pointer, bool) { return t.handle, !t.records }),
	"hipGraphChildGraphNodeGetGraph":  getting(func(c *call, t childTask) (pointer, bool) { return c.graphHandle(t.hipGraph), true }),
	"hipGraphBatchMemOpNodeGetParams": getting(func(_ *call, t valuesTask) (abi.BatchParameters, bool) { return t.parameters, true }),
	"hipGraphMemFreeNodeGetParams":    getting(func(_ *call, t graphMemoryTask) (pointer, bool) { return t.block.Base, t.frees }),
	"hipGraphMemAllocNodeGetParams":   getting(func(_ *call, t graphMemoryTask) (abi.AllocateParameters, bool) { return t.parameters, !t.frees }),
	"hipGraphHostNodeGetParams": getting(func(_ *call, t hostTask) (abi.HostParameters, bool) {
		return abi.HostParameters{Function: t.function, Data: t.arguments[len(t.arguments)-1]}, true
	}),

	"hipGraphKernelNodeGetAttribute":   (*call).kernelAttribute,
	"hipGraphKernelNodeSetAttribute":   (*call).setKernelAttribute,
	"hipGraphKernelNodeCopyAttributes": (*call).copyKernelAttributes,
}

// settableNodeCalls has the calls that add a node, set its parameters, and set them in an executable graph.
func settableNodeCalls() calls {
	all := calls{}
	for _, kind := range []struct {
		add, set, setInExecutable string
		parse                     any
	}{
		{"hipGraphAddNode", "hipGraphNodeSetParams", "hipGraphExecNodeSetParams", (*call).anyNode},
		{"hipGraphAddKernelNode", "hipGraphKernelNodeSetParams", "hipGraphExecKernelNodeSetParams", (*call).kernelNode},
		{"hipGraphAddMemcpyNode", "hipGraphMemcpyNodeSetParams", "hipGraphExecMemcpyNodeSetParams", (*call).copy3D},
		{"hipDrvGraphAddMemcpyNode", "hipDrvGraphMemcpyNodeSetParams", "hipDrvGraphExecMemcpyNodeSetParams", (*call).driverCopy3D},
		{"hipGraphAddMemcpyNode1D", "hipGraphMemcpyNodeSetParams1D", "hipGraphExecMemcpyNodeSetParams1D", (*call).linearCopyNode},
		{"hipGraphAddMemcpyNodeToSymbol", "hipGraphMemcpyNodeSetParamsToSymbol", "hipGraphExecMemcpyNodeSetParamsToSymbol", (*call).toSymbolNode},
		{"hipGraphAddMemcpyNodeFromSymbol", "hipGraphMemcpyNodeSetParamsFromSymbol", "hipGraphExecMemcpyNodeSetParamsFromSymbol", (*call).fromSymbolNode},
		{"hipGraphAddMemsetNode", "hipGraphMemsetNodeSetParams", "hipGraphExecMemsetNodeSetParams", (*call).fillNode},
		{"hipDrvGraphAddMemsetNode", "", "hipDrvGraphExecMemsetNodeSetParams", (*call).driverFillNode},
		{"hipGraphAddHostNode", "hipGraphHostNodeSetParams", "hipGraphExecHostNodeSetParams", (*call).hostNode},
		{"hipGraphAddChildGraphNode", "", "hipGraphExecChildGraphNodeSetParams", (*call).childNode},
		{"hipGraphAddEventRecordNode", "hipGraphEventRecordNodeSetEvent", "hipGraphExecEventRecordNodeSetEvent", (*call).recordNode},
		{"hipGraphAddEventWaitNode", "hipGraphEventWaitNodeSetEvent", "hipGraphExecEventWaitNodeSetEvent", (*call).waitNode},
		{"hipGraphAddBatchMemOpNode", "hipGraphBatchMemOpNodeSetParams", "hipGraphExecBatchMemOpNodeSetParams", (*call).batchNode},
	} {
		all[kind.add], all[kind.set], all[kind.setInExecutable] = adding(kind.parse), setting(kind.parse), settingInExecutable(kind.parse)
	}
	delete(all, "")
	return all
}

func adding(parse any) any {
	return func(c *call, result, handle, list pointer, count uint64) error {
		g, dependencies, err := c.nodesOf(handle, list, count)
		distinct := map[*node]bool{}
		for _, n := range dependencies {
			distinct[n] = true
		}
		if err != nil || result == 0 || len(distinct) < len(dependencies) {
			return abi.InvalidValue
		}
		t, _, err := parsed[task](c, parse, 4)
		if err != nil {
			return err
		}
		return put(c, result, c.nodeHandles([]*node{g.addNode(t, dependencies)})[0])
	}
}

func setting(parse any) any {
	return func(c *call, handle pointer) error {
		n := c.nodes[handle]
		if n != nil && managesMemory(n) {
			return abi.NotSupported
		}
		t, _, err := parsed[task](c, parse, 1)
		if err := cmp.Or(err, abi.Valid(n != nil)); err != nil {
			return err
		}
		if t.nodeType() != n.Value.nodeType() {
			return cmp.Or[error](c.discard(t), abi.InvalidValue)
		}
		return c.replace(n, t)
	}
}

// replace gives a node another task of the same type. A kernel keeps its attributes.
func (c *call) replace(n *node, t task) error {
	old := n.Value.task
	if k, ok := old.(*kernelTask); ok {
		t = withAttributes(t.(*kernelTask), k)
	}
	n.Value.task = t
	return c.discard(old)
}

// taskOf returns the task of a node, if there is such a node and its task is a T.
func taskOf[T task](c *call, handle pointer) (t T, err error) {
	ok := false
	if n := c.nodes[handle]; n != nil {
		t, ok = n.Value.task.(T)
	}
	return t, abi.Valid(ok)
}

func getting[T task, V any](valueOf func(*call, T) (V, bool)) any {
	return func(c *call, handle, result pointer) error {
		t, err := taskOf[T](c, handle)
		if err != nil {
			return err
		}
		if value, ok := valueOf(c, t); ok {
			return put(c, result, value)
		}
		return abi.InvalidValue
	}
}
