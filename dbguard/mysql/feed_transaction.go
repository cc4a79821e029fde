package mysql

import (
	"encoding/binary"
	"slices"
	"strconv"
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
	// rowsHeld is how many changes of a transaction wait for its end in any case.
	rowsHeld = 512
)

// rowOp is one call to a ChangeSink.
type rowOp byte

const (
	opRemove rowOp = iota
	opAdd
	opCascadeDelete
	opCascadeUpdate
)

// outlet is where the changes of transactions go.
type outlet struct {
	sink engine.ChangeSink
	// saved reports whether a table's saved rows include the open transaction.
	saved func(*schemas.Table) bool
	// patient has even a large transaction wait for its end.
	patient bool
}

// loggedTransaction holds a transaction's rows until its end, since the log can still take them back: by a
// rollback, to a savepoint or whole, or as XA. That is rare, so a large one is told as it comes, and needs no working file.
type loggedTransaction struct {
	outlet
	engine.Transaction
	at binlog.Place
	// open says that it lasts until a commit, and not for one statement.
	open bool
	// connection is 0 unless the log tells it.
	connection uint32
	// ours says that it changed the database, and told that the sink has heard of it.
	ours, told bool
	// early says that the sink has got rows before the end, and wanted is the table of the last.
	early  bool
	wanted *schemas.Table
	xid    string

	changes    *spill.List
	tables     []*schemas.Table
	savepoints map[string]int64
	// undone lists the runs of changes that were rolled back, in order.
	undone []span
	key    []byte
}

type span struct{ from, to int64 }

// begin makes t, which holds no changes, a new transaction.
func (t *loggedTransaction) begin(at binlog.Place, start *binlog.Start) *loggedTransaction {
	id := strconv.AppendUint(append(strconv.AppendInt(t.key[:0], int64(at.Sequence()), 10), ':'), at.Offset, 10)
	*t = loggedTransaction{
		outlet:      t.outlet,
		Transaction: engine.Transaction{ID: string(id), Time: start.Time},
		at:          at, open: start.Transaction, changes: t.changes, tables: t.tables[:0], key: id,
	}
	return t
}

func (t *loggedTransaction) addStatement(text string) {
	if text != "" && len(t.Statements) < statementsKept {
		t.Statements = append(t.Statements, strings.ToValidUTF8(text[:min(len(text), statementBytesKept)], "?"))
	}
}

func (t *loggedTransaction) add(op rowOp, table *schemas.Table, row rows.Row) error {
	if !t.patient && len(t.savepoints) == 0 && (t.early || t.changes.Len() >= rowsHeld) {
		if !t.early {
			t.early = true
			if err := t.handOver(); err != nil {
				return err
			}
		}
		return t.tell(op, table, row)
	}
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

// handOver tells the changes that are held and still stand.
func (t *loggedTransaction) handOver() error {
	defer t.changes.Clear()
	i, undone := int64(-1), t.undone
	return t.changes.Each(func(key, row []byte) error {
		for i++; len(undone) > 0 && i >= undone[0].to; {
			undone = undone[1:]
		}
		if len(undone) > 0 && i >= undone[0].from {
			return nil
		}
		index, _ := binary.Uvarint(key[1:])
		return t.tell(rowOp(key[0]), t.tables[index], row)
	})
}

// tell gives the sink a change, unless its table has it already.
func (t *loggedTransaction) tell(op rowOp, table *schemas.Table, row rows.Row) error {
	if table != t.wanted && t.saved(table) {
		return nil
	}
	switch t.wanted, t.told = table, true; op {
	case opRemove:
		return t.sink.Remove(table, row)
	case opAdd:
		return t.sink.Add(table, row)
	}
	t.Cascades = true
	if cascades, takes := t.sink.(engine.CascadeSink); takes {
		return cascades.Cascade(table, op == opCascadeUpdate)
	}
	return nil
}
