package api

import (
	"cmp"

	"github.com/wavecheck/wavecheck/internal/hip/abi"
	"github.com/wavecheck/wavecheck/internal/hip/heap"
)

var peerCalls = calls{
	"hipDeviceCanAccessPeer": func(c *call, result pointer, ordinal, peer int32) error {
		return cmp.Or(only(c.deviceAt(ordinal)), only(c.deviceAt(peer)), put(c, result, flag(ordinal != peer)))
	},
	"hipDeviceEnablePeerAccess":  (*call).enablePeer,
	"hipDeviceDisablePeerAccess": (*call).disablePeer,
	"hipDeviceGetP2PAttribute": func(c *call, result pointer, attribute uint32, ordinal, peer int32) error {
		answers := []int32{0, 1, 1, 0} // rank, access, atomics, arrays
		if err := cmp.Or(c.checkPeers(ordinal, peer), abi.Valid(int(attribute) < len(answers))); err != nil {
			return err
		}
		return put(c, result, answers[attribute])
	},
	"hipExtGetLinkTypeAndHopCount": func(c *call, ordinal, peer int32, link, hops pointer) error {
		const xgmi = 4
		return cmp.Or(abi.Valid(ordinal != peer && min(ordinal, peer) >= 0), c.checkPeers(ordinal, peer), put[uint32](c, link, xgmi), put[uint32](c, hops, 1))
	},
}

func (p *Runtime) checkPeers(ordinal, peer int32) error {
	if ordinal == peer {
		return abi.InvalidDevice
	}
	return cmp.Or(only(p.deviceAt(ordinal)), only(p.deviceAt(peer)))
}

func (c *call) enablePeer(peer int32, flags uint32) error {
	if err := cmp.Or(abi.Valid(flags == 0), c.checkPeers(int32(c.device), peer)); err != nil {
		return err
	}
	if c.devices[peer].reachedBy>>c.device&1 != 0 {
		return abi.PeerAccessAlreadyEnabled
	}
	c.devices[peer].reachedBy |= 1 << c.device
	c.widenAccess()
	return nil
}

// disablePeer leaves what is already mapped, as HIP's does.
func (c *call) disablePeer(peer int32) error {
	if err := c.checkPeers(int32(c.device), peer); err != nil {
		return err
	}
	if c.devices[peer].reachedBy>>c.device&1 == 0 {
		return abi.PeerAccessNotEnabled
	}
	c.devices[peer].reachedBy &^= 1 << c.device
	return nil
}

// barredFrom returns the devices whose kernels cannot reach a block that is allocated now.
func (p *Runtime) barredFrom(b *heap.Block) uint32 {
	if b.OnHost() {
		return 0
	}
	notes := p.notesOn(b)
	reach := 1<<b.Home | p.devices[b.Home].reachedBy | notes.granted
	if notes.pool != nil {
		reach |= notes.pool.granted()
	}
	return ^reach
}

// widenAccess gives what has just been granted to the blocks that exist. Those that not even their own GPU reaches stay so.
func (p *Runtime) widenAccess() {
	for _, a := range p.Space.All() {
		if b := p.BlockAt(a.Base); b != nil && a.HeldBy(p.Own) && !b.Mapped() && b.Barred != everyDevice {
			b.Barred &= p.barredFrom(b)
		}
	}
}
