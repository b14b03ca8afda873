// Package hostcall answers the requests that ROCm's device library sends to the host: printf and malloc.
package hostcall

import (
	"encoding/binary"
	"math/bits"
)

// The buffer starts with these words. Packets are on a free or a ready stack, named by tagged indices.
const (
	headersAt = 8 * iota
	payloadsAt
	doorbellAt
	freeStackAt
	readyStackAt
	indexMaskAt
)

// A packet's header.
const (
	nextAt      = 0
	lanesAt     = 8
	serviceAt   = 16
	controlAt   = 20
	headerBytes = 24
)

const (
	slotBytes    = 64 // one lane's share of a payload
	payloadBytes = 64 * slotBytes
	signalOffset = 128 // the doorbell: with no mailbox, ringing it raises no interrupt
	headerOffset = 256
)

const (
	servicePrint  = 2
	serviceMemory = 3
)

var order = binary.LittleEndian

// Host is what the services need of the runtime.
type Host interface {
	Print(text []byte, toStderr bool) error
	// Allocate returns device memory that is aligned to 2 MiB, or zero.
	Allocate(size uint64) uint64
	Free(address uint64) error
	// Lacks returns the error for a service that is not offered.
	Lacks(service uint32) error
}

// Buffer is the memory through which waves call the host.
type Buffer struct {
	bytes    []byte
	packets  uint64
	messages messages
}

// Size is the size of a buffer for a number of waves. The library assumes that it never runs out of packets.
func Size(waves int) uint64 { return headerOffset + packetsFor(waves)*(headerBytes+payloadBytes) }

func packetsFor(waves int) uint64 { return 1 << bits.Len(uint(waves)) }

// New lays a buffer out in zeroed bytes that the device sees at base.
func New(bytes []byte, base uint64, waves int) *Buffer {
	b := &Buffer{bytes: bytes, packets: packetsFor(waves), messages: messages{open: map[uint64][]uint64{}}}
	order.PutUint64(bytes[headersAt:], base+headerOffset)
	order.PutUint64(bytes[payloadsAt:], base+headerOffset+b.packets*headerBytes)
	order.PutUint64(bytes[doorbellAt:], base+signalOffset)
	order.PutUint64(bytes[indexMaskAt:], b.packets-1)
	// Every link has a tag, since a zero ends the stack.
	order.PutUint64(bytes[freeStackAt:], b.packets)
	for index := range b.packets - 1 {
		order.PutUint64(b.header(index)[nextAt:], b.packets+index+1)
	}
	return b
}

func (b *Buffer) header(link uint64) []byte {
	return b.bytes[headerOffset+link%b.packets*headerBytes:]
}

func (b *Buffer) slot(link uint64, lane int) []byte {
	return b.bytes[headerOffset+b.packets*headerBytes+link%b.packets*payloadBytes:][lane*slotBytes:]
}

// Serve answers the packets that are ready, and reports whether there were any.
func (b *Buffer) Serve(host Host) (bool, error) {
	link := order.Uint64(b.bytes[readyStackAt:])
	if link == 0 {
		return false, nil
	}
	order.PutUint64(b.bytes[readyStackAt:], 0)
	// The bound matters only if a kernel has overwritten the links.
	for left := b.packets; link != 0 && left > 0; left-- {
		header := b.header(link)
		for lanes := order.Uint64(header[lanesAt:]); lanes != 0; lanes &= lanes - 1 {
			if err := b.answer(host, order.Uint32(header[serviceAt:]), b.slot(link, bits.TrailingZeros64(lanes))); err != nil {
				return true, err
			}
		}
		order.PutUint32(header[controlAt:], 0)
		link = order.Uint64(header[nextAt:])
	}
	return true, nil
}

func (b *Buffer) answer(host Host, service uint32, slot []byte) error {
	first := order.Uint64(slot)
	switch {
	case service == servicePrint:
		return b.messages.receive(host, slot)
	case service != serviceMemory:
		return host.Lacks(service)
	case first == 0:
		order.PutUint64(slot, host.Allocate(order.Uint64(slot[8:])))
		return nil
	}
	return host.Free(first)
}

// messages joins the pieces of each printf. A piece is a descriptor and up to seven words.
type messages struct {
	open   map[uint64][]uint64
	lastID uint64
}

// The parts of a descriptor.
const (
	begins      = 1
	ends        = 2
	lengthShift = 5
	idShift     = 8
)

func (m *messages) receive(host Host, slot []byte) error {
	descriptor := order.Uint64(slot)
	if descriptor&begins != 0 {
		m.lastID++
		descriptor = m.lastID<<idShift | descriptor&(1<<idShift-1)&^begins
	}
	id := descriptor >> idShift
	words := m.open[id]
	for i := range descriptor >> lengthShift & 7 {
		words = append(words, order.Uint64(slot[8+8*i:]))
	}
	if descriptor&ends == 0 || len(words) == 0 {
		m.open[id] = words
		order.PutUint64(slot, descriptor)
		return nil
	}
	delete(m.open, id)
	text := format(words[1:])
	order.PutUint64(slot, uint64(len(text)))
	return host.Print(text, words[0]&1 != 0)
}
