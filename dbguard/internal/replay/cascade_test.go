package replay

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"uhoh/dbguard/internal/engine"
	"uhoh/dbguard/internal/rows"
	"uhoh/dbguard/internal/state"
	"uhoh/schemas"
)

// deleteParent tells the deletion of a parent with a child in kept, whose key is cleared, and two in gone.
// It returns the records that the log has afterwards, and the tables that must be read.
func deleteParent(t *testing.T, memory int, before, after []string) (records, read []string) {
	start := model{"parent": {"id", "1"}, "gone": {"id ref", "7\t1", "8\t1", "9\t2"}, "kept": {"id ref", "7\t1"}}
	r := newRig(t, start)
	objects := slices.Clone(start.catalog().Objects())
	for name, cascades := range map[string]bool{"gone": true, "kept": false} {
		child := schemas.TableID("", name)
		objects = append(objects, &schemas.Object{ID: child.Part(schemas.KindForeignKey, "key"), Of: child, Reference: &schemas.Reference{
			Columns: []string{"ref"}, Parent: schemas.TableID("", "parent"), ParentColumns: []string{"id"}, DeleteCascades: cascades, SetNull: !cascades,
		}})
	}
	last := &state.State{Catalog: schemas.NewCatalog(objects), Records: r.outline(start).Records}
	r.check(last.SaveCatalog(r.store, &state.State{}))
	for _, table := range last.Tables() {
		r.read(last, table, start)
	}
	stored, err := last.Save(r.store, last, [32]byte{})
	r.check(err)
	last = r.load(stored)
	l := NewLog(r.config, last, last, func(schemas.ID) bool { return true }, nil)
	defer l.Close()
	tell := func(lines ...string) {
		for _, line := range lines {
			name, row, _ := strings.Cut(line[1:], " ")
			r.check(map[byte]func(*schemas.Table, rows.Row) error{'-': l.Remove, '+': l.Add}[line[0]](r.table(name), rows.Row(row)))
		}
	}
	tell(append(before, "-parent 1")...)
	r.check(l.Cascade(r.table("parent"), false))
	tell(after...)
	r.check(l.Commit(engine.Transaction{Cascades: true}))
	l.cascades.room = memory
	r.check(l.AddCascades(t.Context()))
	r.check(l.each(func(_ int, c record) error {
		records = append(records, fmt.Sprintf("%c%s %s", c.op, c.id.Name, c.row))
		return nil
	}, func(int, []byte) error { return nil }))
	for _, table := range last.Tables() {
		if !l.Replays(table.ID) {
			read = append(read, table.Name)
		}
	}
	return slices.Sorted(slices.Values(records)), read
}

func TestCascadeIsTheSameWhetherOrNotTheServerTellsIt(t *testing.T) {
	told := []string{"-gone 7\t1", "-gone 8\t1", "-kept 7\t1", "+kept 7\t\\N"}
	want := slices.Sorted(slices.Values(append(told, "-parent 1")))
	for _, around := range [][2][]string{{nil, nil}, {told, nil}, {nil, told}} {
		if records, read := deleteParent(t, cascadeMemory, around[0], around[1]); !slices.Equal(records, want) || read != nil {
			t.Errorf("with %q the log has %q, and reads %q", around, records, read)
		}
	}
}

func TestCascadeThatIsTooLargeIsRead(t *testing.T) {
	if records, read := deleteParent(t, 1000, nil, nil); !slices.Equal(records, []string{"-parent 1"}) || !slices.Equal(read, []string{"gone", "kept"}) {
		t.Errorf("the log has %q, and reads %q", records, read)
	}
}
