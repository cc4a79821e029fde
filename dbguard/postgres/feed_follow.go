package postgres

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"uhoh/dbguard/internal/engine"
	"uhoh/schemas"
)

// nowhere is the position of a database that does not exist. The feed is installed in whichever takes its place.
var nowhere = position{database: missingVersion}

// upkeep is what a Follow found and did before it took its snapshot.
type upkeep struct {
	// lost is the position's at a moment when all who had set it had ended, or -1.
	lost int64
	// waiting says why a feed that is to be installed or mended has not been.
	waiting string
	// postponed says that another look is needed even if nothing more commits.
	postponed bool
}

func (d *database) Follow(ctx context.Context, since engine.Since, read func(engine.FeedReader) error) error {
	var u upkeep
	return d.readAfter(ctx, func(c *conn) (err error) {
		u, err = d.keepUp(ctx, c, since)
		return err
	}, func(r engine.Reader) error {
		return read(&follower{Reader: r, d: d, since: since, upkeep: u})
	})
}

// keepUp mends what it can without getting in the way of a restore, which brings its own schema _uhoh and triggers.
func (d *database) keepUp(ctx context.Context, c *conn, since engine.Since) (upkeep, error) {
	u := upkeep{lost: -1}
	f, err := d.inspect(ctx, c)
	if err != nil {
		return u, err
	}
	around, err := readSurroundings(ctx, c)
	if err != nil {
		return u, err
	}
	last := parsePosition(since.Position)
	// The schema was not dropped on purpose if it has never been in this database.
	d.awaitsFeed = f.standing == absent && last.database != "" && (last.epoch == 0 || last.database != f.at.database)
	switch {
	case f.standing < lapsed && !d.awaitsFeed:
		if f.standing == incomplete && last.epoch == 0 && last.database != "" {
			u.waiting = partMissing
		}
		return u, nil
	case d.awaitsFeed && !around.hasTables:
		u.waiting = "the triggers are installed again once the database has a table"
		return u, nil
	case around.restoring || f.standing == lapsed && around.scripting:
		u.waiting, u.postponed = "the triggers are mended once the restore has ended", true
	default:
		if err := d.mend(ctx, c, f, since.Catalog); code(err) != "" && !c.IsClosed() && c.PgConn().TxStatus() == 'I' {
			u.waiting = "the triggers cannot be installed: " + tidy(err).Error()
		} else if err != nil {
			return u, err
		}
	}
	if !around.losing {
		u.lost = f.at.lost
	}
	return u, nil
}

func (d *database) mend(ctx context.Context, c *conn, f *feedState, known *schemas.Catalog) error {
	f, err := d.start(ctx, c, f)
	if err != nil {
		return err
	}
	d.awaitsFeed = false
	return d.mendTriggers(ctx, c, f, known, f.hearsDDL, func(ctx context.Context, c *conn, statements string, _ ...schemas.ID) error {
		return d.change(ctx, c, statements)
	})
}

// follower implements [engine.FeedReader].
type follower struct {
	engine.Reader
	upkeep
	d      *database
	since  engine.Since
	survey *engine.Survey
	// conn and feed are nil if the database is missing.
	conn *conn
	feed *feedState
}

const (
	reinstall   = "`uhoh db mode <name> triggers` installs it again"
	partMissing = "a part of the schema _uhoh is missing, so changes are found by content; " + reinstall
)

func (f *follower) Survey(ctx context.Context) (_ *engine.Survey, err error) {
	if f.survey, err = f.Reader.Survey(ctx); err != nil {
		return nil, err
	}
	s := f.survey
	r, exists := f.Reader.(*reader)
	if !exists {
		s.Position = nowhere.encode()
		return s, nil
	}
	if f.feed, err = f.d.readFeed(ctx, r.conn); err != nil {
		return nil, err
	}
	f.conn, f.feed.at.losing = r.conn, f.feed.at.lost != f.lost
	if f.postponed {
		s.Version = ""
	}
	unfollowed := f.d.place(s, f.feed)
	switch {
	case f.feed.standing == working:
		s.FeedLimits = limitsOf(f.feed, unfollowed)
	case f.feed.standing == foreign:
		s.FeedLimits = []string{f.feed.obstacle}
	case f.waiting != "":
		s.Position, s.FeedLimits = f.feed.at.encode(), []string{f.waiting}
	case f.feed.standing == absent:
		s.FeedLimits = []string{"the schema _uhoh has been dropped, so changes are found by content; " + reinstall}
	case f.feed.standing == incomplete:
		s.FeedLimits = []string{partMissing}
	default:
		return nil, errGaveWay // it has lapsed since keepUp, which mends it at the next try
	}
	return s, nil
}

