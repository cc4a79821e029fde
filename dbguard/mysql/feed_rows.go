package mysql

import (
	"bytes"
	"errors"
	"slices"

	"uhoh/dbguard/mysql/internal/binlog"
)

// mappedTable is a table as one transaction's events describe it.
type mappedTable struct {
	*followedTable
	// columns is nil if they cannot be decoded.
	columns []binlog.Column
}

func (t *teller) mapTable(m *binlog.TableMap) {
	delete(t.mapped, m.Table)
	if !t.same(m.Database, t.database) {
		return
	}
	if table := t.find(m.Name); table != nil {
		columns, err := m.Columns()
		if err != nil {
			columns = nil
		}
		t.mapped[m.Table] = mappedTable{table, columns}
	}
}

func (t *teller) rows(e *binlog.Rows) error {
	table, ours := t.mapped[e.Table]
	if !ours {
		return nil
	}
	t.txn.ours = true
	layout, err := t.layoutFor(table, e)
	if err != nil {
		return err
	}
	var reached []*followedTable
	if !e.Unchecked {
		reached = t.tables.reach(table.followedTable, e.Action)
	}
	if layout == nil {
		return t.breakReached(table, e, reached)
	}
	t.txn.addStatement(t.statement)
	t.statement = ""
	cascaded, err := t.spool(table, layout, e, len(reached) > 0)
	if errors.Is(err, binlog.ErrMalformed) {
		err, cascaded = t.stop("a row of "+table.id.Name+" in the binary log cannot be decoded", table.followedTable), true
	}
	// What a cascade did can only be worked out from saved rows, with every change since.
	if err == nil && cascaded && slices.ContainsFunc(append(reached, table.followedTable), func(table *followedTable) bool {
		return table.redefinitions > 0 || table.layout(t.txn.at) == nil
	}) {
		err = t.stop("", reached...)
	}
	return err
}

// layoutFor returns nil if the rows are not told, and has said so if they should have been.
func (t *teller) layoutFor(table mappedTable, e *binlog.Rows) (*rowLayout, error) {
	var reason string
	layout := table.layout(t.txn.at)
	switch name := table.id.Name; {
	case layout == nil && table.redefinitions > 0 && table.redefinitions < table.total && e.Action != binlog.Delete:
		t.txn.told = true
		return nil, t.definer.Untold(table.id) // no picture has the columns of these rows
	case layout == nil:
		return nil, nil
	case e.Partial:
		reason = "a change to " + name + " was logged as an edit of JSON, by a connection with binlog_row_value_options"
	case table.columns == nil || !layout.fits(table.columns):
		reason = "the binary log has other columns for " + name + " than its definition"
	case !layout.whole(e):
		reason = "a change to " + name + " was logged in part, by a connection whose binlog_row_image is not FULL"
	default:
		return layout, nil
	}
	return nil, t.stop(reason, table.followedTable)
}

// breakReached gives up on the tables that rows which are not told may have cascaded to.
func (t *teller) breakReached(table mappedTable, e *binlog.Rows, reached []*followedTable) error {
	if len(reached) == 0 {
		return nil
	}
	if keys := t.keyWatch(table, e); e.Action == binlog.Update && keys.places != nil {
		moved := false
		err := e.Each(table.columns, func(values [][]byte) error {
			moved = keys.moved(values) || moved
			return nil
		})
		if err == nil && !moved {
			return nil
		}
	}
	return t.stop("", reached...)
}

// stop ends the following of tables, unless their saved rows are from after the open transaction.
func (t *teller) stop(reason string, tables ...*followedTable) error {
	for _, table := range tables {
		if table.broken || table.includes(t.txn.at) {
			continue
		}
		table.broken = true
		if err := t.sink.Break(reason, table.id); err != nil {
			return err
		}
	}
	return nil
}

// spool adds rows to the open transaction, and reports whether foreign keys acted on any.
func (t *teller) spool(table mappedTable, layout *rowLayout, e *binlog.Rows, acting bool) (cascaded bool, err error) {
	op, keys := opRemove, keyWatch{}
	if e.Action == binlog.Insert {
		op = opAdd
	} else if acting {
		keys = t.keyWatch(table, e)
	}
	err = e.Each(table.columns, func(values [][]byte) (err error) {
		into, like := &t.images[0], (*image)(nil)
		if e.Action == binlog.Update && op == opAdd {
			into, like = &t.images[1], into
		}
		if err := layout.decode(into, like, table.columns, values); err != nil {
			return err
		}
		if err := t.txn.add(op, layout.table, into.row); err != nil {
			return err
		}
		cascade := opCascadeDelete
		if e.Action == binlog.Update {
			op, cascade = opRemove+opAdd-op, opCascadeUpdate
		}
		if !acting || e.Action == binlog.Update && !keys.moved(values) {
			return nil
		}
		cascaded = true
		return t.txn.add(cascade, layout.table, nil)
	})
	return cascaded, err
}

// keyWatch tells the updates that change a key which other rows follow.
type keyWatch struct {
	// places is nil if any update may.
	places []int
	before [][]byte
	second bool
}

func (t *teller) keyWatch(table mappedTable, e *binlog.Rows) keyWatch {
	places := table.keyColumns(t.catalog)
	if table.redefinitions > 0 || slices.ContainsFunc(places, func(at int) bool { return at >= len(table.columns) || !e.Has(at) }) {
		return keyWatch{}
	}
	return keyWatch{places: places}
}

// moved takes the images of updates in turn, and answers at the second of each.
func (w *keyWatch) moved(values [][]byte) bool {
	if w.second = !w.second; w.second {
		w.before = append(w.before[:0], values...)
		return false
	}
	return w.places == nil || slices.ContainsFunc(w.places, func(at int) bool {
		return !bytes.Equal(w.before[at], values[at]) || (w.before[at] == nil) != (values[at] == nil)
	})
}
