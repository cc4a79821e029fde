package watch

import (
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"testing/synctest"
	"time"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// rig runs the watcher on synctest's clock, and stands in for the system's notifier.
type rig struct {
	t     *testing.T
	root  string
	start time.Time

	mu              sync.Mutex
	inbox           *inbox
	timing          Timing
	dirs            []string
	openErr, addErr error
	duringScan      func()
	watched         map[string]bool
	scans           []time.Duration // since start
	warnings        []string
	current         time.Time
}

func (r *rig) locked(do func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	do()
}

func (r *rig) Add(dir string) (err error) {
	r.locked(func() {
		if err = r.addErr; err == nil {
			r.watched[filepath.Base(dir)] = true
		}
	})
	return err
}

func (r *rig) Remove(dir string) error {
	r.locked(func() { delete(r.watched, filepath.Base(dir)) })
	return nil
}

func (r *rig) Close() error {
	r.locked(func() { clear(r.watched) })
	return nil
}

func (r *rig) open(in *inbox) (n notifier, err error) {
	r.locked(func() {
		if r.inbox, err = in, r.openErr; err == nil {
			n = r
		}
	})
	return n, err
}

func (r *rig) config() Config {
	return Config{
		Root:   r.root,
		Timing: func() (t Timing) { r.locked(func() { t = r.timing }); return t },
		Scan: func(context.Context) (dirs []string, err error) {
			r.locked(func() {
				r.scans, dirs = append(r.scans, time.Since(r.start)), r.dirs
				if r.duringScan != nil {
					r.duringScan()
					r.duringScan = nil
				}
			})
			return dirs, nil
		},
		Matters: func(path string, writeOnly bool) bool {
			return !strings.HasPrefix(path, "quiet") && (path != "app.db" || !writeOnly)
		},
		Warn:    func(message string) { r.locked(func() { r.warnings = append(r.warnings, message) }) },
		Current: func(t time.Time) { r.locked(func() { r.current = t }) },
	}
}

// simulate hands over a watcher that has settled, with the clock at zero.
func simulate(t *testing.T, test func(*rig)) {
	synctest.Test(t, func(t *testing.T) {
		r := &rig{t: t, root: filepath.Join(t.TempDir(), "root"), start: time.Now(), dirs: []string{"", "a"}, watched: map[string]bool{},
			timing: Timing{Quiet: 2 * time.Second, MinInterval: 5 * time.Second, MaxDelay: 30 * time.Second}}
		for _, dir := range []string{"a", "quiet"} {
			must(t, os.MkdirAll(filepath.Join(r.root, dir), 0o755))
		}
		go func() {
			if err := run(t.Context(), r.config(), r.open); !errors.Is(err, context.Canceled) {
				t.Errorf("Run returned %v", err)
			}
		}()
		r.scansUntil(20, 0, 5) // the second covers the time before the watches
		r.locked(func() { r.start = time.Now() })
		test(r)
	})
}

func (r *rig) event(path string, writeOnly bool) {
	r.inbox.add(hint{filepath.Join(r.root, path), writeOnly})
}

func (r *rig) sleepUntil(second int) {
	time.Sleep(time.Until(r.start.Add(time.Duration(second) * time.Second)))
	synctest.Wait()
}

// scansUntil checks at which seconds scans have begun since it was last called.
func (r *rig) scansUntil(second int, want ...int) {
	r.t.Helper()
	r.sleepUntil(second)
	r.mu.Lock()
	defer r.mu.Unlock()
	if !slices.EqualFunc(r.scans, want, func(got time.Duration, s int) bool { return got == time.Duration(s)*time.Second }) {
		r.t.Fatalf("scans at %v, want them at seconds %d", r.scans, want)
	}
	r.scans = nil
}

func (r *rig) expectWatched(want ...string) {
	r.t.Helper()
	r.mu.Lock()
	defer r.mu.Unlock()
	if got := slices.Sorted(maps.Keys(r.watched)); !slices.Equal(got, want) {
		r.t.Fatalf("watching %q, want %q", got, want)
	}
}

func (r *rig) currentAt() (at time.Duration) {
	r.locked(func() { at = r.current.Sub(r.start) })
	return at
}

func TestScansWaitForQuietAndRest(t *testing.T) {
	simulate(t, func(r *rig) {
		r.event("x", true)
		r.sleepUntil(1)
		r.event("a/y", false)
		r.scansUntil(4, 3)
		r.event("x", true)
		r.scansUntil(20, 8)
	})
}

func TestEndlessEventsWaitNoLongerThanMaxDelay(t *testing.T) {
	simulate(t, func(r *rig) {
		for second := range 40 {
			r.event("x", true)
			r.sleepUntil(second + 1)
		}
		r.scansUntil(60, 30, 41)
	})
}

func TestTimingIsReadLive(t *testing.T) {
	simulate(t, func(r *rig) {
		r.event("x", true)
		r.sleepUntil(1)
		r.locked(func() { r.timing.Quiet = 9 * time.Second })
		r.scansUntil(20, 9)
	})
}

func TestOnlyTheRoutineScanFollowsEventsThatDoNotMatter(t *testing.T) {
	simulate(t, func(r *rig) {
		r.event("quiet.log", false)
		r.event("app.db", true)
		r.scansUntil(600, 585)
		r.event("app.db", false)
		r.scansUntil(610, 602)
	})
}

func TestEventDuringAScanLeadsToAnother(t *testing.T) {
	simulate(t, func(r *rig) {
		r.locked(func() { r.duringScan = func() { r.event("x", true) } })
		r.event("x", true)
		r.scansUntil(20, 2, 7)
	})
}

func TestWatchesFollowTheList(t *testing.T) {
	simulate(t, func(r *rig) {
		r.locked(func() { r.dirs = []string{"", "quiet", "vanished"} })
		r.event("x", false)
		r.scansUntil(20, 2, 7)
		r.expectWatched("quiet", "root")

		// The folder is made again, and looks the same.
		r.locked(func() { delete(r.watched, "quiet") })
		r.event("quiet", false)
		r.scansUntil(40, 22, 27)
		r.expectWatched("quiet", "root")
	})
}

func TestCurrentStopsAtAnUncapturedChange(t *testing.T) {
	simulate(t, func(r *rig) {
		r.sleepUntil(10)
		r.event("x", true)
		r.sleepUntil(11)
		if at := r.currentAt(); at < 9*time.Second || at >= 10*time.Second {
			r.t.Errorf("current as of %v, with a change at 10s", at)
		}
		r.sleepUntil(20)
		if at := r.currentAt(); at < 19*time.Second {
			r.t.Errorf("current as of %v after the scan", at)
		}
	})
}

func TestOverflowRescansAndRenewsWatches(t *testing.T) {
	for name, overflow := range map[string]func(*rig){
		"system": func(r *rig) { r.inbox.overflow() },
		"inbox": func(r *rig) {
			for i := range maxHints + 1 {
				r.event("quiet"+strconv.Itoa(i), false)
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, func(r *rig) {
				r.locked(func() { r.duringScan = func() { clear(r.watched); overflow(r) } })
				r.event("x", true)
				r.scansUntil(20, 2, 7)
				r.expectWatched("a", "root")
			})
		})
	}
}

