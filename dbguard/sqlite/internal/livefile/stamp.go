package livefile

import (
	"encoding/binary"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/zeebo/xxh3"

	"uhoh/dbguard/internal/engine"
)

const (
	headerSize   = 100
	fileMagic    = "SQLite format 3\x00"
	journalMagic = "\xd9\xd5\x05\xf9\x20\xa1\x63\xd7"
	// The header's two format versions are 1 for a rollback journal and 2 for a WAL.
	formatOffset = 18
	withoutWAL   = "\x01\x01"
	// tick is more than the step of a clock that stamps files with fractions of a second.
	tick = 15 * time.Millisecond
)

// stamp is what can be seen of one file at a glance. It is zero for a missing file.
type stamp struct {
	identity          string
	size              int64
	modified, changed int64
	header            string
}

func (s stamp) exists() bool { return s != stamp{} }

// position names the content of a settled database file that has no WAL beside it.
func (s stamp) position() engine.Position {
	return engine.Position(fmt.Sprintf("file:%x", xxh3.Hash128(fmt.Append(nil, s)).Bytes()))
}

// pageSize is what a database's header says, or 0 if that cannot be.
func (s stamp) pageSize() int {
	const offset, least = 16, 512
	if len(s.header) != headerSize {
		return 0
	}
	size := int(s.header[offset])<<8 | int(s.header[offset+1])<<16 // 1 stands for 65536
	if size < least || size > 65536 || size&(size-1) != 0 {
		return 0
	}
	return size
}

// whole reports whether a database is as long as its header says, which it is not while it is being copied to.
func (s stamp) whole() bool {
	const pagesOffset = 28
	return s.pageSize() > 0 && s.size == int64(s.pageSize())*int64(binary.BigEndian.Uint32([]byte(s.header[pagesOffset:])))
}

// unsettled returns how long a further write could still leave the timestamps as they are.
func (s stamp) unsettled() time.Duration {
	step := tick
	if s.modified%int64(time.Second) == 0 && s.changed%int64(time.Second) == 0 {
		step += 2 * time.Second // the file system keeps no fractions
	}
	var wait time.Duration
	for _, at := range []int64{s.modified, s.changed} {
		if age := time.Since(time.Unix(0, at)); age.Abs() < step {
			wait = max(wait, step-age)
		}
	}
	return wait
}

func (f File) stamp(suffix string, headerSize int) (stamp, error) {
	file, err := f.open(suffix)
	if file == nil {
		return stamp{}, err
	}
	defer closeQuietly(file)
	return stampOf(file, headerSize)
}

func stampOf(file *os.File, headerSize int) (stamp, error) {
	header, err := readAt(file, 0, int64(headerSize))
	if err != nil {
		return stamp{}, err
	}
	s, err := stat(file)
	s.header = header
	return s, err
}

// glance is the stamps of a database and its logs.
type glance struct {
	db, wal, journal stamp
}

func (f File) glance() (g glance, err error) {
	if g.db, err = f.stamp("", headerSize); err != nil || g.db.size == 0 {
		return g, err // SQLite ignores the logs of an empty database
	}
	if g.wal, err = f.stamp(WALSuffix, walHeaderSize); err != nil {
		return g, err
	}
	if g.wal.size == 0 {
		g.wal = stamp{} // any reader makes one
	}
	g.journal, err = f.stamp(JournalSuffix, len(journalMagic))
	return g, err
}

// hotJournal reports whether the database may hold pages of an unfinished transaction.
func (g glance) hotJournal() bool { return g.journal.header == journalMagic }

func (g glance) walMode() bool {
	return len(g.db.header) == headerSize && g.db.header[formatOffset] == 2
}

func (g glance) foreign() bool { return g.db.size > 0 && !strings.HasPrefix(g.db.header, fileMagic) }

func (g glance) version() string {
	if g.db.unsettled() > 0 || g.wal.unsettled() > 0 {
		return ""
	}
	return fmt.Sprintf("%x", xxh3.Hash128(fmt.Append(nil, g.db, g.wal, g.hotJournal())).Bytes())
}

// Version returns a token that changes with every commit, or "" if it cannot tell yet.
func (f File) Version() (string, error) {
	gate := f.gate()
	if !gate.TryRLock() {
		return "", nil
	}
	defer gate.RUnlock()
	g, err := f.glance()
	if err != nil {
		return "", err
	}
	return g.version(), nil
}

// Journaled reports whether the file is a database that is not in WAL mode.
func (f File) Journaled() (bool, error) {
	gate := f.gate()
	if !gate.TryRLock() {
		return false, engine.ErrRetry
	}
	defer gate.RUnlock()
	g, err := f.glance()
	return g.db.exists() && !g.walMode(), err
}

// Detach changes a copy of a database's first page to say that it has no WAL.
func Detach(firstPage []byte) { copy(firstPage[formatOffset:], withoutWAL) }
