// Package mirror keeps a private copy of a database in step with the commits of its WAL.
package mirror

import (
	"bytes"
	"context"
	"errors"
	"io"
	"maps"
	"os"
	"slices"

	"uhoh/dbguard/sqlite/internal/btree"
	"uhoh/dbguard/sqlite/internal/livefile"
)

// Mirror is a database file without a WAL, and the commits of one batch that are not written to it yet.
type Mirror struct {
	file     *os.File
	pageSize int
	pages    uint32
	batch    *livefile.Batch
	// slots says where in batch the pages are that the file has an older version of.
	slots map[uint32]int
	// upper has copies of the file's pages that lead to others, since every commit is decoded through a few of them.
	upper map[uint32][]byte
	// earlier is nil unless it is being remembered.
	earlier *earlier
}

// upperBytes bounds those copies.
const upperBytes = 2 << 20

// New makes an empty mirror in dir.
func New(dir string, pageSize int) (*Mirror, error) {
	file, err := os.CreateTemp(dir, "mirror")
	if err != nil {
		return nil, err
	}
	return &Mirror{file: file, pageSize: pageSize, slots: map[uint32]int{}, upper: map[uint32][]byte{}}, nil
}

// Path is the file, which is up to date after Flush.
func (m *Mirror) Path() string { return m.file.Name() }

// Exists is false once a cleaner of temporary folders has taken the file.
func (m *Mirror) Exists() bool {
	_, err := os.Stat(m.Path())
	return err == nil
}

// PageSize never changes.
func (m *Mirror) PageSize() int { return m.pageSize }

// Close removes the file.
func (m *Mirror) Close() {
	_ = m.file.Close()
	_ = os.Remove(m.Path()) // or else it goes with the folder
}

func (m *Mirror) offset(number uint32) int64 { return int64(number-1) * int64(m.pageSize) }

// ReadPage implements [btree.Pager].
func (m *Mirror) ReadPage(number uint32, into []byte) error {
	if slot, newer := m.slots[number]; newer {
		return m.batch.ReadSlot(slot, into)
	}
	if page, kept := m.upper[number]; kept {
		copy(into, page)
		return nil
	}
	err := m.readAt(into, m.offset(number))
	const interiorIndex, interiorTable = 2, 5
	if err == nil && len(into) == m.pageSize && (number == 1 || into[0] == interiorIndex || into[0] == interiorTable) {
		if len(m.upper)*m.pageSize >= upperBytes {
			clear(m.upper)
		}
		m.upper[number] = bytes.Clone(into)
	}
	return err
}

// readAt reads zeros beyond the end: SQLite need not write a page that it frees at once.
func (m *Mirror) readAt(into []byte, offset int64) error {
	n, err := m.file.ReadAt(into, offset)
	if clear(into[n:]); errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// Now returns the pages as they are.
func (m *Mirror) Now() (*btree.File, error) { return btree.NewFile(m, m.pageSize, m.pages) }

// After returns the pages as they will be once the next commit is applied.
func (m *Mirror) After(batch *livefile.Batch, c livefile.Commit) (*btree.File, error) {
	p := preview{m, batch, make(map[uint32]int, c.To-c.From)}
	for slot := c.From; slot < c.To; slot++ {
		p.slots[batch.Numbers[slot]] = slot
	}
	return btree.NewFile(p, m.pageSize, c.Size)
}

type preview struct {
	before *Mirror
	batch  *livefile.Batch
	slots  map[uint32]int
}

func (p preview) ReadPage(number uint32, into []byte) error {
	if slot, written := p.slots[number]; written {
		return p.batch.ReadSlot(slot, into)
	}
	return p.before.ReadPage(number, into)
}

// Apply adds the next commit. Flush must be called before batch is closed.
func (m *Mirror) Apply(batch *livefile.Batch, c livefile.Commit) {
	for slot := c.From; slot < c.To; slot++ {
		m.batch, m.pages, m.slots[batch.Numbers[slot]] = batch, c.Size, slot
	}
}

// Flush writes the applied commits to the file. It tells changed, which must be given after Remember, of the pages that differ.
func (m *Mirror) Flush(changed func(number uint32)) error {
	if len(m.slots) == 0 {
		return nil
	}
	page, old := make([]byte, m.pageSize), make([]byte, m.pageSize)
	for number, slot := range m.slots {
		if err := m.batch.ReadSlot(slot, page); err != nil {
			return err
		}
		if number == 1 {
			livefile.Detach(page)
		}
		if changed != nil {
			if err := m.readAt(old, m.offset(number)); err != nil {
				return err
			}
			if !bytes.Equal(old, page) {
				m.keep(number, old)
				changed(number)
			}
		}
		delete(m.upper, number)
		if _, err := m.file.WriteAt(page, m.offset(number)); err != nil {
			return err
		}
	}
	m.batch, m.slots = nil, map[uint32]int{}
	maps.DeleteFunc(m.upper, func(number uint32, _ []byte) bool { return number > m.pages })
	return m.cutOff()
}

// Compare tells of the pages in which the database file differs from the flushed mirror, other than those to skip.
func (m *Mirror) Compare(ctx context.Context, file livefile.File, skip map[uint32]bool, differs func(number uint32)) error {
	return m.eachDifference(ctx, file, skip, func(number uint32) {
		if number <= m.pages {
			differs(number)
		}
	}, func(int64, []byte, bool) error { return nil })
}

// Copy is Compare, but also takes those pages and the file's size over.
func (m *Mirror) Copy(ctx context.Context, file livefile.File, skip map[uint32]bool, changed func(number uint32)) error {
	var size int64
	clear(m.upper)
	err := m.eachDifference(ctx, file, skip, changed, func(offset int64, merged []byte, differs bool) (err error) {
		if size = offset + int64(len(merged)); differs {
			err = m.writeInPieces(merged, offset)
		}
		return err
	})
	if err != nil {
		return err
	}
	if m.pages = uint32(size / int64(m.pageSize)); len(skip) > 0 {
		return nil // a commit follows, with a size of its own
	}
	return m.cutOff()
}

// writeInPieces keeps later writes of single pages cheap. Linux caches a file in units as large
// as the writes that filled it, and on ext4 each write then walks all the blocks of its unit.
func (m *Mirror) writeInPieces(pages []byte, offset int64) error {
	for piece := range slices.Chunk(pages, 16<<10) {
		if _, err := m.file.WriteAt(piece, offset); err != nil {
			return err
		}
		offset += int64(len(piece))
	}
	return nil
}

// eachDifference calls done for each run of pages, with the mirror's own in place of those to skip.
func (m *Mirror) eachDifference(ctx context.Context, file livefile.File, skip map[uint32]bool,
	differs func(number uint32), done func(offset int64, merged []byte, differs bool) error) error {
	const chunkSize = 256 << 10
	buffer := make([]byte, chunkSize)
	return file.EachChunk(ctx, make([]byte, chunkSize), func(offset int64, live []byte) error {
		own, found := buffer[:len(live)-len(live)%m.pageSize], false
		if err := m.readAt(own, offset); err != nil {
			return err
		}
		if offset == 0 && len(own) > 0 {
			livefile.Detach(live)
		}
		for at := 0; at < len(own); at += m.pageSize {
			number, page := uint32((offset+int64(at))/int64(m.pageSize))+1, live[at:at+m.pageSize]
			if !bytes.Equal(page, own[at:at+m.pageSize]) && !skip[number] {
				found = true
				m.keep(number, own[at:at+m.pageSize])
				copy(own[at:], page)
				differs(number)
			}
		}
		return done(offset, own, found)
	})
}
