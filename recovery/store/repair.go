package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"uhoh/recovery"
	"uhoh/recovery/internal/datadir"
)

// Repaired reports on a repair of the store.
type Repaired struct {
	// Quarantined lists where the damaged files are now.
	Quarantined []string `json:"quarantined"`
	// MissingPacks names the packs that the index listed, but that are gone.
	MissingPacks []string `json:"missing_packs"`
	// SalvagedObjects came out of damaged packs. FoundObjects were not in the
	// index, and LostObjects were, but cannot be read.
	SalvagedObjects int `json:"salvaged_objects"`
	FoundObjects    int `json:"found_objects"`
	LostObjects     int `json:"lost_objects"`
	// IndexChanged says that the rebuilt index differs from the one before.
	IndexChanged bool `json:"index_changed"`
}

// Repair moves damaged packs and clones to quarantine, keeps what can be read
// of them, and makes the index list exactly the objects that can be read. A
// later Put therefore stores a lost object again. It deletes nothing.
func (s *Store) Repair(ctx context.Context) (Repaired, error) {
	unlock, err := s.lockAlone(ctx)
	if err != nil {
		return Repaired{}, err
	}
	r := &repair{session: newSession(s, unlock), result: Repaired{Quarantined: []string{}, MissingPacks: []string{}}}
	defer r.session.Close()
	// An index that cannot be read is replaced like one that is wrong.
	r.before, _ = s.loadIndex()
	for _, step := range []func(context.Context) error{r.readPacks, r.readClones, r.rebuild} {
		if err := step(ctx); err != nil {
			return r.result, fmt.Errorf("cannot repair the store: %w", err)
		}
	}
	return r.result, nil
}

// Quarantined returns the folder that repairs move damaged files to, and how many are in it.
func (s *Store) Quarantined() (folder string, files int) {
	folder = datadir.QuarantineFolder(s.dir)
	entries, _ := os.ReadDir(folder) // mostly there is none
	return folder, len(entries)
}

type repair struct {
	session *Session
	result  Repaired
	before  []entry // the index as it was, ordered by name
	// copies has every object of every sound pack, so some more than once.
	copies []entry
	// damaged lists the files for quarantine.
	damaged []string
}

// isDamage tells harm to a file from what only keeps this process from reading it.
func isDamage(err error) bool {
	if _, system := errors.AsType[*fs.PathError](err); system {
		return errors.Is(err, syscall.EIO)
	}
	return err != nil && !errors.Is(err, recovery.ErrNewer)
}

func (r *repair) readPacks(ctx context.Context) error {
	s := r.session.store
	files, err := os.ReadDir(filepath.Join(s.dir, packsDir))
	if err != nil {
		return err
	}
	listed := byPack(r.before)
	for _, f := range files {
		name, ours := strings.CutSuffix(f.Name(), packSuffix)
		if !ours {
			continue
		}
		contents, err := s.readWholePack(name)
		r.copies = append(r.copies, contents...)
		if isDamage(err) {
			var indexed []entry
			for _, i := range listed[name] {
				indexed = append(indexed, r.before[i])
			}
			r.damaged = append(r.damaged, s.packPath(name))
			err = r.session.salvage(name, indexed)
		}
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		delete(listed, name)
	}
	r.result.MissingPacks = append(r.result.MissingPacks, slices.Sorted(maps.Keys(listed))...)
	return nil
}

func (r *repair) readClones(ctx context.Context) error {
	s := r.session.store
	clones, err := s.cloneSizes()
	if err != nil {
		return err
	}
	for ref := range clones {
		if err := s.checkClone(ref); isDamage(err) {
			r.damaged = append(r.damaged, s.clonePath(ref))
		} else if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
	}
	return nil
}

func (r *repair) rebuild(ctx context.Context) error {
	s := r.session.store
	// If this is cut short, gc must not take a pack that the index does not list for garbage.
	if err := datadir.MarkIndexStale(s.dir); err != nil {
		return err
	}
	if err := r.session.publish(); err != nil {
		return err
	}
	salvage := map[string]bool{}
	for _, w := range r.session.batch.written {
		r.copies, salvage[w.name] = append(r.copies, w.entries...), true
	}
	after, err := r.readable(ctx)
	if err != nil {
		return err
	}
	if err := s.replaceIndex(after); err != nil {
		return datadir.Explain(err)
	}
	r.count(after, salvage)
	for _, path := range r.damaged {
		moved, err := datadir.Quarantine(s.dir, path)
		if err != nil {
			return err
		}
		r.result.Quarantined = append(r.result.Quarantined, moved)
	}
	return datadir.MarkIndexRebuilt(s.dir)
}

// readable picks one copy of each object that matches its name. It goes in
// rounds, and takes a delta only after its base, so the result has no loop.
func (r *repair) readable(ctx context.Context) (chosen []entry, err error) {
	taken := map[recovery.Ref]bool{}
	for waiting := r.copies; ; {
		ready := len(chosen)
		slices.SortFunc(chosen, byName)
		r.session.index.use(chosen)
		later := waiting[:0]
		for _, e := range waiting {
			if taken[e.ref] {
				continue
			}
			if _, hasBase := search(chosen[:ready], e.base); !hasBase && !e.base.IsZero() {
				later = append(later, e)
				continue
			}
			plain, err := r.session.verified(e)
			if err != nil && !isDamage(err) {
				return nil, err
			}
			if err == nil && e.hasRefs == (len(decodeObject(plain).Refs) > 0) {
				chosen, taken[e.ref] = append(chosen, e), true
			}
			if ctx.Err() != nil {
				return nil, ctx.Err()
			}
		}
		if waiting = later; len(chosen) == ready {
			return chosen, nil
		}
	}
}

func (r *repair) count(after []entry, salvage map[string]bool) {
	for _, e := range after {
		if salvage[e.pack] {
			r.result.SalvagedObjects++
		}
		if _, found := search(r.before, e.ref); !found {
			r.result.FoundObjects++
		}
	}
	r.result.LostObjects = len(r.before) + r.result.FoundObjects - len(after)
	r.result.IndexChanged = !slices.Equal(r.before, after)
}
