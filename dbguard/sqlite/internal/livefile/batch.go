package livefile

import (
	"errors"
	"os"
	"sync"
	"time"

	"uhoh/dbguard/internal/engine"
)

// batchMemory is how much of a Batch stays in memory.
const batchMemory = 8 << 20

// ErrOverflow says that commits came faster than they were taken.
var ErrOverflow = errors.New("the queue of commits is full")

var batchBuffers = sync.Pool{New: func() any { return new([]byte) }}

// Batch is commits in order, with their pages.
type Batch struct {
	Commits []Commit
	// Numbers has the page number of each slot.
	Numbers []uint32
	// Stopped says why the Tail could not go on after these, if it could not.
	Stopped error

	pageSize int
	memory   *[]byte
	dir      string
	spilled  *os.File
}

// Commit is one transaction. One without pages only gives the content before it another Position.
type Commit struct {
	Position engine.Position
	// ID is short, and tells commits apart that are close in time.
	ID string
	// Seen is when it was read.
	Seen time.Time
	// Its pages are in the slots from From up to To. A later one replaces an earlier one with the same number.
	From, To int
	// Size is the database's size afterwards, in pages.
	Size uint32
}

func (b *Batch) slotsInMemory() int { return batchMemory / b.pageSize }

func (b *Batch) add(number uint32, page []byte) (err error) {
	slot := len(b.Numbers)
	b.Numbers = append(b.Numbers, number)
	if slot < b.slotsInMemory() {
		if b.memory == nil {
			b.memory = batchBuffers.Get().(*[]byte)
		}
		*b.memory = append((*b.memory)[:slot*b.pageSize], page...)
		return nil
	}
	if b.spilled == nil {
		if b.spilled, err = os.CreateTemp(b.dir, "commits"); err != nil {
			return err
		}
	}
	_, err = b.spilled.WriteAt(page, int64(slot-b.slotsInMemory())*int64(b.pageSize))
	return err
}

// committed counts the slots that belong to a commit.
func (b *Batch) committed() int {
	if len(b.Commits) == 0 {
		return 0
	}
	return b.Commits[len(b.Commits)-1].To
}

// name gives the present content a position.
func (b *Batch) name(position engine.Position) {
	b.Commits = append(b.Commits, Commit{Position: position, From: b.committed(), To: b.committed()})
}

// ReadSlot fetches a page.
func (b *Batch) ReadSlot(slot int, into []byte) error {
	if slot < b.slotsInMemory() {
		copy(into, (*b.memory)[slot*b.pageSize:])
		return nil
	}
	_, err := b.spilled.ReadAt(into, int64(slot-b.slotsInMemory())*int64(b.pageSize))
	return err
}

// Close frees the pages.
func (b *Batch) Close() {
	if b.memory != nil {
		batchBuffers.Put(b.memory)
	}
	if b.spilled != nil {
		closeQuietly(b.spilled)
		_ = os.Remove(b.spilled.Name()) // or else it goes with the folder
	}
	*b = Batch{pageSize: b.pageSize, dir: b.dir}
}
