package ledger

import (
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"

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

func lastLink(tx *sql.Tx) (last link, err error) {
	err = tx.QueryRow(`SELECT id, hash FROM events UNION ALL SELECT id, hash FROM losses ORDER BY id DESC LIMIT 1`).Scan(&last.ID, &last.Hash)
	if errors.Is(err, sql.ErrNoRows) {
		err = nil
	}
	return last, err
}

// tail returns the link that the next event follows. If the newest events were
// removed, that is the anchor, so that the hole stays and no ID is used twice.
func (l *Ledger) tail(tx *sql.Tx) (link, error) {
	last, err := lastLink(tx)
	if err != nil {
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
