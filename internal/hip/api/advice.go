package api

import (
	"cmp"
	"slices"

	"github.com/wavecheck/wavecheck/internal/gpu/target"
	"github.com/wavecheck/wavecheck/internal/hip/abi"
	"github.com/wavecheck/wavecheck/internal/hip/heap"
)

// pageAdvice is what the program has said of one page. Managed memory never moves here, so it is only remembered.
type pageAdvice struct {
	readMostly              bool
	preferred, lastPrefetch int8   // devices
	accessedBy              uint32 // a bit for the host, and then one for each device
}

var adviceCalls = calls{
	"hipMemPrefetchAsync": (*call).prefetch,
	"hipMemPrefetchAsync_v2": func(c *call, at pointer, size, location uint64, flags uint32, stream pointer) error {
		if flags != 0 {
			return abi.InvalidValue
		}
		return c.prefetch(at, size, ordinalOf(location), stream)
	},
	"hipMemAdvise": (*call).advise,
	"hipMemAdvise_v2": func(c *call, at pointer, size uint64, advice int32, location uint64) error {
		return c.advise(at, size, advice, ordinalOf(location))
	},
	"hipMemRangeGetAttribute":  (*call).rangeAttribute,
	"hipMemRangeGetAttributes": (*call).rangeAttributes,
	"hipStreamAttachMemAsync":  (*call).attach,
}

// ordinalOf takes a hipMemLocation by value.
func ordinalOf(location uint64) int32 {
	switch int32(location) {
	case abi.OnDevice:
		return int32(location >> 32)
	case abi.OnHost, abi.OnHostNode, abi.OnNearestHostNode:
		return abi.HostDevice
	}
	return abi.NoDevice
}

// adviceOn returns that of each page of a range. The program's own memory has none that lasts.
func (c *call) adviceOn(at pointer, size uint64) ([]pageAdvice, error) {
	if err := cmp.Or(abi.Valid(size > 0), c.CheckRange(at, size)); err != nil {
		return nil, err
	}
	none := []pageAdvice{{preferred: abi.NoDevice, lastPrefetch: abi.NoDevice}}
	b := c.Holder(at)
	if b == nil || size > b.End()-at || c.BlockAt(b.Base) == nil {
		return none, nil
	}
	page := func(at pointer) uint64 { return at/heap.PageBytes - b.Base/heap.PageBytes }
	notes := c.noteOn(b)
	if notes.advice == nil {
		notes.advice = slices.Repeat(none, int(page(b.End()-1)+1))
	}
	return notes.advice[page(at) : page(at+size-1)+1], nil
}

func (c *call) checkDeviceOrHost(ordinal int32) error {
	if ordinal == abi.HostDevice {
		return nil
	}
	return only(c.deviceAt(ordinal))
}

func (c *call) prefetch(at pointer, size uint64, ordinal int32, stream pointer) error {
	pages, err := c.adviceOn(at, size)
	if err := cmp.Or(err, only(c.stream(stream)), c.checkDeviceOrHost(ordinal)); err != nil {
		return err
	}
	if c.Holder(at) == nil && ordinal != abi.HostDevice && !c.pages() {
		return abi.NotSupported
	}
	for i := range pages {
		pages[i].lastPrefetch = int8(ordinal)
	}
	return nil
}

func (c *call) advise(at pointer, size uint64, advice, ordinal int32) error {
	if err := c.checkDeviceOrHost(ordinal); err != nil && advice > abi.UnsetReadMostly {
		return err
	}
	pages, err := c.adviceOn(at, size)
	if err != nil {
		return err
	}
	for i := range pages {
		switch p := &pages[i]; advice {
		case abi.SetReadMostly, abi.UnsetReadMostly:
			p.readMostly = advice == abi.SetReadMostly
		case abi.SetPreferredLocation:
			p.preferred = int8(ordinal)
		case abi.UnsetPreferredLocation:
			p.preferred = abi.NoDevice
		case abi.SetAccessedBy:
			p.accessedBy |= 1 << (ordinal + 1)
		case abi.UnsetAccessedBy:
			p.accessedBy &^= 1 << (ordinal + 1)
		case abi.SetCoarseGrain, abi.UnsetCoarseGrain:
			return c.changeGrain(at, size, advice == abi.SetCoarseGrain)
		default:
			return abi.InvalidValue
		}
	}
	return nil
}

