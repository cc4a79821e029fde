// Package search is a full-text index of messages, paths and events. It holds
// nothing that cannot be had again, so it is brought up to date only when it is used.
package search

import (
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/zeebo/xxh3"
	_ "modernc.org/sqlite" // the driver
)

// Trigrams find a word inside a path, such as auth in src/oauth2.go.
const schema = `
CREATE VIRTUAL TABLE IF NOT EXISTS texts USING fts5 (
	text, kind UNINDEXED, source UNINDEXED, event UNINDEXED, snapshot UNINDEXED, time UNINDEXED, tokenize = 'trigram');
CREATE TABLE IF NOT EXISTS progress (source INTEGER PRIMARY KEY, event INTEGER NOT NULL)`

// Kind says what a text is.
type Kind string

// The kinds, in the order in which they are found.
const (
	Message Kind = "message"
	Path    Kind = "path"
	Event   Kind = "event"
)

// Text is something that can be found.
type Text struct {
	Kind   Kind
	Source int64
	Text   string
	// Event and Snapshot say where it belongs, as far as that is known. Time is in nanoseconds.
	Event    int64
	Snapshot string
	Time     int64
}

// key gives a path one entry, however often it changes.
func (t Text) key() int64 {
	name := t.Text
	if t.Kind != Path {
		name = fmt.Sprint(t.Event, t.Snapshot)
	}
	return int64(xxh3.HashString(fmt.Sprintf("%s %d %s", t.Kind, t.Source, name)) >> 1)
}

// Index is open for one search. What is added stays once Find has run.
type Index struct {
	db  *sql.DB
	tx  *sql.Tx
	add *sql.Stmt
}

// Open opens the index at path. It replaces one that cannot be read.
func Open(path string) (*Index, error) {
	x, err := open(path)
	if err != nil && os.Remove(path) == nil {
		x, err = open(path)
	}
	return x, err
}

func open(path string) (*Index, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	f, err := os.OpenFile(path, os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return nil, err
	}
	_ = f.Close()
	uri := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: "_txlock=immediate&_pragma=busy_timeout(60000)"}
	x := &Index{}
	if x.db, err = sql.Open("sqlite", uri.String()); err != nil {
		return nil, err
	}
	if x.tx, err = x.db.Begin(); err == nil {
		_, err = x.tx.Exec(schema)
	}
	if err == nil {
		x.add, err = x.tx.Prepare(`INSERT OR REPLACE INTO texts (rowid, text, kind, source, event, snapshot, time) VALUES (?, ?, ?, ?, ?, ?, ?)`)
	}
	if err != nil {
		return nil, errors.Join(err, x.Close())
	}
	return x, nil
}

// Close closes the index.
func (x *Index) Close() error {
	if x.tx != nil {
		_ = x.tx.Rollback()
	}
	return x.db.Close()
}

// Progress returns the newest event of a source that has been added.
func (x *Index) Progress(source int64) (event int64, err error) {
	err = x.tx.QueryRow(`SELECT coalesce(max(event), 0) FROM progress WHERE source = ?`, source).Scan(&event)
	return event, err
}

// SetProgress notes that a source's events up to the given one have been added.
func (x *Index) SetProgress(source, event int64) error {
	_, err := x.tx.Exec(`INSERT OR REPLACE INTO progress VALUES (?, ?)`, source, event)
	return err
}

// Add adds a text, in place of an earlier one for the same thing.
func (x *Index) Add(t Text) error {
	_, err := x.add.Exec(t.key(), t.Text, t.Kind, t.Source, t.Event, t.Snapshot, t.Time)
	return err
}

// Find visits the texts that hold every word of the query, newest first within
// each kind, until visit returns false. The words are text, never FTS5's syntax.
func (x *Index) Find(query string, visit func(Text) bool) error {
	if err := x.tx.Commit(); err != nil {
		return err
	}
	conditions, args := []string{"1"}, []any{}
	for word := range strings.FieldsSeq(query) {
		if utf8.RuneCountInString(word) < 3 {
			conditions, args = append(conditions, `instr(lower(text), lower(?))`), append(args, word)
		} else {
			conditions, args = append(conditions, `texts MATCH ?`), append(args, `"`+strings.ReplaceAll(word, `"`, `""`)+`"`)
		}
	}
	rows, err := x.db.Query(`SELECT text, kind, source, event, snapshot, time FROM texts WHERE `+strings.Join(conditions, " AND ")+
		` ORDER BY kind <> 'message', kind <> 'path', time DESC, event DESC, text`, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		var t Text
		if err := rows.Scan(&t.Text, &t.Kind, &t.Source, &t.Event, &t.Snapshot, &t.Time); err != nil || !visit(t) {
			return err
		}
	}
	return rows.Err()
}
