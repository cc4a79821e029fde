package sqlite

import (
	"encoding/json"

	"uhoh/schemas"
)

// memo is the Context of a table, of its columns and constraints, and of an
// index: what a dump shows of them although it does not change what they are.
// Each part of a table has the whole memo, because a merge may take any one of
// them from another version of the table.
type memo struct {
	// Text is the table's whole CREATE statement.
	Text string `json:"text,omitempty"`
	// AutoIndexes names the indexes that SQLite made for the table's keys.
	AutoIndexes []string `json:"auto_indexes,omitempty"`
	// SequenceRow is the rowid of the table's entry in sqlite_sequence.
	SequenceRow int64       `json:"sequence_row,omitempty"`
	Statistics  []statistic `json:"statistics,omitempty"`
	// Inline marks a constraint that a column's definition already holds.
	Inline bool `json:"inline,omitempty"`
}

// statistic is a row of sqlite_stat1.
type statistic struct {
	Row int64 `json:"row"`
	// Values is the row's index and statistics as SQL.
	Values string `json:"values"`
	// TablePlace is the place of sqlite_stat1 itself in sqlite_schema.
	TablePlace int `json:"table_place"`
}

func asContext[T memo | settings](value T) string {
	data, _ := json.Marshal(value) // both types always marshal
	return string(data)
}

// contextOf reads an object's Context. All of it is optional, so anything unreadable counts as empty.
func contextOf[T memo | settings](o *schemas.Object) (value T) {
	if o != nil {
		_ = json.Unmarshal([]byte(o.Context), &value)
	}
	return value
}
