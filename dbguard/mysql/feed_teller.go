package mysql

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"uhoh/dbguard/internal/engine"
	"uhoh/dbguard/internal/spill"
	"uhoh/dbguard/mysql/internal/binlog"
	"uhoh/schemas"
)

// teller turns a range of the log into calls to a sink.
type teller struct {
	queryParser
	log    logRange
	tables followedTables
	// catalog is that of the last picture.
	catalog *schemas.Catalog
	sink    engine.ChangeSink
	definer engine.DefinitionSink
	brief   *briefTables

	// txn is nil between transactions, and otherwise spare, which serves for all of them.
	txn, spare *loggedTransaction
	// retracted is the database's.
	retracted *bool
	// mapped has the database's tables by the numbers that the open transaction gives them.
	mapped map[uint64]mappedTable
	// statement is the text of the one whose rows come next.
	statement string
	// foreignXA holds the prepared XA transactions that did not touch the database.
	foreignXA map[string]bool
	// restarted is where the server last started counting connections anew.
	restarted binlog.Place
	counted   bool
	// images is room for a row, and for what an update made of it.
	images [2]image
}

func newTeller(d *database, log logRange, since engine.Since, survey *engine.Survey, sink engine.ChangeSink) *teller {
	t := &teller{
		queryParser: log.setup.parser(d.name),
		log:         log, tables: newFollowedTables(since, survey, d.excluded(survey.Catalog)), catalog: since.Catalog,
		sink: sink, definer: engine.Definitions(sink), mapped: map[uint64]mappedTable{}, foreignXA: map[string]bool{},
		retracted: &d.retracted,
		brief:     &briefTables{database: d, named: map[string]bool{}, unsure: survey.Catalog == nil || survey.Missing},
	}
	// A recovery's own transaction may only show as such at its end.
	patient := d.retracted
	for _, table := range t.tables {
		patient = patient || table.saved.own != 0
	}
	t.spare = &loggedTransaction{outlet: outlet{sink, t.saved, patient}, changes: spill.NewList(d.options.WorkDir)}
	return t
}

func (t *teller) run(ctx context.Context) error {
	defer t.discard()
	err := t.log.each(ctx, func(at binlog.Place, event binlog.Event) error { return t.event(ctx, at, event) })
	if err == nil && t.txn != nil {
		err = logUnfinished
	}
	if t.txn != nil && errors.As(err, new(logBreak)) {
		return cmp.Or(t.takeBack(), err)
	}
	return err
}

const logUnfinished logBreak = "a transaction in the binary log has no start or no end"

func (t *teller) event(ctx context.Context, at binlog.Place, event binlog.Event) error {
	switch e := event.(type) {
	case binlog.Restart:
		if t.restarted = at; e.Crashed {
			return logBreak("the server crashed, so its binary log and its tables may not agree")
		}
		return nil
	case binlog.Incident:
		return logBreak("the server says that changes are missing from its binary log")
	case *binlog.Start:
		if t.txn != nil {
			return logUnfinished
		}
		t.txn = t.spare.begin(at, e)
		return nil
	}
	if t.txn == nil {
		return logUnfinished
	}
	switch e := event.(type) {
	case *binlog.Statement:
		t.statement = string((*e)[:min(len(*e), statementBytesKept)])
	case *binlog.TableMap:
		t.mapTable(e)
	case *binlog.Rows:
		return t.rows(e)
	case *binlog.Query:
		return t.query(ctx, *e)
	case binlog.End:
		if !e.Prepared {
			return t.commit()
		}
		t.foreignXA[t.txn.xid] = !t.txn.ours
		return t.takeBack()
	}
	return nil
}

func (t *teller) commit() error {
	defer t.discard()
	if err := t.txn.handOver(); err != nil || !t.txn.told {
		return err
	}
	return t.sink.Commit(t.txn.Transaction)
}

func (t *teller) saved(table *schemas.Table) bool {
	return t.has(t.tables[table.Name], t.txn.at, t.txn.connection)
}

// takeBack ends a transaction that has not committed. If the sink has some of its rows, the look must start again.
func (t *teller) takeBack() error {
	defer t.discard()
	if !t.txn.early {
		return nil
	}
	*t.retracted = true
	return fmt.Errorf("%w: a large transaction in the binary log did not commit", engine.ErrRetry)
}

func (t *teller) discard() {
	if t.txn != nil {
		t.txn.changes.Clear()
	}
	t.txn, t.statement = nil, ""
	clear(t.mapped)
}

// has reports whether a table's saved rows include what a connection did at a place.
func (t *teller) has(table *followedTable, at binlog.Place, connection uint32) bool {
	saved := table.saved
	return table.includes(at) || saved.own != 0 && saved.own == connection && t.restarted.Before(saved.Place)
}

