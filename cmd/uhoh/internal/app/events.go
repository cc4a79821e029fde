package app

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"uhoh/recovery"
	"uhoh/recovery/ledger"
)

// Latest stands for an event's id.
const Latest = "latest"

// Event is an entry of the ledger as every face shows it.
type Event struct {
	ID   int64     `json:"id"`
	Time time.Time `json:"time"`
	// Source is a name, and SourceKind says of what.
	Source      string                  `json:"source"`
	SourceKind  string                  `json:"source_kind"`
	Type        recovery.Type           `json:"type"`
	Severity    recovery.Severity       `json:"severity"`
	Recoverable bool                    `json:"recoverable"`
	Expired     bool                    `json:"expired,omitempty"`
	Loss        bool                    `json:"loss"`
	Summary     string                  `json:"summary"`
	Tables      []recovery.TableCount   `json:"tables"`
	Objects     []recovery.ObjectChange `json:"objects"`
	// ExactAsOf is the last time before the event at which the source was seen.
	ExactAsOf time.Time `json:"exact_as_of,omitzero"`
	// Members counts the looks that the event groups.
	Members int `json:"members,omitempty"`
	// RecoveredBy is the recovery that has taken the event back, if one stands.
	RecoveredBy int64 `json:"recovered_by,omitempty"`
}

func viewEvent(e recovery.Event, source string) Event {
	return Event{ID: e.ID, Time: e.Time, Source: source, SourceKind: "database", Type: e.Type, Severity: e.Severity,
		Recoverable: e.Recoverable(), Expired: e.Expired, Loss: e.Loss, Summary: summarize(e.Description),
		Tables: append([]recovery.TableCount{}, e.Tables...), Objects: append([]recovery.ObjectChange{}, e.Objects...),
		ExactAsOf: e.Before.Seen, Members: e.Members}
}

// EventFilter selects events. The zero filter selects all.
type EventFilter struct {
	Database, Table string
	Since           time.Time
	Limit           int
}

// Events catches up, and returns the selected events, newest first.
func (a *App) Events(ctx context.Context, f EventFilter) ([]Event, error) {
	dbs, err := a.named(f.Database)
	if err != nil {
		return nil, err
	}
	if err := a.catchUp(ctx, dbs); err != nil {
		return nil, err
	}
	filter := ledger.Filter{Since: f.Since}
	if f.Database != "" {
		filter.Source = dbs[0].ID
	}
	list := []Event{}
	err = a.eachEvent(filter, func(e Event) bool {
		if f.Table == "" || e.concerns(f.Table) {
			list = append(list, e)
		}
		return len(list) != f.Limit || f.Limit == 0
	})
	return list, err
}

func (a *App) eachEvent(filter ledger.Filter, visit func(Event) bool) error {
	sources, err := a.ledger.Sources()
	if err != nil {
		return err
	}
	names := map[int64]string{}
	for _, s := range sources {
		names[s.ID] = s.Name
	}
	events, check := a.ledger.Events(filter)
	for e, by := range recovery.WithRecoveries(events) {
		view := viewEvent(e, names[e.SourceID])
		if view.RecoveredBy = by; !visit(view) {
			break
		}
	}
	return check()
}

// concerns reports whether the event changed the table, or a part of it.
func (e Event) concerns(table string) bool {
	table = "." + strings.ToLower(strings.TrimPrefix(strings.NewReplacer(`"`, "", "`", "").Replace(table), "public."))
	return slices.ContainsFunc(e.Tables, func(t recovery.TableCount) bool { return strings.HasSuffix("."+strings.ToLower(t.Name), table) }) ||
		slices.ContainsFunc(e.Objects, func(o recovery.ObjectChange) bool {
			return strings.Contains("."+strings.ToLower(o.Name)+".", table+".")
		})
}

func parseID(text string) (int64, error) {
	id, err := strconv.ParseInt(strings.TrimPrefix(text, "#"), 10, 64)
	if err != nil || id <= 0 {
		return 0, recovery.WithHint(recovery.Errorf(recovery.ErrUsage, "an event's id is a number, or %q", Latest), "`uhoh db events` lists them")
	}
	return id, nil
}

// findEvent looks up an id. Latest is the newest event, or with loss set the
// newest loss not yet recovered, of db or, if that is nil, of any database.
func (a *App) findEvent(ctx context.Context, id string, db *database, loss bool) (recovery.Event, error) {
	if id != Latest {
		n, err := parseID(id)
		if err != nil {
			return recovery.Event{}, err
		}
		e, err := a.ledger.Event(n)
		if err == nil && db != nil && e.SourceID != db.ID {
			err = recovery.WithHint(recovery.Errorf(recovery.ErrUsage, "event %d is not one of %s", n, db.Name), "`uhoh db events` shows each event's database")
		}
		return e, err
	}
	var err error
	dbs, filter := []*database{db}, ledger.Filter{}
	if db != nil {
		filter.Source = db.ID
	} else if dbs, err = a.named(""); err != nil {
		return recovery.Event{}, err
	}
	// What an interrupted recovery left half done looks like a newer loss, but the same command must finish it.
	for _, db := range dbs {
		if intent := db.Head.Intent; loss && intent != nil && intent.Target.Event != 0 {
			return a.ledger.Event(intent.Target.Event)
		}
	}
	if err := a.catchUp(ctx, dbs); err != nil {
		return recovery.Event{}, err
	}
	events, check := a.ledger.Events(filter)
	var found recovery.Event
	missing := "there are no events yet"
	if loss {
		found, missing = recovery.LatestLoss(events), "there is no loss that has not been recovered"
	} else {
		for found = range events {
			break
		}
	}
	if err := check(); err != nil || found.ID != 0 {
		return found, err
	}
	return found, recovery.WithHint(recovery.Errorf(recovery.ErrNotFound, "%s", missing), "`uhoh db events` lists what has happened")
}
