package matrix

import (
	"math/bits"
	"strings"
	"sync"
)

// transposes says where each transposing load puts an element. Its new lane and its new item are made of bits of
// the lane that loaded it (l) and of its position in that lane's bytes (e), lowest first.
var transposes = []struct {
	names      string
	bits       int
	lane, item string
}{
	{"ds_load_b64_tr_b16", 16, "e0 e1 l0 l1 l4 l5", "l2 l3"},
	{"ds_load_b64_tr_b8", 8, "e0 e1 e2 l0 l4 l5", "l1 l2 l3"},
	{"ds_load_b96_tr_b6", 6, "e0 e1 e2 e3 l4 l5", "l0 l1 l2 l3"},
	{"ds_load_b64_tr_b4", 4, "e0 e1 e2 e3 l4 l5", "l0 l1 l2 l3"},
	{"global_load_tr_b128 global_load_tr16_b128 ds_load_tr16_b128", 16, "e0 e1 e2 l3 l4", "l0 l1 l2"},
	{"global_load_tr_b64 global_load_tr8_b64 ds_load_tr8_b64", 8, "e0 e1 e2 l2 l4", "l0 l1 l3"},
	{"global_load_tr6_b96 ds_load_tr6_b96", 6, "e0 e1 e2 e3 l2", "l0 l1 l3 l4"},
	{"global_load_tr4_b64 ds_load_tr4_b64", 4, "e0 e1 e2 e3 l3", "l0 l1 l2 l4"},
}

// Transpose is the shuffle of one transposing load.
type Transpose struct {
	Loading  uint64 // the lanes whose addresses count
	bits     int
	elements int     // that each of those lanes loads
	lanes    int     // of the wave
	to       []place // by lane and element
}

type place struct{ lane, bit uint8 }

type transposeKey struct {
	name  string
	lanes int
}

var knownTransposes = sync.OnceValue(func() map[transposeKey]*Transpose {
	known := map[transposeKey]*Transpose{}
	for _, t := range transposes {
		for name := range strings.FieldsSeq(t.names) {
			for _, lanes := range []int{32, 64} {
				if lane := strings.Fields(t.lane); 1<<len(lane) <= lanes {
					known[transposeKey{name, lanes}] = newTranspose(t.bits, lanes, lane, strings.Fields(t.item))
				}
			}
		}
	}
	return known
})

// TransposeOf returns the shuffle of an operation in a wave of so many lanes, or nil.
func TransposeOf(name string, lanes int) *Transpose {
	return knownTransposes()[transposeKey{name, lanes}]
}

func newTranspose(elementBits, lanes int, lane, item []string) *Transpose {
	loading := 1 << len(lane)
	t := &Transpose{Loading: 1<<loading - 1, bits: elementBits, elements: 1 << len(item), lanes: lanes}
	if last := len(item) - 1; loading < lanes { // the later half of the items goes to the upper lanes
		lane, item = append(lane, item[last]), item[:last]
	}
	for l := range loading {
		for e := range t.elements {
			gather := func(sources []string) (n int) {
				for i, source := range sources {
					n |= map[byte]int{'l': l, 'e': e}[source[0]] >> (source[1] - '0') & 1 << i
				}
				return n
			}
			t.to = append(t.to, place{uint8(gather(lane)), uint8(gather(item) * elementBits)})
		}
	}
	return t
}

// Scatter puts some bytes that one lane has loaded, from an offset on, in their places in the registers.
func (t *Transpose) Scatter(registers []uint32, lane, offset int, data []byte) {
	places := t.to[lane*t.elements:][:t.elements]
	if t.bits == 16 && (offset|len(data))%2 == 0 {
		for i, to := range places[offset/2:][:len(data)/2] {
			word, shift := &registers[int(to.bit/32)*t.lanes+int(to.lane)], to.bit%32
			*word = *word&^(0xffff<<shift) | (uint32(data[2*i])|uint32(data[2*i+1])<<8)<<shift
		}
		return
	}
	// A piece of this many bits never straddles an element, a byte or a word.
	step := 1 << bits.TrailingZeros(uint(t.bits|8))
	mask := uint32(1)<<step - 1
	for at := 0; at < 8*len(data); at += step {
		from := 8*offset + at
		to := places[from/t.bits]
		bit := int(to.bit) + from%t.bits
		word := &registers[bit/32*t.lanes+int(to.lane)]
		*word = *word&^(mask<<(bit%32)) | uint32(data[at/8])>>(at%8)&mask<<(bit%32)
	}
}
