package engine

import (
	"uhoh/dbguard/internal/rows"
	"uhoh/schemas"
)

// Work is all that a recovery writes. The guard has checked that the result
// satisfies plain unique and foreign keys, as far as the saved rows did; steps
// on the way to it need not.
type Work struct {
	// Schema is never nil. A table that it Creates, for the first time or
	// again, starts empty: every row that it is to hold is in Tables.
	Schema *schemas.Migration
	// Tables lists the row changes, parents before children where no cycle prevents it.
	Tables []TableWork
	// Counters are set last, forwards or backwards, after rows have moved them.
	Counters []Counter
}

// TableWork is the row changes of one table.
type TableWork struct {
	// Table is the table as in Schema.To.
	Table *schemas.Table
	// Key is the row key that the table has in Schema.From, or nil.
	Key []string
	// Delete holds whole rows exactly as they are now. Without a Key, each
	// stands for one copy.
	Delete Rows
	// Update holds whole rows as they are to be, found by Key. Values of unique
	// columns may move between rows, and between these and the other two sets.
	Update Rows
	// Updated names the columns in which at least one row of Update differs.
	Updated []string
	// Insert holds new rows, grouped by the columns that they have values for.
	Insert []Rows
}

// Rows is a set of rows with the same columns.
type Rows struct {
	// Columns names the cells. Columns of the table that are not named take their default.
	Columns []string
	// Count is zero for an empty set, whose Each must not be called.
	Count int64
	Each  rows.Stream
}
