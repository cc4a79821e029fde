package journal

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"uhoh/dbguard/internal/engine"
	"uhoh/dbguard/internal/rows"
	"uhoh/recovery"
	"uhoh/schemas"
)

// memory names each object by its place.
type memory struct {
	recovery.Store
	objects []recovery.Object
}

func (m *memory) Put(o recovery.Object, _ recovery.Ref) (recovery.Ref, error) {
	m.objects = append(m.objects, recovery.Object{Refs: o.Refs, Data: bytes.Clone(o.Data)})
	return recovery.Ref{byte(len(m.objects))}, nil
}

func (m *memory) Get(ref recovery.Ref) (recovery.Object, error) { return m.objects[ref[0]-1], nil }

// FuzzJournal writes a row for each word of text, to one of two tables, and reads them back.
func FuzzJournal(f *testing.F) {
	f.Add("a\nb", []byte("t{} c\n -1\t\\N  !"))
	f.Fuzz(func(t *testing.T, name string, text []byte) {
		var got, want []string
		w := Writer{Store: &memory{}}
		for i, word := range bytes.Split(text, []byte(" ")) {
			table, op := schemas.TableID("", []string{"t", strings.ToValidUTF8(name, "?")}[len(word)%2]), []Op{Add, Remove, Truncate}[i%3]
			row := rows.Row(rows.AppendValue(nil, word))
			if want = append(want, fmt.Sprint(table, op, string(row))); w.Change(table, op, row) != nil {
				t.Fatal("cannot write")
			}
		}
		committing := w.Commit([]byte("{}"))
		ref, finishing := w.Finish()
		reading := Read(w.Store, ref, Visitor{
			Change: func(table schemas.ID, op Op, row rows.Row) error {
				got = append(got, fmt.Sprint(table, op, string(row)))
				return nil
			},
			Commit: func(engine.Transaction) error {
				got = append(got, "commit")
				return nil
			}})
		if err := errors.Join(committing, finishing, reading); err != nil || !slices.Equal(got, append(want, "commit")) {
			t.Errorf("got %q, want %q: %v", got, want, err)
		}
	})
}

// FuzzTransaction holds AppendTransaction against encoding/json.
func FuzzTransaction(f *testing.F) {
	f.Add("1:4", "", "", "", int64(0), false)
	f.Add("7", "a\"b\\", "é\xff", "UPDATE t\nSET a = '<'", int64(1798761600123456789), true)
	f.Fuzz(func(t *testing.T, id, user, application, statement string, nanos int64, flag bool) {
		txn := engine.Transaction{ID: id, User: user, Application: application, DDL: flag, Cascades: nanos%2 == 1}
		if flag {
			txn.Time, txn.Statements = time.Unix(0, nanos).UTC(), []string{statement, user}
		}
		var got, want engine.Transaction
		theirs, err := json.Marshal(txn)
		ours := AppendTransaction(nil, txn)
		if err = errors.Join(err, json.Unmarshal(theirs, &want), json.Unmarshal(ours, &got)); err != nil || !reflect.DeepEqual(got, want) || bytes.Contains(ours, []byte("\n")) {
			t.Errorf("%s is not %s: %v", ours, theirs, err)
		}
	})
}

func TestEveryFieldOfATransactionIsWritten(t *testing.T) {
	text := AppendTransaction(nil, engine.Transaction{ID: "1", Time: time.Unix(1, 0), User: "u", Application: "a", Statements: []string{"s"}, DDL: true, Cascades: true, Net: true})
	for field := range reflect.TypeFor[engine.Transaction]().Fields() {
		if !bytes.Contains(text, []byte(`"`+field.Name+`":`)) {
			t.Errorf("%s lacks %s", text, field.Name)
		}
	}
}
