package sqlite

import (
	"context"
	"errors"
	"sync"
	"time"

	"uhoh/dbguard/internal/engine"
	"uhoh/dbguard/sqlite/internal/livefile"
)

const (
	// While commits keep coming the WAL is polled, which costs the writer less than to report each write.
	busyPoll = 2 * time.Millisecond
	busyFor  = 50 * time.Millisecond
	// idlePoll backs notifications up, and blindPoll stands in for them.
	idlePoll  = time.Second
	blindPoll = 50 * time.Millisecond
	// rereadPerByte spaces the polls during a long transaction, each of which reads all of it.
	rereadPerByte = 4 * time.Nanosecond
	// peekEvery is how often its commit is looked for in between.
	peekEvery = 10 * time.Millisecond
	// gatherFor lets commits gather, so that a page which many of them write reaches the mirror once.
	gatherFor = 10 * time.Millisecond
	// failurePause follows an error, such as a full disk, that is not likely to be gone at once.
	failurePause = time.Minute
)

// Listen reads the WAL in one goroutine, which must never fall a whole log behind, and decodes it in another.
func (d *database) Listen(ctx context.Context, wake func()) {
	if !tailable {
		<-ctx.Done()
		return
	}
	f, err := newFollower(ctx, d)
	for ; err != nil; f, err = newFollower(ctx, d) {
		if !pause(ctx, failurePause, nil) {
			return // meanwhile Follow copies the file, and meets the same error
		}
	}
	defer f.close()
	f.tail.Attach()
	d.follower.Store(f)
	defer d.follower.CompareAndSwap(f, nil)
	wake() // commits are only told from a position that a look has had from here
	queued := livefile.NewBell()
	var tailing sync.WaitGroup
	defer tailing.Wait()
	tailing.Go(func() { f.keepTailing(ctx, queued) })
	f.keepDecoding(ctx, queued, wake)
}

func (f *follower) keepTailing(ctx context.Context, queued *livefile.Bell) {
	var lastCommit, busyUntil, attached time.Time
	var notified, stopped bool
	for rest, bell := time.Duration(0), f.written; pause(ctx, rest, bell); {
		now := time.Now()
		if now.After(busyUntil) && now.Sub(attached) >= idlePoll {
			notified, attached = f.tail.Attach(), now
		}
		found, err := f.tail.Poll()
		wasStopped := stopped
		if stopped = err != nil && !errors.Is(err, engine.ErrRetry); found || stopped && !wasStopped {
			queued.Ring()
		}
		if found {
			if now.Sub(lastCommit) < busyFor {
				busyUntil = now.Add(busyFor)
			}
			lastCommit = now
		}
		rest, bell = idlePoll, f.written
		switch busy := now.Before(busyUntil); {
		case stopped: // a restart rings the bell
			attached, busyUntil = time.Time{}, time.Time{}
		case busy:
			if rest, bell = busyPoll, nil; f.tail.Lasting() { // a brief log must be heard, to be joined to the next
				f.tail.Detach()
				attached = time.Time{}
			}
		case !notified || err != nil || attached.IsZero():
			rest = blindPoll
		}
		if settling := f.tail.Settling(); settling > 0 {
			rest = min(rest, settling)
		}
		if f.awaitLongCommit(ctx) {
			rest = 0
		}
	}
}

// awaitLongCommit puts off the next poll during a long transaction, and reports whether that has committed.
func (f *follower) awaitLongCommit(ctx context.Context) bool {
	relief := min(time.Duration(f.tail.Uncommitted())*rereadPerByte, idlePoll)
	for end := time.Now().Add(relief); relief > busyPoll && pause(ctx, min(time.Until(end), peekEvery), nil) && time.Now().Before(end); {
		if f.tail.Committing() {
			return true
		}
	}
	return false
}

func (f *follower) keepDecoding(ctx context.Context, queued *livefile.Bell, wake func()) {
	for rest := time.Duration(0); pause(ctx, rest, queued); pause(ctx, gatherFor, nil) {
		f.mu.Lock()
		rest = f.advance(ctx)
		news := f.news
		f.news = false
		f.mu.Unlock()
		if news {
			wake()
		}
	}
}

// pause waits for d, or until bell rings if there is one. It reports whether ctx still runs.
func pause(ctx context.Context, d time.Duration, bell *livefile.Bell) bool {
	var rung chan struct{}
	if bell != nil {
		rung = bell.C
	}
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-ctx.Done():
	case <-rung:
	case <-timer.C:
	}
	return ctx.Err() == nil
}
