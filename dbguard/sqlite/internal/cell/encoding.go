package cell

import (
	"encoding/binary"
	"unicode/utf16"
	"unicode/utf8"
)

// Encoding is a database's text encoding, as PRAGMA encoding names it.
//
// Cells always hold UTF-8. An unpaired UTF-16 surrogate takes the three bytes
// that its number would have, so that it survives the round trip.
type Encoding string

// The encodings. The zero value acts as UTF8.
const (
	UTF8    Encoding = "UTF-8"
	UTF16LE Encoding = "UTF-16le"
	UTF16BE Encoding = "UTF-16be"
)

// Wide reports whether e is one of the UTF-16 encodings.
func (e Encoding) Wide() bool { return e == UTF16LE || e == UTF16BE }

type byteOrder interface {
	binary.ByteOrder
	binary.AppendByteOrder
}

func (e Encoding) order() byteOrder {
	if e == UTF16BE {
		return binary.BigEndian
	}
	return binary.LittleEndian
}

func (e Encoding) decode(stored []byte) []byte {
	if !e.Wide() {
		return stored
	}
	order, text := e.order(), make([]byte, 0, len(stored))
	for ; len(stored) >= 2; stored = stored[2:] {
		r := rune(order.Uint16(stored))
		if utf16.IsSurrogate(r) && len(stored) >= 4 {
			if pair := utf16.DecodeRune(r, rune(order.Uint16(stored[2:]))); pair != utf8.RuneError {
				r, stored = pair, stored[2:]
			}
		}
		if utf16.IsSurrogate(r) {
			text = append(text, 0xed, 0x80|byte(r>>6)&0x3f, 0x80|byte(r)&0x3f)
		} else {
			text = utf8.AppendRune(text, r)
		}
	}
	return text
}

// Append appends the text of a cell to dst as a database in this encoding stores it.
func (e Encoding) Append(dst, text []byte) []byte {
	if !e.Wide() {
		return append(dst, text...)
	}
	order := e.order()
	for len(text) > 0 {
		r, size := utf8.DecodeRune(text)
		if size == 1 && len(text) >= 3 && text[0] == 0xed {
			r, size = 0xd000|rune(text[1]&0x3f)<<6|rune(text[2]&0x3f), 3
		}
		if r > 0xffff {
			high, low := utf16.EncodeRune(r)
			dst, r = order.AppendUint16(dst, uint16(high)), low
		}
		dst, text = order.AppendUint16(dst, uint16(r)), text[size:]
	}
	return dst
}
