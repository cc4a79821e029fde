package livefile

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"sync"
	"time"

	"uhoh/dbguard/internal/engine"
)

var (
	// ErrLost says that a Tail cannot prove that it has seen every commit.
	ErrLost = errors.New("the WAL cannot be followed further")
	// ErrDeleted is an ErrLost that comes after every commit that the database had when it was deleted.
	ErrDeleted = fmt.Errorf("%w: the database was deleted", ErrLost)
	// ErrNoWAL says that there is no database in WAL mode to follow.
	ErrNoWAL = errors.New("the database has no WAL")
)

// Tail queues a database's commits as they reach its WAL. It stops at the first
// moment from which it cannot prove that none is missing. It is safe for concurrent use.
type Tail struct {
	dir   string
	limit int64

	mu   sync.Mutex
	file File
	// stopped is why nothing is being followed, or nil.
	stopped error
	queue   *Batch
	watch   *watch
	// attachable says that Attach has been called.
	attachable bool
	// known is the database file as of the last Restart, reset of the log or vouch. latest is as of the last Poll.
	known, latest stamp
	// resting is the database file while it has all commits, or zero if it has not been seen so.
	resting stamp
	// log stays open, so that it can be read to its end after SQLite has deleted it. SQLite locks nothing in it.
	log *os.File
	// entered is when the log's first header was read.
	entered time.Time
	// generation is nil while there is no log with a header.
	generation *generation
	frames     *bufio.Reader
	// uncommitted counts the bytes that the last Poll read after the last commit.
	uncommitted int64
	// peeked is the offset up to which no frame has shown a commit since.
	peeked int64
}

// NewTail returns a stopped Tail that queues at most limit bytes, mostly in dir. See Attach for written.
func NewTail(dir string, limit int64, written *Bell) *Tail {
	return &Tail{dir: dir, limit: limit, watch: &watch{bell: written}, stopped: ErrLost, queue: &Batch{}, frames: bufio.NewReaderSize(nil, 32<<10)}
}

// Restart empties the queue, and follows file from the first frame of its WAL. Whatever
// EachChunk reads from then on is right once the commits of a later Poll are laid over it.
func (t *Tail) Restart(ctx context.Context, file File) (pageSize int, err error) {
	gate := file.gate()
	if !gate.TryRLock() {
		return 0, engine.ErrRetry
	}
	defer gate.RUnlock()
	t.mu.Lock()
	defer t.mu.Unlock()
	t.stop(ErrLost)
	t.queue.Close()
	// A write that is heard needs no timestamp, and brief connections may never leave the file calm.
	g, err := file.glance()
	heard := err == nil && g.walMode() && (g.hasWAL() || g.db.whole()) && t.attachable && t.watch.attach(file) && t.watch.begin()
	if !heard {
		g, err = file.awaitCalm(ctx)
	}
	if err != nil {
		return 0, err
	}
	if pageSize = g.db.pageSize(); !g.walMode() || g.foreign() || g.hotJournal() || pageSize == 0 {
		t.stop(ErrLost)
		return 0, ErrNoWAL
	}
	t.file, t.known, t.latest, t.queue = file, g.db, g.db, &Batch{pageSize: pageSize, dir: t.dir}
	if err := t.start(g, heard); err != nil {
		t.stop(ErrLost)
		return 0, err
	}
	t.stopped = nil
	return pageSize, nil
}

// Stop ends the following. What is queued can still be taken.
func (t *Tail) Stop() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.stop(ErrLost)
}

func (t *Tail) stop(why error) {
	closeQuietly(t.log)
	t.watch.detach()
	t.watch.forget()
	t.stopped, t.log, t.generation, t.resting = why, nil, nil, stamp{}
}

// Poll queues every commit made before the call, and reports whether there was
// one. After any error but engine.ErrRetry the Tail is stopped, and repeats it.
func (t *Tail) Poll() (found bool, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.stopped != nil {
		return false, t.stopped
	}
	gate := t.file.gate()
	if !gate.TryRLock() {
		return false, engine.ErrRetry
	}
	defer gate.RUnlock()
	queued := t.queue.committed()
	t.uncommitted = 0
	if err = t.follow(); err != nil {
		t.stop(err)
	}
	return t.queue.committed() > queued, err
}

func (t *Tail) enter(header string) error {
	h, _ := parseWALHeader(header)
	if h.pageSize != int64(t.queue.pageSize) {
		return ErrLost
	}
	if t.generation == nil {
		t.entered, t.resting = time.Now(), stamp{}
	}
	t.generation = &generation{header: header, end: cursor{walHeader: h}, pages: map[uint32]bool{}}
	t.queue.name(t.generation.end.position())
	return nil
}

