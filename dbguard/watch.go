package dbguard

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"uhoh/dbguard/internal/engine"
	"uhoh/recovery"
)

const (
	localPoll = 250 * time.Millisecond
	// backupPoll is enough beside a feed that wakes the watch.
	backupPoll = time.Second
	// closePoll is for a feed during a long statement, whose commit will bring work enough.
	closePoll = 50 * time.Millisecond
	// shortestRest bounds how often a feed can ask for a look.
	shortestRest = 100 * time.Millisecond
	// remotePoll is slow so that a metered or serverless host is not kept busy.
	remotePoll = time.Minute

	// glanceEvery is how often a feed is asked for a loss during a longer rest.
	glanceEvery = 250 * time.Millisecond
	// parkAfter is how long a database has rested when what speeds up its looks moves from memory to a file.
	parkAfter = 8 * time.Second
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
	alarm := &alarm{rung: make(chan struct{}, 1)}
	defer g.listenMeanwhile(ctx, alarm)()
	s := &watch{Guard: g, Watcher: w, pace: newPace(time.Now()), spare: tidying{asked: w.Asked}}
	defer func() {
		s.answer()
		s.asker = s.spare.asker
		s.answer()
	}()
	for {
		rest, err := s.poll(ctx)
		if err != nil {
			return err
		}
		if time.Since(s.changed) > parkAfter {
			g.finder.Park()
		}
		if !s.confirmed.IsZero() {
			w.Current(s.confirmed)
		}
		s.answer()
		// A request or a loss that came during the look needs another.
		s.urgent, s.spare.sawLoss = s.spare.sawLoss && s.pace.mayHurry(time.Now()), false
		if s.asker, s.spare.asker = s.spare.asker, nil; s.asker != nil || s.urgent {
			continue
		}
		hurry := func() bool {
			s.urgent = s.pace.mayHurry(time.Now()) && g.showsLoss(ctx, s.head)
			return s.urgent
		}
		if s.asker, err = await(ctx, max(s.untilPoll(alarm), rest), rest, alarm.rung, w.Asked, hurry); err != nil {
			return err
		}
	}
}

// watch is what Watch knows between two polls.
type watch struct {
	*Guard
	Watcher
	head recovery.Head
	// Every change is captured up to confirmed. changed is when a poll last found one.
	confirmed, looked, changed time.Time

	pace     *pace
	stirring stir
	// longStatement says that the last poll found the version moved, and not the pulse.
	longStatement bool
	spare         tidying
	// asker waits for the next poll, and urgent says that a loss has hurried it.
	asker  chan struct{}
	urgent bool
	// unreleased is where the feed may be let go of, if a look has left that for later.
	unreleased engine.Position
}

func (s *watch) answer() {
	if s.asker != nil {
		close(s.asker)
		s.asker = nil
	}
}

