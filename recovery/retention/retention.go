// Package retention decides what history is kept, removes the rest, and checks
// that what is kept is whole.
package retention

import (
	"context"
	"fmt"
	"time"

	"uhoh/recovery"
	"uhoh/recovery/ledger"
	"uhoh/recovery/store"
)

// alertLife is how long an alert stays recoverable, whatever the policy.
const alertLife = 30 * 24 * time.Hour

// Policy says how much history to keep.
type Policy struct {
	// Keep is how long events stay recoverable and states restorable.
	Keep time.Duration
}

// Collected reports on one run of Collect.
type Collected struct {
	ExpiredEvents int   `json:"expired_events"`
	ExpiredStates int64 `json:"expired_states"`
	store.Collected
}

// Collect expires what the policy no longer covers at the time now, then
// removes the objects that nothing needs. A source's newest state always stays.
func Collect(ctx context.Context, l *ledger.Ledger, s *store.Store, policy Policy, now time.Time) (Collected, error) {
	var result Collected
	var err error
	result.Collected, err = s.Collect(ctx, func() ([]recovery.Ref, error) {
		// What a damaged ledger no longer mentions is not garbage.
		if err := l.CheckFile(); err != nil {
			return nil, fmt.Errorf("nothing was removed, because %w", err)
		}
		expired, err := policy.expired(l, now)
		if err != nil {
			return nil, err
		}
		result.ExpiredEvents = len(expired)
		if result.ExpiredStates, err = l.Expire(expired, now.Add(-policy.Keep)); err != nil {
			return nil, err
		}
		var refs []recovery.Ref
		err = eachRoot(l, func(r root) { refs = append(refs, r.refs...) })
		return refs, err
	})
	return result, err
}

func (p Policy) expired(l *ledger.Ledger, now time.Time) ([]int64, error) {
	sources, err := l.Sources()
	if err != nil {
		return nil, err
	}
	// An interrupted recovery needs its event to finish.
	unfinished := map[int64]bool{}
	for _, s := range sources {
		if s.Head.Intent != nil {
			unfinished[s.Head.Intent.Target.Event] = true
		}
	}
	var ids []int64
	events, check := l.Events(ledger.Filter{})
	for e := range events {
		keep := p.Keep
		if e.Severity != recovery.Info {
			keep = max(keep, alertLife)
		}
		if !e.Expired && !unfinished[e.ID] && now.Sub(e.Time) > keep {
			ids = append(ids, e.ID)
		}
	}
	return ids, check()
}

// root is something in the ledger that keeps objects alive.
type root struct {
	name string
	refs []recovery.Ref
}

func eachRoot(l *ledger.Ledger, visit func(root)) error {
	sources, err := l.Sources()
	if err != nil {
		return err
	}
	for _, s := range sources {
		visit(root{"the connection settings of " + s.Name, []recovery.Ref{s.Secret}})
		visit(root{"the newest state of " + s.Name, s.Head.Refs()})
		states, err := l.States(s.ID)
		if err != nil {
			return err
		}
		for _, state := range states {
			visit(root{fmt.Sprintf("the state of %s at %s", s.Name, state.Time.Local().Format(time.DateTime)), []recovery.Ref{state.Ref}})
		}
	}
	events, check := l.Events(ledger.Filter{})
	for e := range events {
		if !e.Expired {
			visit(root{fmt.Sprintf("event %d", e.ID), []recovery.Ref{e.Artifact, e.Before.Ref, e.After.Ref}})
		}
	}
	return check()
}
