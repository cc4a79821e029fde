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

const (
	// Each look leaves a small pack. Once there are many, they are merged.
	smallPack  = 1 << 20
	smallPacks = 16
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

// Sweep removes all that was not kept, but for files younger than grace and what they need.
func (c *Collection) Sweep(ctx context.Context, grace time.Duration) (result Collected, err error) {
	s := c.session.store
	before := s.Size()
	old, err := c.keepYoung(ctx, graceTime(grace))
	if err != nil {
		return result, nothingRemoved(err)
	}
	if result.Objects, err = c.rewrite(ctx, c.toRewrite(old)); err != nil {
		return Collected{}, nothingRemoved(err)
	}
	err = c.removePacks(graceTime(grace))
	if err == nil {
		result.Clones, err = c.removeClones(graceTime(grace))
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

// toRewrite picks every pack with something dead in it, however little: what
// was purged or has expired must really be gone.
func (c *Collection) toRewrite(packs []string) []string {
	var names, small []string
	for _, name := range packs {
		places := c.packs[name]
		last := c.all[places[len(places)-1]]
		strays, checked := c.strays[name]
		live := 0
		for _, i := range places {
			if c.live.marks[i] != dead {
				live++
			}
		}
		switch {
		case live > 0 && !checked: // it is damaged, and waits for the young pack that needs it to age
		case live < len(places), strays:
			names = append(names, name)
		case last.offset+last.length < smallPack:
			small = append(small, name)
		}
	}
	if len(small) >= smallPacks {
		names = append(names, small...)
	}
	return names
}

// rewrite replaces packs with new ones of their live objects, and counts the others.
// It heeds no floor of free space, since it is how space comes back.
func (c *Collection) rewrite(ctx context.Context, packs []string) (removed int, err error) {
	session := c.session
	written := map[string]time.Time{}
	var newest time.Time
	for _, name := range packs {
		if info, err := os.Stat(session.store.packPath(name)); err == nil {
			if written[name] = info.ModTime(); info.ModTime().After(newest) {
				newest = info.ModTime()
			}
		}
	}
	// What was stored together is read together.
	slices.SortStableFunc(packs, func(a, b string) int { return written[a].Compare(written[b]) })
	for _, name := range packs {
		for _, i := range c.packs[name] {
			if c.live.marks[i] == dead {
				removed++
			} else if err := c.copy(ctx, c.all[i]); err != nil {
				return 0, err
			}
		}
		delete(c.packs, name)
	}
	if err := session.finishPack(); err != nil {
		return 0, err
	}
	for _, w := range session.batch.written {
		c.packs[w.name] = nil
		// Copying does not make objects young again.
		_ = os.Chtimes(w.file.Name(), newest, newest)
	}
	return removed, session.flush(packs)
}

func (c *Collection) copy(ctx context.Context, e entry) error {
	frame, err := c.session.packs.frame(e)
	if err != nil {
		return err
	}
	if err := c.session.append(e, frame); err != nil {
		return err
	}
	return ctx.Err()
}

// removePacks also clears away what crashed writers left.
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
