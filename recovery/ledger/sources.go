package ledger

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"time"

	"uhoh/recovery"
)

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
		return nil, err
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
			return nil, fmt.Errorf("the ledger's record of %s is damaged", s.Name)
		}
		sources = append(sources, s)
	}
	return sources, rows.Err()
}

// Save adds s and gives it an ID, or updates it. It leaves the head alone.
func (l *Ledger) Save(s *Source) error {
	return l.transact(func(tx *sql.Tx) error {
		return tx.QueryRow(`INSERT INTO sources (id, name, kind, status, settings, secret) VALUES (nullif(?1, 0), ?2, ?3, ?4, ?5, ?6)
			ON CONFLICT (id) DO UPDATE SET name = ?2, status = ?4, settings = ?5, secret = ?6 RETURNING id`,
			s.ID, s.Name, s.Kind, s.Status, string(s.Settings), s.Secret.String()).Scan(&s.ID)
	})
}

// Purge lets go of all that is stored for a source.
func (l *Ledger) Purge(source int64) error {
	return l.transact(func(tx *sql.Tx) error {
		for _, statement := range []string{
			`INSERT OR IGNORE INTO expired SELECT id FROM events WHERE source = ?`,
			`DELETE FROM states WHERE source = ?`,
			`UPDATE sources SET status = 'purged', settings = '{}', secret = hex(zeroblob(32)), head = '{}' WHERE id = ?`,
		} {
			if _, err := tx.Exec(statement, source); err != nil {
				return err
			}
		}
		return nil
	})
}

// Head implements [recovery.Ledger].
func (l *Ledger) Head(source int64) (recovery.Head, error) {
	var head recovery.Head
	var text []byte
	if err := l.db.QueryRow(`SELECT head FROM sources WHERE id = ? AND status <> 'purged'`, source).Scan(&text); err != nil {
		return head, fmt.Errorf("source %d: %w", source, err)
	}
	return head, json.Unmarshal(text, &head)
}

// Record implements [recovery.Ledger].
func (l *Ledger) Record(source int64, c *recovery.Commit) error {
	head, err := json.Marshal(c.Head)
	if err != nil {
		return err
	}
	err = l.transact(func(tx *sql.Tx) error {
		for _, s := range c.States {
			if _, err := tx.Exec(`INSERT INTO states (source, time, ref) VALUES (?, ?, ?)`, source, s.Time.UnixNano(), s.Ref.String()); err != nil {
				return err
			}
		}
		if len(c.Events) > 0 {
			if err := l.ensureAnchor(tx); err != nil {
				return err
			}
		}
		for i := range c.Events {
			c.Events[i].SourceID = source
			if err := l.append(tx, &c.Events[i]); err != nil {
				return err
			}
		}
		_, err := tx.Exec(`UPDATE sources SET head = ? WHERE id = ?`, string(head), source)
		return err
	})
	if err != nil || len(c.Events) == 0 {
		return err
	}
	// The events stand. An anchor that lags only checks less, until the next one.
	_ = l.transact(l.moveAnchor)
	return nil
}

// States returns the states of a source that are still kept, oldest first.
func (l *Ledger) States(source int64) ([]recovery.State, error) {
	return l.states(`WHERE source = ? ORDER BY id`, source)
}

// StateAt returns the newest state of a source that was taken no later than t.
func (l *Ledger) StateAt(source int64, t time.Time) (recovery.State, error) {
	states, err := l.states(`WHERE source = ? AND time <= ? ORDER BY time DESC, id DESC LIMIT 1`, source, nanoseconds(t))
	if err != nil {
		return recovery.State{}, err
	}
	if len(states) == 0 {
		return recovery.State{}, recovery.ErrNotFound
	}
	return states[0], nil
}

// nanoseconds is t as the ledger stores it, held to the years that fit.
func nanoseconds(t time.Time) int64 { return int64(t.Sub(time.Unix(0, 0))) }

func (l *Ledger) states(clauses string, args ...any) ([]recovery.State, error) {
	rows, err := l.db.Query(`SELECT time, ref FROM states `+clauses, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var states []recovery.State
	for rows.Next() {
		var nanos int64
		var ref []byte
		if err := rows.Scan(&nanos, &ref); err != nil {
			return nil, err
		}
		s := recovery.State{Time: time.Unix(0, nanos).UTC(), Seen: time.Unix(0, nanos).UTC()}
		if err := s.Ref.UnmarshalText(ref); err != nil {
			return nil, fmt.Errorf("the ledger's list of states is damaged: %w", err)
		}
		states = append(states, s)
	}
	return states, rows.Err()
}

// Expire lets go of some events, and of each source's states from before the
// one that held at the cutoff. It returns the number of states.
func (l *Ledger) Expire(events []int64, cutoff time.Time) (states int64, err error) {
	err = l.transact(func(tx *sql.Tx) error {
		for _, id := range events {
			if _, err := tx.Exec(`INSERT OR IGNORE INTO expired VALUES (?)`, id); err != nil {
				return err
			}
		}
		result, err := tx.Exec(`DELETE FROM states WHERE time < ?1 AND id NOT IN
			(SELECT max(id) FROM states WHERE time < ?1 GROUP BY source)`, nanoseconds(cutoff))
		if err == nil {
			states, err = result.RowsAffected()
		}
		return err
	})
	return states, err
}
