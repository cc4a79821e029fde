package store

import (
	"fmt"
	"path/filepath"
	"slices"

	"uhoh/recovery"
	"uhoh/recovery/internal/datadir"
	"uhoh/recovery/internal/fsutil"
)

const (
	// largestBatch is the number of objects at which a batch is flushed unasked, to bound its memory.
	largestBatch = 50_000
	// heldBytes bounds the frames that a batch keeps in memory.
	heldBytes = 4 << 20
)

// batch is what a session has written since its last flush.
type batch struct {
	writing *packWriter
	written []*packWriter // finished, not yet synced
	// pending has every object of the batch. A look reads its new state back at
	// once, so some are held in memory, which spares it a pack and its syncs.
	pending map[recovery.Ref]*heldObject
	held    int
	// renewed lists the pending objects that replace damaged ones.
	renewed []recovery.Ref
}

type heldObject struct {
	entry
	frame []byte
}

// hold leaves most of its room to objects with references: they come last, and are the ones read back.
func (b *batch) hold(e entry, frame []byte) *heldObject {
	if after := b.held + len(frame); after > heldBytes || after > heldBytes/4 && !e.hasRefs {
		return nil
	}
	b.held += len(frame)
	return &heldObject{e, slices.Clone(frame)}
}

func (b *batch) discard() {
	if b.writing != nil {
		b.writing.discard()
	}
	for _, w := range b.written {
		w.discard()
	}
	*b = batch{}
}

// add stores a new object, unless another goroutine has just done so.
func (s *Session) add(e entry, frame []byte, renew bool) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	b := &s.batch
	if _, pending := b.pending[e.ref]; pending || s.failed != nil {
		return s.failed
	}
	if s.stored += int64(len(frame)); s.stored > s.allowed {
		if err := s.store.checkRoom(int64(len(frame)) + roomStep); err != nil {
			return s.fail(err)
		}
		s.allowed = s.stored + roomStep
	}
	if err := s.append(e, frame); err != nil {
		return err
	}
	if b.pending == nil {
		b.pending = map[recovery.Ref]*heldObject{}
	}
	b.pending[e.ref] = b.hold(e, frame)
	if renew {
		b.renewed = append(b.renewed, e.ref)
	}
	if len(b.pending) >= largestBatch {
		return s.flush(nil)
	}
	return nil
}

// Flush implements [recovery.Store]. Packs are not synced as they fill, so that
// a slow disk does not stall a read that holds locks on the user's database.
func (s *Session) Flush() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.flush(nil)
}

// The methods from here on need s.mu, or a session that no other goroutine uses.

func (s *Session) append(e entry, frame []byte) (err error) {
	b := &s.batch
	if b.writing == nil {
		if b.writing, err = s.store.newPack(); err != nil {
			return s.fail(err)
		}
	}
	if err := b.writing.add(e, frame); err != nil {
		return s.fail(err)
	}
	if b.writing.size >= packTarget {
		return s.finishPack()
	}
	return nil
}

func (s *Session) finishPack() error {
	b := &s.batch
	w := b.writing
	if w == nil || s.failed != nil {
		return s.failed
	}
	b.written, b.writing = append(b.written, w), nil
	return s.fail(w.finish())
}

func (s *Session) fail(err error) error {
	if err != nil && s.failed == nil {
		s.failed = recovery.WithHint(fmt.Errorf("cannot write to the store: %w", err),
			"check the free space and permissions of "+s.store.dir+"; `uhoh gc` removes what has expired")
	}
	return s.failed
}

// publish makes the batch's packs durable under their names.
func (s *Session) publish() error {
	if err := s.finishPack(); err != nil || len(s.batch.written) == 0 {
		return err
	}
	for _, w := range s.batch.written {
		if err := w.publish(s.store.packPath(w.name)); err != nil {
			return s.fail(err)
		}
	}
	return s.fail(fsutil.SyncDir(filepath.Join(s.store.dir, packsDir)))
}

// flush lists the batch in the index, in place of the packs to forget.
func (s *Session) flush(forget []string) error {
	b := &s.batch
	if err := s.publish(); err != nil || len(b.written)+len(forget) == 0 {
		return err
	}
	if err := s.store.updateIndex(forget, b.renewed, b.written); err != nil {
		return s.fail(datadir.Explain(err))
	}
	if s.index.outdate(); len(b.renewed)+len(forget) > 0 {
		s.index.forget()
	}
	*b = batch{}
	return nil
}
