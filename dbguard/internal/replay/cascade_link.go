package replay

import (
	"bytes"
	"slices"
	"strings"

	"uhoh/dbguard/internal/rows"
	"uhoh/schemas"
)

// link is a foreign key, with the child's rows for some of the parent's keys.
type link struct {
	*schemas.Reference
	child *track
	// These are positions of cells, or nil if a column is not saved.
	columns, parentColumns []int
	fields                 []schemas.Field

	// saved has the saved rows for the keys that have been looked for, and wanted the keys to look for next.
	saved  map[string][]string
	wanted map[string]bool
	// unsure says that a collation may take keys for equal that we do not.
	unsure bool
	buffer []byte
}

func newLink(r *schemas.Reference, parent, child *schemas.Table, t *track) *link {
	k := &link{Reference: r, child: t, columns: child.Positions(r.Columns), parentColumns: parent.Positions(r.ParentColumns),
		saved: map[string][]string{}, wanted: map[string]bool{}}
	for _, at := range k.columns {
		f := child.Fields[at]
		if strings.Contains(strings.ToLower(f.Type), "char") && f.Collation == "" {
			f.Collation = f.Type
		}
		k.fields = append(k.fields, f)
	}
	return k
}

// key is valid until the next call. It is empty if a cell is NULL, which refers to nothing.
func (k *link) key(cells []rows.Cell, columns []int) []byte {
	k.buffer = k.buffer[:0]
	for i, at := range columns {
		cell := cells[at]
		if cell.IsNull() {
			return nil
		}
		k.unsure = k.unsure || k.fields[i].Collation != "" && !plainText(cell)
		if k.fields[i].Folded {
			cell = bytes.ToLower(cell)
		}
		k.buffer = append(append(k.buffer, cell...), '\t')
	}
	return k.buffer
}

// plainText reports whether collations agree on text, apart from its letter case.
// They differ on accents, control characters and spaces at the end.
func plainText(cell rows.Cell) bool {
	return !bytes.HasSuffix(cell, []byte(" ")) && !slices.ContainsFunc(cell, func(b byte) bool { return b < ' ' || b > '~' || b == '\\' })
}

// settle notes that the wanted keys have been looked for.
func (k *link) settle() {
	for key := range k.wanted {
		if _, found := k.saved[key]; !found {
			k.saved[key] = nil
		}
	}
	clear(k.wanted)
}

// acts reports whether a change to a parent's row, which is a delete if after is nil, changes its children.
func (k *link) acts(before, after []rows.Cell) bool {
	if after == nil {
		return k.DeleteCascades || k.SetNull
	}
	return (k.UpdateCascades || k.UpdateSetsNull) && slices.ContainsFunc(k.parentColumns, func(at int) bool { return !before[at].Equal(after[at]) })
}

// apply returns what such a change makes of a child's row, or nil if it deletes it.
func (k *link) apply(child, before, after []rows.Cell) []rows.Cell {
	if after == nil && k.DeleteCascades {
		return nil
	}
	child = slices.Clone(child)
	for i, at := range k.columns {
		if from := k.parentColumns[i]; after == nil || k.UpdateSetsNull {
			child[at] = rows.Null
		} else if !before[from].Equal(after[from]) {
			child[at] = after[from]
		}
	}
	return child
}
