package livefile

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"time"

	"uhoh/dbguard/internal/engine"
)

var (
	// ErrMissed is an ErrLost for a log that was written and deleted before it could be opened.
	ErrMissed = fmt.Errorf("%w: one came and went", ErrLost)
	// errLogGone is an ErrLost that comes after every commit of a log that has been deleted.
	errLogGone = fmt.Errorf("%w: it was deleted", ErrLost)
)

// Attach has writes to the database and its WAL ring the Tail's bell whenever it runs, and reports whether they do
// now. Only then does it go on from a log that the last connection has deleted to the next connection's.
func (t *Tail) Attach() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.attachable = true
	return t.stopped == nil && t.watch.attach(t.file)
}

// Detach spares each write a notification, until the next Attach or Restart.
func (t *Tail) Detach() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.watch.detach()
}

// Lasting reports whether the log seems to be that of a connection which stays.
func (t *Tail) Lasting() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.generation != nil && (!neverRestarted(t.generation.header) || time.Since(t.entered) > time.Second)
}

// Settling returns how soon a Poll can name a database file that a connection has just left, or 0 if there is no need.
func (t *Tail) Settling() time.Duration {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.stopped != nil || t.generation != nil || t.resting.exists() {
		return 0
	}
	return t.latest.unsettled()
}

// start enters the log that g shows, or else the one with which the watch has begun.
func (t *Tail) start(g glance, heard bool) (err error) {
	header := g.wal.header
	switch {
	case heard:
		now, _ := t.watch.oldest()
		if header, err = headerOf(now.log); err != nil {
			return err
		}
		if !validHeader(header) {
			t.queue.name(engine.Position("unsettled:" + rand.Text())) // until it comes to rest
			return nil
		}
		t.log = t.watch.takeLog()
	case g.hasWAL():
		if t.log, err = t.file.open(WALSuffix); err != nil {
			return err
		}
	default:
		t.resting = g.db
		t.queue.name(g.db.position())
		return nil
	}
	if t.log == nil || t.enter(header) != nil {
		return engine.ErrRetry
	}
	return nil
}

// follow reads one log after another, for as long as each is proven to be the next.
func (t *Tail) follow() error {
	heard := t.tie()
	for {
		var err error
		if t.generation == nil && heard {
			err = t.awaitHeardLog()
		} else if t.generation == nil {
			err = t.awaitLog()
		}
		if t.generation == nil {
			return err
		}
		if err = t.followLog(); !errors.Is(err, errLogGone) || !heard {
			return err
		}
		if err := t.leaveLog(); err != nil {
			return err
		}
	}
}

// tie reports whether the watch's oldest term is the one that the Tail stands in.
func (t *Tail) tie() (tied bool) {
	if now, _ := t.watch.oldest(); now.end != somethingElse {
		return true
	}
	if !t.watch.begin() {
		return false
	}
	if t.generation != nil {
		now, _ := t.watch.oldest()
		tied = sameFile(t.log, now.log)
	} else {
		file, err := t.file.stamp("", headerSize)
		tied = err == nil && t.rests(file)
	}
	if !tied {
		t.watch.forget()
	}
	return tied
}

// rests reports whether the database file is as it was when it last had no log.
func (t *Tail) rests(file stamp) bool { return file.exists() && file == t.resting }

// awaitLog enters a log that is the first since the database file came to rest.
func (t *Tail) awaitLog() (err error) {
	closeQuietly(t.log)
	if t.log, err = t.file.open(WALSuffix); err != nil {
		return err
	}
	header, err := headerOf(t.log)
	if err != nil {
		return err
	}
	// Asked after the header was read: an earlier log would have been checkpointed by then.
	if t.latest, err = t.file.stamp("", headerSize); err != nil {
		return err
	}
	if !t.rests(t.latest) {
		return ErrLost
	}
	if !validHeader(header) {
		return nil
	}
	return t.enter(header)
}

// awaitHeardLog enters the first log with a header, unless the database file was written before it.
func (t *Tail) awaitHeardLog() (err error) {
	for {
		before, _ := t.watch.oldest()
		if t.latest, err = t.file.stamp("", headerSize); err != nil {
			return err
		}
		header, err := headerOf(before.log)
		if err != nil {
			return err
		}
		now, _ := t.watch.oldest()
		switch {
		case validHeader(header):
			return t.enterHeardLog(now, header)
		case now != before:
		case now.end == fileDeleted && !now.changedFile():
			return ErrDeleted
		case now.hasLog && !now.caught && now.changedFile():
			return ErrMissed
		case now.end == somethingElse || now.changedFile():
			return ErrLost
		case now.end != nothing:
			t.watch.pass()
		case now.hasLog && now.log == nil: // it cannot be opened, or is being deleted
			if _, err := t.file.stamp(WALSuffix, 0); err != nil {
				return err
			}
			return nil
		case t.resting.exists() && !t.rests(t.latest):
			if t.file.awaitNotifications(); t.hears(now) {
				return ErrLost // written in a way that is not notified
			}
		default:
			t.comeToRest()
			return nil
		}
	}
}

// hears reports whether nothing has happened since the watch gave this term.
func (t *Tail) hears(was term) bool {
	now, _ := t.watch.oldest()
	return now == was
}

func (t *Tail) enterHeardLog(now term, header string) (err error) {
	// The log may be another file's by now, or SQLite may have started it again after a checkpoint.
	if now.end == somethingElse || now.changedFile() && (now.muddled || !neverRestarted(header)) {
		return ErrLost
	}
	if now.end == nothing && !now.changedFile() {
		t.comeToRest()
	}
	closeQuietly(t.log)
	t.log = t.watch.takeLog()
	return t.enter(header)
}

// comeToRest gives the content the name that a look without a Tail would give it, once that name can stand for nothing else.
func (t *Tail) comeToRest() {
	if !t.resting.exists() && t.latest.identity == t.known.identity && t.latest.unsettled() == 0 {
		t.resting = t.latest
		t.queue.name(t.latest.position())
	}
}

// leaveLog follows errLogGone, if the log went into the database file before it was deleted.
func (t *Tail) leaveLog() error {
	empty, stored := len(t.generation.marks) == 0, t.generation.storedIn(t.file)
	if now, _ := t.watch.oldest(); now.end == nothing {
		t.file.awaitNotifications()
	}
	switch now, disturbed := t.watch.oldest(); {
	case now.end == fileDeleted:
		return ErrDeleted
	case now.end != logDeleted, empty && now.changedFile():
		return ErrLost
	case empty: // all was rolled back
	case now.lastWrite == logWritten, !stored && (!disturbed || now.lastWrite != fileWritten):
		return ErrLost
	}
	t.watch.pass()
	closeQuietly(t.log)
	t.log, t.generation = nil, nil
	return nil
}

func sameFile(a, b *os.File) bool {
	first, errA := a.Stat()
	second, errB := b.Stat()
	return errA == nil && errB == nil && os.SameFile(first, second)
}
