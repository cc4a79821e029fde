package binlog

import "time"

// wholeSeconds is the size of a value before its fraction.
var wholeSeconds = map[Type]int{TypeTime: 3, TypeTimestamp: 4, TypeDatetime: 5}

// AppendTime prints a date or time of c as the server does in UTC.
func (c Column) AppendTime(dst, value []byte) []byte {
	if c.Type == TypeDate {
		n := littleEndian(value)
		return appendDate(dst, n>>9, n>>5&15, n&31)
	}
	fractionBytes := (c.Scale + 1) / 2
	// But for a timestamp, whole and fraction are one number, shifted so that it is never negative.
	n := bigEndian(value)
	if zero := uint64(1) << (8*len(value) - 1); c.Type != TypeTimestamp && n < zero {
		dst, n = append(dst, '-'), zero-n
	} else if c.Type != TypeTimestamp {
		n -= zero
	}
	whole, fraction := n>>(8*fractionBytes), n&(1<<(8*fractionBytes)-1)
	switch {
	case c.Type == TypeTime:
		dst = appendClock(dst, whole)
	case c.Type == TypeDatetime, n == 0:
		dst = appendClock(append(appendPackedDate(dst, whole), ' '), whole&clockMask)
	default:
		dst = time.Unix(int64(whole), 0).UTC().AppendFormat(dst, time.DateTime)
	}
	if c.Scale%2 == 1 {
		fraction /= 10
	}
	if c.Scale > 0 {
		dst = appendPadded(append(dst, '.'), fraction, c.Scale)
	}
	return dst
}

const (
	clockBits = 17
	clockMask = 1<<clockBits - 1
)

func appendPackedDate(dst []byte, datetime uint64) []byte {
	date := datetime >> clockBits
	return appendDate(dst, date>>5/13, date>>5%13, date&31)
}

func appendDate(dst []byte, year, month, day uint64) []byte {
	return appendTwo(appendTwo(appendPadded(appendPadded(dst, year/100, 2), year%100, 2), '-', month), '-', day)
}

func appendClock(dst []byte, clock uint64) []byte {
	return appendTwo(appendTwo(appendPadded(dst, clock>>12, 2), ':', clock>>6&63), ':', clock&63)
}

// appendTwo appends a separator and a number below 100.
func appendTwo(dst []byte, separator byte, n uint64) []byte {
	return append(dst, separator, '0'+byte(n/10), '0'+byte(n%10))
}
