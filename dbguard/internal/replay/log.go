// Package replay turns a feed's transactions into the states that the database
// passed through, so that each can be compared and recovered like any other.
//
// Changes are applied to the last state as multisets of whole rows. A table
// that was redefined is replayed forwards for as long as the feed tells what DDL
// did to it, and backwards from a real read down to its last redefinition; what is left
// in between is the DDL itself. Transactions that matter get a state on each
// side, and the runs between them one between them.
package replay

import (
	"encoding/binary"
	"slices"

	"uhoh/dbguard/internal/change"
	"uhoh/dbguard/internal/engine"
	"uhoh/dbguard/internal/journal"
	"uhoh/dbguard/internal/rows"
	"uhoh/dbguard/internal/spill"
	"uhoh/dbguard/internal/state"
	"uhoh/dbguard/statement"
	"uhoh/schemas"
)

// Config is what a replay works with.
type Config struct {
	Detector change.Detector
	Finder   *state.Finder
	Dialect  statement.Dialect
	// Outline makes a state without rows.
	Outline func(*engine.Survey) *state.State
	// BulkBytes, if set, is how much of one transaction's changes to a table goes through the log before they are a bulk.
	BulkBytes int
}

// track is what the feed has told of one table.
type track struct {
	id    schemas.ID
	index int
	// old is its saved rows, and next its definition now, where those are captured.
	old  *state.Table
	next *schemas.Table
	// reshaped says that its rows now do not simply continue those of old.
	reshaped bool
	// broken says that changes are missing, or cannot be trusted. unplaced says that of those before its redefinition only.
	broken, unplaced bool
	// epoch counts its redefinitions so far, and is the index of its current version.
	epoch    int
	versions []*version
	// lastOld is the last transaction with a change to old.
	lastOld int
	rows    int64
	// removed and added count the rows of the open transaction.
	removed, added int64
	spell          spell
	bulks          []*bulk
	// mostRemoved is the most rows that one transaction took out, and mostRemovedAt its number.
	mostRemoved   int64
	mostRemovedAt int

	fitted                *schemas.Table
	fitsOutline, fitsNext bool
}

const none = -1

// Log holds the transactions between two pictures. It implements [engine.ChangeSink].
type Log struct {
	Config
	last, next *state.State
	records    *spill.List
	tracks     []*track
	byID       map[schemas.ID]*track
	doubted    map[schemas.ID]bool
	touched    []*track
	recent     *track // that of the last change
	key, text  []byte
	screen     statement.Screen

	// count is the number of the open transaction.
	count      int
	truncates  bool
	redefines  bool
	candidates []candidate
	// ended counts the rows of the tables that the open transaction has redefined.
	ended int64
	// steps has the changes to each outermost object's definition, and named the objects that a mention may mean.
	steps map[schemas.ID][]step
	named map[schemas.ID][]*schemas.Object
	// ddlAt has the numbers of the transactions that changed definitions.
	ddlAt map[int]bool
	// lastDDL is the number of the last of them.
	lastDDL int
	// netAt has the numbers of the transactions that are only a net change.
	netAt map[int]bool
	// gaps has the reasons for which the feed broke.
	gaps      []string
	allBroken bool
	// cascades is nil until the feed says that foreign keys acted.
	cascades *cascades
	bulks    []*bulk
}

// NewLog starts on the way from last to next, which has no rows yet. Changes to
// tables that are not placed in the feed, or that are in doubt, are left out.
func NewLog(c Config, last, next *state.State, placed func(schemas.ID) bool, doubted map[schemas.ID]bool) *Log {
	l := &Log{Config: c, last: last, next: next, records: spill.NewList(c.Detector.Dir), byID: map[schemas.ID]*track{}, doubted: doubted,
		steps: map[schemas.ID][]step{}, ddlAt: map[int]bool{}, netAt: map[int]bool{}, lastDDL: none, screen: statement.Screen{Dialect: c.Dialect}}
	for _, r := range slices.Concat(last.Records, next.Records) {
		t, was, is := l.trackOf(r.Table), last.Table(r.Table), next.Table(r.Table)
		if was.Captured() {
			t.old, t.rows, t.unplaced = was, was.Count(), !placed(t.id) && !was.Layout.NoRows
		}
		if is.Captured() {
			t.next = is.Table
		}
		t.reshaped = !continues(was, is)
	}
	return l
}

func (l *Log) trackOf(id schemas.ID) *track {
	if l.byID[id] == nil {
		t := &track{id: id, index: len(l.tracks), broken: l.doubted[id] || l.allBroken, lastOld: none}
		t.begin(none).outline = l.last
		l.tracks, l.byID[id] = append(l.tracks, t), t
	}
	return l.byID[id]
}

// Close removes the log's working files, and waits until it has let go of the store.
func (l *Log) Close() {
	l.records.Close()
	for _, b := range l.bulks {
		b.edit.Close()
	}
}

// Replays reports whether the feed alone gives a table's rows now.
func (l *Log) Replays(id schemas.ID) bool {
	t := l.byID[id]
	if t.old == nil || t.reshaped || t.broken || t.unplaced || l.redefined() {
		return false // even another object's DDL can change a table's text, as an enum's does
	}
	return t.current().truncated != none || t.old.Saved.Storage == l.next.Table(id).Saved.Storage
}

func (l *Log) redefined() bool { return l.last.CatalogRef != l.next.CatalogRef }

// Remove implements [engine.ChangeSink].
func (l *Log) Remove(t *schemas.Table, row rows.Row) error { return l.change(t, journal.Remove, row) }

// Add implements [engine.ChangeSink].
func (l *Log) Add(t *schemas.Table, row rows.Row) error { return l.change(t, journal.Add, row) }

