package api

import (
	"github.com/wavecheck/wavecheck/internal/hip/abi"
	"github.com/wavecheck/wavecheck/internal/hip/shim"
)

// counted lasts as long as the program or a graph holds a reference to it.
type counted struct {
	id         pointer
	references int
	destroy    func(*call) error
}

func (o *counted) release(c *call, count int) error {
	if o.references -= count; o.references > 0 || count == 0 {
		return nil
	}
	return o.destroy(c)
}

func (g *hipGraph) hold(o *counted, count int) {
	o.references += count
	g.holds[o] += count
}

// HIP answers with success to a call on an object that is gone, or that releases more than there is.
var userObjectCalls = calls{
	"hipUserObjectCreate": (*call).createUserObject,
	"hipUserObjectRetain": func(c *call, handle pointer, count int32) error {
		if o := c.userObjects[handle]; o != nil && count > 0 {
			o.references += int(count)
		}
		return abi.Valid(handle != 0 && count > 0)
	},
	"hipUserObjectRelease": func(c *call, handle pointer, count int32) error {
		if o := c.userObjects[handle]; o != nil && count > 0 && int(count) <= o.references {
			return o.release(c, int(count))
		}
		return abi.Valid(handle != 0 && count > 0)
	},
	"hipGraphRetainUserObject":  (*call).retainInGraph,
	"hipGraphReleaseUserObject": (*call).releaseInGraph,
}

func (c *call) createUserObject(result, data, destructor pointer, references int32, flags uint32) error {
	const noDestructorSync = 1
	if result == 0 || destructor == 0 || references <= 0 || flags != noDestructorSync {
		return abi.InvalidValue
	}
	o := &counted{references: int(references)}
	o.id = c.userObjects.add(c.Runtime, o)
	o.destroy = func(c *call) error {
		if _, err := c.userObjects.remove(o.id); err != nil {
			return nil // the program has released a graph's references too
		}
		return only(c.Program.Command(shim.Call(destructor, data)))
	}
	return put(c, result, o.id)
}

func (c *call) retainInGraph(graphHandle, handle pointer, count int32, flags uint32) error {
	const move = 1
	g, o := c.graphs[graphHandle], c.userObjects[handle]
	if g == nil || handle == 0 || count <= 0 || flags > move {
		return abi.InvalidValue
	}
	if o != nil {
		g.hold(o, int(count))
		o.references -= int(count) * int(flags)
	}
	return nil
}

func (c *call) releaseInGraph(graphHandle, handle pointer, count int32) error {
	g, o := c.graphs[graphHandle], c.userObjects[handle]
	if g == nil || handle == 0 || count <= 0 {
		return abi.InvalidValue
	}
	if g.holds[o] < int(count) {
		return nil
	}
	g.holds[o] -= int(count)
	return o.release(c, int(count))
}
