// Package ledger keeps sources, states and the chain of events in one SQLite file.
//
// Each event's hash covers the one before it and is keyed, so an entry cannot
// be edited or removed unnoticed by someone without the key. A small file beside
// the database names the newest event, which gives away a chain that was cut short.
package ledger

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	_ "modernc.org/sqlite" // the driver

	"uhoh/recovery"
	"uhoh/recovery/internal/fsutil"
)

const (
	databaseFile = "uhoh.db"
	locksDir     = "locks"

	noticeableWait = 3 * time.Second
)

// Ledger is the history of a data directory. It implements [recovery.Ledger].
type Ledger struct {
	// OnWait, if set, is called when another process has kept a source locked for a while.
	OnWait func()

	dir string
	key []byte
	db  *sql.DB
}

// Open opens the ledger in dir, or makes it. key is 32 bytes for the hash chain.
func Open(ctx context.Context, dir string, key []byte) (*Ledger, error) {
	if err := os.MkdirAll(filepath.Join(dir, locksDir), 0o700); err != nil {
		return nil, err
	}
	// SQLite does not wait its turn when it switches a new file to WAL mode.
	unlock, err := fsutil.Lock(ctx, filepath.Join(dir, locksDir, "open"), false)
	if err != nil {
		return nil, err
	}
	defer unlock()
	l := &Ledger{dir: dir, key: key}
	path := filepath.Join(dir, databaseFile)
	if err := l.createFile(path); err != nil {
		return nil, err
	}
	uri := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"),
		RawQuery: "_txlock=immediate&_pragma=busy_timeout(60000)&_pragma=journal_mode(wal)&_pragma=synchronous(full)"}
	if l.db, err = sql.Open("sqlite", uri.String()); err != nil {
		return nil, err
	}
	if err := l.migrate(path); err != nil {
		_ = l.db.Close()
		return nil, err
	}
	return l, nil
}

// createFile gives a new database its mode, which SQLite copies to its other
// files. A lost one is not replaced: all that is stored would look like garbage.
func (l *Ledger) createFile(path string) error {
	info, err := os.Stat(path)
	if err == nil && info.Size() > 0 || err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if _, err := os.Stat(l.anchorPath()); err == nil {
		return recovery.WithHint(fmt.Errorf("the ledger %s is missing, although this data directory has history", path),
			"put the file back from a backup, or move the data directory aside to start afresh")
	}
	return os.WriteFile(path, nil, 0o600)
}

func (l *Ledger) transact(work func(*sql.Tx) error) error {
	tx, err := l.db.Begin()
	if err == nil {
		defer tx.Rollback()
		if err = work(tx); err == nil {
			err = tx.Commit()
		}
	}
	if err != nil {
		return fmt.Errorf("cannot write to the ledger: %w", err)
	}
	return nil
}

// DB returns the database, which also holds the store's index.
func (l *Ledger) DB() *sql.DB { return l.db }

// Lock implements [recovery.Ledger].
func (l *Ledger) Lock(ctx context.Context, source int64) (func(), error) {
	if l.OnWait != nil {
		defer time.AfterFunc(noticeableWait, l.OnWait).Stop()
	}
	return fsutil.Lock(ctx, filepath.Join(l.dir, locksDir, fmt.Sprintf("source-%d", source)), false)
}

// Close closes the database.
func (l *Ledger) Close() error { return l.db.Close() }
