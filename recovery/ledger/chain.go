package ledger

import (
	"bytes"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"

	"lukechampine.com/blake3"

	"uhoh/recovery"
)

// link is a place in the chain.
type link struct {
	ID   int64  `json:"id"`
	Hash []byte `json:"hash"`
}

func (l *Ledger) sum(format string, args ...any) []byte {
	h := blake3.New(32, l.key)
	fmt.Fprintf(h, format, args...)
	return h.Sum(nil)
}

// hash takes the columns as text, so that even one of the wrong type can be checked.
func (l *Ledger) hash(previous []byte, id int64, source, nanos, body string) []byte {
	return l.sum("event\n%x\n%d\n%s\n%s\n%s", previous, id, source, nanos, body)
}

// tail returns the link that the next event follows. If the newest events were
// removed, that is the anchor, so that the hole stays and no ID is used twice.
func (l *Ledger) tail(tx *sql.Tx) (link, error) {
	var last link
	err := tx.QueryRow(`SELECT id, hash FROM events ORDER BY id DESC LIMIT 1`).Scan(&last.ID, &last.Hash)
	if err != nil && !errors.Is(err, sql.ErrNoRows) {
		return last, err
	}
	if anchored, err := l.readAnchor(); err == nil && anchored.ID > last.ID {
		return anchored.link, nil
	}
	return last, nil
}

func (l *Ledger) append(tx *sql.Tx, e *recovery.Event) error {
	last, err := l.tail(tx)
	if err != nil {
		return err
	}
	body, err := json.Marshal(e)
	if err != nil {
		return err
	}
	e.ID = last.ID + 1
	hash := l.hash(last.Hash, e.ID, fmt.Sprint(e.SourceID), fmt.Sprint(e.Time.UnixNano()), string(body))
	_, err = tx.Exec(`INSERT INTO events VALUES (?, ?, ?, ?, ?)`, e.ID, e.SourceID, e.Time.UnixNano(), string(body), hash)
	return err
}

// Verified is what checking the chain found.
type Verified struct {
	Events   int64    `json:"events"`
	Problems []string `json:"problems"`
}

func (v *Verified) problem(format string, args ...any) {
	v.Problems = append(v.Problems, fmt.Sprintf(format, args...))
}

func span(first, last int64) string {
	if first == last {
		return fmt.Sprintf("event %d is", first)
	}
	return fmt.Sprintf("events %d to %d are", first, last)
}

// Verify finds events that were edited, removed, or cut off the end.
func (l *Ledger) Verify() (Verified, error) {
	v := Verified{Problems: []string{}}
	// The anchor is read first: it may lag behind the events, but never lead them.
	anchored, anchorErr := l.readAnchor()
	rows, err := l.db.Query(`SELECT id, CAST(source AS TEXT), CAST(time AS TEXT), body, hash FROM events ORDER BY id`)
	if err != nil {
		return v, err
	}
	defer rows.Close()
	var last link
	for rows.Next() {
		var this link
		var source, nanos, body string
		if err := rows.Scan(&this.ID, &source, &nanos, &body, &this.Hash); err != nil {
			return v, err
		}
		switch {
		case this.ID > last.ID+1:
			v.problem("%s missing", span(last.ID+1, this.ID-1))
		case !bytes.Equal(this.Hash, l.hash(last.Hash, this.ID, source, nanos, body)),
			this.ID == anchored.ID && !bytes.Equal(this.Hash, anchored.Hash):
			v.problem("event %d has been edited", this.ID)
		}
		last = this
		v.Events++
	}
	switch {
	case errors.Is(anchorErr, fs.ErrNotExist) && v.Events == 0:
	case errors.Is(anchorErr, fs.ErrNotExist):
		v.problem("ledger.head is missing, so events may have been cut off the end")
	case anchorErr != nil:
		v.problem("%v", anchorErr)
	case anchored.ID > last.ID:
		v.problem("%s cut off the end", span(last.ID+1, anchored.ID))
	}
	if anchored.Remade != 0 {
		v.problem("ledger.head was missing or edited when event %d was added, so events before it may have been cut off", anchored.Remade)
	}
	return v, rows.Err()
}

// CheckFile has SQLite check the structure of the ledger's database.
func (l *Ledger) CheckFile() error {
	var verdict string
	if err := l.db.QueryRow(`PRAGMA integrity_check(1)`).Scan(&verdict); err != nil {
		verdict = err.Error()
	}
	if verdict != "ok" {
		return fmt.Errorf("%s is damaged: %s", databaseFile, verdict)
	}
	return nil
}
