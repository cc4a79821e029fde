package sqlite

import (
	"cmp"
	"context"
	"errors"
	"time"

	"uhoh/dbguard/internal/engine"
	"uhoh/dbguard/sqlite/internal/livefile"
	"uhoh/dbguard/sqlite/internal/mirror"
)

// auditEvery is how often a mirror that changes is checked against the file without a cause.
const auditEvery = 15 * time.Minute

// compare brings the mirror in step again by comparing all pages. Who changed
// what is unknown, so only the net change is logged. It can be repeated after ErrRetry.
func (f *follower) compare(ctx context.Context) error {
	if time.Since(f.failed) < failurePause {
		return f.failure
	}
	err := f.copyDifferences(ctx)
	f.rejoined = f.compared
	switch {
	case err == nil:
	case errors.Is(err, livefile.ErrLost), errors.Is(err, engine.ErrRetry), ctx.Err() != nil:
		f.tail.Stop()
		return engine.ErrRetry
	case errors.Is(err, livefile.ErrNoWAL):
		f.giveUp(f.reason)
		return err
	default:
		f.failure, f.failed = err, time.Now()
		f.giveUp(cmp.Or(f.reason, reasonWorkFiles))
		return err
	}
	reason, earlier := f.reason, f.mirror.Recall()
	f.inStep, f.reason, f.unaudited = true, "", false
	if f.decoder != nil {
		if f.decoder.decodeNet(earlier, reason) == nil && f.log.Arrive(f.position) == nil {
			return nil
		}
		f.breakAll(reason)
	}
	if f.startDecoding() != nil {
		f.breakAll("") // a look tries again, and reports why
	}
	return nil
}

// copyDifferences needs no pause in the writing: a page that changes while
// the file is read is in a commit that the tail has seen by the end.
func (f *follower) copyDifferences(ctx context.Context) error {
	f.file = f.database.file()
	pageSize, err := f.tail.Restart(ctx, f.file)
	if err != nil {
		return err
	}
	f.written.Ring()
	if f.mirror != nil && f.mirror.PageSize() != pageSize {
		f.breakAll(f.reason)
		f.mirror.Close()
		f.mirror = nil
	}
	if f.mirror == nil {
		if f.mirror, err = mirror.New(f.dir, pageSize); err != nil {
			return err
		}
	}
	changed := func(uint32) {}
	if f.decoder != nil {
		changed = f.decoder.Touch
	}
	defer f.timeComparison()()
	if _, err := f.tail.Poll(); err != nil {
		return err
	}
	if err := f.mirror.Copy(ctx, f.file, f.tail.Logged(), changed); err != nil {
		return err
	}
	if _, err := f.tail.Poll(); err != nil {
		return err
	}
	batch := f.tail.Take()
	defer batch.Close()
	if batch.Stopped != nil {
		return batch.Stopped
	}
	for _, c := range batch.Commits {
		f.mirror.Apply(batch, c)
		f.position = c.Position
	}
	return f.mirror.Flush(changed)
}

func (f *follower) timeComparison() (end func()) {
	start := time.Now()
	return func() { f.compared, f.compareCost = time.Now(), time.Since(start) }
}

// audit checks the mirror against the file, if that was written in a way that need
// not be a checkpoint, and now and then anyway: baselines are read from the mirror, so
// they would not show a fault of it. It is not trusted while a check is put off for its cost.
func (f *follower) audit(ctx context.Context) (trusted bool, err error) {
	const restPerCost, negligible = 19, 20 * time.Millisecond
	vouch := f.tail.Doubt()
	if vouch == nil && (!f.unaudited || time.Since(f.compared) < auditEvery) {
		return true, nil
	}
	if f.compareCost > negligible && time.Since(f.compared) < restPerCost*f.compareCost {
		return false, nil
	}
	defer f.timeComparison()()
	unexplained := map[uint32]bool{}
	err = f.mirror.Compare(ctx, f.file, f.tail.Logged(), func(number uint32) { unexplained[number] = true })
	if err == nil {
		if _, err = f.tail.Poll(); !errors.Is(err, engine.ErrRetry) {
			err = nil // Take tells of it
		}
	}
	if err != nil {
		if !errors.Is(err, engine.ErrRetry) && ctx.Err() == nil {
			f.giveUp(reasonWorkFiles)
		}
		return false, err
	}
	batch := f.tail.Take()
	for _, number := range batch.Numbers {
		delete(unexplained, number)
	}
	if batch.Stopped == nil && len(unexplained) > 0 {
		batch.Close()
		f.inStep, f.reason = false, reasonBypassed
		return true, nil
	}
	f.apply(batch)
	if f.unaudited = false; vouch != nil {
		vouch()
	}
	return true, nil
}
