package sqlite

import (
	"context"
	"errors"
	"runtime"

	"uhoh/dbguard/internal/engine"
	"uhoh/dbguard/sqlite/internal/changelog"
	"uhoh/dbguard/sqlite/internal/livefile"
	"uhoh/schemas"
)

const (
	// positionMissing is that of a file that does not exist.
	positionMissing engine.Position = "missing"

	notInWALMode = "The file is not in WAL mode, so only the net change between two of uhoh's reads is seen. `PRAGMA journal_mode = WAL;`, run once, changes that."
	// Windows keeps the name of a deleted file taken for as long as it is open.
	tailable = runtime.GOOS != "windows"
)

var _ engine.Feeder = (*database)(nil)

func (d *database) Offer(context.Context) (engine.Offer, error) {
	offer := engine.Offer{Mode: "wal", Limits: []string{"Single commits are only seen while the daemon runs. `uhoh service-install` starts it at each login."}}
	if !tailable {
		offer.Obstacle = "The WAL is not followed on Windows, where holding it open could keep SQLite from making the next one."
		return offer, nil
	}
	journaled, err := d.file().Journaled()
	if journaled {
		offer.Obstacle = notInWALMode
	}
	return offer, err
}

// Install has nothing to do: the WAL is SQLite's own, and the journal mode the application's choice.
func (*database) Install(context.Context) error { return nil }

func (*database) Uninstall(context.Context) error { return nil }

func (d *database) Follow(ctx context.Context, since engine.Since, read func(engine.FeedReader) error) error {
	f := d.follower.Load()
	if f == nil || !f.lock() {
		return d.followCopy(ctx, &feedReader{since: since}, read)
	}
	defer f.mu.Unlock()
	r := &feedReader{since: since, log: f.log}
	version, err := f.catchUp(ctx)
	f.loss.Store(false)
	switch {
	case errors.Is(err, engine.ErrRetry) || ctx.Err() != nil:
		return errors.Join(err, ctx.Err())
	case err != nil:
		if !errors.Is(err, livefile.ErrNoWAL) {
			r.limits = []string{"The WAL cannot be followed, so only the net change between two of uhoh's reads is seen: " + err.Error()}
		}
		return d.followCopy(ctx, r, read)
	}
	mirrored := &reader{file: f.file, version: version, wal: true}
	r.Reader, r.position = mirrored, f.position
	return explain(mirrored.through(f.mirror.Path(), func() error { return r.show(read) }))
}

// followCopy reads a copy made for the purpose, as Read does.
func (d *database) followCopy(ctx context.Context, r *feedReader, read func(engine.FeedReader) error) error {
	return d.readCopy(ctx, func(copy engine.Reader, copied livefile.Copied) error {
		r.Reader, r.position = copy, copied.Position
		if copied.Missing {
			r.position = positionMissing
		} else if !copied.WAL {
			r.position, r.limits = "", []string{notInWALMode}
		}
		return r.show(read)
	})
}

func (d *database) Release(_ context.Context, upTo engine.Position) error {
	if f := d.follower.Load(); f != nil && f.lock() {
		defer f.mu.Unlock()
		f.log.Release(upTo)
	}
	return nil
}

func (d *database) ShowsLoss(context.Context, engine.Position) bool {
	f := d.follower.Load()
	return f != nil && f.loss.Load()
}

// feedReader is a picture with the changes that led to it.
type feedReader struct {
	engine.Reader
	since    engine.Since
	position engine.Position
	limits   []string
	// log is nil in a process that does not Listen.
	log    *changelog.Log
	survey *engine.Survey
}

func (r *feedReader) show(read func(engine.FeedReader) error) error {
	if r.log != nil {
		r.log.Offer(r.position)
		if r.since.Position == "" {
			r.log.Release(r.position) // nobody can ask for these changes
		}
	}
	return read(r)
}

func (r *feedReader) Survey(ctx context.Context) (survey *engine.Survey, err error) {
	if r.survey, err = r.Reader.Survey(ctx); err != nil {
		return nil, err
	}
	r.survey.Position, r.survey.FeedLimits = r.position, r.limits
	unfollow(r.survey, unfollowable(r.survey.Catalog))
	return r.survey, nil
}

// unfollowable lists the virtual tables that show rows, which are on no page, and
// the tables that those are made from, which must change in one event with them.
func unfollowable(c *schemas.Catalog) (tables []schemas.ID) {
	for _, t := range c.Tables() {
		if v := asVirtual(c, t.ID); v != nil && !t.Layout.NoRows {
			tables = append(append(tables, t.ID), v.sources()...)
		}
	}
	return tables
}

func unfollow(survey *engine.Survey, tables []schemas.ID) {
	for _, id := range tables {
		if facts, isTable := survey.Tables[id]; isTable {
			facts.Unfollowed = true
			survey.Tables[id] = facts
		}
	}
}

func (r *feedReader) Changes(ctx context.Context, sink engine.ChangeSink) error {
	if r.log == nil {
		return sink.Break("") // even at the same position, since the file may have been copied over
	}
	return r.log.Tell(ctx, r.since, r.survey, sink)
}

// Ahead has nothing to tell, since tables are read at the survey's position.
func (*feedReader) Ahead(context.Context, *schemas.Table, engine.ChangeSink) error { return nil }
