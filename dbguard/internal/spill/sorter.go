package spill

import (
	"bytes"
	"cmp"
	"container/heap"
	"encoding/binary"
	"io"
	"slices"
)

const (
	runBytes = 12 << 20
	// maxRuns bounds the open files and their buffers.
	maxRuns = 128
	// itemBytes is the size of an item.
	itemBytes = 24
)

// Sorter orders records by key, then by value.
type Sorter struct {
	dir   Dir
	limit int
	data  []byte
	items []item
	runs  []*List
	count int64
}

// item locates a record in data. prefix is the start of its key, which settles most comparisons.
type item struct {
	prefix           uint64
	start            int
	keyLen, valueLen uint32
}

// NewSorter returns an empty sorter.
func NewSorter(dir Dir) *Sorter { return &Sorter{dir: dir, limit: runBytes} }

// Len counts the records.
func (s *Sorter) Len() int64 { return s.count }

// Add copies a record whose value is the given parts, one after the other.
func (s *Sorter) Add(key []byte, value ...[]byte) error {
	var prefix [8]byte
	copy(prefix[:], key)
	it := item{prefix: binary.BigEndian.Uint64(prefix[:]), start: len(s.data), keyLen: uint32(len(key))}
	s.data = append(s.data, key...)
	for _, part := range value {
		s.data = append(s.data, part...)
		it.valueLen += uint32(len(part))
	}
	s.items = append(s.items, it)
	s.count++
	if len(s.data)+len(s.items)*itemBytes < s.limit {
		return nil
	}
	if err := s.addRun(s.memory()); err != nil {
		return err
	}
	s.data, s.items = s.data[:0], s.items[:0]
	if len(s.runs) < maxRuns {
		return nil
	}
	runs := s.runs
	defer closeAll(runs)
	s.runs = nil
	return s.addRun(merged(cursors(runs)))
}

func (s *Sorter) addRun(c *Cursor) error {
	run := NewList(s.dir)
	s.runs = append(s.runs, run)
	for c.Next() {
		if err := run.Add(c.Key, c.Value); err != nil {
			return err
		}
	}
	if err := c.Err(); err != nil {
		return err
	}
	return run.seal()
}

func (s *Sorter) record(it item) (key, value []byte) {
	r := s.data[it.start:]
	return r[:it.keyLen], r[it.keyLen:][:it.valueLen]
}

func (s *Sorter) memory() *Cursor {
	slices.SortFunc(s.items, func(a, b item) int {
		if a.prefix != b.prefix {
			return cmp.Compare(a.prefix, b.prefix)
		}
		aKey, aValue := s.record(a)
		bKey, bValue := s.record(b)
		return compare(aKey, aValue, bKey, bValue)
	})
	rest := s.items
	return &Cursor{next: func() (key, value []byte, err error) {
		if len(rest) == 0 {
			return nil, nil, io.EOF
		}
		key, value = s.record(rest[0])
		rest = rest[1:]
		return key, value, nil
	}}
}

func compare(aKey, aValue, bKey, bValue []byte) int {
	if order := bytes.Compare(aKey, bKey); order != 0 {
		return order
	}
	return bytes.Compare(aValue, bValue)
}

// Sorted returns a cursor that stands on the first record. Nothing may be added afterwards.
func (s *Sorter) Sorted() *Cursor {
	c := s.memory()
	if len(s.runs) > 0 {
		c = merged(append(cursors(s.runs), c))
	}
	c.Next()
	return c
}

// Close frees the sorter's memory and files.
func (s *Sorter) Close() {
	closeAll(s.runs)
	*s = Sorter{dir: s.dir, limit: s.limit}
}

func closeAll(runs []*List) {
	for _, run := range runs {
		run.Close()
	}
}

func cursors(runs []*List) []*Cursor {
	all := make([]*Cursor, len(runs))
	for i, run := range runs {
		all[i] = run.cursor(Mark{}, false) // reading ahead in so many would take too much memory
	}
	return all
}

func merged(sources []*Cursor) *Cursor {
	var h cursorHeap
	return &Cursor{next: func() (key, value []byte, err error) {
		if len(h) > 0 {
			top := h[0]
			if top.Next() {
				heap.Fix(&h, 0)
			} else if heap.Pop(&h); top.Err() != nil {
				return nil, nil, top.Err()
			}
		}
		for _, c := range sources {
			if c.Next() {
				heap.Push(&h, c)
			} else if c.Err() != nil {
				return nil, nil, c.Err()
			}
		}
		if sources = nil; len(h) == 0 {
			return nil, nil, io.EOF
		}
		return h[0].Key, h[0].Value, nil
	}}
}

type cursorHeap []*Cursor

func (h cursorHeap) Len() int { return len(h) }
func (h cursorHeap) Less(i, j int) bool {
	return compare(h[i].Key, h[i].Value, h[j].Key, h[j].Value) < 0
}
func (h cursorHeap) Swap(i, j int) { h[i], h[j] = h[j], h[i] }
func (h *cursorHeap) Push(c any)   { *h = append(*h, c.(*Cursor)) }

func (h *cursorHeap) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}
