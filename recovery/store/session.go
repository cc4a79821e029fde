package store

import (
	"encoding/binary"
	"errors"
	"fmt"
	"path/filepath"

	"lukechampine.com/blake3"

	"uhoh/recovery"
	"uhoh/recovery/internal/fsutil"
)

const (
	// maxDepth bounds the deltas that one read has to apply.
	maxDepth = 24
	// deltaShare is the largest part of an object that its delta may take.
	deltaShare = 4
	// largestDelta keeps one huge value from being in memory several times over.
	largestDelta = 64 << 20
	openPacks    = 64
)

// Session reads and writes objects. It implements [recovery.Store].
type Session struct {
	store  *Store
	unlock func()
	hasher *blake3.Hasher

	readers map[string]*packReader
	writing *packWriter
	written []*packWriter // finished, not yet synced
	pending map[recovery.Ref]bool
	// renewed lists the pending objects that replace damaged ones.
	renewed  []recovery.Ref
	distrust bool
	// failed makes a write error stick: objects that were promised went with it.
	failed error

	plain, frame []byte
}

func newSession(s *Store, unlock func()) *Session {
	return &Session{store: s, unlock: unlock, hasher: blake3.New(32, s.nameKey),
		readers: map[string]*packReader{}, pending: map[recovery.Ref]bool{}}
}

func (s *Session) name(plain []byte) (ref recovery.Ref) {
	s.hasher.Reset()
	_, _ = s.hasher.Write(plain)
	s.hasher.Sum(ref[:0])
	return ref
}

// Put implements [recovery.Store].
func (s *Session) Put(o recovery.Object, like recovery.Ref) (recovery.Ref, error) {
	s.plain = binary.AppendUvarint(s.plain[:0], uint64(len(o.Refs)))
	for _, ref := range o.Refs {
		s.plain = append(s.plain, ref[:]...)
	}
	s.plain = append(s.plain, o.Data...)
	e := entry{ref: s.name(s.plain), hasRefs: len(o.Refs) > 0}
	if s.pending[e.ref] || s.failed != nil {
		return e.ref, s.failed
	}
	if stored, found, err := s.store.lookUp(e.ref); err != nil || found && !s.distrust {
		return e.ref, err
	} else if found {
		if _, err := s.verified(stored); !errors.Is(err, recovery.ErrDamaged) {
			return e.ref, err
		}
		s.renewed, like = append(s.renewed, e.ref), recovery.Ref{}
	}
	content := s.plain
	if delta, depth := s.deltaAgainst(like); delta != nil {
		content, e.base, e.depth = delta, like, depth
	}
	s.frame = encoder().EncodeAll(content, s.frame[:0])
	return e.ref, s.append(e, s.frame)
}

// Distrust implements [recovery.Store].
func (s *Session) Distrust() { s.distrust = true }

// deltaAgainst returns nil when the object is better stored whole. That
// includes a base that cannot be read, so damage does not spread.
func (s *Session) deltaAgainst(like recovery.Ref) (delta []byte, depth int) {
	if like.IsZero() || len(s.plain) > largestDelta {
		return nil, 0
	}
	e, found, _ := s.store.lookUp(like)
	if !found || e.depth >= maxDepth {
		return nil, 0
	}
	base, err := s.verified(e)
	if err != nil || len(base) > largestDelta {
		return nil, 0
	}
	return makeDelta(base, s.plain, len(s.plain)/deltaShare), e.depth + 1
}

func (s *Session) append(e entry, frame []byte) (err error) {
	if s.writing == nil {
		if s.writing, err = s.store.newPack(); err != nil {
			return s.fail(err)
		}
	}
	if _, err := s.writing.add(e, frame); err != nil {
		return s.fail(err)
	}
	s.pending[e.ref] = true
	if s.writing.size >= packTarget {
		return s.finishPack()
	}
	return nil
}

func (s *Session) finishPack() error {
	w := s.writing
	if w == nil {
		return nil
	}
	s.written, s.writing = append(s.written, w), nil
	return s.fail(w.finish())
}

func (s *Session) fail(err error) error {
	if err != nil && s.failed == nil {
		s.failed = recovery.WithHint(fmt.Errorf("cannot write to the store: %w", err),
			"check the free space and permissions of "+s.store.dir+"; `uhoh gc` removes what has expired")
	}
	return s.failed
}