// place puts a survey in the feed. It returns the tables that should be followed and are not.
func (d *database) place(s *engine.Survey, f *feedState) (unfollowed []string) {
	if f.standing == working {
		s.Position = f.at.encode()
	}
	excluded := d.excluded(s.Catalog)
	for _, t := range s.Catalog.Tables() {
		facts := s.Tables[t.ID]
		facts.Unfollowed = !t.Layout.NoRows && (f.standing != working || !f.tables[oidOf(facts)].intact())
		if s.Tables[t.ID] = facts; facts.Unfollowed && !excluded[t.ID] && facts.Unreadable == "" {
			unfollowed = append(unfollowed, t.Path())
		}
	}
	return unfollowed
}

func limitsOf(f *feedState, unfollowed []string) (limits []string) {
	if !f.hearsDDL {
		limits = append(limits, deafLimit)
	}
	if slices.Sort(unfollowed); unfollowed != nil {
		limits = append(limits, "these tables have no triggers, being busy or another role's, and are compared by content: "+strings.Join(unfollowed, ", "))
	}
	return limits
}

func oidOf(facts engine.TableFacts) (oid uint32) {
	_, _ = fmt.Sscan(facts.Identity, &oid) // no table has the oid 0
	return oid
}

func (f *follower) Changes(ctx context.Context, sink engine.ChangeSink) error {
	last := parsePosition(f.since.Position)
	if f.feed != nil && (last.epoch == 0 || last.database == f.feed.at.database) {
		if last.epoch != 0 && last.epoch != f.feed.at.epoch && f.feed.standing != foreign {
			if found, err := f.tellParked(ctx, last, sink); found || err != nil {
				return err
			}
		}
		switch {
		case f.feed.standing == working:
			return tell(ctx, liveSpool{f.conn, spoolTable, f.feed.at.epoch}, f.feed, f.since, f.survey, sink)
		case last.epoch == 0:
			return sink.Break("")
		}
		return sink.Break("the schema _uhoh was dropped, emptied or replaced")
	}
	// The database that the last picture shows is gone.
	if rescued := f.d.rescued.of(last.database); rescued != nil {
		return tellToTheEnd(ctx, rescued, rescued.feed, f.since, sink, rescued.drop)
	}
	return sink.Break("")
}

// Ahead has nothing to tell, since tables are read at the survey's snapshot.
func (*follower) Ahead(context.Context, *schemas.Table, engine.ChangeSink) error { return nil }

// roomyBytes is the size of the spool from which getting its room back is worth a try.
const roomyBytes = 8 << 20

func (d *database) Release(ctx context.Context, upTo engine.Position) error {
	p := parsePosition(upTo)
	if d.rescued.keepOnly(p.database); p.epoch == 0 {
		return nil
	}
	err := d.with(ctx, func(c *conn) error {
		if err := d.change(ctx, c, fmt.Sprintf("SELECT _uhoh.release(%d, '%s')", p.epoch, p.snapshot)); err != nil {
			return err
		}
		var roomy bool
		if err := c.QueryRow(ctx, "SELECT pg_table_size('_uhoh.spool') > least($1, _uhoh.cap() / 2)", roomyBytes).Scan(&roomy); err != nil || !roomy {
			return err
		}
		if err := d.change(ctx, c, "SELECT _uhoh.shrink()"); err != nil {
			return err
		}
		// Writers may never leave the spool empty. Truncating here would wait for them for seconds.
		return c.run(ctx, "VACUUM (SKIP_LOCKED, TRUNCATE false) _uhoh.spool")
	})
	if isMissing(err) || isSpoiled(err) {
		return nil // the spool has gone, with all that was in it
	}
	return tidy(err)
}

var _ engine.Feeder = (*database)(nil)
