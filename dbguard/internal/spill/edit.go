package spill

import (
	"encoding/binary"

	"uhoh/dbguard/internal/rows"
)

// edit makes a value out of the one before it. A feed tells an update as the row before and then after, so this nearly halves its list.
type edit struct {
	// head and tail count the bytes that stay at both ends.
	head, tail int
	middle     []byte
}

// editFields is the size of head and tail. They fit, since a base is shorter than listBuffer.
const editFields = 8

// editOf reports whether the edit is much shorter than value.
func editOf(base, value []byte) (e edit, pays bool) {
	e.head = rows.CommonPrefix(base, value)
	e.tail = rows.CommonSuffix(base[e.head:], value[e.head:])
	e.middle = value[e.head : len(value)-e.tail]
	return e, e.size() < len(value)/2
}

func (e edit) size() int { return editFields + len(e.middle) }

func (e edit) append(dst []byte) []byte {
	le := binary.LittleEndian
	return append(le.AppendUint32(le.AppendUint32(dst, uint32(e.head)), uint32(e.tail)), e.middle...)
}

func applyEdit(dst, base, encoded []byte) []byte {
	head, tail := binary.LittleEndian.Uint32(encoded), binary.LittleEndian.Uint32(encoded[4:])
	return append(append(append(dst, base[:head]...), encoded[editFields:]...), base[len(base)-int(tail):]...)
}