// poll looks if there is a reason to, and returns how long to rest.
func (s *watch) poll(ctx context.Context) (rest time.Duration, err error) {
	if s.unreleased != "" && s.asker == nil {
		_ = s.feed.Release(ctx, s.unreleased) // what it fails to let go of goes the next time
		s.unreleased = ""
	}
	now := time.Now()
	version, err := s.db.Version(ctx)
	unchanged := err == nil && version != "" && s.token(version) == s.head.Token
	if unchanged {
		s.confirmed = now
	}
	pulse := ""
	if pulser, has := s.db.(engine.Pulser); has && !unchanged {
		pulse = pulser.Pulse(ctx)
	}
	s.longStatement = pulse != "" && pulse == s.stirring.pulse
	wanted := !unchanged && (s.asker != nil || s.urgent || !s.stirring.explains(pulse, now))
	if !wanted {
		s.pace.routine.streak = 0
	}
	baseline := !s.head.Baseline.IsZero() && !now.Before(s.NextBaseline(s.head.Baseline))
	if !wanted && !baseline && !s.head.GroupsDue(now) && (!unchanged || now.Sub(s.looked) < checkIn) {
		return 0, nil
	}
	was, terms := s.head.State.Ref, s.terms()
	if !unchanged {
		terms.outdated, s.changed = s.head.Token, now
	}
	// A failure to connect shows again in the look, which records it.
	s.watched = terms
	s.head, err = s.Look(ctx, recovery.Look{Full: baseline, KeepGroups: true, Confirmed: s.confirmed, Token: s.head.Token})
	s.watched = &lookTerms{}
	if err != nil && !errors.Is(err, engine.ErrRetry) || ctx.Err() != nil {
		return 0, errors.Join(err, ctx.Err())
	}
	cost := time.Since(now) - terms.unavoidable
	if s.looked = time.Now(); err != nil {
		s.stirring = stir{}
	} else if s.confirmed = s.head.State.Seen; !unchanged {
		s.stirring = stir{pulse: pulse, cost: max(cost, s.stirring.cost/2)}
		if s.feed != nil { // so that a commit which the pulse misses waits for one poll at most
			s.stirring.cost = time.Duration(float64(localPoll) * busyShare)
		}
	}
	// A version also moves with a server's own tidying after a change, which does not make the database a busy one.
	if s.head.State.Ref == was {
		s.pace.routine.streak = 0
	}
	if baseline {
		return 0, nil
	}
	return s.pace.spend(cost, s.looked, s.urgent), nil
}

// lookTerms is what a watch and its look tell each other.
type lookTerms struct {
	// outdated is a token that has just been found wrong, so the look need not ask again.
	outdated string
	// unavoidable is the time that went into a feed's rows. Looking later would not have saved it.
	unavoidable time.Duration
	// tidying is set if nobody waits for the look.
	tidying *tidying
	// release is set if somebody does, and takes the position in place of the feed. Releasing
	// can be a commit itself, which whoever asked would take for a change.
	release *engine.Position
}

func (s *watch) terms() *lookTerms {
	switch {
	case s.asker != nil:
		return &lookTerms{release: &s.unreleased}
	case s.config.Remote:
		return &lookTerms{}
	}
	return &lookTerms{tidying: &s.spare}
}

func (s *watch) untilPoll(a *alarm) time.Duration {
	switch {
	case s.config.Remote:
		return remotePoll
	case s.feed != nil && s.longStatement:
		return closePoll
	case a.works.Load():
		return recovery.UntilTick(backupPoll)
	}
	return recovery.UntilTick(localPoll)
}

func (g *Guard) showsLoss(ctx context.Context, head recovery.Head) bool {
	after := g.cursorOf(recovery.Picture{Cursor: head.Cursor}).Position
	return g.feed != nil && !g.config.Remote && after != "" && g.feed.ShowsLoss(ctx, after)
}

// await waits for the next poll. News from the feed can cut that short, but not the rest; a person can cut both, and so can hurry.
func await(ctx context.Context, poll, rest time.Duration, woken <-chan struct{}, asked <-chan chan struct{}, hurry func() bool) (chan struct{}, error) {
	due, restEnds := time.After(poll), time.Now().Add(max(rest, shortestRest))
	for {
		var glance <-chan time.Time
		if time.Until(restEnds) > localPoll {
			glance = time.After(glanceEvery)
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case asker := <-asked:
			return asker, nil
		case <-glance:
			if hurry() {
				return nil, nil
			}
		case <-woken:
			woken, due = nil, time.After(time.Until(restEnds))
		case <-due:
			return nil, nil
		}
	}
}

// alarm is how a feed wakes the watch. Not every feed does.
type alarm struct {
	rung  chan struct{}
	works atomic.Bool
}

func (a *alarm) ring() {
	a.works.Store(true)
	select {
	case a.rung <- struct{}{}:
	default:
	}
}

func (g *Guard) listenMeanwhile(ctx context.Context, a *alarm) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var listening sync.WaitGroup
	listening.Go(func() { g.Listen(ctx, a.ring) })
	return func() {
		cancel()
		listening.Wait()
	}
}
