package sqlite

import (
	"fmt"
	"sync"

	"uhoh/dbguard/internal/rows"
	"uhoh/dbguard/sqlite/internal/capi"
	"uhoh/dbguard/sqlite/internal/cell"
	"uhoh/dbguard/sqlite/internal/ddl"
)

type absentKey struct {
	encoding             cell.Encoding
	affinity, expression string
}

// absentCells remembers the answers of absentCell, which every look would ask for again.
var absentCells sync.Map

// absentCell returns what SQLite reads for a column that was added after a
// row was written. Its rules for that are its own, so it is asked.
func (r *reader) absentCell(affinity, defaultExpression string) (rows.Cell, error) {
	key := absentKey{r.conn.Encoding, affinity, defaultExpression}
	if known, ok := absentCells.Load(key); ok {
		return known.(rows.Cell), nil
	}
	conn, err := capi.Open(capi.Memory)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	conn.Encoding = key.encoding
	// ALTER TABLE would refuse some defaults that an edited schema can hold.
	altered := fmt.Sprintf("CREATE TABLE t (old, new %s DEFAULT %s)", affinity, defaultExpression)
	err = conn.Exec(append([]string{
		"PRAGMA encoding = " + ddl.String(string(key.encoding)), "CREATE TABLE t (old)", "INSERT INTO t VALUES (0)",
	}, editingSchema("UPDATE sqlite_schema SET sql = "+ddl.String(altered))...)...)
	if err != nil {
		return nil, err
	}
	var absent rows.Cell
	if err := conn.Query("SELECT new FROM t", func(s *capi.Stmt) error { absent = rows.Cell(s.AppendRow(nil)); return nil }); err != nil {
		return nil, err
	}
	absentCells.Store(key, absent)
	return absent, nil
}
