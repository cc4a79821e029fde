// Package journal stores a run of transactions, row by row, so that one can be
// picked out of an event that groups them.
//
// It is a list of objects that hold lines. Each line starts with its kind: a
// table's id in JSON, a row of that table that went or came, its truncation, or
// in JSON the transaction that these were.
package journal

import (
	"bytes"
	"encoding/json"

	"uhoh/dbguard/internal/engine"
	"uhoh/dbguard/internal/rows"
	"uhoh/recovery"
	"uhoh/schemas"
)

// Op is what is done to a table.
type Op byte

// The kinds of line.
const (
	Remove   Op = '-'
	Add      Op = '+'
	Truncate Op = '!'

	tableLine  = 't'
	commitLine = 'c'
)

const partSize = 256 << 10

// Writer makes one journal.
type Writer struct {
	Store recovery.Store

	table schemas.ID
	// names has the tables' ids in JSON.
	names map[schemas.ID][]byte
	data  []byte
	parts []recovery.Ref
}

// Change adds a change to the open transaction.
func (w *Writer) Change(table schemas.ID, op Op, row rows.Row) error {
	if table != w.table {
		if err := w.enter(table); err != nil {
			return err
		}
	}
	return w.line(byte(op), row)
}

func (w *Writer) enter(table schemas.ID) (err error) {
	if w.names == nil {
		w.names = map[schemas.ID][]byte{}
	}
	if w.table = table; w.names[table] == nil {
		if w.names[table], err = json.Marshal(table); err != nil {
			return err
		}
	}
	return w.line(tableLine, w.names[table])
}

// Commit ends a transaction, which is given as [AppendTransaction] writes it.
func (w *Writer) Commit(transaction []byte) error { return w.line(commitLine, transaction) }

func (w *Writer) line(kind byte, text []byte) error {
	if w.data = append(append(append(w.data, kind), text...), '\n'); len(w.data) < partSize {
		return nil
	}
	return w.cut()
}

func (w *Writer) cut() error {
	ref, err := w.Store.Put(recovery.Object{Data: w.data}, recovery.Ref{})
	w.parts, w.data = append(w.parts, ref), w.data[:0]
	return err
}

// Finish stores the journal.
func (w *Writer) Finish() (recovery.Ref, error) {
	if err := w.cut(); err != nil {
		return recovery.Ref{}, err
	}
	return w.Store.Put(recovery.Object{Refs: w.parts}, recovery.Ref{})
}

// Visitor is told what a journal holds.
type Visitor struct {
	// Change's row is valid only during the call.
	Change func(table schemas.ID, op Op, row rows.Row) error
	Commit func(engine.Transaction) error
}

// Read goes through a journal, until the visitor returns an error.
func Read(store recovery.Store, journal recovery.Ref, v Visitor) error {
	list, err := store.Get(journal)
	if err != nil {
		return err
	}
	var table schemas.ID
	for _, ref := range list.Refs {
		part, err := store.Get(ref)
		if err != nil {
			return err
		}
		for line := range bytes.Lines(part.Data) {
			switch text := line[1 : len(line)-1]; line[0] {
			case tableLine:
				table = schemas.ID{}
				err = json.Unmarshal(text, &table)
			case commitLine:
				var t engine.Transaction
				if err = json.Unmarshal(text, &t); err == nil {
					err = v.Commit(t)
				}
			default:
				err = v.Change(table, Op(line[0]), text)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}
