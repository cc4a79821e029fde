package dbguard

import (
	"context"
	"slices"
	"sync"
	"time"

	"uhoh/dbguard/internal/state"
	"uhoh/recovery"
)

const (
	// tidyAgain is how long a rewrite that gave way waits for its next try.
	tidyAgain = 5 * time.Second
	// tidyGlanceEvery is shorter than a rest's, since a rewrite takes a moment to stop, and its look has yet to be stored.
	tidyGlanceEvery = 100 * time.Millisecond
)

// tidying lets the looks of a watch rewrite tables that have many struck rows. A replay would
// soon have to, and its events would wait for that. Here it gives way to any news that matters.
type tidying struct {
	// asked is the watch's, and asker a request that was taken from it.
	asked <-chan chan struct{}
	asker chan struct{}
	from  time.Time
	// sawLoss says that the last rewrite gave way to one.
	sawLoss bool
}

// tidy gives the next state's tables the same rows in fewer chunks, unless the way there has a loss to tell.
func (f *following) tidy(ctx context.Context, way []recovery.Stage) {
	pressing := slices.ContainsFunc(way, func(s recovery.Stage) bool {
		return slices.ContainsFunc(s.Changes, func(c recovery.Change) bool { return c.Severity != recovery.Info })
	})
	if f.watched.tidying == nil || f.watched.tidying.asker != nil || pressing || time.Now().Before(f.watched.tidying.from) {
		return
	}
	start := time.Now()
	defer func() { f.watched.unavoidable += time.Since(start) }()
	quiet, stop := f.untilNews(ctx)
	defer stop()
	for _, t := range f.next.Tables() {
		if was := f.last.Table(t.ID); was == nil || was.Saved.Chunks == t.Saved.Chunks {
			continue
		}
		record, err := state.Tidy(quiet, t, &f.finder)
		if err != nil { // one that is no interruption shows again where it matters
			f.watched.tidying.from = time.Now().Add(tidyAgain)
			return
		}
		f.next.Set(record)
	}
}

// untilNews returns a context that ends when the feed shows a loss or someone asks for a look.
func (f *following) untilNews(ctx context.Context) (quiet context.Context, stop func()) {
	quiet, cancel := context.WithCancel(ctx)
	var glancing sync.WaitGroup
	glancing.Go(func() {
		defer cancel()
		for {
			select {
			case <-quiet.Done():
				return
			case f.watched.tidying.asker = <-f.watched.tidying.asked:
				return
			case <-time.After(tidyGlanceEvery):
			}
			if f.watched.tidying.sawLoss = f.feed.ShowsLoss(ctx, f.survey.Position); f.watched.tidying.sawLoss {
				return
			}
		}
	})
	return quiet, func() {
		cancel()
		glancing.Wait()
	}
}
