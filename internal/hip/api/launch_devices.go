package api

import (
	"cmp"
	"slices"

	"github.com/wavecheck/wavecheck/internal/hip/abi"
	"github.com/wavecheck/wavecheck/internal/hip/queue"
	"github.com/wavecheck/wavecheck/internal/sim/plan"
)

func requestOf(p abi.LaunchParameters) launchRequest {
	return launchRequest{configuration: shaped(p.Grid, p.Block, p.SharedBytes, p.Stream), function: p.Function, arguments: p.Arguments}
}

func moduleRequestOf(p abi.ModuleLaunchParameters) launchRequest {
	return launchRequest{configuration: shaped(p.Grid, p.Block, uint64(p.SharedBytes), p.Stream), function: p.Function, arguments: p.Arguments}
}

// launchingOnDevices makes a call that takes one launch for each of several devices.
func launchingOnDevices[T any](request func(T) launchRequest) any {
	return func(c *call, list pointer, devices int32, flags uint32) error {
		if devices < 1 || int(devices) > len(c.devices) || flags > abi.NoPreSync|abi.NoPostSync {
			return abi.InvalidValue
		}
		parameters, err := getAll[T](c, list, uint64(devices))
		if err != nil {
			return err
		}
		var requests []launchRequest
		for _, p := range parameters {
			requests = append(requests, request(p))
		}
		return c.launchOnDevices(requests, flags)
	}
}

func (c *call) launchOnDevices(all []launchRequest, flags uint32) error {
	streams, err := c.streamsApart(all)
	barrier, barrierErr := c.gridsBarrier()
	if err := cmp.Or(err, barrierErr); err != nil {
		return err
	}
	awaitUnless := func(flag uint32) (err error) {
		for i := 0; i < len(streams) && err == nil && flags&flag == 0; i++ {
			err = c.Await(streams[i].Last())
		}
		return err
	}
	total := uint64(0)
	for i := range all {
		all[i].cooperative = c.cooperative()
		all[i].grids = &plan.Grids{Barrier: barrier, Index: uint32(i), Count: uint32(len(all)), ThreadsBefore: total}
		total += abi.Product(count(all[i].grid), count(all[i].block))
	}
	err = awaitUnless(abi.NoPreSync)
	for i := 0; i < len(all) && err == nil; i++ {
		all[i].grids.AllThreads = total
		err = c.launch(all[i])
	}
	if err != nil {
		return err
	}
	return awaitUnless(abi.NoPostSync)
}

// streamsApart returns the streams of some launches, each of which must be one that was made for a device of its own.
func (c *call) streamsApart(all []launchRequest) (streams []*queue.Stream, err error) {
	for _, r := range all {
		s, err := c.streams.find(r.stream)
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(streams, func(other *queue.Stream) bool { return other.Device == s.Device }) {
			return nil, abi.InvalidDevice
		}
		streams = append(streams, s)
	}
	return streams, nil
}
