// Package spill holds and sorts more records than fit in memory.
//
// What goes to disk is encrypted with a key that exists only in this process,
// so a crash leaves no rows behind in plain text.
package spill

import (
	"bufio"
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
)

// listBuffer is how much of a list stays in memory.
const listBuffer = 256 << 10

// Dir returns the folder for files. It is not called while all fits in memory.
type Dir func() (string, error)

// List keeps records, each a key and a value, in the order they were added.
type List struct {
	dir    Dir
	tail   []byte
	file   *os.File
	size   int64
	block  cipher.Block
	stream cipher.Stream
	count  int64
}

// NewList returns an empty list.
func NewList(dir Dir) *List { return &List{dir: dir} }

// Len counts the records.
func (l *List) Len() int64 { return l.count }

// Add copies a record to the end of the list.
func (l *List) Add(key, value []byte) error {
	l.tail = binary.AppendUvarint(binary.AppendUvarint(l.tail, uint64(len(key))), uint64(len(value)))
	l.tail = append(append(l.tail, key...), value...)
	l.count++
	if len(l.tail) < listBuffer {
		return nil
	}
	return l.flush()
}

func (l *List) flush() error {
	if l.file == nil {
		dir, err := l.dir()
		if err != nil {
			return err
		}
		if l.file, err = os.CreateTemp(dir, "spill"); err != nil {
			return err
		}
		key := make([]byte, 32)
		_, _ = rand.Read(key)
		if l.block, err = aes.NewCipher(key); err != nil {
			return err
		}
		l.stream = l.newStream()
	}
	l.stream.XORKeyStream(l.tail, l.tail)
	if _, err := l.file.Write(l.tail); err != nil {
		return fmt.Errorf("cannot write a working file: %w", err)
	}
	l.size += int64(len(l.tail))
	l.tail = l.tail[:0]
	return nil
}

// newStream can start at zero because each list has a key of its own.
func (l *List) newStream() cipher.Stream { return cipher.NewCTR(l.block, make([]byte, aes.BlockSize)) }

// Cursor reads the records that the list has now. Nothing may be added meanwhile.
func (l *List) Cursor() *Cursor {
	var source io.Reader = bytes.NewReader(l.tail)
	if l.file != nil {
		source = io.MultiReader(cipher.StreamReader{S: l.newStream(), R: io.NewSectionReader(l.file, 0, l.size)}, source)
	}
	r := bufio.NewReaderSize(source, min(64<<10, int(l.size)+len(l.tail)))
	var record []byte
	left := l.count
	return &Cursor{next: func() (key, value []byte, err error) {
		if left--; left < 0 {
			return nil, nil, io.EOF
		}
		var keyLen, valueLen uint64
		if keyLen, err = binary.ReadUvarint(r); err == nil {
			valueLen, err = binary.ReadUvarint(r)
		}
		if err == nil {
			record = slices.Grow(record[:0], int(keyLen+valueLen))[:keyLen+valueLen]
			_, err = io.ReadFull(r, record)
		}
		if err != nil {
			return nil, nil, fmt.Errorf("cannot read a working file: %s", err.Error())
		}
		return record[:keyLen], record[keyLen:], nil
	}}
}

// Close removes the list's file.
func (l *List) Close() {
	if l.file != nil {
		_ = l.file.Close()
		_ = os.Remove(l.file.Name())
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
