package store

import (
	"bytes"
	"database/sql"
	"errors"
	"math"
	"slices"
	"strings"
	"unique"

	"uhoh/recovery"
	"uhoh/recovery/internal/datadir"
)

// The index repeats what the packs' own tables of contents say.
const indexSchema = `
CREATE TABLE IF NOT EXISTS packs (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE);
CREATE TABLE IF NOT EXISTS objects (
	ref BLOB PRIMARY KEY, pack INTEGER NOT NULL, offset INTEGER NOT NULL, length INTEGER NOT NULL,
	base BLOB, depth INTEGER NOT NULL, has_refs INTEGER NOT NULL
) WITHOUT ROWID`

const selectEntries = `SELECT ref, name, offset, length, base, depth, has_refs FROM objects CROSS JOIN packs ON packs.id = pack`

// rowsPerInsert spreads the cost of a statement over many rows.
const rowsPerInsert = 32

func (s *Store) lookUp(ref recovery.Ref) (e entry, found bool, err error) {
	rows, err := s.find.Query(ref[:])
	if err == nil {
		err = eachEntry(rows, func(row entry) { e, found = row, true })
	}
	return e, found, datadir.Explain(err)
}

// eachEntry reads and closes the result of selectEntries.
func eachEntry(rows *sql.Rows, visit func(entry)) error {
	defer rows.Close()
	var row entry
	var ref, base sql.RawBytes
	var depth, hasRefs int64
	columns := []any{&ref, &row.pack, &row.offset, &row.length, &base, &depth, &hasRefs}
	for rows.Next() {
		if err := rows.Scan(columns...); err != nil {
			return err
		}
		e := row
		copy(e.ref[:], ref)
		copy(e.base[:], base)
		e.pack, e.depth, e.hasRefs = unique.Make(e.pack).Value(), int(depth), hasRefs != 0
		visit(e)
	}
	return rows.Err()
}

var errLargeIndex = errors.New("the index is too large to load")

// loadIndex returns every entry in order of name.
func (s *Store) loadIndex() (all []entry, err error) {
	err = s.scanIndex(math.MaxInt32, func(count int) { all = make([]entry, 0, count) }, func(e entry) { all = append(all, e) })
	return all, err
}

// loadCompact fails if there are more than limit entries.
func (s *Store) loadCompact(limit int) (v *compactView, err error) {
	err = s.scanIndex(limit, func(count int) { v = newCompactView(count) }, func(e entry) { v.add(e) })
	return v, err
}

// scanIndex says how many entries to expect, and then visits them in order of name.
func (s *Store) scanIndex(limit int, expect func(count int), visit func(entry)) error {
	var count int
	if err := s.db.QueryRow(`SELECT count(*) FROM (SELECT 1 FROM objects LIMIT ?)`, int64(limit)+1).Scan(&count); err != nil {
		return datadir.Explain(err)
	}
	if count > limit {
		return errLargeIndex
	}
	expect(count)
	rows, err := s.db.Query(selectEntries + ` ORDER BY ref`)
	if err == nil {
		err = eachEntry(rows, visit)
	}
	return datadir.Explain(err)
}

// replaceIndex makes the index list these entries and no others.
func (s *Store) replaceIndex(all []entry) error {
	tx, err := s.db.Begin()
	if err != nil {
		return err
	}
	defer tx.Rollback()
	if _, err := tx.Exec(`DROP TABLE IF EXISTS objects; DROP TABLE IF EXISTS packs;` + indexSchema); err != nil {
		return err
	}
	if err := insertEntries(tx, appendPointers(nil, all)); err != nil {
		return err
	}
	return tx.Commit()
}

func appendPointers(pointers []*entry, entries []entry) []*entry {
	for i := range entries {
		pointers = append(pointers, &entries[i])
	}
	return pointers
}

// updateIndex forgets some packs and objects and adds others, all or nothing.
func (s *Store) updateIndex(forget []string, unlist []recovery.Ref, add []*packWriter) error {
	tx, err := s.db.Begin()
	if err != nil {
		return err
	}
	defer tx.Rollback()
	if err := execEach(tx, `DELETE FROM packs WHERE name = ?`, forget, func(name string) any { return name }); err != nil {
		return err
	}
	if err := execEach(tx, `DELETE FROM objects WHERE ref = ?`, unlist, func(ref recovery.Ref) any { return ref[:] }); err != nil {
		return err
	}
	if len(forget) > 0 {
		if _, err := tx.Exec(`DELETE FROM objects WHERE pack NOT IN (SELECT id FROM packs);
			DELETE FROM packs WHERE id NOT IN (SELECT pack FROM objects)`); err != nil {
			return err
		}
	}
	var entries []*entry
	for _, w := range add {
		entries = appendPointers(entries, w.entries)
	}
	if err := insertEntries(tx, entries); err != nil {
		return err
	}
	return tx.Commit()
}

func execEach[T any](tx *sql.Tx, statement string, items []T, argument func(T) any) error {
	if len(items) == 0 {
		return nil
	}
	prepared, err := tx.Prepare(statement)
	if err != nil {
		return err
	}
	defer prepared.Close()
	for _, item := range items {
		if _, err := prepared.Exec(argument(item)); err != nil {
			return err
		}
	}
	return nil
}

// insertEntries lists entries and their packs. It sorts them, so that each page of the index is visited once.
func insertEntries(tx *sql.Tx, entries []*entry) error {
	ids := map[string]int64{}
	for _, e := range entries {
		if _, listed := ids[e.pack]; !listed {
			var id int64
			if err := tx.QueryRow(`INSERT INTO packs (name) VALUES (?) RETURNING id`, e.pack).Scan(&id); err != nil {
				return err
			}
			ids[e.pack] = id
		}
	}
	slices.SortFunc(entries, func(a, b *entry) int { return bytes.Compare(a.ref[:], b.ref[:]) })
	whole := len(entries) - len(entries)%rowsPerInsert
	return errors.Join(insertRows(tx, entries[:whole], rowsPerInsert, ids), insertRows(tx, entries[whole:], len(entries)-whole, ids))
}

func insertRows(tx *sql.Tx, entries []*entry, atOnce int, packIDs map[string]int64) error {
	if len(entries) == 0 {
		return nil
	}
	// Two writers may store the same object at once. The first copy stands: a
	// second could be a delta against something that is a delta against it.
	insert, err := tx.Prepare(`INSERT OR IGNORE INTO objects VALUES ` + strings.Repeat(`,(?, ?, ?, ?, ?, ?, ?)`, atOnce)[1:])
	if err != nil {
		return err
	}
	defer insert.Close()
	var args []any
	for batch := range slices.Chunk(entries, atOnce) {
		args = args[:0]
		for _, e := range batch {
			var base any
			if !e.base.IsZero() {
				base = e.base[:]
			}
			args = append(args, e.ref[:], packIDs[e.pack], e.offset, e.length, base, int64(e.depth), e.hasRefs)
		}
		if _, err := insert.Exec(args...); err != nil {
			return err
		}
	}
	return nil
}
