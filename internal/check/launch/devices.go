package launch

import (
	"fmt"
	"strconv"
)

// What may stand in place of a GPU's number. The last two count from the GPU in hand, round a ring.
const (
	anyDevice = -1 - iota // none was named
	eachDevice
	nextDevice
	previousDevice
)

var deviceWords = map[string]int{"each": eachDevice, "next": nextDevice, "prev": previousDevice}

func deviceText(device int) string {
	for word, meaning := range deviceWords {
		if meaning == device {
			return word
		}
	}
	return strconv.Itoa(device)
}

func parseDevice(text string) (int, error) {
	if text == "each" {
		return eachDevice, nil
	}
	return between(0, maxDevices-1)(text)
}

// every returns the GPUs that a number, or each, stands for.
func (n *namespace) every(device int) []int {
	if device != eachDevice {
		return []int{device}
	}
	all := make([]int, n.devices)
	for i := range all {
		all[i] = i
	}
	return all
}

// deviceOf returns the GPU whose copy a place means, seen from another.
func (n *namespace) deviceOf(p place, from int) (int, error) {
	switch p.device {
	case anyDevice:
		return from, nil
	case nextDevice:
		return (from + 1) % n.devices, nil
	case previousDevice:
		return (from + n.devices - 1) % n.devices, nil
	case eachDevice:
		return 0, fmt.Errorf("expected one GPU's copy, found %s", p)
	}
	return p.device, n.checkDevice(p.device)
}

func copyName(buffer string, device int) string { return buffer + "@" + strconv.Itoa(device) }

func (n *namespace) isOnEach(buffer string) bool { return n.buffers[copyName(buffer, 0)].Type != nil }

// copies is the value of NAME@each: a pointer to every GPU's copy.
func (n *namespace) copies(p place) (pointers list) {
	for _, p.device = range n.every(eachDevice) {
		pointers.items = append(pointers.items, p)
	}
	return pointers
}

// forEach resolves the subject of a statement, for every GPU in turn if it names all copies.
// The encoder then takes that GPU for the one in hand.
func (n *namespace) forEach(p place, do func(region, *encoder) error) error {
	repeated, devices := p.device == eachDevice || p.device == anyDevice && n.isOnEach(p.name), []int{0}
	if repeated {
		devices = n.every(eachDevice)
	}
	for _, device := range devices {
		if repeated {
			p.device = device
		}
		r, err := n.resolve(p, device)
		if err == nil {
			err = do(r, &encoder{names: n, device: device, hasDevice: repeated})
		}
		if err != nil {
			return err
		}
	}
	return nil
}
