package dbguard

import (
	"context"
	"errors"
	"sync"
	"time"

	"uhoh/dbguard/internal/engine"
	"uhoh/recovery"
)

const (
	localPoll = 400 * time.Millisecond
	// shortestRest bounds how often a feed can ask for a look.
	shortestRest = 100 * time.Millisecond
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
	// Asked, if set, brings requests not to wait. Each is closed once the database has been looked at.
	Asked <-chan chan struct{}
}

// Watch looks at the database whenever it has changed, until ctx ends or a look fails.
func (g *Guard) Watch(ctx context.Context, w Watcher) error {
	poll := localPoll
	if g.config.Remote {
		poll = remotePoll
	}
	woken := make(chan struct{}, 1)
	defer g.listenMeanwhile(ctx, woken)()
	var asker chan struct{}
	answer := func() {
		if asker != nil {
			close(asker)
			asker = nil
		}
	}
	defer answer()
	var head recovery.Head
	var confirmed, looked time.Time
	pace := budget{credit: burst, at: time.Now()}
	for {
		now, rest := time.Now(), time.Duration(0)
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
				rest = pace.spend(looked.Sub(now), looked)
			}
		}
		if !confirmed.IsZero() {
			w.Current(confirmed)
		}
		answer()
		if asker, err = await(ctx, max(poll, rest), rest, woken, w.Asked); err != nil {
			return err
		}
	}
}

// await waits for the next poll. The feed can cut that short, but not the budget's rest; a person can cut both.
func await(ctx context.Context, poll, rest time.Duration, woken <-chan struct{}, asked <-chan chan struct{}) (chan struct{}, error) {
	due, rested := time.After(poll), time.After(max(rest, shortestRest))
	for wake := (<-chan struct{})(nil); ; {
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case asker := <-asked:
			return asker, nil
		case <-rested:
			wake = woken
		case <-wake:
			return nil, nil
		case <-due:
			return nil, nil
		}
	}
}

func (g *Guard) listenMeanwhile(ctx context.Context, woken chan<- struct{}) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var listening sync.WaitGroup
	listening.Go(func() {
		g.Listen(ctx, func() {
			select {
			case woken <- struct{}{}:
			default:
			}
		})
	})
	return func() {
		cancel()
		listening.Wait()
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