// Truncate implements [engine.ChangeSink].
func (l *Log) Truncate(t *schemas.Table) error { return l.change(t, journal.Truncate, nil) }

// oldEpoch stands in a record for the table as it was saved.
const oldEpoch = 0

func (l *Log) change(table *schemas.Table, op journal.Op, row rows.Row) error {
	if l.recent == nil || l.recent.fitted != table {
		l.recent = l.byID[table.ID]
	}
	t := l.recent
	if t == nil {
		return nil
	}
	v := l.versionFor(t, table)
	if op == journal.Add {
		v.noteAdd(l.count)
	}
	switch {
	case t.broken, v.saved() && (t.unplaced || !t.fitsOutline), !t.fitsOutline && !t.fitsNext:
		return nil
	case v.saved():
		t.lastOld = l.count
	case v.first == none:
		v.first = l.count
	}
	if t.removed+t.added == 0 {
		l.touched = append(l.touched, t)
	}
	switch op {
	case journal.Add:
		t.added++
	case journal.Remove:
		t.removed++
	case journal.Truncate:
		t.removed, t.added, v.truncated, l.truncates = t.rows, 0, l.count, true
	}
	if op != journal.Truncate && t.epoch == oldEpoch {
		return l.recordRow(t, op, row)
	}
	if err := t.endSpell(); err != nil {
		return err
	}
	return l.record(t, op, t.epoch, row)
}

// versionFor returns the version that a change with these columns belongs to.
func (l *Log) versionFor(t *track, table *schemas.Table) *version {
	v := t.current()
	if t.fitted == table {
		return v
	}
	described := v.described()
	t.fitted, t.fitsOutline, t.fitsNext = table, described.Captured() && state.SameLayout(table, described.Table), t.next != nil && state.SameLayout(table, t.next)
	if v.saved() && !t.fitsOutline && t.fitsNext {
		t.begin(l.count)
		return l.versionFor(t, table)
	}
	v.unlikeOutline = v.unlikeOutline || described.Captured() && !t.fitsOutline
	v.unlikeNext = v.unlikeNext || !t.fitsNext
	return v
}

func (l *Log) record(t *track, op journal.Op, epoch int, row rows.Row) error {
	l.key = binary.AppendUvarint(binary.AppendUvarint(append(l.key[:0], byte(op)), uint64(t.index)), uint64(epoch))
	return l.records.Add(l.key, row)
}

// Break implements [engine.ChangeSink].
func (l *Log) Break(reason string, tables ...schemas.ID) error {
	l.allBroken = l.allBroken || len(tables) == 0
	for _, t := range l.tracks {
		t.broken = t.broken || len(tables) == 0 || slices.Contains(tables, t.id)
	}
	if reason != "" && !slices.Contains(l.gaps, reason) {
		l.gaps = append(l.gaps, reason)
	}
	return nil
}

// Commit implements [engine.ChangeSink].
func (l *Log) Commit(txn engine.Transaction) error {
	switch {
	case txn.DDL:
		l.ddlAt[l.count], l.lastDDL = true, l.count
	case len(l.touched) == 0 && !l.redefines:
		return nil
	}
	if txn.Net {
		l.netAt[l.count] = true
	}
	if txn.Cascades && l.cascades == nil {
		l.breakChildren()
	}
	l.weigh(txn)
	for _, t := range l.touched {
		if err := t.endSpell(); err != nil {
			return err
		}
		if t.removed > t.mostRemoved {
			t.mostRemoved, t.mostRemovedAt = t.removed, l.count
		}
		t.rows, t.removed, t.added = t.rows+t.added-t.removed, 0, 0
	}
	l.count, l.touched, l.truncates, l.redefines, l.ended = l.count+1, l.touched[:0], false, false, 0
	l.text = journal.AppendTransaction(l.text[:0], txn)
	return l.records.Add(nil, l.text)
}

// breakChildren has the tables read that foreign keys may have changed untold.
func (l *Log) breakChildren() {
	parents := slices.DeleteFunc(slices.Clone(l.touched), func(t *track) bool { return t.removed == 0 })
	for ; len(parents) > 0; parents = parents[1:] {
		for _, t := range l.tracks {
			if t.old != nil && !t.broken && slices.ContainsFunc(t.old.References, func(o *schemas.Object) bool { return o.Reference.Parent == parents[0].id }) {
				t.broken, parents = true, append(parents, t)
			}
		}
	}
}

// record is one change of the log.
type record struct {
	*track
	op      journal.Op
	row     rows.Row
	version *version
	// toOld says that it is a change to the table as it was saved.
	toOld bool
	// inEpoch is the epoch with which it was recorded.
	inEpoch int
	// bulk is set if it stands for one.
	bulk *bulk
}

func (l *Log) parse(key, value []byte) record {
	index, size := binary.Uvarint(key[1:])
	epoch, _ := binary.Uvarint(key[1+size:])
	t := l.tracks[index]
	r := record{t, journal.Op(key[0]), value, t.versions[epoch], epoch == oldEpoch, int(epoch), nil}
	if r.op == bulkOp {
		index, _ = binary.Uvarint(value)
		r.bulk = l.bulks[index]
	}
	return r
}

// each goes through the log. Both functions get the number of the transaction.
func (l *Log) each(change func(at int, r record) error, commit func(at int, text []byte) error) (err error) {
	c := l.records.Cursor()
	for at, n := 0, int64(0); err == nil && at < l.count && c.Next(); n++ {
		if len(c.Key) == 0 {
			err = commit(at, c.Value)
			at++
		} else if r := l.parse(c.Key, c.Value); !r.takenOver(n) {
			err = change(at, r)
		}
	}
	if err != nil {
		return err
	}
	return c.Err()
}
