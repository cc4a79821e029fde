package mirror

import (
	"bytes"

	"uhoh/dbguard/sqlite/internal/btree"
)

// earlierBytes bounds the pages that are kept for Recall.
const earlierBytes = 32 << 20

// earlier is a mirror as it once was.
type earlier struct {
	now      *Mirror
	pages    uint32
	replaced map[uint32][]byte
}

func (e *earlier) ReadPage(number uint32, into []byte) error {
	if page, kept := e.replaced[number]; kept {
		copy(into, page)
		return nil
	}
	return e.now.ReadPage(number, into)
}

// Remember has a flushed mirror keep the pages that it replaces from now on.
func (m *Mirror) Remember() {
	m.earlier = &earlier{now: m, pages: m.pages, replaced: map[uint32][]byte{}}
}

// Recall ends that, and returns the pages as they were then, or nil if too many have been replaced. They hold until the next change.
func (m *Mirror) Recall() *btree.File {
	e := m.earlier
	if m.earlier = nil; e == nil {
		return nil
	}
	pages, err := btree.NewFile(e, m.pageSize, e.pages)
	if err != nil {
		return nil
	}
	return pages
}

// keep is given a page that is about to be replaced.
func (m *Mirror) keep(number uint32, page []byte) {
	switch e := m.earlier; {
	case e == nil || number > e.pages || e.replaced[number] != nil:
	case len(e.replaced)*m.pageSize >= earlierBytes:
		m.earlier = nil
	default:
		e.replaced[number] = bytes.Clone(page)
	}
}

// cutOff makes the file as long as the database.
func (m *Mirror) cutOff() error {
	for number := m.pages + 1; m.earlier != nil && number <= m.earlier.pages; number++ {
		page := make([]byte, m.pageSize)
		if err := m.readAt(page, m.offset(number)); err != nil {
			return err
		}
		m.keep(number, page)
	}
	return m.file.Truncate(m.offset(m.pages + 1))
}
