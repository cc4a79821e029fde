package daemon

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"uhoh/cmd/uhoh/internal/app"
)

// These tests run on synctest's clock, so their durations are exact and take no time.

type fakeApp struct {
	wanted     []app.Watchable
	unreadable error
	watch      func(ctx context.Context, id int64, o app.Observer) error

	mu     sync.Mutex
	starts map[int64][]time.Time
}

func (f *fakeApp) Reload() error                        { return nil }
func (f *fakeApp) Watchables() ([]app.Watchable, error) { return f.wanted, f.unreadable }

func (f *fakeApp) Watch(ctx context.Context, id int64, o app.Observer) error {
	f.mu.Lock()
	f.starts[id] = append(f.starts[id], time.Now())
	f.mu.Unlock()
	return f.watch(ctx, id, o)
}

func (f *fakeApp) started(id int64) []time.Time {
	synctest.Wait()
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clone(f.starts[id])
}

func supervise(t *testing.T, f *fakeApp) *supervisor {
	f.starts = map[int64][]time.Time{}
	s := newSupervisor(t.Context(), f, slog.New(slog.DiscardHandler))
	t.Cleanup(s.stopAll)
	s.reconcile()
	synctest.Wait()
	return s
}

func healthy(ctx context.Context, _ int64, o app.Observer) error {
	o.Current(time.Now())
	<-ctx.Done()
	return ctx.Err()
}

func TestBackOffDoublesUpToItsBoundAndHeals(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		f := &fakeApp{wanted: []app.Watchable{{ID: 1, Local: true}}, watch: func(ctx context.Context, id int64, o app.Observer) error {
			if time.Since(began) < 15*time.Second {
				return errors.New("refused")
			}
			return healthy(ctx, id, o)
		}}
		s := supervise(t, f)
		time.Sleep(10 * time.Second)
		if g := s.report()[0]; g.Error != "refused" || !g.Since.Equal(began) {
			t.Errorf("while failing: %+v", g)
		}
		time.Sleep(time.Minute)
		var waits []float64
		for starts := f.started(1); len(starts) > 1; starts = starts[1:] {
			waits = append(waits, starts[1].Sub(starts[0]).Seconds())
		}
		if want := []float64{0.25, 0.5, 1, 2, 4, 5, 5}; !slices.Equal(waits, want) {
			t.Errorf("waited %v s, want %v", waits, want)
		}
		if g := s.report()[0]; g.Error != "" || g.Restarts != 7 {
			t.Errorf("once healed: %+v", g)
		}
	})
}

func TestCrashingGuardLeavesTheOthersAlone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := &fakeApp{wanted: []app.Watchable{{ID: 1, Name: "a"}, {ID: 2, Name: "b"}}, watch: func(ctx context.Context, id int64, o app.Observer) error {
			if id == 1 {
				panic("bug")
			}
			return healthy(ctx, id, o)
		}}
		s := supervise(t, f)
		time.Sleep(time.Minute)
		if report := s.report(); !strings.Contains(report[0].Error, "bug") || len(f.started(1)) < 2 || report[1].Error != "" || len(f.started(2)) != 1 {
			t.Errorf("got %+v", report)
		}
	})
}

func TestStuckGuardKeepsNoOtherFromStarting(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stuck := make(chan error)
		defer close(stuck)
		f := &fakeApp{wanted: []app.Watchable{{ID: 1}}, watch: func(context.Context, int64, app.Observer) error { return <-stuck }}
		s := supervise(t, f)
		f.wanted = []app.Watchable{{ID: 2}}
		if s.reconcile(); len(f.started(2)) != 1 {
			t.Error("the new guard has not started")
		}
		s.stopAll()
	})
}

func TestReconcileRestartsOnlyWhatChanged(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := &fakeApp{wanted: []app.Watchable{{ID: 1}, {ID: 2}, {ID: 3}}, watch: healthy}
		s := supervise(t, f)
		f.wanted = []app.Watchable{{ID: 1}, {ID: 2, Setup: "new"}}
		s.reconcile()
		f.wanted, f.unreadable = nil, errors.New("the ledger is busy")
		if s.reconcile(); len(f.started(1)) != 1 || len(f.started(2)) != 2 || len(s.report()) != 2 {
			t.Errorf("starts %v, guards %+v", f.starts, s.report())
		}
	})
}
