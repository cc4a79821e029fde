// Package state is the stored picture of a database.
//
// A state is a small JSON object that refers to the catalog and to a list of
// chunks for each table. A chunk is a run of rows, one to a line. A table has the
// rows of its chunks, less those of the chunks that strike rows out.
package state

import (
	"slices"

	"uhoh/dbguard/internal/engine"
	"uhoh/dbguard/internal/rows"
	"uhoh/recovery"
	"uhoh/schemas"
)

// Version 2 is version 3 without struck rows.
const oldestVersion, formatVersion = 2, 3

// State is a database at one moment.
type State struct {
	Version int `json:"version"`
	// Missing says that the database did not exist.
	Missing    bool             `json:"missing,omitempty"`
	Server     string           `json:"server,omitempty"`
	CatalogRef recovery.Ref     `json:"catalog"`
	Records    []Record         `json:"tables"`
	Counters   []engine.Counter `json:"counters,omitempty"`
	Roles      []string         `json:"roles,omitempty"`
	Gaps       []string         `json:"gaps,omitempty"`
	// FeedLimits say what the feed misses, if one was asked for.
	FeedLimits []string `json:"feed_limits,omitempty"`
	// Subjects is set in a partial state, which has only some rows of these tables, and of others only some keys.
	Subjects []schemas.ID `json:"subjects,omitempty"`

	Catalog *schemas.Catalog `json:"-"`
	store   recovery.Store
}

// Record is what a state holds of one table's rows.
type Record struct {
	Table schemas.ID `json:"table"`
	// Unprotected says why the rows were not captured.
	Unprotected string `json:"unprotected,omitempty"`
	// Excluded says that this is the user's choice.
	Excluded bool `json:"excluded,omitempty"`

	Rows   int64        `json:"rows"`
	Sum    rows.Sum     `json:"sum"`
	Chunks recovery.Ref `json:"chunks,omitzero"`

	Identity       string            `json:"identity,omitempty"`
	ColumnIdentity map[string]string `json:"column_identity,omitempty"`
	Storage        string            `json:"storage,omitempty"`
}

// Loader reads states. Most share their catalog, so it keeps the last few.
type Loader struct {
	Store    recovery.Store
	catalogs map[recovery.Ref]*schemas.Catalog
}

// Load reads a state. The zero Ref gives an empty one.
func (l *Loader) Load(ref recovery.Ref) (*State, error) {
	s := &State{store: l.Store}
	if ref.IsZero() {
		return s, nil
	}
	var header struct{ Version int }
	if err := recovery.GetJSON(l.Store, ref, &header); err != nil {
		return nil, err
	}
	if err := recovery.CheckVersion("this database state", header.Version, formatVersion); err != nil {
		return nil, err
	}
	if header.Version < oldestVersion {
		return nil, recovery.WithHint(recovery.Errorf(recovery.ErrDamaged, "this database state is from a build before the first release, and cannot be read"),
			"`uhoh db baseline` starts afresh")
	}
	if err := recovery.GetJSON(l.Store, ref, s); err != nil {
		return nil, err
	}
	if s.Catalog = l.catalogs[s.CatalogRef]; s.Catalog != nil {
		return s, nil
	}
	s.Catalog = &schemas.Catalog{}
	if err := recovery.GetJSON(l.Store, s.CatalogRef, s.Catalog); err != nil {
		return nil, err
	}
	if l.catalogs == nil || len(l.catalogs) >= 4 {
		l.catalogs = map[recovery.Ref]*schemas.Catalog{}
	}
	l.catalogs[s.CatalogRef] = s.Catalog
	return s, nil
}

// LoadPair reads two states.
func (l *Loader) LoadPair(first, second recovery.Ref) (a, b *State, err error) {
	if a, err = l.Load(first); err == nil {
		b, err = l.Load(second)
	}
	return a, b, err
}

// SaveCatalog is the first half of Save. After it, CatalogRef tells whether any definition has changed.
func (s *State) SaveCatalog(store recovery.Store, previous *State) (err error) {
	if s.store = store; s.CatalogRef.IsZero() {
		s.CatalogRef, err = recovery.PutJSON(store, s.Catalog, nil, previous.CatalogRef)
	}
	s.sort()
	return err
}

// Clone returns a state whose records and counters can be replaced without changing s.
func (s *State) Clone() *State {
	other := *s
	other.Records, other.Counters = slices.Clone(s.Records), slices.Clone(s.Counters)
	return &other
}

// In returns a clone that reads and writes its rows through store.
func (s *State) In(store recovery.Store) *State {
	other := s.Clone()
	other.store = store
	return other
}

// Adopt makes other, which is not stored yet, a state of the same store as s.
func (s *State) Adopt(other *State) *State {
	other.store = s.store
	other.sort()
	return other
}

func (s *State) sort() {
	slices.SortFunc(s.Records, func(a, b Record) int { return a.Table.Compare(b.Table) })
	slices.SortFunc(s.Counters, func(a, b engine.Counter) int { return a.Object.Compare(b.Object) })
}

// Set replaces the record of one of the state's tables.
func (s *State) Set(r Record) {
	i, _ := slices.BinarySearchFunc(s.Records, r.Table, func(r Record, id schemas.ID) int { return r.Table.Compare(id) })
	s.Records[i] = r
}

// Save stores s, which follows the state previous, stored as like.
func (s *State) Save(store recovery.Store, previous *State, like recovery.Ref) (recovery.Ref, error) {
	if err := s.SaveCatalog(store, previous); err != nil {
		return recovery.Ref{}, err
	}
	s.Version = formatVersion
	refs := []recovery.Ref{s.CatalogRef}
	for _, r := range s.Records {
		if !r.Chunks.IsZero() {
			refs = append(refs, r.Chunks)
		}
	}
	return recovery.PutJSON(store, s, refs, like)
}

// Table returns a table with its rows, or nil if the state has no such table.
func (s *State) Table(id schemas.ID) *Table {
	i, found := slices.BinarySearchFunc(s.Records, id, func(r Record, id schemas.ID) int { return r.Table.Compare(id) })
	if !found {
		return nil
	}
	return &Table{Table: s.Catalog.Table(id), Saved: s.Records[i], store: s.store}
}

// Tables returns every table, ordered by name.
func (s *State) Tables() []*Table {
	tables := make([]*Table, len(s.Records))
	for i, r := range s.Records {
		tables[i] = &Table{Table: s.Catalog.Table(r.Table), Saved: r, store: s.store}
	}
	return tables
}

// Counter returns the counter that is made with the given object, or nil.
func (s *State) Counter(id schemas.ID) *engine.Counter {
	i, found := slices.BinarySearchFunc(s.Counters, id, func(c engine.Counter, id schemas.ID) int { return c.Object.Compare(id) })
	if !found {
		return nil
	}
	return &s.Counters[i]
}

// Excludes reports whether id is, or is part of, a table that the user left out.
func (s *State) Excludes(id schemas.ID) bool {
	t := s.Table(s.Catalog.Root(id))
	return t != nil && t.Saved.Excluded
}
