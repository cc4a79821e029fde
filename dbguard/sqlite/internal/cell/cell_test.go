package cell

import (
	"bytes"
	"math"
	"testing"
)

func FuzzRoundTrip(f *testing.F) {
	f.Add([]byte("\\N\t\x00\xd8\xd8\x00\x3d\xd8\x42\xde\xfd\xff"), math.Float64bits(1e21))
	f.Add([]byte{}, uint64(1)<<63)
	f.Fuzz(func(t *testing.T, stored []byte, bits uint64) {
		for _, encoding := range []Encoding{UTF8, UTF16LE, UTF16BE} {
			if encoding.Wide() {
				stored = stored[:len(stored)&^1]
			}
			v, err := Decode(AppendText(nil, stored, encoding))
			if err != nil || v.Class != Text || !bytes.Equal(encoding.Append(nil, v.Bytes), stored) {
				t.Errorf("%s text %x became %+v, %v", encoding, stored, v, err)
			}
		}
		if number := math.Float64frombits(bits); !math.IsNaN(number) {
			if v, err := Decode(AppendReal(nil, number)); err != nil || v.Class != Real || math.Float64bits(v.Real) != bits {
				t.Errorf("%g became %+v, %v", number, v, err)
			}
		}
	})
}
