package postgres

import (
	"context"
	"embed"
	"fmt"

	"uhoh/schemas"
)

// The files whose names start with a number make the schema. The others are queries.
//
//go:embed feed/*.sql
var feedFiles embed.FS

func feedSQL(name string) string {
	text, _ := feedFiles.ReadFile("feed/" + name) // embedded files are always there
	return string(text)
}

const removeByHand = "DROP SCHEMA _uhoh CASCADE"

// standing is how far the feed is from working.
type standing int

const (
	absent     standing = iota
	foreign             // another role's, or another guard's
	incomplete          // a part of the schema is missing
	lapsed              // a copy, or no longer sure to be whole: it needs a new epoch
	working
)

// feedState is what the database has of the feed.
type feedState struct {
	standing standing
	// obstacle says whose a foreign feed is.
	obstacle string
	// at is the position of the moment when this was read.
	at position
	// released is the snapshot up to which the spool has been drained.
	released snapshot
	hearsDDL bool
	tables   map[uint32]triggered
}

// triggered is a table, with the state of our triggers on it.
type triggered struct {
	Schema, Name string
	Condition    string
	Owned        bool
}

func (t triggered) id() schemas.ID { return schemas.TableID(t.Schema, t.Name) }
func (t triggered) intact() bool   { return t.Condition == "intact" }
func (t triggered) bare() bool     { return t.Condition == "bare" }

func (d *database) readFeed(ctx context.Context, c *conn) (*feedState, error) {
	f := &feedState{}
	var seen, owner string
	var ours, complete bool
	if err := c.QueryRow(ctx, feedSQL("presence.sql")).Scan(&f.at.database, &seen, &owner, &ours, &complete); err != nil {
		return nil, err
	}
	switch f.at.snapshot = parseSnapshot(seen); {
	case owner == "":
		return f, nil
	case !ours:
		f.standing = foreign
		f.obstacle = fmt.Sprintf("the schema _uhoh belongs to role %s; if no other uhoh guards this database, have that role run %s", owner, removeByHand)
		return f, nil
	case !complete:
		f.standing = incomplete
		return f, nil
	}
	var guard string
	var epoch int64
	var eventTriggersIntact bool
	var markers []string
	err := c.QueryRow(ctx, feedSQL("health.sql")).Scan(&guard, &epoch, &f.hearsDDL, &eventTriggersIntact, &markers, &f.at.lost, &f.tables)
	switch {
	case err != nil:
		return nil, err
	case epoch != 0 && guard != d.options.Feed:
		f.standing = foreign
		f.obstacle = "another uhoh is using the triggers in this database; if that one is gone, as after a lost data directory, run " + removeByHand
	case epoch == 0 || !eventTriggersIntact || len(markers) != 1:
		f.standing = lapsed
	default:
		f.standing, f.at.epoch, f.released = working, epoch, parseSnapshot(markers[0])
	}
	return f, nil
}

// surroundings is what other sessions are doing that bears on the feed.
type surroundings struct {
	// losing says that a transaction which found the spool full is still open.
	losing bool
	// restoring says that pg_restore is connected, and scripting that psql is at work.
	restoring, scripting bool
	hasTables            bool
}

func readSurroundings(ctx context.Context, c *conn) (s surroundings, err error) {
	err = c.QueryRow(ctx, feedSQL("surroundings.sql")).Scan(&s.losing, &s.restoring, &s.scripting, &s.hasTables)
	return s, err
}

// inspect reads the feed's state in a transaction of its own, which waits for no lock for long.
func (d *database) inspect(ctx context.Context, c *conn) (*feedState, error) {
	if err := c.run(ctx, "BEGIN ISOLATION LEVEL READ COMMITTED READ ONLY; "+d.feedSettings(c)); err != nil {
		return nil, err
	}
	f, err := d.readFeed(ctx, c)
	if ended := c.run(ctx, "ROLLBACK"); err == nil {
		err = ended
	}
	return f, err
}

func (d *database) feedSettings(c *conn) string {
	return fmt.Sprintf("%s; %s; SET LOCAL client_min_messages = error; SET LOCAL lock_timeout = %d", c.settings(d.stall()), readSettings, feedLockWait.Milliseconds())
}
