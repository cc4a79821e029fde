package store

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"uhoh/recovery"
)

// Collected reports on a garbage collection.
type Collected struct {
	Objects int `json:"removed_objects"`
	Clones  int `json:"removed_clones"`
	// FreedBytes and StoreBytes count packs. What a clone takes, only the file system knows.
	FreedBytes int64 `json:"freed_bytes"`
	StoreBytes int64 `json:"store_bytes"`
}

// graceTime tells the files that are too young to be removed.
type graceTime time.Duration

func (g graceTime) covers(path string) bool {
	if g <= 0 {
		return false
	}
	info, err := os.Stat(path)
	return err == nil && time.Since(info.ModTime()).Abs() < time.Duration(g)
}

// Sweeping says what garbage a sweep leaves.
type Sweeping struct {
	// Grace is the age below which a file stays, with all that it needs.
	Grace time.Duration
	// Thrifty leaves a little garbage in a pack, unlisted, rather than copy all the rest of it.
	Thrifty bool
}

// Sweep removes what was not kept.
func (c *Collection) Sweep(ctx context.Context, how Sweeping) (result Collected, err error) {
	s, grace := c.session.store, graceTime(how.Grace)
	before := s.Size()
	old, err := c.keepYoung(ctx, grace)
	if err != nil {
		return result, nothingRemoved(err)
	}
	c.session.forgetContent()
	if result.Objects, err = c.unlistDead(); err != nil {
		return Collected{}, nothingRemoved(err)
	}
	// What takes no room to remove goes first, and makes room for rewriting.
	if result.Clones, err = c.removeClones(grace); err == nil {
		err = c.removePacks(grace)
	}
	if err == nil {
		err = c.rewrite(ctx, c.toRewrite(old, how.Thrifty))
	}
	result.StoreBytes = s.Size()
	result.FreedBytes = max(0, before-result.StoreBytes)
	return result, err
}

// keepYoung keeps the objects of young packs, and returns the other packs.
func (c *Collection) keepYoung(ctx context.Context, grace graceTime) (old []string, err error) {
	for _, name := range slices.Sorted(maps.Keys(c.packs)) {
		if !grace.covers(c.session.store.packPath(name)) {
			old = append(old, name)
			continue
		}
		var refs []recovery.Ref
		for _, i := range c.packs[name] {
			refs = append(refs, c.all[i].ref)
		}
		// Nothing in the ledger needs these, so their damage stops nothing.
		if err := c.live.add(ctx, refs, false); err != nil {
			return nil, err
		}
	}
	return old, nil
}

// unlistDead takes all dead objects out of the index at once, and counts them.
// Were it done pack by pack, a crash could leave a delta listed without its base.
func (c *Collection) unlistDead() (int, error) {
	var refs []recovery.Ref
	for i, e := range c.all {
		if c.live.marks[i] == dead {
			refs = append(refs, e.ref)
		}
	}
	if len(refs) == 0 {
		return 0, nil
	}
	var emptied []string
	for name, places := range c.packs {
		if c.liveAmong(places) == 0 {
			emptied = append(emptied, name)
			delete(c.packs, name)
		}
	}
	return len(refs), c.session.store.updateIndex(emptied, refs, nil)
}

func (c *Collection) liveAmong(places []int) (live int) {
	for _, i := range places {
		if c.live.marks[i] != dead {
			live++
		}
	}
	return live
}

// removePacks removes those that the index does not list, which includes what crashed writers left.
func (c *Collection) removePacks(grace graceTime) error {
	_, err := removeFiles(filepath.Join(c.session.store.dir, packsDir), grace, func(file string) bool {
		name, ours := strings.CutSuffix(strings.TrimSuffix(file, partialSuffix), packSuffix)
		_, listed := c.packs[name]
		return ours && !listed
	})
	return err
}

func (c *Collection) removeClones(grace graceTime) (int, error) {
	return removeFiles(filepath.Join(c.session.store.dir, clonesDir), grace, func(file string) bool {
		var ref recovery.Ref
		if ref.UnmarshalText([]byte(file)) != nil {
			return strings.HasSuffix(file, partialSuffix)
		}
		i, found := search(c.all, ref)
		return !found || c.live.marks[i] != followed
	})
}

func removeFiles(folder string, grace graceTime, garbage func(file string) bool) (removed int, err error) {
	files, err := os.ReadDir(folder)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return 0, err
	}
	for _, f := range files {
		if path := filepath.Join(folder, f.Name()); garbage(f.Name()) && !grace.covers(path) {
			if err := os.Remove(path); err != nil {
				return removed, err
			}
			removed++
		}
	}
	return removed, nil
}

// Size adds up the packs on disk.
func (s *Store) Size() (bytes int64) {
	files, _ := os.ReadDir(filepath.Join(s.dir, packsDir))
	for _, f := range files {
		if info, err := f.Info(); err == nil {
			bytes += info.Size()
		}
	}
	return bytes
}
