package sqlite

import (
	"bufio"
	"cmp"
	"io"

	"uhoh/dbguard/internal/engine"
	"uhoh/dbguard/internal/rows"
	"uhoh/dbguard/sqlite/internal/cell"
)

const scriptHeader = `-- A recovery written by uhoh. Run it with: sqlite3 DATABASE < FILE
.bail on
.timeout 10000
.dbconfig enable_trigger off
.dbconfig defensive off
.dbconfig dqs_ddl on
PRAGMA foreign_keys = OFF;
`

func (*database) Export(out io.Writer, work *engine.Work) error {
	s := script{bufio.NewWriter(out), encodingOf(work.Schema)}
	_, _ = s.out.WriteString(scriptHeader) // Flush reports a failed write
	w := newWriter(work, s)
	if work.Schema.Creates(databaseID) {
		w.exec(settingsOf(work.Schema.To).statements()...)
	}
	w.exec("BEGIN EXCLUSIVE")
	var rebuilds []func()
	for _, v := range w.affectedVirtuals() {
		rebuilds = append(rebuilds, w.scriptedRebuild(v))
	}
	w.write()
	for _, rebuild := range rebuilds {
		rebuild()
	}
	for _, name := range w.temporaries {
		w.run("DROP TABLE %s", name)
	}
	w.exec("COMMIT")
	if w.err == nil {
		_, _ = s.out.WriteString(".dbconfig enable_trigger on\n")
	}
	return cmp.Or(w.err, s.out.Flush())
}

// scriptedRebuild returns the step that follows the write for one virtual
// table. A script cannot try an index and then decide, so it rebuilds any that
// does not come back whole.
func (w *writer) scriptedRebuild(v *virtual) func() {
	w.subject = v.table.ID
	switch {
	case w.returnsWhole(v), v.external() && v.content == nil:
	case v.upkeep() == spatialIndex && !v.table.Layout.NoRows:
		wanted := w.asTold(v.table)
		return func() { w.rebuildSpatial(v, wanted) }
	case v.upkeep() == textIndex, v.isFTS3() && !isContentless(v.Virtual):
		return func() { w.rebuildText(v) }
	default:
		w.fail(v.cannotMerge())
	}
	return func() {}
}

// script prints statements for the sqlite3 client.
type script struct {
	out      *bufio.Writer
	encoding cell.Encoding
}

func (s script) Exec(statements ...string) error {
	for _, statement := range statements {
		if _, err := s.out.WriteString(statement + ";\n"); err != nil {
			return err
		}
	}
	return nil
}

// Load gives each row a statement of its own, so no size of table meets a limit of the client.
func (s script) Load(insert string, set engine.Rows) error {
	var line []byte
	var cells []rows.Cell
	return set.Each(func(row rows.Row) error {
		line, cells = append(append(line[:0], insert...), " VALUES ("...), row.Split(cells)
		for i, c := range cells {
			value, err := cell.Decode(c)
			if err != nil {
				return err
			}
			if i > 0 {
				line = append(line, ", "...)
			}
			line = value.AppendSQL(line, s.encoding)
		}
		line = append(line, ");\n"...)
		_, err := s.out.Write(line)
		return err
	})
}