func TestPollsWithOneWarningWhileItCannotWatch(t *testing.T) {
	for sysctl, fault := range map[string]func(*rig){
		"fs.inotify.max_user_watches":   func(r *rig) { r.addErr = syscall.ENOSPC },
		"fs.inotify.max_user_instances": func(r *rig) { r.openErr = syscall.EMFILE },
	} {
		t.Run(sysctl, func(t *testing.T) {
			simulate(t, func(r *rig) {
				r.locked(func() { fault(r); r.timing.MinInterval = 15 * time.Second })
				r.inbox.overflow()
				r.scansUntil(90, 2, 17, 32, 47, 62, 77)
				r.expectWatched()
				if at := r.currentAt(); at != 77*time.Second {
					r.t.Errorf("current as of %v, want the last poll", at)
				}
				r.locked(func() { r.addErr, r.openErr = nil, nil })
				r.scansUntil(200, 92, 107, 122, 137)
				r.expectWatched("a", "root")
				r.locked(func() {
					if len(r.warnings) != 2 || r.warnings[1] != "" || runtime.GOOS == "linux" && !strings.Contains(r.warnings[0], sysctl) {
						r.t.Errorf("warnings: %q", r.warnings)
					}
				})
			})
		})
	}
}

func TestPollsWhileTheRootIsGone(t *testing.T) {
	simulate(t, func(r *rig) {
		r.locked(func() { r.dirs = nil })
		r.event("", false)
		r.scansUntil(13, 2, 7, 12)
		r.locked(func() { r.dirs = []string{""} })
		r.scansUntil(60, 17, 22)
		r.expectWatched("root")
	})
}

func TestScanErrorEndsRun(t *testing.T) {
	failure := errors.New("disk full")
	err := Run(t.Context(), Config{Root: t.TempDir(), Scan: func(context.Context) ([]string, error) { return nil, failure }})
	if !errors.Is(err, failure) {
		t.Errorf("got %v", err)
	}
}