// Flush implements [recovery.Store]. Packs are only synced here, so that a slow
// disk never stalls a read that holds locks on the user's database.
func (s *Session) Flush() error { return s.flush(nil) }

func (s *Session) flush(forget []string) error {
	if err := s.finishPack(); err != nil || s.failed != nil || len(s.written)+len(forget) == 0 {
		return s.failed
	}
	for _, w := range s.written {
		if err := w.publish(s.store.packPath(w.name)); err != nil {
			return s.fail(err)
		}
	}
	if err := fsutil.SyncDir(filepath.Join(s.store.dir, packsDir)); err != nil {
		return s.fail(err)
	}
	if err := s.store.updateIndex(forget, s.renewed, s.written); err != nil {
		return s.fail(err)
	}
	s.written, s.renewed = nil, nil
	clear(s.pending)
	return nil
}

// Get implements [recovery.Store].
func (s *Session) Get(ref recovery.Ref) (recovery.Object, error) {
	if s.pending[ref] {
		if err := s.Flush(); err != nil {
			return recovery.Object{}, err
		}
	}
	e, err := s.locate(ref)
	if err != nil {
		return recovery.Object{}, err
	}
	plain, err := s.verified(e)
	if err != nil {
		return recovery.Object{}, err
	}
	// The name vouches for the encoding.
	count, size := binary.Uvarint(plain)
	o := recovery.Object{Refs: make([]recovery.Ref, count), Data: plain[size:]}
	for i := range o.Refs {
		o.Refs[i], o.Data = recovery.Ref(o.Data), o.Data[len(recovery.Ref{}):]
	}
	return o, nil
}

const doctorHint = "`uhoh doctor` lists what is damaged and which events it touches"

func (s *Session) locate(ref recovery.Ref) (entry, error) {
	e, found, err := s.store.lookUp(ref)
	if err == nil && !found {
		err = recovery.WithHint(recovery.Errorf(recovery.ErrDamaged, "stored object %.12s is missing", ref), doctorHint)
	}
	return e, err
}

func (s *Session) verified(e entry) ([]byte, error) {
	plain, err := s.expand(e, 0)
	if err == nil && s.name(plain) != e.ref {
		return nil, damaged(e.pack, errors.New("an object does not match its name"))
	}
	return plain, err
}

func (s *Session) expand(e entry, depth int) ([]byte, error) {
	frame, err := s.readFrame(e)
	if err != nil {
		return nil, err
	}
	content, err := decoder().DecodeAll(frame, nil)
	if err != nil || e.base.IsZero() {
		return content, damaged(e.pack, err)
	}
	// Writers that race can each lengthen a chain, so the bound is generous; it only stops a loop.
	if depth > 16*maxDepth {
		return nil, damaged(e.pack, errBadDelta)
	}
	below, err := s.locate(e.base)
	if err != nil {
		return nil, err
	}
	base, err := s.expand(below, depth+1)
	if err != nil {
		return nil, err
	}
	plain, err := applyDelta(base, content)
	return plain, damaged(e.pack, err)
}

func (s *Session) readFrame(e entry) ([]byte, error) {
	r := s.readers[e.pack]
	if r == nil {
		var err error
		if r, err = s.store.openPack(e.pack); err != nil {
			return nil, damaged(e.pack, err)
		}
		if len(s.readers) >= openPacks {
			s.closeReaders()
		}
		s.readers[e.pack] = r
	}
	frame, err := r.read(e.offset, e.length)
	return frame, damaged(e.pack, err)
}

func damaged(pack string, err error) error {
	if err == nil || errors.Is(err, recovery.ErrNewer) {
		return err
	}
	return recovery.WithHint(recovery.Errorf(recovery.ErrDamaged, "pack %s cannot be read: %w", pack, err), doctorHint)
}

func (s *Session) closeReaders() {
	for _, r := range s.readers {
		_ = r.file.Close()
	}
	clear(s.readers)
}

// Close throws away whatever was not flushed.
func (s *Session) Close() error {
	s.closeReaders()
	if s.writing != nil {
		s.writing.discard()
	}
	for _, w := range s.written {
		w.discard()
	}
	s.writing, s.written = nil, nil
	s.unlock()
	return nil
}
