package mysql

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"uhoh/dbguard/internal/engine"
	"uhoh/schemas"
)

// readSettings has the server end a read whose process has frozen, whether
// between statements or in the middle of a result.
const readSettings = "SET wait_timeout = 5, net_write_timeout = 3"

// reader is one picture: a transaction that has pinned every table.
type reader struct {
	conn    *conn
	version string
	listing []relation
	stamps  map[string]stamp
	watcher *watcher
}

func (d *database) Read(ctx context.Context, read func(engine.Reader) error) error {
	return d.read(ctx, true, read)
}

// read gives tables no digests unless stamped is set.
func (d *database) read(ctx context.Context, stamped bool, read func(engine.Reader) error) error {
	c, err := d.enter(ctx, readSettings)
	if hasCode(err, codeUnknownDatabase) {
		return read(missingReader{})
	} else if err != nil {
		return err
	}
	defer c.close()
	c.abandonable = true
	go c.keepAlive(time.Second) // the guard may take its time between tables
	r := &reader{conn: c}
	if r.version, err = readVersion(ctx, c); err != nil {
		return spoiled(err)
	}
	if stamped {
		if r.stamps, err = settledStamps(ctx, c); err != nil {
			return spoiled(err)
		}
	}
	if r.listing, err = listRelations(ctx, c); err != nil {
		return spoiled(err)
	}
	w, err := d.watch(ctx, c)
	if err != nil {
		return spoiled(err)
	}
	r.watcher = w
	if err = spoiled(r.begin(ctx, w)); err == nil {
		err = read(r)
	}
	if gaveWay := w.stop(); gaveWay != nil && err != nil {
		return gaveWay
	}
	return err
}

// begin pins the tables and only then takes the snapshot, so that definitions
// and rows belong together. LIMIT 0 takes a metadata lock and no snapshot.
func (r *reader) begin(ctx context.Context, w *watcher) error {
	if err := r.conn.exec(ctx, "START TRANSACTION READ ONLY"); err != nil {
		return err
	}
	snapshot := ""
	for i, rel := range r.listing {
		if rel.kind == schemas.KindView || rel.foreignStorage() != "" {
			continue
		}
		if err := r.conn.exec(ctx, "SELECT * FROM "+quoteName(rel.name)+" LIMIT 0"); refusal(err) != "" {
			r.listing[i].refused = refusal(err)
			continue
		} else if err != nil {
			return err
		}
		w.add(rel.name)
		if rel.kind == schemas.KindTable && rel.engine == "InnoDB" && snapshot == "" {
			snapshot = "SELECT 1 FROM " + quoteName(rel.name) + " LIMIT 1"
		}
	}
	if snapshot != "" {
		if err := r.conn.exec(ctx, snapshot); err != nil {
			return err
		}
	}
	if len(r.stamps) == 0 {
		return nil
	}
	// A stamp speaks for the snapshot only if it was the same on both sides of it.
	after, err := readStamps(ctx, r.conn)
	maps.DeleteFunc(r.stamps, func(name string, s stamp) bool { return after[name] != s })
	return err
}

func (r *reader) Survey(ctx context.Context) (*engine.Survey, error) {
	survey, err := takeSurvey(ctx, r.conn, r.listing, nil)
	if err != nil {
		return nil, spoiled(err)
	}
	listing, err := listRelations(ctx, r.conn)
	if err != nil {
		return nil, spoiled(err)
	}
	if !slices.EqualFunc(listing, r.listing, func(a, b relation) bool { return a.name == b.name && a.engine == b.engine }) {
		return nil, fmt.Errorf("%w: a table came or went", engine.ErrRetry)
	}
	survey.Version = r.version
	return survey, nil
}

func (r *reader) ReadTable(ctx context.Context, t *schemas.Table, sink engine.Sink) error {
	return spoiled(readTable(ctx, r.conn, t, r.stamps[t.Name].digest(t), sink))
}

// spoiled marks the errors that another try may not meet.
func spoiled(err error) error {
	if errors.Is(err, errConnectionLost) || errors.Is(err, errNoRow) || hasCode(err, busyCodes...) || hasCode(err, vanishedCodes...) {
		return fmt.Errorf("%w: %w", engine.ErrRetry, err)
	}
	return err
}

// missingReader is the picture of a database that the server says is not there.
type missingReader struct{}

func (missingReader) Survey(context.Context) (*engine.Survey, error) {
	return &engine.Survey{Missing: true, Catalog: schemas.NewCatalog(nil)}, nil
}

func (missingReader) ReadTable(_ context.Context, t *schemas.Table, _ engine.Sink) error {
	return fmt.Errorf("read %s: the database does not exist", t.ID)
}
