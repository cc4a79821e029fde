package store

import (
	"sync"
	"sync/atomic"

	"uhoh/recovery"
	"uhoh/recovery/internal/fsutil"
)

const rememberedBaseBytes = 2 << 20

// Session reads and writes objects. It implements [recovery.Store], and is safe
// for concurrent use: only appending to a pack and flushing take turns.
type Session struct {
	store  *Store
	unlock func()
	index  locator
	packs  packCache
	// bases holds objects with references that were expanded as a delta's base.
	// Whoever walks many states would otherwise apply each chain over and over.
	bases  recent[recovery.Ref, []byte]
	cloner fsutil.Cloner

	distrust atomic.Bool
	// sound holds the objects that have been read back since Distrust.
	sound recent[recovery.Ref, struct{}]

	mu    sync.Mutex
	batch batch
	// stored counts the bytes that the session has written, and allowed how far
	// it may go before it looks at the free space.
	stored, allowed int64
	// failed makes a write error stick: objects that were promised went with it.
	failed error
}

func newSession(s *Store, unlock func()) *Session {
	session := &Session{store: s, unlock: unlock, allowed: smallWrite}
	session.index.store, session.index.found.budget = s, rememberedEntries
	session.packs.store, session.packs.readers.budget, session.packs.chunks.budget = s, rememberedPacks, rememberedChunkBytes
	session.sound.budget, session.bases.budget = rememberedEntries, rememberedBaseBytes
	return session
}

// Distrust implements [recovery.Store].
func (s *Session) Distrust() {
	s.forgetContent()
	s.distrust.Store(true)
}

// forgetContent makes the next reads go to the disk.
func (s *Session) forgetContent() {
	s.packs.forget()
	s.bases.clear()
	s.sound.clear()
}

// Close throws away whatever was not flushed.
func (s *Session) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.batch.discard()
	s.unlock()
	return nil
}
