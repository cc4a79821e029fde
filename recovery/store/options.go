package store

import (
	"fmt"

	"github.com/dustin/go-humanize"

	"uhoh/recovery"
	"uhoh/recovery/internal/fsutil"
)

const (
	// smallWrite is what a session may store on a disk that is below the floor.
	// A recovery has to save what it changes, and must work there too.
	smallWrite = 4 << 20
	// roomStep is how much is written between two looks at the free space.
	roomStep = 1 << 20
)

// Options say how new objects are written.
type Options struct {
	// Level is a zstd level from 1 to 22, or 0 for no compression.
	Level int
	// FreeBytes is the free disk space that large writes leave alone.
	FreeBytes int64
}

// Configure takes effect at once, also in open sessions. Until it is called, the level is 1 and there is no floor.
func (s *Store) Configure(o Options) { s.options.Store(&o) }

// checkRoom fails if size more bytes would take the disk below the floor.
// A file system that does not tell its free space is left to fail by itself.
func (s *Store) checkRoom(size int64) error {
	floor := s.options.Load().FreeBytes
	if floor <= 0 {
		return nil
	}
	free, err := fsutil.FreeBytes(s.dir)
	if err != nil || free-size >= floor {
		return nil
	}
	return recovery.WithHint(fmt.Errorf("the disk of %s has %s free, and uhoh leaves at least %s",
		s.dir, humanize.IBytes(uint64(free)), humanize.IBytes(uint64(floor))),
		"free some space, run `uhoh gc`, or lower storage.min_free_bytes; what is already stored is safe")
}
