package dbguard

import (
	"context"
	"errors"
	"time"

	"uhoh/dbguard/internal/engine"
	"uhoh/recovery"
)

const (
	localPoll = 400 * time.Millisecond
	// remotePoll is slow so that a metered or serverless host is not kept busy.
	remotePoll = time.Minute

	// busyShare is the share of the time that looks may take in the long run,
	// and burst how far they may run ahead of it. A lone change is looked at at
	// once; a database that never rests is looked at less often.
	busyShare = 0.1
	burst     = 10 * time.Second
	// busyAfter is how many polls in a row must find a change for the burst to be forfeit.
	busyAfter = 3
	// longestRest bounds the lag that the budget can cause.
	longestRest = 5 * time.Minute
	// checkIn is how often an unchanged database is noted as such in the ledger.
	checkIn = time.Minute
)

// Watcher is what Watch works through.
type Watcher struct {
	// Look catches up with the database, and returns its head afterwards.
	Look func(ctx context.Context, look recovery.Look) (recovery.Head, error)
	// NextBaseline says when the baseline that follows one at the given time is due.
	NextBaseline func(last time.Time) time.Time
	// Current is told each time up to which every change is known to be captured.
	Current func(time.Time)
}

// Watch looks at the database whenever it has changed, until ctx ends or a look fails.
func (g *Guard) Watch(ctx context.Context, w Watcher) error {
	poll := localPoll
	if g.config.Remote {
		poll = remotePoll
	}
	var head recovery.Head
	var confirmed, looked time.Time
	pace := budget{credit: burst, at: time.Now()}
	for {
		now, rest := time.Now(), poll
		version, err := g.db.Version(ctx)
		unchanged := err == nil && version != "" && g.token(version) == head.Token
		if unchanged {
			confirmed, pace.streak = now, 0
		}
		baseline := !head.Baseline.IsZero() && !now.Before(w.NextBaseline(head.Baseline))
		if !unchanged || baseline || head.GroupsDue(now) || now.Sub(looked) >= checkIn {
			if !unchanged {
				g.outdated = head.Token
			}
			// A failure to connect shows again in the look, which records it.
			head, err = w.Look(ctx, recovery.Look{Full: baseline, KeepGroups: true, Confirmed: confirmed, Token: head.Token})
			g.outdated = ""
			if err != nil && !errors.Is(err, engine.ErrRetry) || ctx.Err() != nil {
				return errors.Join(err, ctx.Err())
			}
			looked = time.Now()
			if err == nil {
				confirmed = head.State.Seen
			}
			if !baseline {
				rest = max(poll, pace.spend(looked.Sub(now), looked))
			}
		}
		if !confirmed.IsZero() {
			w.Current(confirmed)
		}
		if err := sleep(ctx, rest); err != nil {
			return err
		}
	}
}

// budget keeps looks within busyShare.
type budget struct {
	credit time.Duration
	at     time.Time
	streak int // looks since a poll last found nothing
}

// spend charges a look that ended at now, and returns how long to rest.
func (b *budget) spend(cost time.Duration, now time.Time) time.Duration {
	b.credit = min(burst, b.credit+time.Duration(float64(now.Sub(b.at))*busyShare)) - cost
	b.at = now
	if b.streak++; b.streak >= busyAfter {
		b.credit = min(b.credit, 0)
	}
	rest := min(longestRest, max(0, time.Duration(float64(-b.credit)/busyShare)))
	b.credit = max(b.credit, -time.Duration(float64(rest)*busyShare))
	return rest
}
