// Package dbguard guards a database: it pictures it, tells what was lost between
// two pictures, and plans the way back. It knows no engine; the packages
// postgres, mysql and sqlite below it each supply one.
package dbguard

import (
	"context"
	"fmt"
	"time"

	"uhoh/dbguard/internal/change"
	"uhoh/dbguard/internal/engine"
	"uhoh/dbguard/internal/rows"
	"uhoh/dbguard/internal/state"
	"uhoh/dbguard/statement"
	"uhoh/recovery"
	"uhoh/schemas"
)

// Opener is the Open function of an engine's package.
type Opener func(conn string, o engine.Options) (engine.Database, error)

// Config says how to guard one database.
type Config struct {
	// Tables, if not empty, names the only tables whose rows are captured.
	// Exclude names tables whose rows are not.
	Tables, Exclude []string
	// MaxTableBytes is the size above which a table's rows are not captured.
	MaxTableBytes int64
	// MassRows and MassShare are the thresholds of a mass change.
	MassRows  int64
	MassShare float64
	// Feed, if set, asks for the engine's feed. It is an id of this guard, of letters and digits.
	Feed string
	// Dialect is that of the engine's statements.
	Dialect statement.Dialect
	// Remote says that the server is not known to run on this machine.
	Remote bool
	// LockTimeout bounds the wait for the application's locks.
	LockTimeout time.Duration
	// WorkDir returns a private folder for working files.
	WorkDir func() (string, error)
	// Progress, if set, is told of rows as they are read.
	Progress func(table string, rows int64)
}

// Guard is the connection to one database. It is used by one goroutine at a time.
type Guard struct {
	db     engine.Database
	config Config
	// feed is db again, if its feed is in use.
	feed   engine.Feeder
	finder state.Finder
	// watched has the terms of the look under way.
	watched *lookTerms
}

// New prepares to guard the database at conn. It connects on demand.
func New(open Opener, conn string, config Config) (*Guard, error) {
	db, err := open(conn, engine.Options{WorkDir: config.WorkDir, Remote: config.Remote, LockTimeout: config.LockTimeout,
		Feed: config.Feed, Excluded: config.excluded})
	if err != nil {
		return nil, err
	}
	g := &Guard{db: db, config: config, finder: state.Finder{Dir: config.WorkDir}, watched: &lookTerms{}}
	if config.Feed != "" {
		g.feed, _ = db.(engine.Feeder)
	}
	return g, nil
}

// excluded lists the tables whose rows the user has left out.
func (c Config) excluded(catalog *schemas.Catalog) map[schemas.ID]bool {
	wanted, unwanted := lookUpAll(catalog, c.Tables), lookUpAll(catalog, c.Exclude)
	for _, t := range catalog.Tables() {
		if len(c.Tables) > 0 && !wanted[t.ID] {
			unwanted[t.ID] = true
		}
	}
	return unwanted
}

// Close lets go of the database.
func (g *Guard) Close() error {
	g.finder.Close()
	return g.db.Close()
}

// Source returns the database as a source whose states live in store.
func (g *Guard) Source(store recovery.Store) recovery.Source { return g.source(store) }

func (g *Guard) source(store recovery.Store) *source {
	return &source{Guard: g, states: &state.Loader{Store: store}, reread: map[recovery.Ref]recovery.Ref{}}
}

// token ties an engine's version to the settings that decide what is captured.
func (g *Guard) token(version string) string {
	if version == "" {
		return ""
	}
	return string(rows.Hash(fmt.Append(nil, version, g.config.Tables, g.config.Exclude, g.config.MaxTableBytes, g.config.Feed)).Text())
}

// source implements [recovery.Source].
type source struct {
	*Guard
	states *state.Loader
	// reread has, for the chunks that a feed made of a table, those in which the open recovery found the same rows.
	reread map[recovery.Ref]recovery.Ref
	// counted is what the last capture has done of the comparison that follows it.
	counted *change.Counted
}

func (s *source) detector() change.Detector {
	return change.Detector{Dir: s.config.WorkDir, Counted: []*change.Counted{s.counted}, Thresholds: change.Thresholds{Rows: s.config.MassRows, Share: s.config.MassShare}}
}

func (s *source) Compare(ctx context.Context, before, after recovery.Ref, whole bool) ([]recovery.Change, error) {
	b, a, err := s.states.LoadPair(before, after)
	if err != nil {
		return nil, err
	}
	if len(s.reread) > 0 {
		for _, t := range b.Tables() {
			b.Set(s.asRead(t).Saved)
		}
	}
	return s.detector().Compare(ctx, b, a, whole)
}
