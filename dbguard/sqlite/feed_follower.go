package sqlite

import (
	"context"
	"errors"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"uhoh/dbguard/internal/engine"
	"uhoh/dbguard/sqlite/internal/changelog"
	"uhoh/dbguard/sqlite/internal/livefile"
	"uhoh/dbguard/sqlite/internal/mirror"
)

// defaultBacklog bounds the bytes of the commits that wait to be decoded, and of the rows that wait for a look.
const defaultBacklog = 1 << 30

// missedEvery keeps an application that is too fast for the tail from filling the ledger with gaps.
const missedEvery = time.Minute

// The reasons for a gap.
const (
	reasonBacklog     = "more was written at once than can be kept"
	reasonUndecodable = "a commit could not be decoded"
	reasonWorkFiles   = "the working copy could not be kept up to date"
	reasonMissed      = "a connection wrote and closed before its WAL could be read"
	reasonBypassed    = "the file was changed without its WAL"
)

// follower is what a process that listens knows of the database: a mirror, and the changes that led to it.
type follower struct {
	database *database
	// lifetime ends with Listen. Commits are decoded under it, since that cannot stop half-way and go on.
	lifetime context.Context
	dir      string
	tail     *livefile.Tail
	// written rings for a write to the file, and when the tail has been restarted.
	written *livefile.Bell

	mu     sync.Mutex
	closed bool
	file   livefile.File
	mirror *mirror.Mirror
	// inStep says that the mirror is the database at position, and that the tail goes on from there.
	inStep   bool
	position engine.Position
	// decoder is nil from a break of all tables until it can be made again.
	decoder *commitDecoder
	log     *changelog.Log
	// reason is for the break that the next comparison makes, if it finds a change.
	reason string
	// missed is when that was last reasonMissed.
	missed time.Time
	// news says that the log has grown since the guard was last woken.
	news bool
	// loss says that a commit since the last Follow has removed several rows of a table, or redefined one.
	loss atomic.Bool
	// compared is when the last comparison with the whole file ended, and compareCost how long it took.
	compared    time.Time
	compareCost time.Duration
	// rejoined is when the last one ended that was no mere audit.
	rejoined time.Time
	// unaudited says that commits have been applied since.
	unaudited bool
	// failure is why the last comparison was given up, and failed when.
	failure error
	failed  time.Time
}

func newFollower(ctx context.Context, d *database) (*follower, error) {
	workDir, err := d.options.WorkDir()
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(workDir, "sqlite-feed-")
	if err != nil {
		return nil, err
	}
	f := &follower{database: d, lifetime: ctx, dir: dir, written: livefile.NewBell()}
	f.tail = livefile.NewTail(dir, d.backlog, f.written)
	f.log = changelog.New(f.folder, d.backlog)
	return f, nil
}

func (f *follower) folder() (string, error) { return f.dir, nil }

// lock takes mu, unless Listen has ended.
func (f *follower) lock() bool {
	if f.mu.Lock(); f.closed {
		f.mu.Unlock()
		return false
	}
	return true
}

func (f *follower) close() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.closed = true
	f.giveUp("")
	f.log.Close()
	_ = os.RemoveAll(f.dir) // or else it goes with the working folder
}

// breakAll stops decoding: no later change is of use before the next look.
func (f *follower) breakAll(reason string) {
	f.log.Break(reason)
	f.news = f.news || f.decoder != nil
	f.decoder = nil
}

// giveUp drops the mirror.
func (f *follower) giveUp(reason string) {
	f.breakAll(reason)
	f.tail.Stop()
	f.tail.Take().Close()
	if f.mirror != nil {
		f.mirror.Close()
	}
	f.mirror, f.inStep, f.reason = nil, false, ""
}

// advance does the work that is due between looks, and returns how long the next can wait.
func (f *follower) advance(ctx context.Context) time.Duration {
	const restPerCost = 9
	if f.drain(); f.inStep {
		return time.Hour
	}
	if rest := restPerCost*f.compareCost - time.Since(f.rejoined); rest > 0 {
		return rest
	}
	switch err := f.compare(ctx); {
	case err == nil:
		return time.Hour
	case errors.Is(err, engine.ErrRetry):
		return gatherFor
	case errors.Is(err, livefile.ErrNoWAL):
		return idlePoll
	}
	return failurePause
}

// catchUp brings the mirror and the log up to now, and returns the version
// to vouch for. After an error other than ErrRetry the log ends in a break.
func (f *follower) catchUp(ctx context.Context) (version string, err error) {
	file := f.database.file()
	if version, err = file.Version(); err != nil {
		f.giveUp("")
		return "", err
	}
	if _, err := f.tail.Poll(); errors.Is(err, engine.ErrRetry) {
		return "", err
	}
	if f.drain(); file != f.file {
		f.inStep = false
	}
	if f.inStep && !f.mirror.Exists() {
		f.giveUp("")
	}
	if f.inStep {
		trusted, err := f.audit(ctx)
		if err != nil {
			return "", err
		}
		if !trusted {
			version = "" // so that the guard looks again
		}
	}
	if !f.inStep {
		if err := f.compare(ctx); err != nil {
			return "", err
		}
	}
	if f.decoder == nil {
		if err = f.startDecoding(); err != nil {
			f.breakAll("")
		}
	}
	return version, err
}

func (f *follower) startDecoding() (err error) {
	if f.decoder, err = newCommitDecoder(f); err != nil {
		return err
	}
	return f.log.Arrive(f.position)
}

// drain applies the commits that the tail has queued.
func (f *follower) drain() {
	if f.inStep {
		f.apply(f.tail.Take())
	}
}

func (f *follower) apply(batch *livefile.Batch) {
	defer batch.Close()
	for _, c := range batch.Commits {
		if f.decoder != nil {
			f.decode(batch, c)
		}
		f.mirror.Apply(batch, c)
		f.position, f.unaudited = c.Position, true
	}
	if err := f.mirror.Flush(nil); err != nil {
		f.giveUp(reasonWorkFiles)
		return
	}
	switch f.inStep = batch.Stopped == nil; {
	case f.inStep:
	case errors.Is(batch.Stopped, livefile.ErrOverflow):
		f.reason = reasonBacklog
	case errors.Is(batch.Stopped, livefile.ErrDeleted):
		f.log.Deleted()
		f.loss.Store(true)
		f.giveUp("")
	default:
		if f.decoder != nil {
			f.mirror.Remember()
		}
		if errors.Is(batch.Stopped, livefile.ErrMissed) && time.Since(f.missed) >= missedEvery {
			f.reason, f.missed = reasonMissed, time.Now()
		}
	}
}

func (f *follower) decode(batch *livefile.Batch, c livefile.Commit) {
	var err error
	if c.To > c.From {
		f.news, err = true, f.decoder.decode(batch, c)
	}
	if err == nil {
		err = f.log.Arrive(c.Position)
	}
	switch {
	case errors.Is(err, changelog.ErrFull):
		f.breakAll(reasonBacklog)
	case f.lifetime.Err() != nil:
		f.breakAll("")
	case err != nil:
		f.breakAll(reasonUndecodable)
	}
}
