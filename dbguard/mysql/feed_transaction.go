package mysql

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"uhoh/dbguard/internal/engine"
	"uhoh/dbguard/internal/rows"
	"uhoh/dbguard/internal/spill"
	"uhoh/dbguard/mysql/internal/binlog"
	"uhoh/schemas"
)

const (
	statementsKept     = 8
	statementBytesKept = 4096
)

// rowOp is one call to a ChangeSink.
type rowOp byte

const (
	opRemove rowOp = iota
	opAdd
	opCascadeDelete
	opCascadeUpdate
)

// loggedTransaction holds a transaction's rows until its end, since the log can
// still take them back: by a rollback, to a savepoint or whole, or as XA.
type loggedTransaction struct {
	engine.Transaction
	at binlog.Place
	// open says that it lasts until a commit, and not for one statement.
	open bool
	// connection is 0 unless the log tells it.
	connection uint32
	// ours says that it changed the database, and told that the sink has heard of it.
	ours, told bool
	xid        string

	changes    *spill.List
	tables     []*schemas.Table
	savepoints map[string]int64
	// undone lists the runs of changes that were rolled back, in order.
	undone []span
	key    []byte
}

type span struct{ from, to int64 }

func newLoggedTransaction(dir spill.Dir, at binlog.Place, start binlog.Start) *loggedTransaction {
	return &loggedTransaction{
		Transaction: engine.Transaction{ID: fmt.Sprintf("%d:%d", at.Sequence(), at.Offset), Time: start.Time},
		at:          at, open: start.Transaction, changes: spill.NewList(dir),
	}
}

func (t *loggedTransaction) addStatement(text string) {
	if text != "" && len(t.Statements) < statementsKept {
		t.Statements = append(t.Statements, strings.ToValidUTF8(text[:min(len(text), statementBytesKept)], "?"))
	}
}

func (t *loggedTransaction) add(op rowOp, table *schemas.Table, row rows.Row) error {
	index := slices.Index(t.tables, table)
	if index < 0 {
		index, t.tables = len(t.tables), append(t.tables, table)
	}
	t.key = binary.AppendUvarint(append(t.key[:0], byte(op)), uint64(index))
	return t.changes.Add(t.key, row)
}

func (t *loggedTransaction) savepoint(name string) {
	if t.savepoints == nil {
		t.savepoints = map[string]int64{}
	}
	t.savepoints[name] = t.changes.Len()
}

// rollBackTo reports whether it knows the savepoint.
func (t *loggedTransaction) rollBackTo(name string) bool {
	from, known := t.savepoints[name]
	if known {
		t.undone = append(slices.DeleteFunc(t.undone, func(s span) bool { return s.from >= from }), span{from, t.changes.Len()})
	}
	return known
}

// tell hands the sink the changes that stand, but for those of tables that have them already.
func (t *loggedTransaction) tell(sink engine.ChangeSink, has func(*schemas.Table) bool) (err error) {
	cascades, _ := sink.(engine.CascadeSink)
	c, undone := t.changes.Cursor(), t.undone
	for i := int64(0); err == nil && c.Next(); i++ {
		for len(undone) > 0 && i >= undone[0].to {
			undone = undone[1:]
		}
		index, _ := binary.Uvarint(c.Key[1:])
		table := t.tables[index]
		if len(undone) > 0 && i >= undone[0].from || has(table) {
			continue
		}
		switch t.told = true; rowOp(c.Key[0]) {
		case opRemove:
			err = sink.Remove(table, c.Value)
		case opAdd:
			err = sink.Add(table, c.Value)
		default:
			if t.Cascades = true; cascades != nil {
				err = cascades.Cascade(table, rowOp(c.Key[0]) == opCascadeUpdate)
			}
		}
	}
	if err = cmp.Or(err, c.Err()); err != nil || !t.told {
		return err
	}
	return sink.Commit(t.Transaction)
}
