package ledger

import (
	"database/sql"
	"encoding/json"

	"uhoh/recovery"
	"uhoh/recovery/internal/datadir"
)

// Folder is the Kind of a project. Every other kind is a database engine.
const Folder = "folder"

// Status says whether a source is being followed.
type Status string

// The statuses.
const (
	Active  Status = "active"
	Removed Status = "removed" // not followed; its history stays
	Purged  Status = "purged"  // only its name stays, for the events that the chain still holds
)

// Source is the ledger's record of a source.
type Source struct {
	ID     int64
	Name   string
	Kind   string
	Status Status
	// Settings belong to whoever registered the source. They are not encrypted.
	Settings json.RawMessage
	// Secret is a stored object for what must be.
	Secret recovery.Ref
	Head   recovery.Head
}

// Sources returns every source, purged ones too, in the order they were added.
func (l *Ledger) Sources() ([]Source, error) {
	rows, err := l.db.Query(`SELECT id, name, kind, status, settings, secret, head FROM sources ORDER BY id`)
	if err != nil {
		return nil, datadir.Explain(err)
	}
	defer rows.Close()
	var sources []Source
	for rows.Next() {
		var s Source
		var secret, head []byte
		if err := rows.Scan(&s.ID, &s.Name, &s.Kind, &s.Status, (*[]byte)(&s.Settings), &secret, &head); err != nil {
			return nil, err
		}
		if s.Secret.UnmarshalText(secret) != nil || json.Unmarshal(head, &s.Head) != nil {
			return nil, damaged("the record of " + s.Name + " cannot be read")
		}
		l.readSeen(s.ID, head, &s.Head)
		sources = append(sources, s)
	}
	return sources, datadir.Explain(rows.Err())
}

// Save adds s and gives it an ID, or updates it. It leaves the head alone.
func (l *Ledger) Save(s *Source) error {
	return l.transact(func(tx *sql.Tx) error {
		return tx.QueryRow(`INSERT INTO sources (id, name, kind, status, settings, secret) VALUES (nullif(?1, 0), ?2, ?3, ?4, ?5, ?6)
			ON CONFLICT (id) DO UPDATE SET name = ?2, status = ?4, settings = ?5, secret = ?6 RETURNING id`,
			s.ID, s.Name, s.Kind, s.Status, string(s.Settings), s.Secret.String()).Scan(&s.ID)
	})
}
