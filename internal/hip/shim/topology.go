package shim

import (
	"fmt"
	"strings"
)

// mostGPUs is the limit of --devices.
const mostGPUs = 16

// BusID is where a GPU sits on the PCI bus.
func BusID(ordinal int32) string { return fmt.Sprintf("0000:%02x:00.0", ordinal+1) }

// topology tells RCCL of the GPUs, with one xGMI link between every two. It passes over those that it has no rank on.
// Whatever this left out, RCCL would look up in /sys, and find the host's own device or take the link for a switch's.
func topology() string {
	const accelerator = "0x120000" // a class of PCI device
	var text strings.Builder
	text.WriteString("<system version=\"2\">\n<cpu numaid=\"0\">\n")
	for gpu := range int32(mostGPUs) {
		fmt.Fprintf(&text, `<pci busid=%q class=%q vendor="0x1002" device="0x0000" subsystem_vendor="0x1002" subsystem_device="0x0000"`, BusID(gpu), accelerator)
		text.WriteString(" link_speed=\"32.0 GT/s PCIe\" link_width=\"16\">\n<gpu>\n")
		for peer := range int32(mostGPUs) {
			if peer != gpu {
				fmt.Fprintf(&text, "<xgmi target=%q count=\"1\" tclass=%q/>\n", BusID(peer), accelerator)
			}
		}
		text.WriteString("</gpu>\n</pci>\n")
	}
	text.WriteString("</cpu>\n</system>\n")
	return text.String()
}