func (t *teller) query(ctx context.Context, q binlog.Query) (err error) {
	t.txn.connection = q.Connection
	switch parsed := t.parse(q); parsed.kind {
	case queryBegin:
		t.txn.open = true
	case queryCommit:
		return t.commit()
	case queryRollback:
		return t.takeBack()
	case querySavepoint:
		t.txn.savepoint(parsed.label)
	case queryRollbackTo:
		if !t.txn.rollBackTo(parsed.label) && t.txn.ours {
			return logBreak("a transaction went back to a savepoint that the binary log does not have")
		}
	case queryEndXA:
		t.txn.xid = parsed.label
	case queryCommitXA:
		if !t.foreignXA[parsed.label] {
			return logBreak("an XA transaction was committed, and those are not followed")
		}
		delete(t.foreignXA, parsed.label)
	case queryUnknown:
		if parsed.ours {
			return logBreak("a change was logged as a statement, by a connection whose binlog_format is not ROW")
		}
		return logBreak("") // through a view or a trigger, it may still have reached the database
	case queryTruncate, queryDefinition:
		err = t.define(ctx, q, parsed)
	}
	if err != nil || t.txn.open {
		return err
	}
	return t.commit()
}

func (t *teller) define(ctx context.Context, q binlog.Query, parsed loggedQuery) error {
	if parsed.unclear {
		return logBreak("")
	}
	if !parsed.ours {
		return nil
	}
	affected := t.affected(parsed, t.txn.at, q.Connection)
	if len(affected) == 0 && (parsed.kind == queryTruncate || t.seenByRecovery(t.txn.at, q.Connection)) {
		return nil
	}
	t.txn.addStatement(q.SQL)
	t.txn.told, t.txn.DDL = true, t.txn.DDL || parsed.kind == queryDefinition
	for _, id := range parsed.others {
		if err := t.definer.Mention(id, false); err != nil {
			return err
		}
	}
	for _, table := range affected {
		var err error
		if parsed.kind == queryDefinition {
			err = t.redefine(ctx, table, q, parsed)
		} else if layout := table.layout(t.txn.at); layout != nil {
			err = t.sink.Truncate(layout.table)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// seenByRecovery reports whether the last catalog, having been read by a recovery, shows the DDL at a place.
func (t *teller) seenByRecovery(at binlog.Place, connection uint32) bool {
	for _, table := range t.tables {
		if t.has(table, at, connection) {
			return true
		}
	}
	return false
}

// affected lists the tables that a statement names, unless their saved rows are from after it.
func (t *teller) affected(q loggedQuery, at binlog.Place, connection uint32) (tables []*followedTable) {
	if q.all {
		q.tables = slices.Sorted(maps.Keys(t.tables))
	}
	for _, name := range q.tables {
		if t.find(name) == nil && !strings.HasPrefix(name, scratchPrefix) && !t.seenByRecovery(at, connection) {
			unknown := func() *rowLayout { return nil } // neither picture has it
			t.tables[name] = &followedTable{id: schemas.TableID("", name), first: unknown, last: unknown}
		}
		if table := t.find(name); table != nil && !t.has(table, at, connection) && !slices.Contains(tables, table) {
			tables = append(tables, table)
		}
	}
	return tables
}

func (t *teller) find(name string) *followedTable {
	if table := t.tables[name]; table != nil || !t.foldsNames {
		return table
	}
	for other, table := range t.tables {
		if strings.EqualFold(name, other) {
			return table
		}
	}
	return nil
}

func (t *teller) redefine(ctx context.Context, table *followedTable, q binlog.Query, parsed loggedQuery) error {
	if !t.counted {
		if err := t.countRedefinitions(ctx); err != nil {
			return err
		}
	}
	absent := table.dropped || table.redefinitions == 0 && t.catalog.Table(table.id) == nil
	table.redefinitions++
	if table.brief, table.dropped = nil, parsed.drops; parsed.drops {
		return t.definer.Define(engine.Definition{Table: table.id, Outcome: engine.Dropped})
	}
	if parsed.creates && (absent || !parsed.conditional) && table.redefinitions < table.total {
		var survey *engine.Survey
		if survey, table.brief = t.brief.describe(ctx, q, table.id); table.brief != nil {
			return t.definer.Define(engine.Definition{Table: table.id, Outcome: engine.Fresh, Survey: survey})
		}
	}
	return t.sink.Redefine(table.id)
}

// countRedefinitions reads ahead, because only after its last one is a table as the survey has it.
func (t *teller) countRedefinitions(ctx context.Context) error {
	ahead, start := *t, binlog.Place{}
	ahead.log.opened, ahead.restarted, t.counted = nil, binlog.Place{}, true
	return ahead.log.each(ctx, func(at binlog.Place, event binlog.Event) error {
		switch e := event.(type) {
		case binlog.Restart:
			ahead.restarted = at
		case *binlog.Start:
			start = at
		case *binlog.Query:
			if parsed := t.parse(*e); parsed.kind == queryDefinition {
				if parsed.ours {
					t.brief.notice(*e, parsed)
				}
				for _, table := range ahead.affected(parsed, start, e.Connection) {
					table.total++
				}
			}
		}
		return nil
	})
}
