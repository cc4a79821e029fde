package sqlite

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"uhoh/dbguard/internal/engine"
	"uhoh/dbguard/sqlite/internal/btree"
	"uhoh/dbguard/sqlite/internal/capi"
	"uhoh/dbguard/sqlite/internal/cell"
	"uhoh/dbguard/sqlite/internal/ddl"
	"uhoh/schemas"
)

const server = "SQLite"

// entry is a row of sqlite_schema.
type entry struct {
	place            int
	kind             schemas.Kind
	name, owner, sql string
	root             uint32
	unprotected      string

	table   *ddl.Table   // of an ordinary table
	virtual *ddl.Virtual // of a virtual one
}

func (e *entry) id() schemas.ID { return schemas.ID{Kind: e.kind, Name: e.name} }

// surveyor builds one Survey.
type surveyor struct {
	*reader
	survey    *engine.Survey
	objects   []*schemas.Object
	settings  settings
	pageCount int64
	entries   []*entry
	// relations holds tables and views by folded name.
	relations map[string]*entry
	// statistics is by the folded name of an explicit index, or else of the table.
	statistics map[string][]statistic
}

func (r *reader) Survey(ctx context.Context) (*engine.Survey, error) {
	defer r.conn.InterruptOn(ctx)()
	r.stored = map[schemas.ID]*storedTable{}
	s := &surveyor{
		reader: r, relations: map[string]*entry{}, statistics: map[string][]statistic{},
		survey: &engine.Survey{Version: r.version, Server: server, Tables: map[schemas.ID]engine.TableFacts{}},
	}
	for _, step := range []func() error{s.readEncoding, s.readSettings, s.readEntries, s.readStatistics, s.openPages, s.describeEntries} {
		if err := step(); err != nil {
			return nil, fmt.Errorf("read the schema of %s: %w", r.file, orCancelled(ctx, err))
		}
	}
	s.add(&schemas.Object{ID: databaseID, Definition: "database", Context: asContext(s.settings), Preset: true})
	r.catalog = schemas.NewCatalog(s.objects)
	s.survey.Catalog = r.catalog
	return s.survey, nil
}

func (s *surveyor) add(o *schemas.Object) { s.objects = append(s.objects, o) }

func (s *surveyor) gap(format string, args ...any) {
	s.survey.Gaps = append(s.survey.Gaps, fmt.Sprintf(format, args...))
}

func (r *reader) readEncoding() error {
	encoding, err := r.conn.Text("PRAGMA main.encoding")
	r.conn.Encoding = cell.Encoding(encoding)
	return err
}

func (s *surveyor) openPages() (err error) {
	if s.pageCount > 0 {
		s.pages, err = btree.NewFile(s.pager, int(s.settings.PageSize), uint32(s.pageCount))
	}
	return err
}

func (s *surveyor) readEntries() error {
	const query = "SELECT rowid, lower(type), name, tbl_name, sql, rootpage FROM main.sqlite_schema WHERE sql <> '' ORDER BY rowid"
	return s.conn.Query(query, func(row *capi.Stmt) (err error) {
		text := func(i int) string { return validText(row.Text(i)) }
		e := &entry{place: int(row.Int(0)), kind: schemas.Kind(text(1)), name: text(2), owner: text(3), sql: text(4), root: uint32(row.Int(5))}
		if !utf8.ValidString(row.Text(4)) {
			e.unprotected = "its definition is not valid UTF-8"
		}
		if isInternal(e.name) {
			s.settings.Internal[e.name] = e.place
			return nil
		}
		if e.kind == schemas.KindTable {
			if e.virtual = ddl.ParseVirtual(e.sql); e.virtual == nil {
				e.table, err = ddl.ParseTable(e.sql)
			}
		}
		if e.kind == schemas.KindTable || e.kind == schemas.KindView {
			s.relations[ddl.Fold(e.name)] = e
		}
		s.entries = append(s.entries, e)
		return err
	})
}

func validText(text string) string { return strings.ToValidUTF8(text, "\ufffd") }

// isInternal reports whether a table is one of SQLite's own.
func isInternal(name string) bool {
	return name == sequenceTable || strings.HasPrefix(name, "sqlite_stat")
}

func (s *surveyor) readStatistics() error {
	place, exists := s.settings.Internal[statisticsTable]
	if !exists {
		return nil
	}
	const query = `SELECT rowid, quote(idx) || ', ' || quote(stat),
		iif(idx IS NULL OR idx GLOB 'sqlite_autoindex_*', tbl, idx) FROM main.sqlite_stat1`
	return s.conn.Query(query, func(row *capi.Stmt) error {
		name := ddl.Fold(row.Text(2))
		s.statistics[name] = append(s.statistics[name], statistic{row.Int(0), row.Text(1), place})
		return nil
	})
}

func (s *surveyor) describeEntries() error {
	for _, e := range s.entries {
		var err error
		switch {
		case e.virtual != nil:
			err = s.describeVirtual(e)
		case e.table != nil:
			err = s.describeTable(e)
		case e.kind != schemas.KindIndex: // an index is described with its table
			s.add(s.whole(e, ddl.NewNames(e.name, e.owner)))
		}
		if err != nil {
			return fmt.Errorf("%s: %w", e.id(), err)
		}
	}
	return nil
}

// whole describes an entry whose definition is not split any further.
func (s *surveyor) whole(e *entry, names ddl.Names) *schemas.Object {
	o := &schemas.Object{
		ID: e.id(), Definition: e.sql, Canonical: names.Canonical(e.sql), Order: e.place, Unprotected: e.unprotected,
		Drop: fmt.Sprintf("DROP %s %s", strings.ToUpper(string(e.kind)), inMain(e.name)),
	}
	if e.kind == schemas.KindIndex || e.kind == schemas.KindTrigger {
		if owner := s.relations[ddl.Fold(e.owner)]; owner != nil {
			o.Table, o.Of = owner.name, owner.id()
		} else {
			o.Unprotected = "its table does not exist"
		}
	}
	if e.kind == schemas.KindView {
		// SQLite lets a view outlive what it reads, so these are no Needs.
		for _, token := range ddl.Tokens(e.sql) {
			if read := s.relations[ddl.Fold(token.Name())]; read != nil && read != e && !slices.Contains(o.After, read.id()) {
				o.After = append(o.After, read.id())
			}
		}
	}
	return o
}
