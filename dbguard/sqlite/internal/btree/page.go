// Package btree reads tables straight from a database's pages, as
// https://www.sqlite.org/fileformat2.html describes them.
//
// That is several times faster than SQL, needs none of the application's
// collations, and tells which runs of rows are unchanged without decoding them.
package btree

import (
	"encoding/binary"
	"errors"
	"slices"
)

// ErrCorrupt marks pages that SQLite cannot have written.
var ErrCorrupt = errors.New("the database file is damaged")

// Pager fetches pages, which are numbered from 1.
type Pager interface {
	ReadPage(number uint32, into []byte) error
}

// File is the pages of one database.
type File struct {
	pager            Pager
	pageSize, usable int
	pages            uint32
	header           Header
	overflow         []byte
}

// NewFile reads a database of the given dimensions through pager.
func NewFile(pager Pager, pageSize int, pages uint32) (*File, error) {
	const reservedOffset, leastUsable = 20, 480
	f := &File{pager: pager, pageSize: pageSize, pages: pages, overflow: make([]byte, pageSize)}
	if err := f.read(1, f.overflow); err != nil {
		return nil, err
	}
	if f.usable = pageSize - int(f.overflow[reservedOffset]); f.usable < leastUsable {
		return nil, ErrCorrupt
	}
	f.header = parseHeader(f.overflow)
	return f, nil
}

func (f *File) read(number uint32, into []byte) error {
	if number == 0 || number > f.pages {
		return ErrCorrupt
	}
	return f.pager.ReadPage(number, into)
}

// SchemaRoot is the root page of sqlite_schema. The file's header takes its first bytes.
const SchemaRoot = 1

// page is a b-tree page.
type page struct {
	number   uint32
	data     []byte
	header   []byte
	leaf     bool
	hasRowid bool
	cells    int
	pointers []byte
}

func (f *File) load(number uint32, p *page) error {
	if len(p.data) != f.pageSize {
		p.data = make([]byte, f.pageSize)
	}
	if err := f.read(number, p.data); err != nil {
		return err
	}
	const interiorIndex, interiorTable, leafIndex, leafTable = 2, 5, 10, 13
	const fileHeaderSize = 100
	start := 0
	if number == SchemaRoot {
		start = fileHeaderSize
	}
	p.header = p.data[start:]
	kind, header := p.header[0], start+12
	p.number, p.cells = number, int(binary.BigEndian.Uint16(p.header[3:]))
	p.leaf, p.hasRowid = kind == leafIndex || kind == leafTable, kind == interiorTable || kind == leafTable
	if p.leaf {
		header = start + 8
	}
	if !p.leaf && !p.hasRowid && kind != interiorIndex || header+2*p.cells > f.usable {
		return ErrCorrupt
	}
	p.pointers = p.data[header:]
	return nil
}

// from returns the page from the start of cell i, or nil.
func (p *page) from(i int) []byte {
	if offset := int(binary.BigEndian.Uint16(p.pointers[2*i:])); offset >= 8 && offset+4 <= len(p.data) {
		return p.data[offset:]
	}
	return nil
}

// child returns the page to the left of cell i, or to the right of the last. It is 0 if damaged.
func (p *page) child(i int) uint32 {
	if i == p.cells {
		return binary.BigEndian.Uint32(p.header[8:])
	}
	if data := p.from(i); data != nil {
		return binary.BigEndian.Uint32(data)
	}
	return 0
}

// entry is a row as a page holds it.
type entry struct {
	rowid int64
	local []byte
	// spilled counts the bytes that follow on overflow pages, of which next is the first.
	spilled int
	next    uint32
}

func (f *File) entry(p *page, i int) (entry, error) {
	var e entry
	data := p.from(i)
	if data != nil && !p.leaf {
		data = data[4:]
	}
	size, n := Varint(data)
	if n == 0 || size > min(1<<31-1, uint64(f.pages)*uint64(f.pageSize)) {
		return e, ErrCorrupt
	}
	data = data[n:]
	most := (f.usable-12)*64/255 - 23
	if p.hasRowid {
		rowid, n := Varint(data)
		if n == 0 {
			return e, ErrCorrupt
		}
		e.rowid, data, most = int64(rowid), data[n:], f.usable-35
	}
	local := int(size)
	if local > most {
		least := (f.usable-12)*32/255 - 23
		if local = least + (local-least)%(f.usable-4); local > most {
			local = least
		}
		if local+4 > len(data) {
			return e, ErrCorrupt
		}
		e.spilled, e.next = int(size)-local, binary.BigEndian.Uint32(data[local:])
	}
	if local > len(data) {
		return e, ErrCorrupt
	}
	e.local = data[:local]
	return e, nil
}

// eachOverflow visits the rest of an entry, a page at a time.
func (f *File) eachOverflow(e entry, visit func([]byte)) error {
	for e.spilled > 0 {
		if err := f.read(e.next, f.overflow); err != nil {
			return err
		}
		n := min(e.spilled, f.usable-4)
		visit(f.overflow[4 : 4+n])
		e.spilled, e.next = e.spilled-n, binary.BigEndian.Uint32(f.overflow)
	}
	return nil
}

// record returns an entry's whole record, in *buffer if it is not all on the page.
func (f *File) record(e entry, buffer *[]byte) ([]byte, error) {
	if e.spilled == 0 {
		return e.local, nil
	}
	*buffer = append(slices.Grow((*buffer)[:0], len(e.local)+e.spilled), e.local...)
	err := f.eachOverflow(e, func(more []byte) { *buffer = append(*buffer, more...) })
	return *buffer, err
}

// Varint reads one of SQLite's variable-length integers. Its size is 0 if data ends first.
func Varint(data []byte) (value uint64, size int) {
	for i, b := range data {
		if i == 8 {
			return value<<8 | uint64(b), 9
		}
		if value = value<<7 | uint64(b&0x7f); b < 0x80 {
			return value, i + 1
		}
	}
	return 0, 0
}
