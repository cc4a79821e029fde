package engine

import (
	"context"
	"errors"
	"time"

	"uhoh/dbguard/internal/rows"
	"uhoh/schemas"
)

// ErrUnplaced is Ahead's answer when it cannot tell. The rows that were read are
// kept as those of an unfollowed table, and the next Follow reads it again.
var ErrUnplaced = errors.New("the table could not be read at a known position")

// Feeder is a Database with a record of its own changes. Apart from Offer and
// Uninstall, its methods are only called if Options.Feed is set.
//
// The guard replays that record on the last state, in place of reading tables.
// So a feed must tell every change to a table that it follows, or say that it
// cannot. It need not be sure that it has missed one: a break costs only a read.
type Feeder interface {
	// Offer says whether the feed could be used. It changes nothing.
	Offer(ctx context.Context) (Offer, error)
	// Install starts the feed, or mends it. Doing so twice is harmless.
	Install(ctx context.Context) error
	// Uninstall leaves no trace of it. With nothing installed, it does nothing.
	Uninstall(ctx context.Context) error
	// Follow is Read, with the changes since the last picture. A feed that does
	// not work is no error: the survey then has no Position. The same changes may be
	// asked for again, until they are released.
	Follow(ctx context.Context, since Since, read func(FeedReader) error) error
	// Release says that everything up to a Follow's position is stored for good.
	Release(ctx context.Context, upTo Position) error
	// Listen does what needs a process that keeps running, until ctx ends. It runs
	// beside the other methods, and calls wake when a look should not wait for the next poll.
	Listen(ctx context.Context, wake func())
	// ShowsLoss glances at the feed beyond a Follow's position, while small writes wait to be looked at. It reports
	// DDL, a truncation, or several rows deleted or updated at once. It is only a hint, so it says false if it cannot tell.
	ShowsLoss(ctx context.Context, after Position) bool
}

// Offer is what a feed would give, in sentences for the user.
type Offer struct {
	// Mode is the feed's name: triggers, binlog or wal.
	Mode string
	// Obstacle says why it cannot be used, if it cannot, with the exact setting or grant that would change that.
	Obstacle string
	// Installs says what is put in the database, if anything.
	Installs string
	// Limits say what is weaker than it could be, each with what would give more.
	Limits []string
}

// Position says which transactions a picture includes. Only its engine reads it,
// in any process. It is stored in plain text. "" is unknown.
type Position string

// Since is the last picture.
type Since struct {
	// Catalog is nil before the first picture.
	Catalog *schemas.Catalog
	// Tables has those whose rows it holds, with their Identity, ColumnIdentity and Storage.
	Tables map[schemas.ID]TableFacts
	// Position is that of the last Follow. Later has the tables that a Session has
	// read since, with its position, and "" for those that were not being followed.
	Position Position
	Later    map[schemas.ID]Position
}

// Of returns the position of one table's saved rows.
func (s Since) Of(table schemas.ID) Position {
	if position, differs := s.Later[table]; differs {
		return position
	}
	return s.Position
}

// FeedReader reads one picture, at its survey's Position. The calls come in this
// order: Survey, Changes, and then ReadTable and Ahead for some of the tables.
type FeedReader interface {
	Reader
	// Changes tells the committed transactions that the survey's position includes,
	// in an order in which they could have run one after another. For each table, it
	// leaves out those that Since.Of includes. It is not called without Since.Position,
	// and is called even if the survey has no position or finds the database missing.
	Changes(ctx context.Context, sink ChangeSink) error
	// Ahead tells the changes that ReadTable's rows of t have beyond the survey's
	// position, for an engine that cannot read a table at a given one. The next Follow tells them again.
	Ahead(ctx context.Context, t *schemas.Table, sink ChangeSink) error
}

// ChangeSink receives transactions, each as its changes and then a Commit.
type ChangeSink interface {
	// Remove and Add take whole rows, with exactly the bytes that ReadTable would
	// give. An update is both. t is the table in Since.Catalog for a change from before
	// its first Redefine, and the one in the survey for a change after its last.
	// Changes between two are left out. Neither keeps row's memory.
	Remove(t *schemas.Table, row rows.Row) error
	Add(t *schemas.Table, row rows.Row) error
	// Truncate removes all rows.
	Truncate(t *schemas.Table) error
	// Redefine says that a table was made, dropped, renamed, rewritten or given other
	// columns, or may have been. An engine that is not told of that calls it before
	// the first row that shows it. It is not needed for a table that has no later changes
	// and that the survey shows to be gone, or to have other columns or another Identity.
	Redefine(table schemas.ID) error
	// Break says that changes to these tables, or with none to all, are missing from here
	// on. A reason, which holds no values, makes a gap event. Without one the break is routine.
	Break(reason string, tables ...schemas.ID) error
	Commit(Transaction) error
}

// CascadeSink is a ChangeSink that works out the rows that foreign keys changed untold.
type CascadeSink interface {
	ChangeSink
	// Cascade says that they acted on the last change: a Remove, or with update set a Remove and
	// an Add. Its table, and all that it can reach, are as in Since.Catalog and are being told.
	Cascade(t *schemas.Table, update bool) error
}

// Transaction is what an engine tells of one. Any field may be empty, though ID only for a net change.
type Transaction struct {
	// ID is short, and is what a user types after --txn.
	ID   string
	Time time.Time
	// User and Application say who ran it.
	User, Application string
	// Statements are as they were sent, values and all, or the start of each. The first few will do.
	Statements []string
	// DDL says that it changed definitions.
	DDL bool
	// Cascades says that foreign keys acted on its changes, and that the engine has not told the rows they changed.
	Cascades bool
	// Net says that it is only the net change of transactions that the feed missed. It has no ID.
	Net bool
}
