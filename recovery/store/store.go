// Package store keeps objects by content in encrypted, immutable packs.
//
// An object's name is a keyed BLAKE3 hash, so names tell nothing about content.
// An object that resembles another is kept as a delta against it, which makes a
// new state cost about what changed.
//
// A pack is written and synced before the index lists it, and is removed only
// after the index has forgotten it. A crash leaves at worst a file that nothing
// refers to.
package store

import (
	"context"
	"database/sql"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"

	"lukechampine.com/blake3"

	"uhoh/recovery/internal/datadir"
)

const packsDir = "packs"

// Store is the object store of a data directory.
type Store struct {
	dir      string
	key      *Key
	db       *sql.DB
	find     *sql.Stmt
	cloneTag []byte
	fileKeys fileKeys
	hashers  sync.Pool
	options  atomic.Pointer[Options]
}

// Open opens the store in dir, with its index in db.
func Open(dir string, key *Key, db *sql.DB) (*Store, error) {
	if err := os.MkdirAll(filepath.Join(dir, packsDir), 0o700); err != nil {
		return nil, err
	}
	if _, err := db.Exec(indexSchema); err != nil {
		return nil, datadir.Explain(err)
	}
	find, err := db.Prepare(selectEntries + ` WHERE ref = ?`)
	if err != nil {
		return nil, err
	}
	s, nameKey := &Store{dir: dir, key: key, db: db, find: find, cloneTag: key.Derive("clone tag")}, key.Derive("object names")
	s.fileKeys.identity, s.fileKeys.unwrapped.budget = key.identity, rememberedFileKeys
	s.hashers.New = func() any { return blake3.New(32, nameKey) }
	s.Configure(Options{Level: 1})
	return s, nil
}

// Session opens the store for one piece of work. Garbage collection waits for
// it to close, so nothing that it has seen or written can vanish meanwhile.
func (s *Store) Session(ctx context.Context) (*Session, error) {
	unlock, err := s.lockBehindGate(ctx, true)
	if err != nil {
		return nil, err
	}
	session := newSession(s, unlock)
	if datadir.CheckIndexFresh(s.dir) != nil {
		session.Distrust()
	}
	return session, nil
}
