// Package scan pictures a folder. It walks it, decides what is kept, and reads
// only what does not look as it did the last time.
package scan

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"runtime"
	"syscall"
	"time"

	"github.com/zeebo/xxh3"

	"uhoh/filesnap/internal/tree"
	"uhoh/recovery"
)

// Limits say how much is kept, in bytes.
type Limits struct {
	// TextBytes and BinaryBytes bound a file by its kind, and CopyBytes any that has to be copied.
	TextBytes, BinaryBytes, CopyBytes int64
	// IgnoredBytes is the budget for all that git ignores.
	IgnoredBytes int64
	// Reflink keeps larger files as clones, where the file system can.
	Reflink bool
}

func (l Limits) largest() int64 { return min(l.CopyBytes, max(l.TextBytes, l.BinaryBytes)) }

// seed makes every proof depend on the limits.
func (l Limits) seed() uint64 { return xxh3.HashString(fmt.Sprint(l)) }

// Config says what to scan.
type Config struct {
	Root string
	Limits
	// Omit lists files that are no part of the picture.
	Omit []string
	// Cache is a file in which scans leave notes for each other.
	Cache     string
	Databases tree.Databases
	// Progress, if set, is told of each file that is read.
	Progress func(path string)
}

// Result is a stored picture.
type Result struct {
	Ref  recovery.Ref
	root *node
}

// Folders lists the folders that were scanned.
func (r Result) Folders() []string { return r.root.folders("", nil) }

// attempts bounds how often a scan starts again because git was at work.
const attempts = 4

func workers() int { return min(runtime.GOMAXPROCS(0), 8) }

// Scan stores a picture of the folder. With full set, it reads every file.
func Scan(ctx context.Context, c Config, trees *tree.Reader, previous recovery.Ref, full bool) (Result, error) {
	last, err := trees.State(previous)
	if full && errors.Is(err, recovery.ErrDamaged) {
		previous, err = recovery.Ref{}, nil
	}
	if err != nil {
		return Result{}, err
	}
	known := cache{}
	if !full {
		known = loadCache(c.Cache)
	}
	var result Result
	root := last.Root
	for attempt := 1; ; attempt++ {
		b := &builder{Config: c, trees: trees, known: known, learnt: cache{}, started: time.Now(), distrust: full}
		if result.root, err = walk(ctx, c); err != nil {
			return result, err
		}
		if root, err = b.build(ctx, result.root, root); err != nil {
			return result, err
		}
		if known = b.learnt; b.worked {
			known.save(c.Cache)
		}
		if !b.gitMoved.Load() || attempt == attempts {
			break
		}
	}
	if result.Ref = previous; !previous.IsZero() && tree.Identical(root, last.Root) {
		if !full {
			return result, nil
		}
		result.Ref, err = trees.SaveState(last) // in case the stored copy is damaged
		return result, err
	}
	lost, err := c.lostDatabases(ctx, trees, last.Root, root)
	if err != nil && (!full || !errors.Is(err, recovery.ErrDamaged)) {
		return result, err
	}
	result.Ref, err = trees.SaveState(tree.State{Root: root, Lost: lost})
	return result, err
}

func (c Config) lostDatabases(ctx context.Context, trees *tree.Reader, before, after *tree.Entry) (lost []tree.Entry, err error) {
	err = trees.Diff("", before, after, func(path string, was, is *tree.Entry) bool {
		if was.Is(tree.Database) && !is.Is(tree.Database) && !is.Is(tree.Unkept) {
			if saved := c.Databases.Last(ctx, c.full(path)); saved.State.Time.UnixNano() > was.Time && !saved.State.Ref.IsZero() {
				e := *was
				e.Name, e.Ref, e.Time, e.Text = path, saved.State.Ref, saved.State.Time.UnixNano(), saved.Gap
				lost = append(lost, e)
			}
		}
		return was.Holds().Databases > 0
	})
	return lost, err
}

// unreadable returns the reason to give for a path that cannot be kept after err, or "".
func unreadable(err error) string {
	switch {
	case errors.Is(err, fs.ErrPermission):
		return "permission denied"
	case errors.Is(err, syscall.ENAMETOOLONG):
		return "its path is too long"
	}
	return ""
}

func cannotRead(path string, err error) error {
	if wrapper, ok := errors.AsType[*fs.PathError](err); ok {
		err = wrapper.Err
	}
	return fmt.Errorf("cannot read %s: %w", path, err)
}
