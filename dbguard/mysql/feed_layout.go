package mysql

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"uhoh/dbguard/internal/engine"
	"uhoh/dbguard/internal/rows"
	"uhoh/dbguard/mysql/internal/binlog"
	"uhoh/schemas"
)

// rowLayout makes a table's rows out of the log's, which also hold generated columns.
type rowLayout struct {
	table *schemas.Table
	// columns has each field's place among the logged columns.
	columns []int
	formats []logFormat
	value   []byte
}

// image is a row, with the values that it was made from and the end of each cell.
type image struct {
	row    rows.Row
	values [][]byte
	ends   []int
}

// newRowLayout says why not, if the log cannot be relied on for t.
func newRowLayout(c *schemas.Catalog, t *schemas.Table) (layout *rowLayout, whyNot string) {
	switch options := parseOptions(t.Definition); {
	case options.values["ENGINE"] != "InnoDB":
		return nil, "only InnoDB can be read at a known place in the log"
	case options.versioned:
		return nil, "it is system-versioned"
	}
	for _, key := range partsOf(c, t.ID, schemas.KindForeignKey) {
		if ts := outline(key.Definition); key.Reference == nil && (ts.find("CASCADE") >= 0 || ts.find("SET", "NULL") >= 0) {
			return nil, "its foreign key " + key.Name + " cascades from a table outside the database"
		}
	}
	for _, column := range columnsOf(c, t.Object) {
		if slices.ContainsFunc(outline(column.Definition), func(t token) bool { return t.isComment() && oddStorage(t.text) }) {
			return nil, "its column " + column.Name + " is compressed, or stored in an old format"
		}
	}
	layout = &rowLayout{table: t}
	for _, f := range t.Fields {
		format := parseType(f.Type).logFormat()
		if format.print == nil {
			return nil, "uhoh cannot decode the type or character set of its column " + f.Name
		}
		layout.columns, layout.formats = append(layout.columns, slices.Index(t.Layout.Columns, f.Name)), append(layout.formats, format)
	}
	return layout, ""
}

func oddStorage(comment string) bool {
	return strings.Contains(comment, "COMPRESSED") || strings.Contains(comment, "mariadb-5.3")
}

// markUnfollowed names the tables that have to be read at every look.
func (d *database) markUnfollowed(survey *engine.Survey) {
	excluded := d.excluded(survey.Catalog)
	for _, t := range survey.Catalog.Tables() {
		facts := survey.Tables[t.ID]
		if _, whyNot := newRowLayout(survey.Catalog, t); whyNot != "" {
			facts.Unfollowed = true
			if survey.Tables[t.ID] = facts; facts.Unreadable == "" && !excluded[t.ID] {
				survey.FeedLimits = append(survey.FeedLimits, fmt.Sprintf("The table %s is compared by content, and not followed in the binary log: %s.", t.Name, whyNot))
			}
		}
	}
}

// fits reports whether the log describes this table. Columns that the server hides come last.
func (l *rowLayout) fits(logged []binlog.Column) bool {
	if len(logged) < len(l.table.Layout.Columns) {
		return false
	}
	for i, at := range l.columns {
		if logged[at].Type != l.formats[i].stored {
			return false
		}
	}
	return true
}

// whole reports whether the images of r have every field.
func (l *rowLayout) whole(r *binlog.Rows) bool {
	return !slices.ContainsFunc(l.columns, func(at int) bool { return !r.Has(at) })
}

// decode fills in an image. It copies the cells that like has too, if that is set: most of those of an update.
func (l *rowLayout) decode(into, like *image, logged []binlog.Column, values [][]byte) (err error) {
	row, ends, kept := into.row[:0], into.ends[:0], into.values[:0]
	for i, at := range l.columns {
		if i > 0 {
			row = append(row, '\t')
		}
		switch value, f := values[at], &l.formats[i]; {
		case value == nil:
			row = append(row, rows.Null...)
		case like != nil && like.values[i] != nil && bytes.Equal(like.values[i], value):
			row = append(row, rows.CellAt(like.row, like.ends, i)...)
		case f.verbatim:
			row = rows.AppendValue(row, value)
		case f.bare:
			row, err = f.print(row, logged[at], value)
		default:
			l.value, err = f.print(l.value[:0], logged[at], value)
			row = rows.AppendValue(row, l.value)
		}
		if err != nil {
			return err
		}
		ends, kept = append(ends, len(row)), append(kept, values[at])
	}
	into.row, into.ends, into.values = row, ends, kept
	return nil
}
