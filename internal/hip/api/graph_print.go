package api

import (
	"fmt"
	"os"
	"strings"

	"github.com/wavecheck/wavecheck/internal/hip/abi"
)

var nodeLabels = map[abi.NodeType]string{
	abi.KernelNode: "KERNEL", abi.CopyNode: "MEMCPY", abi.FillNode: "MEMSET", abi.HostNode: "HOST", abi.ChildNode: "CHILD_GRAPH",
	abi.EmptyNode: "EMPTY", abi.WaitNode: "EVENT_WAIT", abi.RecordNode: "EVENT_RECORD", abi.AllocateNode: "MEM_ALLOC",
	abi.FreeNode: "MEM_FREE", abi.BatchNode: "BATCH_MEM_OP",
}

// printGraph writes a graph for Graphviz. The flags ask for more detail than it gives.
func (c *call) printGraph(handle, pathAt pointer) error {
	g := c.graphs[handle]
	path, err := c.text(pathAt)
	if err != nil || g == nil {
		return abi.InvalidValue
	}
	if os.WriteFile(c.resolvePath(path), []byte("digraph dot {\n"+c.describeGraph(g, handle)+"}\n"), 0o666) != nil { //nolint:gosec // the program's own file
		return abi.OperatingSystem
	}
	return nil
}

// describeGraph draws a box, which the handle of the graph or of its node names.
func (c *call) describeGraph(g *hipGraph, name pointer) string {
	var text strings.Builder
	for i, handle := range c.nodeHandles(g.Nodes) {
		label := nodeLabels[g.Nodes[i].Value.nodeType()]
		switch t := g.Nodes[i].Value.task.(type) {
		case *kernelTask:
			label += "\n" + t.code.Symbol
		case *transferTask:
			if t.Pattern == nil {
				label += "\n" + c.letterOf(t.copy.From, t.From.At) + "to" + c.letterOf(t.copy.To, t.To.At)
			}
		case childTask:
			text.WriteString(c.describeGraph(t.hipGraph, handle))
		}
		fmt.Fprintf(&text, "node_%d [label=%q];\n", handle, label)
		for _, to := range c.nodeHandles(g.Nodes[i].Dependents) {
			fmt.Fprintf(&text, "node_%d -> node_%d;\n", handle, to)
		}
	}
	return fmt.Sprintf("subgraph cluster_%d {\n%s}\n", name, &text)
}

// letterOf says whether a side of a copy is an array, on the host or on a device.
func (c *call) letterOf(s abi.Side, at pointer) string {
	switch b := c.Holder(at); {
	case s.Array != 0:
		return "A"
	case b == nil, b.OnHost():
		return "H"
	}
	return "D"
}
