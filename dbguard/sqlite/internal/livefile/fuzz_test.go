package livefile

import (
	"bytes"
	"encoding/binary"
	"slices"
	"testing"
)

// FuzzWAL damages a log of three commits, of which only those before the damage may count.
func FuzzWAL(f *testing.F) {
	const pageSize, frameSize = 512, 512 + frameHeaderSize
	order := binary.BigEndian
	var sum checksum
	sealed := func(to, covered []byte) []byte {
		sum.add(covered)
		return order.AppendUint32(order.AppendUint32(to, sum.a), sum.b)
	}
	sound := append(order.AppendUint64(order.AppendUint64(nil, walMagic<<32|3007000), pageSize<<32), "the salt"...)
	sound = sealed(sound, sound)
	for number := range uint64(6) {
		start, page := order.AppendUint64(nil, (number+1)<<32|number%2*(number+1)), bytes.Repeat([]byte{byte(number)}, pageSize)
		sound = append(sealed(slices.Concat(sound, start, []byte("the salt")), slices.Concat(start, page)), page...)
	}
	for at := 0; at < len(sound); at += 270 {
		f.Add(uint16(at), byte(at), uint16(len(sound)))
	}
	f.Fuzz(func(t *testing.T, at uint16, flip byte, length uint16) {
		log := bytes.Clone(sound[:max(walHeaderSize, min(int(length), len(sound)))])
		intact := len(log)
		if flip != 0 {
			intact = int(at) % len(log)
			log[intact] ^= flip
		}
		h, valid := parseWALHeader(string(log[:walHeaderSize]))
		if valid != (intact >= walHeaderSize) {
			t.Fatalf("the header is valid: %v", valid)
		} else if !valid {
			return
		}
		want := (intact - walHeaderSize) / frameSize &^ 1
		if offsets, size, end, err := committedPages(bytes.NewReader(log), h, func(string) int64 { return 0 }); err != nil || len(offsets) != want || int(size) != want || int(end.frames) != want {
			t.Errorf("got %d pages of %d after %d frames, want %d: %v", len(offsets), size, end.frames, want, err)
		}
	})
}
