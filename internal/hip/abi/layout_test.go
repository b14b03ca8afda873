package abi_test

import (
	"reflect"
	"slices"
	"testing"
	"unsafe"

	"github.com/wavecheck/wavecheck/internal/hip/abi"
)

// The programs in testdata are built with the headers of HIP 5. These numbers are those of HIP 7.2's.
func TestLayoutOfNewProperties(t *testing.T) {
	var p abi.Properties
	got := []uintptr{
		unsafe.Offsetof(p.TotalGlobalMem), unsafe.Offsetof(p.MultiProcessorCount), unsafe.Offsetof(p.ConcurrentKernels),
		unsafe.Offsetof(p.CooperativeLaunch), unsafe.Offsetof(p.MemoryPoolsSupported), unsafe.Offsetof(p.GCNArchName), unsafe.Sizeof(p),
	}
	if want := []uintptr{288, 388, 576, 688, 744, 1160, 1472}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestLayoutOfStructures(t *testing.T) {
	for _, c := range []struct {
		value        any
		field        string
		offset, size uintptr
	}{
		{abi.KernelParameters{}, "SharedBytes", 56, 64},
		{abi.FillParameters{}, "Width", 40, 48},
		{abi.AllocateParameters{}, "Address", 112, 120},
		{abi.BatchParameters{}, "Flags", 24, 32},
		{abi.InstantiateParameters{}, "Stream", 24, 32},
		{abi.PhysicalProperties{}, "Flags", 24, 32},
		{abi.PeerCopy3D{}, "Extent", 144, 168},
		{abi.DriverCopy2D{}, "Height", 120, 128},
		{abi.DriverCopy3D{}, "Extent", 160, 184},
		{abi.BatchCopy3D{}, "Extent", 80, 112},
		{abi.LaunchConfiguration{}, "AttributeCount", 48, 56},
		{abi.DriverLaunchConfiguration{}, "AttributeCount", 48, 56},
		{abi.ModuleLaunchParameters{}, "Arguments", 48, 56},
		{abi.LaunchAttribute{}, "Value", 8, 72},
		{abi.ValueOperation{}, "Condition", 24, 48},
		{abi.ArrayDescriptor{}, "Flags", 32, 40},
		{abi.Array{}, "Flags", 60, 64},
		{abi.AccessWindow{}, "Size", 24, 32},
		{abi.Properties{}, "MaxTexture3D", 456, 1472},
		{abi.Properties{}, "PageableMemoryAccess", 672, 1472},
	} {
		structure := reflect.TypeOf(c.value)
		if field, _ := structure.FieldByName(c.field); field.Offset != c.offset || structure.Size() != c.size {
			t.Errorf("%v has %d bytes and %s at %d, want %d and %d", structure, structure.Size(), c.field, field.Offset, c.size, c.offset)
		}
	}
}
