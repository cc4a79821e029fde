package btree

import (
	"encoding/binary"

	"uhoh/dbguard/sqlite/internal/cell"
)

// Header is the settings on a file's first page that a statement can change.
type Header struct {
	Encoding                   cell.Encoding
	UserVersion, ApplicationID uint32
}

func parseHeader(page []byte) Header {
	const encodingOffset, userVersionOffset, applicationIDOffset = 56, 60, 68
	h := Header{cell.UTF8, binary.BigEndian.Uint32(page[userVersionOffset:]), binary.BigEndian.Uint32(page[applicationIDOffset:])}
	switch binary.BigEndian.Uint32(page[encodingOffset:]) {
	case 2:
		h.Encoding = cell.UTF16LE
	case 3:
		h.Encoding = cell.UTF16BE
	}
	return h
}

// Header returns the file's settings.
func (f *File) Header() Header { return f.header }