func (c *call) changeGrain(at pointer, size uint64, coarse bool) error {
	b := c.BlockAt(at)
	if !b.OnHost() || size != uint64(len(b.Bytes)) {
		return c.lacks("a change of coherence for anything but a whole managed allocation")
	}
	b.Kind = hostKind(coarse)
	return c.AwaitAll()
}

// common returns what all pages agree on.
func common(pages []pageAdvice) pageAdvice {
	all := pages[0]
	for _, p := range pages {
		all.readMostly, all.accessedBy = all.readMostly && p.readMostly, all.accessedBy&p.accessedBy
		if p.preferred != all.preferred {
			all.preferred = abi.NoDevice
		}
		if p.lastPrefetch != all.lastPrefetch {
			all.lastPrefetch = abi.NoDevice
		}
	}
	return all
}

func (c *call) rangeAttribute(result pointer, resultBytes uint64, attribute int32, at pointer, size uint64) error {
	pages, err := c.adviceOn(at, size)
	b := c.Holder(at)
	if err != nil || b == nil || resultBytes == 0 || resultBytes%4 != 0 || resultBytes != 4 && attribute != abi.RangeAccessedBy {
		return abi.InvalidValue
	}
	switch all := common(pages); {
	case attribute == abi.RangeCoherency:
		return put(c, result, flag(b.Kind == target.Coarse || b.Kind == target.HostCoarse))
	case b.Class != abi.ManagedMemory:
	case attribute == abi.RangeReadMostly:
		return put(c, result, flag(all.readMostly))
	case attribute == abi.RangePreferredLocation:
		return put(c, result, int32(all.preferred))
	case attribute == abi.RangeLastPrefetch:
		return put(c, result, int32(all.lastPrefetch))
	case attribute == abi.RangeAccessedBy:
		return putAll(c, result, c.listDevices(all.accessedBy, min(resultBytes/4, mostListed)))
	}
	return abi.InvalidValue
}

// listDevices fills some places with the devices of a mask, and then the host.
func (c *call) listDevices(mask uint32, places uint64) (list []int32) {
	for ordinal := range int32(len(c.devices)) {
		if mask>>(ordinal+1)&1 != 0 {
			list = append(list, ordinal)
		}
	}
	if mask&1 != 0 {
		list = append(list, abi.HostDevice)
	}
	return append(list, slices.Repeat([]int32{abi.NoDevice}, int(places))...)[:places]
}

func (c *call) rangeAttributes(resultList, sizeList, attributeList pointer, count uint64, at pointer, size uint64) error {
	results, resultsErr := getAll[pointer](c, resultList, count)
	sizes, sizesErr := getAll[uint64](c, sizeList, count)
	attributes, err := getAll[int32](c, attributeList, count)
	err = cmp.Or(err, resultsErr, sizesErr, abi.Valid(count > 0))
	for i := 0; i < len(attributes) && err == nil; i++ {
		err = c.rangeAttribute(results[i], sizes[i], attributes[i], at, size)
	}
	return err
}

func (c *call) attach(stream, at pointer, size uint64, flags uint32) error {
	if err := cmp.Or(abi.Valid(at != 0), only(c.stream(stream))); err != nil {
		return err
	}
	if flags != abi.AttachGlobal && flags != abi.AttachHost && (flags != abi.AttachSingle || stream == 0) {
		return abi.InvalidValue
	}
	if b := c.Holder(at); b != nil {
		return abi.Valid(!b.OnHost() || size == 0 || size == uint64(len(b.Bytes)))
	}
	return abi.Valid(c.pages() && size > 0)
}
