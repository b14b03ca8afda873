package api

import (
	"cmp"
	"fmt"

	"github.com/wavecheck/wavecheck/internal/hip/abi"
	"github.com/wavecheck/wavecheck/internal/sim/memory"
)

// systemCalls are not HIP's: what RCCL asks ROCm's SMI library about the GPUs, and what the Python part tells us.
var systemCalls = calls{
	"rsmi_init":      func(*call) (uint64, error) { return smiStatus(nil) },
	"rsmi_shut_down": func(*call) (uint64, error) { return smiStatus(nil) },
	"rsmi_status_string": func(c *call, status uint32, result pointer) (uint64, error) {
		return smiStatus(put(c, result, c.constant([...]string{"success", "invalid arguments"}[min(status, 1)])))
	},
	"rsmi_version_get": func(c *call, result pointer) (uint64, error) {
		return smiStatus(put(c, result, smiVersion{major: 7, build: c.constant("wavecheck")}))
	},
	"rsmi_num_monitor_devices": func(c *call, result pointer) (uint64, error) {
		return smiStatus(put(c, result, uint32(len(c.devices))))
	},
	"rsmi_dev_pci_id_get": func(c *call, ordinal int32, result pointer) (uint64, error) {
		const busShift = 8
		return smiStatus(cmp.Or(only(c.deviceAt(ordinal)), put(c, result, uint64(c.gpu().properties(ordinal).PCIBusID)<<busShift)))
	},
	"rsmi_dev_firmware_version_get": func(c *call, ordinal int32, _ uint32, result pointer) (uint64, error) {
		const recent = 1000 // RCCL refuses old firmware
		return smiStatus(cmp.Or(only(c.deviceAt(ordinal)), put[uint64](c, result, recent)))
	},
	// Every two GPUs have one xGMI link between them.
	"rsmi_topo_get_link_type": func(c *call, from, to int32, hops, kind pointer) (uint64, error) {
		const xgmi = 2
		return smiStatus(cmp.Or(c.checkPeers(from, to), put[uint64](c, hops, 1), put[uint32](c, kind, xgmi)))
	},
	"rsmi_topo_get_link_weight": func(c *call, from, to int32, weight pointer) (uint64, error) {
		const oneHop = 15
		return smiStatus(cmp.Or(c.checkPeers(from, to), put[uint64](c, weight, oneHop)))
	},
	"rsmi_minmax_bandwidth_get": func(c *call, from, to int32, least, most pointer) (uint64, error) {
		const megabytesPerSecond = 50_000
		return smiStatus(cmp.Or(c.checkPeers(from, to), put[uint64](c, least, megabytesPerSecond), put[uint64](c, most, megabytesPerSecond)))
	},

	"wavecheckNameMemory":  (*call).nameMemory,
	"wavecheckWarn":        func(c *call, at pointer) error { return c.passText(at, c.Program.Warn) },
	"wavecheckRemoveAtEnd": func(c *call, at pointer) error { return c.passText(at, c.Program.RemoveAtEnd) },
}

func (c *call) passText(at pointer, to func(string)) error {
	text, err := c.text(at)
	if err == nil {
		to(text)
	}
	return err
}

type smiVersion struct {
	major, _, _ uint32
	build       pointer
}

func smiStatus(err error) (uint64, error) {
	const invalidArguments = 1
	if err != nil {
		return invalidArguments, nil
	}
	return 0, nil
}

// nameMemory makes reports show a block as an array of a kind of number: 'u', 'i' or 'f'.
func (c *call) nameMemory(at, nameAt pointer, kind byte, size uint64) error {
	name, err := c.text(nameAt)
	b := c.BlockAt(at)
	if err := cmp.Or(err, abi.Valid(b != nil && size > 0 && size <= 8)); err != nil {
		return err
	}
	notation := map[byte]memory.Notation{'i': memory.Signed, 'f': memory.Float}[kind]
	b.Name, b.Element = name, func(offset uint64) memory.Element {
		start := offset - offset%size
		return memory.Element{
			Name: fmt.Sprintf("%s[%d]", name, offset/size), Offset: start, Size: int(min(size, uint64(len(b.Bytes))-start)), Notation: notation,
		}
	}
	return nil
}
