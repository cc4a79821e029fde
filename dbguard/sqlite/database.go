// Package sqlite is the guard's engine for SQLite files.
//
// A look copies the file with plain reads and works on the copy, so the
// application never meets a lock of ours. The feed keeps such a copy up to date
// from the WAL instead of making one each time. Only a recovery connects to the
// live file, and it does everything in one transaction. docs/sqlite.md has the rest.
package sqlite

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"uhoh/dbguard/internal/engine"
	"uhoh/dbguard/internal/rows"
	"uhoh/dbguard/internal/sqltype"
	"uhoh/dbguard/sqlite/internal/capi"
	"uhoh/dbguard/sqlite/internal/cell"
	"uhoh/dbguard/sqlite/internal/ddl"
	"uhoh/dbguard/sqlite/internal/livefile"
	"uhoh/schemas"
)

type database struct {
	path    string
	options engine.Options
	backlog int64
	// follower is set while Listen runs.
	follower atomic.Pointer[follower]
}

// Open returns the database at path. It does not touch the file, which need not exist.
func Open(path string, o engine.Options) (engine.Database, error) {
	if path == "" || o.WorkDir == nil {
		return nil, errors.New("a SQLite database needs a path and a folder for working copies")
	}
	absolute, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	return &database{path: absolute, options: o, backlog: defaultBacklog}, nil
}

// file is resolved at every use, because a link may be pointed elsewhere.
func (d *database) file() livefile.File { return livefile.Resolve(d.path) }

func (d *database) Version(context.Context) (string, error) { return d.file().Version() }

func (d *database) Read(ctx context.Context, read func(engine.Reader) error) error {
	return d.readCopy(ctx, func(r engine.Reader, _ livefile.Copied) error { return read(r) })
}

func (d *database) readCopy(ctx context.Context, read func(engine.Reader, livefile.Copied) error) (err error) {
	workDir, err := d.options.WorkDir()
	if err != nil {
		return err
	}
	folder, err := os.MkdirTemp(workDir, "sqlite-")
	if err != nil {
		return err
	}
	defer func() { err = explain(errors.Join(err, os.RemoveAll(folder))) }()

	file, path := d.file(), filepath.Join(folder, "copy")
	copied, err := file.Copy(ctx, path)
	if err != nil {
		return err
	}
	if copied.Missing {
		return read(missing{copied.Version}, copied)
	}
	r := &reader{file: file, version: copied.Version, wal: copied.WAL}
	return r.through(path, func() error { return read(r, copied) })
}

func (d *database) Create(_ context.Context, like *schemas.Catalog) error {
	file, settings := d.file(), settingsOf(like)
	release := file.Reserve()
	for deadline := time.Now().Add(d.options.LockTimeout); release == nil && time.Now().Before(deadline); release = file.Reserve() {
		time.Sleep(time.Millisecond) // Listen may be glancing at it
	}
	if release == nil {
		return fmt.Errorf("%s is in use by another recovery", file)
	}
	defer release()
	if err := file.Create(settings.Access); err != nil {
		return fmt.Errorf("create the database: %w", err)
	}
	conn, err := capi.Open(string(file))
	if err == nil {
		defer conn.Close()
		err = conn.Exec(settings.statements()...)
	}
	if err != nil {
		return fmt.Errorf("create %s: %w", file, err)
	}
	return nil
}

func (*database) Display(_ schemas.Field, c rows.Cell) string {
	value, err := cell.Decode(c)
	if err != nil {
		return string(c)
	}
	return value.String()
}

// Holds goes by affinity: a numeric column turns text that looks like a number
// into one, and a text column prints a real with 15 digits.
func (*database) Holds(field schemas.Field, c rows.Cell) sqltype.Fit {
	value, err := cell.Decode(c)
	switch {
	case err != nil:
		return sqltype.Unknown
	case field.Type == ddl.Text && value.Class == cell.Real:
		return sqltype.Is(len(strings.Trim(value.String(), "-0.")) <= 15)
	case field.Type == ddl.Real && value.Class == cell.Integer:
		return sqltype.Is(len(value.String()) <= 15)
	case field.Type == ddl.Text || field.Type == ddl.Blob || value.Class != cell.Text:
		return sqltype.Yes
	}
	n, err := strconv.ParseFloat(strings.TrimSpace(value.String()), 64)
	return sqltype.Is(err != nil || strconv.FormatFloat(n, 'f', -1, 64) == value.String())
}

func (*database) Direct(context.Context) (bool, error) { return true, nil }

func (*database) Close() error { return nil }

// missing is the picture of a file that is gone.
type missing struct{ version string }

func (m missing) Survey(context.Context) (*engine.Survey, error) {
	return &engine.Survey{
		Missing: true, Version: m.version, Server: server,
		Catalog: schemas.NewCatalog(nil), Tables: map[schemas.ID]engine.TableFacts{},
	}, nil
}

func (missing) ReadTable(_ context.Context, t *schemas.Table, _ engine.Sink) error {
	return fmt.Errorf("%s does not exist", t.ID)
}