func (t *Tail) followLog() (err error) {
	// These are asked first, so that the commits before a deletion are read after it.
	if t.latest, err = t.file.stamp("", headerSize); err != nil {
		return err
	}
	named := t.file.names(t.log)
	inPlace := named && t.latest.identity == t.known.identity && t.latest.pageSize() == t.queue.pageSize
	for {
		header, err := headerOf(t.log)
		if err != nil {
			return err
		}
		if err := t.readCommits(); err != nil {
			return err
		}
		standing := t.generation.stands(t.log, t.file.index)
		again, err := headerOf(t.log)
		switch {
		case err != nil:
			return err
		case again != header:
			continue
		case header == t.generation.header && standing && inPlace:
			return nil
		case t.generation.stuck:
			return ErrLost
		case header == t.generation.header && standing && named && !t.latest.exists():
			return ErrDeleted
		case header == t.generation.header && standing && !named:
			return errLogGone
		case header == t.generation.header || !t.generation.precedes(header, t.log, t.file):
			return ErrLost
		}
		if err := t.enter(header); err != nil {
			return err
		}
		if inPlace {
			t.known = t.latest
		}
	}
}

// readCommits queues the generation's further commits. It starts from the last
// one each time, because SQLite rewrites frames that are not yet committed.
func (t *Tail) readCommits() error {
	g, q := t.generation, t.queue
	defer func() { q.Numbers = q.Numbers[:q.committed()] }()
	at, f := g.end, make(frame, g.end.frameSize())
	t.frames.Reset(at.rest(t.log))
	var marks []mark
	for {
		if valid, err := at.next(t.frames, f); !valid {
			if err == nil && at.vouch(f, &g.end, t.file.index) {
				at, marks, q.Numbers = g.end, marks[:0], q.Numbers[:q.committed()]
				t.frames.Reset(at.rest(t.log))
				continue
			}
			t.uncommitted, t.peeked = at.offset()-g.end.offset(), at.offset()
			g.stuck = at.mayOwn(f) && (f.blank() || at.unsound)
			return err
		}
		if int64(len(q.Numbers)+1)*at.pageSize > t.limit {
			return ErrOverflow
		}
		if err := q.add(f.number(), f.page()); err != nil {
			return err
		}
		here := mark{at.offset() - at.frameSize(), [frameHeaderSize]byte(f)}
		if at.unsound && g.firstUnsound.offset == 0 {
			g.firstUnsound = here
		}
		if len(marks) < mostMarks || f.sizeAfter() != 0 {
			marks = append(marks, here)
		}
		if f.sizeAfter() == 0 {
			continue
		}
		if at.unsound { // without a checksum, only the header shows that the frames were not a newer log's
			if header, err := headerOf(t.log); err != nil || header != g.header {
				return cmp.Or(err, ErrLost)
			}
		}
		q.Commits = append(q.Commits, g.commit(at, f, marks, q))
		marks = marks[:0]
	}
}

// Uncommitted returns how many bytes of an open transaction the next Poll will read again.
func (t *Tail) Uncommitted() int64 {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.uncommitted
}

// Committing reports whether the open transaction seems to have ended with a commit. It reads only the headers of new frames.
func (t *Tail) Committing() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	for header := make(frame, frameHeaderSize); t.generation != nil && t.uncommitted > 0; t.peeked += t.generation.end.frameSize() {
		if _, err := t.log.ReadAt(header, t.peeked); err != nil || header.salt() != t.generation.end.salt {
			break
		}
		if header.sizeAfter() != 0 {
			return true
		}
	}
	return false
}

// Take hands over the queue, which the caller closes.
func (t *Tail) Take() *Batch {
	t.mu.Lock()
	defer t.mu.Unlock()
	taken := t.queue
	t.queue = &Batch{pageSize: taken.pageSize, dir: t.dir}
	taken.Stopped = t.stopped
	return taken
}

// Logged returns the pages that the log has a version of, so that the database file's may be out of date.
func (t *Tail) Logged() map[uint32]bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.generation == nil {
		return nil
	}
	return maps.Clone(t.generation.pages)
}

// Doubt returns nil unless the database file was written since it was known, as of the last
// Poll. A checkpoint does that, but so does a copy onto the file. vouch notes that it was found sound.
func (t *Tail) Doubt() (vouch func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.latest == t.known {
		return nil
	}
	doubted, settled := t.latest, t.latest.unsettled() == 0
	return func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		if settled && doubted.identity == t.known.identity {
			t.known = doubted
		}
	}
}

// names reports whether log is still the WAL beside f.
func (f File) names(log *os.File) bool {
	opened, err := log.Stat()
	if err != nil {
		return false
	}
	named, err := os.Stat(string(f) + WALSuffix)
	return err == nil && os.SameFile(opened, named)
}

// readAt returns less than size bytes where the file ends.
func readAt(file *os.File, offset, size int64) (string, error) {
	data := make([]byte, size)
	n, err := file.ReadAt(data, offset)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return string(data[:n]), err
}
