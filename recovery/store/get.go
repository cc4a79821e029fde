package store

import (
	"errors"

	"uhoh/recovery"
)

const doctorHint = "`uhoh doctor` lists what is damaged and what it touches"

// Get implements [recovery.Store].
func (s *Session) Get(ref recovery.Ref) (recovery.Object, error) {
	plain, err := s.read(ref)
	if errors.Is(err, recovery.ErrDamaged) {
		// Another session may have stored it again since this one learned its place.
		s.index.forget()
		s.bases.clear()
		plain, err = s.read(ref)
	}
	if err != nil {
		return recovery.Object{}, err
	}
	return decodeObject(plain), nil
}

func (s *Session) read(ref recovery.Ref) ([]byte, error) {
	held, err := s.unflushed(ref)
	if err != nil {
		return nil, err
	}
	if held != nil {
		return s.verifiedFrame(held.entry, held.frame)
	}
	e, err := s.index.locate(ref)
	if err != nil {
		return nil, err
	}
	return s.verified(e)
}

// unflushed returns an object of the batch from memory, or else sees to it that the index has it.
func (s *Session) unflushed(ref recovery.Ref) (*heldObject, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	held, pending := s.batch.pending[ref]
	if pending && held == nil {
		return nil, s.flush(nil)
	}
	return held, nil
}

// verified reads an encoded object and checks it against its name.
func (s *Session) verified(e entry) ([]byte, error) {
	frame, err := s.packs.frame(e)
	if err != nil {
		return nil, err
	}
	plain, err := s.verifiedFrame(e, frame)
	if err == nil && s.distrust.Load() {
		s.sound.put(e.ref, struct{}{}, 1)
	}
	return plain, err
}

func (s *Session) verifiedFrame(e entry, frame []byte) ([]byte, error) {
	plain, err := s.expand(e, frame, 0)
	if err == nil && s.store.name(plain) != e.ref {
		return nil, damaged(e.pack, errors.New("an object does not match its name"))
	}
	return plain, err
}

func (s *Session) expand(e entry, frame []byte, depth int) ([]byte, error) {
	content, err := decoder().DecodeAll(frame, nil)
	if err != nil || e.base.IsZero() {
		return content, damaged(e.pack, err)
	}
	// Writers that race can each lengthen a chain, so the bound is generous; it only stops a loop.
	if depth > 16*maxDepth {
		return nil, damaged(e.pack, errBadDelta)
	}
	base, err := s.expandBase(e.base, depth+1)
	if err != nil {
		return nil, err
	}
	plain, err := applyDelta(base, content)
	return plain, damaged(e.pack, err)
}

func (s *Session) expandBase(ref recovery.Ref, depth int) ([]byte, error) {
	if base, found := s.bases.get(ref); found {
		return base, nil
	}
	e, err := s.index.locate(ref)
	if err != nil {
		return nil, err
	}
	frame, err := s.packs.frame(e)
	if err != nil {
		return nil, err
	}
	base, err := s.expand(e, frame, depth)
	if err == nil && e.hasRefs {
		s.bases.put(ref, base, cap(base))
	}
	return base, err
}

func damaged(pack string, err error) error {
	if err == nil || errors.Is(err, recovery.ErrNewer) {
		return err
	}
	return recovery.WithHint(recovery.Errorf(recovery.ErrDamaged, "pack %s cannot be read: %w", pack, err), doctorHint)
}

func missing(ref recovery.Ref) error {
	return recovery.WithHint(recovery.Errorf(recovery.ErrDamaged, "stored object %.12s is missing", ref), doctorHint)
}
