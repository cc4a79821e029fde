package sqlite

import (
	"cmp"
	"fmt"

	"github.com/zeebo/xxh3"

	"uhoh/dbguard/internal/engine"
	"uhoh/dbguard/internal/rows"
	"uhoh/dbguard/sqlite/internal/capi"
	"uhoh/dbguard/sqlite/internal/cell"
	"uhoh/dbguard/sqlite/internal/ddl"
)

// A seal is a digest of everything behind a virtual table that we cannot
// rebuild, saved as that table's only row. It changes with every write, so it
// comes back with the shadow tables' rows, and proves that they are again
// exactly what the module once wrote. For FTS3 and FTS4 it ends with a list of
// the index's segments.

var sealColumns = []string{"id", "seal"}

func sealRow(seal string) rows.Row { return cell.AppendText([]byte("1\t"), []byte(seal), cell.UTF8) }

// segmentName is an SQL expression for a row of an FTS3 index's directory.
const segmentName = "' ' || level || '.' || idx || ' '"

func (v *virtual) seal(conn *capi.Conn) (string, error) {
	var queries []string
	for _, shadow := range v.shadows {
		queries = append(queries, "SELECT * FROM "+inMain(shadow.Name))
	}
	var sum xxh3.Uint128
	var row rows.Row
	add := func(seed int, query string) error {
		return conn.Query(query, func(s *capi.Stmt) error {
			row = s.AppendRow(row[:0])
			hash := xxh3.Hash128Seed(row, uint64(seed))
			sum.Hi, sum.Lo = sum.Hi+hash.Hi, sum.Lo+hash.Lo
			return nil
		})
	}
	for i, query := range queries {
		if err := add(i, query); err != nil {
			return "", err
		}
	}
	// Content that lacks the indexed columns is a state like any other, and is sealed as empty.
	if documents := v.documentsQuery(); compiles(conn, documents) {
		if err := add(len(queries), documents); err != nil {
			return "", err
		}
	}
	seal := fmt.Sprintf("%x", sum.Bytes())
	query := fmt.Sprintf("SELECT group_concat(%s, '' ORDER BY level, idx) FROM %s", segmentName, v.shadow("segdir"))
	if !v.isFTS3() || !compiles(conn, query) {
		return seal, nil
	}
	segments, err := conn.Text(query)
	return seal + segments, err
}

// documentsQuery selects what an external-content index is made from, or is "".
func (v *virtual) documentsQuery() string {
	if v.content == nil {
		return ""
	}
	return fmt.Sprintf("SELECT %s, %s FROM %s",
		ddl.Quote(cmp.Or(v.Options["content_rowid"], "rowid")), cmp.Or(ddl.List(v.Columns), "*"), inMain(v.content.Name))
}

func compiles(conn *capi.Conn, query string) bool {
	s, err := conn.Prepare(query)
	if err == nil {
		s.Close()
	}
	return err == nil
}

// offeredSeal returns the seal that work puts back, or "".
func offeredSeal(work engine.TableWork) (seal string, err error) {
	for _, set := range additions(work) {
		err = cmp.Or(err, set.Each(func(row rows.Row) error {
			cells := row.Split(nil)
			value, err := cell.Decode(cells[len(cells)-1])
			seal = string(value.Bytes)
			return err
		}))
	}
	return seal, err
}
