package state

import (
	"sync"
	"sync/atomic"

	"uhoh/recovery"
)

const (
	// savedAtOnce is how many chunks may be on their way to the store.
	savedAtOnce = 3
	// patchTries is how many more patches may fail than fit, since each try reads the old chunk once more.
	patchTries = 8
)

// saver stores a table's chunks in the background, so that hashing and compression overlap the read.
type saver struct {
	store recovery.Store
	// spare has a buffer for each save that may start.
	spare   chan []byte
	running sync.WaitGroup
	misses  atomic.Int64 // patches that failed, less those that fitted
	failure atomic.Pointer[error]
}

// draft is the rows of a chunk that is to be stored.
type draft struct {
	data []byte
	// like is an object that the data probably resembles, and edited says that it is not the same.
	like   recovery.Ref
	edited bool
}

func newSaver(store recovery.Store) *saver {
	s := &saver{store: store, spare: make(chan []byte, savedAtOnce)}
	for range savedAtOnce {
		s.spare <- nil
	}
	return s
}

// save fills in where, by the time that wait returns. It takes over the draft's
// data and returns another buffer. Its error may be that of an earlier save.
func (s *saver) save(d draft, where *content) (buffer []byte, err error) {
	if len(d.data) > 2*maxChunk { // a huge row is not to be in memory beside the next
		where.ref, err = s.store.Put(recovery.Object{Data: d.data}, d.like)
		return nil, err
	}
	buffer = <-s.spare
	s.running.Go(func() {
		var err error
		if *where, err = s.put(d); err != nil {
			s.failure.CompareAndSwap(nil, &err)
		}
		s.spare <- d.data[:0]
	})
	return buffer, s.err()
}

func (s *saver) put(d draft) (content, error) {
	if d.edited && s.misses.Load() < patchTries {
		// A base that cannot be read is passed over, so that damage does not spread.
		if base, err := s.store.Get(d.like); err == nil {
			if p, fits := makePatch(base.Data, d.data); fits {
				s.misses.Add(-1)
				return content{d.like, p}, nil
			}
		}
		s.misses.Add(1)
	}
	ref, err := s.store.Put(recovery.Object{Data: d.data}, d.like)
	return content{ref: ref}, err
}

func (s *saver) err() error {
	if err := s.failure.Load(); err != nil {
		return *err
	}
	return nil
}

func (s *saver) wait() error {
	s.running.Wait()
	return s.err()
}
