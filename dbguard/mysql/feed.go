package mysql

import (
	"context"
	"errors"
	"fmt"

	"uhoh/dbguard/internal/engine"
	"uhoh/dbguard/mysql/internal/binlog"
	"uhoh/schemas"
)

var _ engine.Feeder = (*database)(nil)

// The server keeps the log whether or not it is read, so there is nothing to set up, release or wait for.

func (*database) Install(context.Context) error                  { return nil }
func (*database) Uninstall(context.Context) error                { return nil }
func (*database) Release(context.Context, engine.Position) error { return nil }
func (*database) Listen(ctx context.Context, _ func())           { <-ctx.Done() }

// feedReader is one picture with its place in the binary log. That place is
// taken while every table is pinned, so no table's DDL comes between the two.
type feedReader struct {
	engine.Reader
	database *database
	since    engine.Since
	setup    logSetup
	// pins is nil if the database is missing.
	pins *reader

	survey *engine.Survey
	at     position
	// resumed is the log from since.Position on, if Survey has opened it.
	resumed *binlog.Stream

	// snapshot reads followed tables, and locker holds one still on MySQL.
	snapshot, locker *conn
	// readAt has the place of each table that was read, unless that is unknown.
	readAt map[schemas.ID]binlog.Place
}

func (d *database) Follow(ctx context.Context, since engine.Since, read func(engine.FeedReader) error) error {
	f := &feedReader{database: d, since: since, readAt: map[schemas.ID]binlog.Place{}}
	err := d.withIdle(ctx, func(c *conn) (err error) {
		f.setup, err = d.inspectLog(ctx, c)
		return err
	})
	if err != nil {
		return spoiled(err)
	}
	return d.read(ctx, f.setup.obstacle != "", func(r engine.Reader) error {
		f.Reader = r
		f.pins, _ = r.(*reader)
		defer f.close()
		return read(f)
	})
}

func (f *feedReader) close() {
	f.resumed.Close()
	f.snapshot.close()
	f.locker.close()
}

func (f *feedReader) Survey(ctx context.Context) (_ *engine.Survey, err error) {
	if f.setup.obstacle == "" {
		if err := f.locate(ctx); err != nil {
			return nil, spoiled(err)
		}
	}
	if f.survey, err = f.Reader.Survey(ctx); err != nil {
		return nil, err
	}
	if f.setup.obstacle != "" {
		f.survey.FeedLimits = []string{f.setup.obstacle}
		return f.survey, nil
	}
	f.survey.Position, f.database.glance = f.at.encode(), f.database.newGlance(f.setup, f.at)
	f.database.markUnfollowed(f.survey)
	return f.survey, nil
}

// locate finds the picture's position, and in doing so whether the log can be read.
func (f *feedReader) locate(ctx context.Context) (err error) {
	if f.at.Place, err = f.place(ctx); err != nil {
		return err
	}
	if last, known := parsePosition(f.since.Position); known && last.File == f.at.File && !f.at.Before(last.Place) {
		if f.resumed, err = binlog.Resume(ctx, f.setup.server, last.Place, f.database.backlog()); err == nil {
			f.at.origin = f.setup.origin(f.resumed)
			return nil
		}
	}
	stream, err := binlog.Open(ctx, f.setup.server, f.at.Place)
	if err != nil {
		f.setup.obstacle = unreadableLog(err)
		// A server that has just gone is no fault of the log.
		return f.database.withIdle(ctx, func(c *conn) error { return c.exec(ctx, "DO 0") })
	}
	defer stream.Close()
	f.at.origin = f.setup.origin(stream)
	return nil
}

func (f *feedReader) place(ctx context.Context) (place binlog.Place, err error) {
	if f.pins != nil && f.setup.server.MariaDB {
		if err := f.connectSnapshot(ctx); err != nil {
			return place, err
		}
		return takeMariaSnapshot(ctx, f.snapshot)
	}
	err = f.database.withIdle(ctx, func(c *conn) error {
		status, err := readLogStatus(ctx, c)
		place = status.end
		return err
	})
	return place, err
}

func (f *feedReader) Changes(ctx context.Context, sink engine.ChangeSink) error {
	if f.setup.obstacle != "" {
		return sink.Break("the binary log can no longer be followed")
	}
	last, known := parsePosition(f.since.Position)
	if !known {
		return sink.Break("")
	}
	log := logRange{setup: f.setup, from: last, to: f.at.Place, opened: f.resumed}
	f.resumed = nil
	err := newTeller(f.database, log, f.since, f.survey, sink).run(ctx)
	if broken := new(logBreak); errors.As(err, broken) {
		return sink.Break(string(*broken))
	}
	return err
}

func (f *feedReader) Ahead(ctx context.Context, t *schemas.Table, sink engine.ChangeSink) error {
	if !f.follows(t) {
		return nil
	}
	readAt, known := f.readAt[t.ID]
	if !known {
		return engine.ErrUnplaced
	}
	if readAt == f.at.Place {
		return nil
	}
	only := engine.Since{Catalog: f.survey.Catalog, Tables: map[schemas.ID]engine.TableFacts{t.ID: {}}, Position: f.survey.Position}
	err := newTeller(f.database, logRange{setup: f.setup, from: f.at, to: readAt}, only, &engine.Survey{}, rowsOnly{sink, t.ID}).run(ctx)
	if errors.As(err, new(logBreak)) {
		return fmt.Errorf("%w: %w", engine.ErrUnplaced, err)
	}
	return err
}

func (f *feedReader) follows(t *schemas.Table) bool {
	return f.setup.obstacle == "" && f.pins != nil && !f.survey.Tables[t.ID].Unfollowed
}

func (d *database) excluded(c *schemas.Catalog) map[schemas.ID]bool {
	if d.options.Excluded == nil || c == nil {
		return nil
	}
	return d.options.Excluded(c)
}
