// Package spill holds and sorts more records than fit in memory.
//
// What goes to disk is encrypted with a key that exists only in this process,
// so a crash leaves no rows behind in plain text.
package spill

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
)

const (
	// listBuffer is how much of a list stays in memory.
	listBuffer = 256 << 10
	readBuffer = 64 << 10
)

// Dir returns the folder for files. It is not called while all fits in memory.
type Dir func() (string, error)

// List keeps records, each a key and a value, in the order they were added.
type List struct {
	dir   Dir
	tail  []byte
	file  *file
	count int64
	// base is the last record's value, if that lies whole in tail.
	base []byte
	// edited is room that Each uses again.
	edited []byte
}

// NewList returns an empty list.
func NewList(dir Dir) *List { return &List{dir: dir} }

// Len counts the records.
func (l *List) Len() int64 { return l.count }

// Add copies a record to the end of the list. It is the sizes of key and value, and then both.
// The low bit of the first size says that an edit stands for the value.
func (l *List) Add(key, value []byte) error {
	if e, pays := editOf(l.base, value); pays {
		l.tail = binary.AppendUvarint(binary.AppendUvarint(l.tail, uint64(len(key)<<1|1)), uint64(e.size()))
		l.tail, l.base = e.append(append(l.tail, key...)), nil
	} else {
		l.tail = binary.AppendUvarint(binary.AppendUvarint(l.tail, uint64(len(key)<<1)), uint64(len(value)))
		l.tail = append(append(l.tail, key...), value...)
		l.base = l.tail[len(l.tail)-len(value):]
	}
	l.count++
	if len(l.tail) < listBuffer {
		return nil
	}
	return l.flush()
}

func (l *List) flush() (err error) {
	if l.file == nil {
		if l.file, err = createFile(l.dir); err != nil {
			return err
		}
	}
	l.base = nil
	l.tail, err = l.file.append(l.tail)
	return err
}

// seal moves all of the list to its file, and lets go of its buffers.
func (l *List) seal() error {
	if err := l.flush(); err != nil {
		return err
	}
	l.tail, l.file.spare = nil, nil
	return l.file.settle()
}

// Mark is a place in a list.
type Mark struct {
	// Before counts the records before it.
	Before int64
	offset int64
}

// Mark returns the present end of the list.
func (l *List) Mark() Mark {
	l.base = nil
	return Mark{l.count, l.stored() + int64(len(l.tail))}
}

func (l *List) stored() int64 {
	if l.file == nil {
		return 0
	}
	return l.file.size
}

// Cursor reads the records that the list has now. Nothing may be added meanwhile.
func (l *List) Cursor() *Cursor { return l.From(Mark{}) }

// From is Cursor, from a mark on.
func (l *List) From(m Mark) *Cursor { return l.cursor(m, true) }

func (l *List) cursor(from Mark, ahead bool) *Cursor {
	r := &records{left: l.count - from.Before}
	if l.file != nil {
		if err := l.file.settle(); err != nil {
			return &Cursor{err: err}
		}
	}
	if inTail := from.offset - l.stored(); inTail >= 0 {
		r.buffered = l.tail[inTail:]
		return &Cursor{next: r.next}
	}
	stored := l.file.reader(from.offset)
	if ahead {
		stored = newReadAhead(stored)
	}
	r.source = io.MultiReader(stored, bytes.NewReader(l.tail))
	return &Cursor{next: r.next}
}

// Each visits the records, without the cost of a cursor while they are few.
func (l *List) Each(visit func(key, value []byte) error) (err error) {
	if l.file == nil {
		r := records{left: l.count, buffered: l.tail, edited: l.edited}
		for r.left > 0 && err == nil {
			key, value, _ := r.next() // only a file can fail
			err = visit(key, value)
		}
		l.edited = r.edited
		return err
	}
	c := l.Cursor()
	for err == nil && c.Next() {
		err = visit(c.Key, c.Value)
	}
	return cmp.Or(err, c.Err())
}

// records hands out records where they lie in its buffer.
type records struct {
	left             int64
	source           io.Reader
	buffer, buffered []byte
	// last is the last value. kept is room for it while the buffer is refilled, and edited for an edit's result.
	last, kept, edited []byte
}

func (r *records) next() (key, value []byte, err error) {
	if r.left--; r.left < 0 {
		return nil, nil, io.EOF
	}
	for base := r.last; ; {
		marked, n := binary.Uvarint(r.buffered)
		keyLen := marked >> 1
		valueLen, m := binary.Uvarint(r.buffered[max(n, 0):])
		start, end := n+m, len(r.buffered)+1
		if n > 0 && m > 0 {
			end = start + int(keyLen+valueLen)
		}
		if end <= len(r.buffered) {
			middle := start + int(keyLen)
			key, value, r.buffered = r.buffered[start:middle:middle], r.buffered[middle:end:end], r.buffered[end:]
			if r.last = value; marked&1 == 1 {
				r.edited = applyEdit(r.edited[:0], base, value)
				return key, r.edited, nil
			}
			return key, value, nil
		}
		if len(base) < listBuffer { // no edit follows a longer one
			r.kept = append(r.kept[:0], base...)
			base = r.kept
		}
		r.buffer = slices.Grow(append(r.buffer[:0], r.buffered...), max(end, readBuffer)-len(r.buffered))
		read, err := io.ReadAtLeast(r.source, r.buffer[len(r.buffer):cap(r.buffer)], end-len(r.buffer))
		if err != nil {
			return nil, nil, fmt.Errorf("cannot read a working file: %s", err.Error())
		}
		r.buffered = r.buffer[:len(r.buffer)+read]
	}
}

// Clear is Close, but keeps a small buffer for the next records.
func (l *List) Clear() {
	if l.file != nil {
		l.Close()
	}
	l.tail, l.base, l.count = l.tail[:0], nil, 0
}

// Close removes the list's file.
func (l *List) Close() {
	if l.file != nil {
		l.file.remove()
	}
	*l = List{dir: l.dir}
}

// Cursor steps through records. Key and Value are valid until the next step.
type Cursor struct {
	Key, Value []byte
	// Valid says that the last call to Next found a record.
	Valid bool

	next func() (key, value []byte, err error)
	err  error
}

// Next moves to the next record, and reports whether there is one.
func (c *Cursor) Next() bool {
	if c.err == nil {
		c.Key, c.Value, c.err = c.next()
	}
	c.Valid = c.err == nil
	return c.Valid
}

// At reports whether the cursor stands on a record with the given key.
func (c *Cursor) At(key []byte) bool { return c.Valid && bytes.Equal(c.Key, key) }

// SkipTo moves past the records whose keys are less than key.
func (c *Cursor) SkipTo(key []byte) {
	for c.Valid && bytes.Compare(c.Key, key) < 0 {
		c.Next()
	}
}

// Err returns the error that ended the records early, if any.
func (c *Cursor) Err() error {
	if errors.Is(c.err, io.EOF) {
		return nil
	}
	return c.err
}
