package store

import (
	"errors"
	"sync"

	"uhoh/recovery"
)

const (
	// maxDepth bounds the deltas that one read has to apply.
	maxDepth = 24
	// deltaShare is the largest part of an object that its delta may take.
	deltaShare = 4
	// largestDelta keeps one huge value from being in memory several times over.
	largestDelta = 64 << 20
)

type scratch struct{ plain, frame []byte }

var scratches = sync.Pool{New: func() any { return new(scratch) }}

// Put implements [recovery.Store].
func (s *Session) Put(o recovery.Object, like recovery.Ref) (recovery.Ref, error) {
	buffers := scratches.Get().(*scratch)
	defer scratches.Put(buffers)
	buffers.plain = appendRefs(buffers.plain[:0], o.Refs)
	e := entry{ref: s.store.name(buffers.plain, o.Data), hasRefs: len(o.Refs) > 0}
	present, err := s.has(e.ref)
	renew := errors.Is(err, errStoredCopyDamaged)
	if present || err != nil && !renew {
		return e.ref, err
	}
	buffers.plain = append(buffers.plain, o.Data...)
	content := buffers.plain
	// A renewed object is stored whole, as others may be deltas against it.
	if !renew {
		if delta, depth := s.deltaAgainst(like, content); delta != nil {
			content, e.base, e.depth = delta, like, depth
		}
	}
	buffers.frame = appendFrame(buffers.frame[:0], content, s.store.options.Load().Level)
	return e.ref, s.add(e, buffers.frame, renew)
}

var errStoredCopyDamaged = errors.New("the stored copy is damaged")

// has reports whether an object need not be stored.
func (s *Session) has(ref recovery.Ref) (bool, error) {
	s.mu.Lock()
	_, pending := s.batch.pending[ref]
	err := s.failed
	s.mu.Unlock()
	if pending || err != nil {
		return pending, err
	}
	e, found, err := s.index.lookUp(ref)
	if !found || !s.distrust.Load() {
		return found, err
	}
	if _, sound := s.sound.get(ref); sound {
		return true, nil
	}
	if _, err = s.verified(e); errors.Is(err, recovery.ErrDamaged) {
		err = errStoredCopyDamaged
	}
	return err == nil, err
}

// deltaAgainst returns nil when the object is better stored whole. That
// includes a base that cannot be read, so damage does not spread.
func (s *Session) deltaAgainst(like recovery.Ref, plain []byte) (delta []byte, depth int) {
	if like.IsZero() || len(plain) > largestDelta {
		return nil, 0
	}
	e, found, _ := s.index.lookUp(like)
	if !found || e.depth >= maxDepth {
		return nil, 0
	}
	base, err := s.verified(e)
	if err != nil || len(base) > largestDelta {
		return nil, 0
	}
	return makeDelta(base, plain, len(plain)/deltaShare), e.depth + 1
}
