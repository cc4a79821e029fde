package spill

import (
	"crypto/aes"
	"crypto/cipher"
	"encoding/binary"
	"fmt"
)

// Shelf keeps values in a file, from which each can be read alone.
type Shelf struct{ file *file }

// Slot is where a value lies on its shelf.
type Slot struct {
	at   int64
	Size int
}

// Size counts the bytes of all that has been put.
func (s *Shelf) Size() int64 {
	if s.file == nil {
		return 0
	}
	return s.file.size
}

// Put overwrites value with what it stores.
func (s *Shelf) Put(dir Dir, value []byte) (slot Slot, err error) {
	if s.file == nil {
		if s.file, err = createFile(dir); err != nil {
			return slot, err
		}
	}
	slot = Slot{s.file.size, len(value)}
	s.file.size += int64(len(value)) // also if the write fails, so that no part of a key stream is used twice
	s.crypt(slot, value)
	if _, err := s.file.WriteAt(value, slot.at); err != nil {
		return slot, fmt.Errorf("cannot write a working file: %w", err)
	}
	return slot, nil
}

// Get fills value, which has the slot's size.
func (s *Shelf) Get(slot Slot, value []byte) error {
	if _, err := s.file.ReadAt(value, slot.at); err != nil {
		return fmt.Errorf("cannot read a working file: %s", err.Error())
	}
	s.crypt(slot, value)
	return nil
}

// crypt gives each place a key stream of its own.
func (s *Shelf) crypt(slot Slot, value []byte) {
	start := make([]byte, aes.BlockSize)
	binary.BigEndian.PutUint64(start, uint64(slot.at))
	cipher.NewCTR(s.file.block, start).XORKeyStream(value, value)
}

// Close removes the file, and leaves the shelf empty.
func (s *Shelf) Close() {
	if s.file != nil {
		s.file.remove()
	}
	s.file = nil
}
