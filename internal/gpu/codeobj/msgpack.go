package codeobj

import (
	"bytes"
	"errors"

	"github.com/vmihailenco/msgpack/v5"
	"github.com/vmihailenco/msgpack/v5/msgpcode"
)

// unmarshal decodes the MessagePack value that starts some data. The decoder trusts the lengths of arrays and
// recurses without limit, so damage is looked for first.
func unmarshal(data []byte, value any) error {
	const maxDepth = 32
	if err := skipValue(msgpack.NewDecoder(bytes.NewReader(data)), maxDepth); err != nil {
		return err
	}
	return msgpack.Unmarshal(data, value)
}

func skipValue(d *msgpack.Decoder, depth int) error {
	code, err := d.PeekCode()
	count := 0
	switch {
	case err != nil:
	case depth == 0:
		err = errors.New("values nest too deep")
	case msgpcode.IsFixedArray(code), code == msgpcode.Array16, code == msgpcode.Array32:
		count, err = d.DecodeArrayLen()
	case msgpcode.IsFixedMap(code), code == msgpcode.Map16, code == msgpcode.Map32:
		count, err = d.DecodeMapLen()
		count *= 2
	default:
		err = d.Skip()
	}
	for ; count > 0 && err == nil; count-- {
		err = skipValue(d, depth-1)
	}
	return err
}
