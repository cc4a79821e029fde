package sqlite

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"uhoh/dbguard/sqlite/internal/btree"
	"uhoh/dbguard/sqlite/internal/capi"
	"uhoh/dbguard/sqlite/internal/ddl"
	"uhoh/recovery"
)

// structureRecord is the row of an FTS5 index that lists its segments.
const structureRecord = 10

// settler keeps one virtual table sound through a recovery on a live connection.
type settler struct {
	*writer
	*virtual
	conn *capi.Conn
}

// prepare notes what it needs from before the write, and returns the step that follows it.
func (s settler) prepare() (settle func()) {
	s.subject = s.table.ID
	switch s.upkeep() {
	case textIndex:
		return s.prepareText()
	case spatialIndex:
		return s.prepareSpatial()
	default:
		return s.prepareSealed()
	}
}

func (s settler) prepareText() func() {
	// An index need not agree with external content. One that did not is left
	// so, unless the recovery mixes its rows with others.
	mustAgree := !s.returnsWhole(s.virtual) && (s.touches(s.shadows...) || s.textIsSound(true))
	return func() {
		s.dropOrphanSegments()
		if s.external() && !compiles(s.conn, s.documentsQuery()) {
			return // there is nothing to check it against or rebuild it from
		}
		if s.exec(reconnect); s.err == nil && !s.textIsSound(mustAgree) {
			s.rebuildText(s.virtual)
		}
	}
}

func (s settler) textIsSound(againstExternalContent bool) bool {
	check := s.command("integrity-check")
	if againstExternalContent {
		check = fmt.Sprintf("INSERT INTO %s (%s, rank) VALUES ('integrity-check', 1)", inMain(s.table.Name), ddl.Quote(s.table.Name))
	}
	sound := s.conn.Exec(check) == nil
	if !s.conn.InTransaction() {
		s.fail(errors.New("checking the index ended the transaction"))
	}
	return sound
}

// dropOrphanSegments removes what an accident added to an FTS5 index, once the older list of segments is back.
func (s settler) dropOrphanSegments() {
	var segments []string
	readable := false
	query := fmt.Sprintf("SELECT block FROM %s WHERE id = %d", s.shadow("data"), structureRecord)
	s.fail(s.conn.Query(query, func(row *capi.Stmt) error {
		segments, readable = segmentIDs(row.Blob(0))
		return nil
	}))
	if list := strings.Join(segments, ", "); readable {
		s.run("DELETE FROM %s WHERE id > %d AND (id >> 37) & 0xffff NOT IN (%s)", s.shadow("data"), structureRecord, list)
		s.run("DELETE FROM %s WHERE segid NOT IN (%s)", s.shadow("idx"), list)
	}
}

// segmentIDs reads an FTS5 structure record, as fts5_index.c lays it out.
func segmentIDs(record []byte) (ids []string, ok bool) {
	const cookieSize = 4
	record, extended := bytes.CutPrefix(record[min(cookieSize, len(record)):], []byte{0xff, 0, 0, 1})
	ok = true
	// next returns a number, and skips the given count of numbers after it.
	next := func(skip int) (first uint64) {
		for i := range 1 + skip {
			value, size := btree.Varint(record)
			if record, ok = record[size:], ok && size > 0; i == 0 {
				first = value
			}
		}
		return first
	}
	details := 2
	if extended {
		details = 7
	}
	for levels := next(2); ok && levels > 0; levels-- {
		next(0)
		for segments := next(0); ok && segments > 0; segments-- {
			ids = append(ids, strconv.FormatUint(next(details), 10))
		}
	}
	return ids, ok
}

func (s settler) prepareSpatial() func() {
	if s.table.Layout.NoRows {
		return func() {}
	}
	wanted := s.asTold(s.table)
	return func() {
		s.exec(reconnect)
		sound, err := s.conn.Int(fmt.Sprintf(`SELECT CASE WHEN rtreecheck('main', %[1]s) = 'ok' THEN
			NOT EXISTS (SELECT * FROM %[2]s EXCEPT SELECT * FROM %[3]s) AND NOT EXISTS (SELECT * FROM %[3]s EXCEPT SELECT * FROM %[2]s) END`,
			ddl.String(s.table.Name), inMain(s.table.Name), wanted))
		if !s.conn.InTransaction() {
			s.fail(err)
		}
		if sound != 1 {
			s.rebuildSpatial(s.virtual, wanted)
		}
	}
}

func (s settler) prepareSealed() func() {
	wanted, err := offeredSeal(s.workOn(s.table))
	s.fail(err)
	if present := asVirtual(s.Schema.From, s.table.ID); wanted == "" && present != nil {
		wanted, err = present.seal(s.conn)
		s.fail(err)
	}
	return func() {
		if s.Module == "fts5" {
			s.dropOrphanSegments()
		} else if s.isFTS3() {
			s.run("DELETE FROM %s WHERE NOT instr(%s, %s)", s.shadow("segdir"), ddl.String(wanted), segmentName)
			s.run("DELETE FROM %s WHERE NOT EXISTS (SELECT 1 FROM %s WHERE blockid BETWEEN start_block AND CAST(end_block AS INTEGER))",
				s.shadow("segments"), s.shadow("segdir"))
		}
		if found, err := s.seal(s.conn); err != nil || found != wanted {
			s.fail(cmp.Or(err, s.cannotMerge()))
		}
	}
}

func (v *virtual) cannotMerge() error {
	err := recovery.Errorf(recovery.ErrConflict, "its %s index would mix two states, and cannot be rebuilt here", v.Module)
	if v.isFTS3() && !isContentless(v.Virtual) {
		return recovery.WithHint(err, "write the recovery to a script with --export and run it with sqlite3, which rebuilds the index")
	}
	return recovery.WithHint(err, "bring the table back whole with `uhoh db restore --table "+v.table.Name+"`, without --export")
}
