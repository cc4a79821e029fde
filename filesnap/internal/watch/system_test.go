package watch

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

// live is a real folder under the system's own notifier.
type live struct {
	t       *testing.T
	root    string
	files   atomic.Int64 // in the last scan
	current atomic.Int64
}

func startLive(t *testing.T) *live {
	l := &live{t: t, root: filepath.Join(t.TempDir(), "above", "root")}
	l.write("a/b/first")
	ended := make(chan error)
	go func() {
		ended <- Run(t.Context(), Config{
			Root:    l.root,
			Timing:  func() Timing { return Timing{Quiet: 10 * time.Millisecond, MaxDelay: time.Second} },
			Scan:    l.scan,
			Matters: func(string, bool) bool { return true },
			Warn:    func(message string) { t.Errorf("warned: %s", message) },
			Current: func(at time.Time) { l.current.Store(at.UnixNano()) },
		})
	}()
	t.Cleanup(func() {
		if err := <-ended; !errors.Is(err, context.Canceled) {
			t.Errorf("Run returned %v", err)
		}
	})
	l.await(1)
	return l
}

func (l *live) scan(context.Context) (dirs []string, err error) {
	var files int64
	err = filepath.WalkDir(l.root, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil: // removed meanwhile
		case entry.IsDir():
			dirs = append(dirs, strings.TrimPrefix(filepath.ToSlash(path[len(l.root):]), "/"))
		default:
			files++
		}
		return nil
	})
	l.files.Store(files)
	return dirs, err
}

func (l *live) path(name string) string { return filepath.Join(l.root, name) }

func (l *live) write(name string) {
	must(l.t, os.MkdirAll(filepath.Dir(l.path(name)), 0o755))
	must(l.t, os.WriteFile(l.path(name), nil, 0o644))
}

// await returns once a scan has seen that many files, and the watcher has been
// idle since, so that only a working watch can reveal the next change.
func (l *live) await(files int64) {
	l.t.Helper()
	deadline := time.Now().Add(time.Minute) // only to end a failing test
	until := func(done func() bool) {
		for ; !done(); time.Sleep(5 * time.Millisecond) {
			if time.Now().After(deadline) {
				l.t.Fatalf("the last scan saw %d files, want %d", l.files.Load(), files)
			}
		}
	}
	until(func() bool { return l.files.Load() == files })
	seen := time.Now().Add(100 * time.Millisecond).UnixNano()
	until(func() bool { return l.current.Load() > seen })
}

func TestFoldersStayWatched(t *testing.T) {
	t.Parallel()
	changes := map[string]func(*live){
		"folder made again": func(l *live) { must(l.t, os.RemoveAll(l.path("a"))) },
		"folder moved out":  func(l *live) { must(l.t, os.Rename(l.path("a"), l.path("../a"))) },
		"root made again":   func(l *live) { must(l.t, os.RemoveAll(l.root)) },
		"root moved":        func(l *live) { must(l.t, os.Rename(l.root, l.root+".old")) },
		"parent moved":      func(l *live) { must(l.t, os.Rename(l.path(".."), l.path("../../moved"))) },
	}
	for name, change := range changes {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			l := startLive(t)
			change(l)
			l.write("a/b/one")
			l.write("a/b/two")
			l.await(2)
			l.write("a/b/three")
			l.await(3)
		})
	}
}

func TestRenamedFolderAndItsSuccessorAreBothWatched(t *testing.T) {
	t.Parallel()
	l := startLive(t)
	must(t, os.Rename(l.path("a"), l.path("z")))
	l.write("a/b/two")
	l.await(2)
	l.write("z/b/three")
	l.await(3)
	l.write("a/b/four")
	l.await(4)
}

func TestTenThousandFilesAtOnce(t *testing.T) {
	t.Parallel()
	l := startLive(t)
	for i := range 10_000 {
		l.write("a/" + strconv.Itoa(i%50) + "/" + strconv.Itoa(i))
	}
	l.await(10_001)
	must(t, os.RemoveAll(l.path("a")))
	l.await(0)
}
