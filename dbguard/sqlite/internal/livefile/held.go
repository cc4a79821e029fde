package livefile

import (
	"os"
	"time"

	"uhoh/dbguard/internal/engine"
)

// Held is a database that this process is about to lock. It must be closed
// after the connection, since closing it drops the connection's locks.
type Held struct {
	file          File
	database, shm *os.File
}

// Hold needs the file to be reserved.
func (f File) Hold() (*Held, error) {
	database, err := f.open("")
	return &Held{file: f, database: database}, err
}

// Close may be called on nil, and twice.
func (h *Held) Close() {
	if h != nil {
		closeQuietly(h.database)
		closeQuietly(h.shm)
	}
}

func (h *Held) index(salt string) int64 {
	if h.shm == nil {
		h.shm, _ = h.file.open(SHMSuffix)
	}
	return indexIn(h.shm, salt)
}

// Position is that of the last commit to a database in WAL mode, or "" if it cannot be told. Writers must be locked out.
func (h *Held) Position() engine.Position {
	log, err := h.file.open(WALSuffix)
	if err != nil || log == nil || h.database == nil {
		return ""
	}
	defer closeQuietly(log)
	header, err := headerOf(log)
	if err != nil {
		return ""
	}
	if parsed, valid := parseWALHeader(header); valid {
		if _, _, end, err := committedPages(log, parsed, h.index); err == nil {
			return end.position()
		}
		return ""
	}
	// Another connection may only just have closed. Without a position, the feed would leave the recovered tables out until the next look.
	s, err := stampOf(h.database, headerSize)
	if err != nil || s.unsettled() > tick {
		return ""
	}
	time.Sleep(s.unsettled())
	return s.position()
}
