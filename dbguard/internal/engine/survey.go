package engine

import (
	"math/big"

	"uhoh/schemas"
)

// Survey is a database without its rows.
type Survey struct {
	// Missing says that the engine is sure that the database does not exist.
	// A server that cannot be reached is an error instead.
	Missing bool
	// Version is what Database.Version returned no later than the moment of this
	// picture, or "". When it equals the last picture's, no table is read. A
	// Session leaves it empty once it has written.
	Version string
	// Position is where this picture stands in the feed, or "" without one that works.
	// A Session's holds for the tables that it has locked or made, and includes its own writes.
	Position Position
	// FeedLimits say why the feed does not work, or what it misses, a sentence each.
	FeedLimits []string
	// Server names the product and its version, for people.
	Server  string
	Catalog *schemas.Catalog
	// Tables has an entry for each table of the catalog.
	Tables   map[schemas.ID]TableFacts
	Counters []Counter
	// Roles lists the server's roles, if the catalog's objects name any.
	Roles []string
	// Gaps says, a sentence each, what may be unprotected although it cannot be
	// listed, such as objects that the login is not allowed to see.
	Gaps []string
}

// TableFacts is what an engine knows about a table beyond its definition.
type TableFacts struct {
	// Unreadable says why the table's rows cannot all be read.
	Unreadable string
	// Unfollowed says that the feed does not tell this table's changes, so that it has to be read.
	Unfollowed bool
	// Bytes estimates the table's size.
	Bytes int64
	// Identity survives a rename, but not a drop. Optional.
	Identity string
	// ColumnIdentity does the same for the columns, by name. Optional.
	ColumnIdentity map[string]string
	// Storage changes when the table is truncated or made again. Optional.
	Storage string
}

// Counter is the position of a sequence or an auto-increment column.
type Counter struct {
	// Object is the sequence, identity or table with which the counter is made.
	Object schemas.ID `json:"object"`
	// Name is for the engine's own use.
	Name string `json:"name,omitempty"`
	// Value is the last number handed out if Used, and else the next one.
	Value      *big.Int `json:"value"`
	Used       bool     `json:"used,omitempty"`
	Descending bool     `json:"descending,omitempty"`
	// Feeds lists the columns that draw from it. Their cells are decimal integers.
	Feeds []schemas.ID `json:"feeds,omitempty"`
}

// Same reports whether two counters stand at the same position.
func (c Counter) Same(other Counter) bool {
	return c.Used == other.Used && c.Value.Cmp(other.Value) == 0
}

// Passed reports whether the counter will never hand out n.
func (c Counter) Passed(n *big.Int) bool {
	order := c.Value.Cmp(n)
	if c.Descending {
		order = -order
	}
	return order > 0 || order == 0 && c.Used
}

// Behind reports whether c would hand out a number that other has passed.
func (c Counter) Behind(other Counter) bool {
	return !c.Same(other) && other.Passed(c.Value)
}
