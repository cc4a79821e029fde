package state

import (
	"sync"

	"uhoh/recovery"
)

const (
	// saverQueue is how many chunks may wait to be stored.
	saverQueue = 3
	// patchTries is how many more patches may fail than fit, since each try reads the old chunk once more.
	patchTries = 8
)

// saver stores a table's chunks in a goroutine of its own, so that hashing and
// compression overlap the read. The store is the saver's until wait returns.
type saver struct {
	store   recovery.Store
	jobs    chan job
	pending sync.WaitGroup
	spare   chan []byte // emptied buffers
	failed  chan struct{}

	// These are the goroutine's while a job is pending.
	chunks []chunk
	tries  int
	err    error
}

// job is a chunk to list. Without data, it is stored already.
type job struct {
	chunk
	data []byte
	// like is an object that the data probably resembles, and edited says that it is not the same.
	like   recovery.Ref
	edited bool
}

func newSaver(store recovery.Store) *saver {
	s := &saver{store: store, jobs: make(chan job, saverQueue), spare: make(chan []byte, saverQueue+2),
		failed: make(chan struct{}), tries: patchTries}
	go s.run()
	return s
}

// add takes over the job's data. It may return the error of an earlier job.
func (s *saver) add(j job) error {
	s.pending.Add(1)
	s.jobs <- j
	if isHuge(j.data) {
		return s.wait() // so that only one is in memory
	}
	select {
	case <-s.failed:
		return s.wait()
	default:
		return nil
	}
}

// isHuge reports whether a chunk holds a row that is larger than a chunk should be.
func isHuge(data []byte) bool { return len(data) > 2*maxChunk }

// buffer returns room for the next chunk.
func (s *saver) buffer() []byte {
	select {
	case data := <-s.spare:
		return data
	default:
		return nil
	}
}

func (s *saver) wait() error {
	s.pending.Wait()
	return s.err
}

func (s *saver) close() {
	close(s.jobs)
	s.pending.Wait()
}

func (s *saver) run() {
	for j := range s.jobs {
		if j.data != nil && s.err == nil {
			if j.content, s.err = s.save(j); s.err != nil {
				close(s.failed)
			}
			if !isHuge(j.data) {
				s.spare <- j.data[:0]
			}
		}
		s.chunks = append(s.chunks, j.chunk)
		s.pending.Done()
	}
}

func (s *saver) save(j job) (content, error) {
	if j.edited && s.tries > 0 && !isHuge(j.data) {
		// A base that cannot be read is passed over, so that damage does not spread.
		if base, err := s.store.Get(j.like); err == nil {
			if p, fits := makePatch(base.Data, j.data); fits {
				s.tries++
				return content{j.like, p}, nil
			}
		}
		s.tries--
	}
	ref, err := s.store.Put(recovery.Object{Data: j.data}, j.like)
	return content{ref: ref}, err
}
