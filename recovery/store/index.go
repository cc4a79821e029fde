package store

import (
	"database/sql"
	"errors"

	"uhoh/recovery"
)

// The index repeats what the packs' own tables of contents say.
const indexSchema = `
CREATE TABLE IF NOT EXISTS packs (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE);
CREATE TABLE IF NOT EXISTS objects (
	ref BLOB PRIMARY KEY, pack INTEGER NOT NULL, offset INTEGER NOT NULL, length INTEGER NOT NULL,
	base BLOB, depth INTEGER NOT NULL, has_refs INTEGER NOT NULL
) WITHOUT ROWID`

const selectEntries = `SELECT ref, name, offset, length, base, depth, has_refs FROM objects JOIN packs ON packs.id = pack`

type scanner interface{ Scan(...any) error }

func scanEntry(row scanner) (entry, error) {
	var e entry
	var ref, base []byte
	err := row.Scan(&ref, &e.pack, &e.offset, &e.length, &base, &e.depth, &e.hasRefs)
	copy(e.ref[:], ref)
	copy(e.base[:], base)
	return e, err
}

func (s *Store) lookUp(ref recovery.Ref) (entry, bool, error) {
	e, err := scanEntry(s.find.QueryRow(ref[:]))
	if errors.Is(err, sql.ErrNoRows) {
		return e, false, nil
	}
	return e, err == nil, err
}

// indexed returns the whole index, by pack.
func (s *Store) indexed() (map[string][]entry, error) {
	rows, err := s.db.Query(selectEntries + ` ORDER BY pack, offset`)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	packs := map[string][]entry{}
	for rows.Next() {
		e, err := scanEntry(rows)
		if err != nil {
			return nil, err
		}
		packs[e.pack] = append(packs[e.pack], e)
	}
	return packs, rows.Err()
}

// updateIndex forgets some packs and objects and adds others, all or nothing.
func (s *Store) updateIndex(forget []string, damaged []recovery.Ref, add []*packWriter) error {
	tx, err := s.db.Begin()
	if err != nil {
		return err
	}
	defer tx.Rollback()
	for _, name := range forget {
		if _, err := tx.Exec(`DELETE FROM packs WHERE name = ?`, name); err != nil {
			return err
		}
	}
	for _, ref := range damaged {
		if _, err := tx.Exec(`DELETE FROM objects WHERE ref = ?`, ref[:]); err != nil {
			return err
		}
	}
	if len(forget) > 0 {
		if _, err := tx.Exec(`DELETE FROM objects WHERE pack NOT IN (SELECT id FROM packs);
			DELETE FROM packs WHERE id NOT IN (SELECT pack FROM objects)`); err != nil {
			return err
		}
	}
	// Two writers may store the same object at once. The first copy stands: a
	// second could be a delta against something that is a delta against it.
	insert, err := tx.Prepare(`INSERT OR IGNORE INTO objects VALUES (?, ?, ?, ?, ?, ?, ?)`)
	if err != nil {
		return err
	}
	defer insert.Close()
	for _, w := range add {
		var id int64
		if err := tx.QueryRow(`INSERT INTO packs (name) VALUES (?) RETURNING id`, w.name).Scan(&id); err != nil {
			return err
		}
		for _, e := range w.entries {
			var base []byte
			if !e.base.IsZero() {
				base = e.base[:]
			}
			if _, err := insert.Exec(e.ref[:], id, e.offset, e.length, base, e.depth, e.hasRefs); err != nil {
				return err
			}
		}
	}
	return tx.Commit()
}
