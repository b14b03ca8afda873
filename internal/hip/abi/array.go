package abi

// ChannelFormat is hipChannelFormatDesc.
type ChannelFormat struct {
	Bits [4]int32
	Kind int32
}

// The kinds of a ChannelFormat.
const (
	signedChannel = iota
	unsignedChannel
	floatChannel
)

// ArrayFormat is hipArray_Format, and the number of channels that follows it.
type ArrayFormat struct{ Code, Channels uint32 }

type channel struct{ kind, bits int32 }

var channelOfCode = map[uint32]channel{
	0x01: {unsignedChannel, 8}, 0x02: {unsignedChannel, 16}, 0x03: {unsignedChannel, 32},
	0x08: {signedChannel, 8}, 0x09: {signedChannel, 16}, 0x0a: {signedChannel, 32},
	0x10: {floatChannel, 16}, 0x20: {floatChannel, 32},
}

// ElementBytes is zero for a format that no array can have.
func (f ArrayFormat) ElementBytes() uint64 {
	if f.Channels != 1 && f.Channels != 2 && f.Channels != 4 {
		return 0
	}
	return uint64(channelOfCode[f.Code].bits/8) * uint64(f.Channels)
}

// ByChannel says the same in the other structure.
func (f ArrayFormat) ByChannel() (c ChannelFormat) {
	for i := range min(f.Channels, uint32(len(c.Bits))) {
		c.Bits[i] = channelOfCode[f.Code].bits
	}
	c.Kind = channelOfCode[f.Code].kind
	return c
}

// ForArray undoes ByChannel. It is zero if no format gives these channels.
func (c ChannelFormat) ForArray() ArrayFormat {
	for code := range channelOfCode {
		for _, channels := range []uint32{1, 2, 4} {
			if f := (ArrayFormat{code, channels}); f.ByChannel() == c {
				return f
			}
		}
	}
	return ArrayFormat{}
}

// ArrayDescriptor2D is HIP_ARRAY_DESCRIPTOR.
type ArrayDescriptor2D struct {
	Width, Height uint64
	Format        ArrayFormat
}

// ArrayDescriptor is HIP_ARRAY3D_DESCRIPTOR. Its width is in elements, and a dimension that it lacks is zero.
type ArrayDescriptor struct {
	Extent
	Format ArrayFormat
	Flags  uint32
}

// The flags of an array that HIP accepts.
const (
	ArrayLayered = 1
	ArraySurface = 2
	ArrayGather  = 8
)

// Array is what a hipArray_t points to. The headers of HIP 5 let programs read it.
type Array struct {
	_        uint64
	Channels ChannelFormat
	_        uint32
	Size     Dim3
	Format   ArrayFormat
	_        [2]uint32
	Flags    uint32
}
