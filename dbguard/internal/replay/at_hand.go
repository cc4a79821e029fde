package replay

import (
	"slices"
	"sync"

	"uhoh/recovery"
)

// mostAtHand bounds what an atHand keeps, in bytes.
const mostAtHand = 8 << 20

// atHand is a store that keeps the first objects that are put. A replay compares
// each state as soon as it has stored it, and would otherwise have to unpack it again.
type atHand struct {
	recovery.Store

	mu      sync.Mutex
	objects map[recovery.Ref]recovery.Object
	bytes   int
}

func (s *atHand) Put(o recovery.Object, like recovery.Ref) (recovery.Ref, error) {
	ref, err := s.Store.Put(o, like)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.bytes += len(o.Data) + len(o.Refs)*len(ref); err == nil && s.bytes <= mostAtHand {
		s.objects[ref] = recovery.Object{Refs: slices.Clone(o.Refs), Data: slices.Clone(o.Data)}
	}
	return ref, err
}

// Get may return memory that it keeps, which readers of states do not change.
func (s *atHand) Get(ref recovery.Ref) (recovery.Object, error) {
	s.mu.Lock()
	o, kept := s.objects[ref]
	s.mu.Unlock()
	if kept {
		return o, nil
	}
	return s.Store.Get(ref)
}
