package sqlite

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/zeebo/xxh3"

	"uhoh/dbguard/internal/engine"
	"uhoh/dbguard/internal/rows"
	"uhoh/dbguard/sqlite/internal/btree"
	"uhoh/dbguard/sqlite/internal/capi"
	"uhoh/dbguard/sqlite/internal/cell"
	"uhoh/dbguard/sqlite/internal/ddl"
	"uhoh/dbguard/sqlite/internal/livefile"
	"uhoh/schemas"
)

// reader reads a working copy, or the live file inside a recovery's transaction.
type reader struct {
	file    livefile.File
	conn    *capi.Conn
	pager   btree.Pager
	version string
	wal     bool

	// These come from the last Survey.
	catalog *schemas.Catalog
	pages   *btree.File
	stored  map[schemas.ID]*storedTable
}

// storedTable says where an ordinary table's rows lie.
type storedTable struct {
	root   uint32
	parsed *ddl.Table
	// positions holds each stored column's place in a record, or btree.Rowid.
	positions map[string]int
}

// through connects r to a private copy of its database while use runs.
func (r *reader) through(path string, use func() error) (err error) {
	pages, err := os.Open(path) //nolint:gosec // our own copy
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, pages.Close()) }()
	if r.conn, err = capi.Open(path); err != nil {
		return fmt.Errorf("open a copy of %s: %w", r.file, err)
	}
	defer r.conn.Close()
	r.pager = filePager{pages}
	return use()
}

func (r *reader) ReadTable(ctx context.Context, t *schemas.Table, sink engine.Sink) error {
	defer r.conn.InterruptOn(ctx)()
	var err error
	if v := asVirtual(r.catalog, t.ID); v != nil {
		err = r.readVirtual(ctx, v, t, sink)
	} else {
		err = r.readStored(ctx, t, sink)
	}
	if err != nil {
		return fmt.Errorf("read %s: %w", t.ID, orCancelled(ctx, err))
	}
	return nil
}

func (r *reader) readStored(ctx context.Context, t *schemas.Table, sink engine.Sink) error {
	format, err := r.format(t)
	if err != nil {
		return err
	}
	return r.pages.Scan(ctx, r.stored[t.ID].root, format, sink)
}

// format says how the records of an ordinary table become rows.
func (r *reader) format(t *schemas.Table) (btree.Format, error) {
	stored := r.stored[t.ID]
	if stored == nil {
		return btree.Format{}, errors.New("there is no such readable table")
	}
	format := btree.Format{Encoding: r.conn.Encoding}
	for _, f := range t.Fields {
		position, exists := stored.positions[f.Name]
		if !exists {
			return format, fmt.Errorf("it has no column %s", f.Name)
		}
		field := btree.Field{Position: position, Absent: rows.Null}
		if column := stored.parsed.Column(f.Name); column != nil {
			affinity := ddl.Affinity(column.Type, stored.parsed.Strict)
			field.Real = affinity == ddl.Real
			if column.Default != "" {
				var err error
				if field.Absent, err = r.absentCell(affinity, column.Default); err != nil {
					return format, err
				}
			}
		}
		format.Fields = append(format.Fields, field)
	}
	return format, nil
}

// readVirtual sends a virtual table as one part, which is unchanged while the tables behind it are.
func (r *reader) readVirtual(ctx context.Context, v *virtual, t *schemas.Table, sink engine.Sink) error {
	if t.Layout.NoRows {
		return nil
	}
	digest, err := r.digest(ctx, v.sources())
	if err != nil {
		return err
	}
	if wanted, err := sink.Part(0, digest); err != nil || !wanted {
		return err
	}
	if v.upkeep() == spatialIndex {
		return queryRows(r.conn, fmt.Sprintf("SELECT %s FROM %s ORDER BY 1", ddl.List(t.Names()), inMain(t.Name)), sink)
	}
	seal, err := v.seal(r.conn)
	if err != nil {
		return err
	}
	return sink.Row(sealRow(seal))
}

// digest stands for the content of several tables. It is zero unless all are ordinary ones.
func (r *reader) digest(ctx context.Context, tables []schemas.ID) (engine.Digest, error) {
	sink := digestSink{xxh3.New()}
	for _, id := range tables {
		if r.stored[id] == nil {
			return engine.Digest{}, nil
		}
		if err := r.readStored(ctx, r.catalog.Table(id), sink); err != nil {
			return engine.Digest{}, err
		}
	}
	return sink.hash.Sum128().Bytes(), nil
}

type digestSink struct{ hash *xxh3.Hasher }

func (s digestSink) Part(_ uint64, digest engine.Digest) (bool, error) {
	_, err := s.hash.Write(digest[:])
	return false, err
}
func (digestSink) Wants(uint64, engine.Digest) bool { return false }
func (digestSink) Row(rows.Row) error               { return nil }

func queryRows(conn *capi.Conn, query string, sink engine.Sink) error {
	var row rows.Row
	return conn.Query(query, func(s *capi.Stmt) error {
		row = s.AppendRow(row[:0])
		return sink.Row(row)
	})
}

type filePager struct{ file *os.File }

func (p filePager) ReadPage(number uint32, into []byte) error {
	_, err := p.file.ReadAt(into, int64(number-1)*int64(len(into)))
	return err
}

// connectionPager reads pages through SQLite, and so sees the open transaction's writes.
type connectionPager struct{ query *capi.Stmt }

const pageQuery = "SELECT data FROM sqlite_dbpage WHERE pgno = ?"

func (p connectionPager) ReadPage(number uint32, into []byte) error {
	if err := p.query.Bind(0, cell.Value{Class: cell.Integer, Int: int64(number)}); err != nil {
		return err
	}
	copied := 0
	err := p.query.Run(func(s *capi.Stmt) error { copied = copy(into, s.Blob(0)); return nil })
	if err == nil && copied != len(into) {
		return btree.ErrCorrupt
	}
	return err
}

func inMain(name string) string { return "main." + ddl.Quote(name) }
