package store

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"uhoh/recovery"
)

const (
	// Each look leaves a small pack. Once there are many, they are merged.
	smallPack  = 1 << 20
	smallPacks = 16
)

// Collected reports on a garbage collection.
type Collected struct {
	Objects    int   `json:"removed_objects"`
	FreedBytes int64 `json:"freed_bytes"`
	StoreBytes int64 `json:"store_bytes"`
}

// Collect removes every object that cannot be reached from the roots. It calls
// roots once no other session is open.
func (s *Store) Collect(ctx context.Context, roots func() ([]recovery.Ref, error)) (Collected, error) {
	var result Collected
	session, err := s.session(ctx, false)
	if err != nil {
		return result, err
	}
	defer session.Close()
	refs, err := roots()
	if err != nil {
		return result, err
	}
	live, err := session.mark(ctx, refs)
	if err != nil {
		return result, fmt.Errorf("nothing was removed, because %w", err)
	}
	packs, err := s.indexed()
	if err != nil {
		return result, err
	}
	before := s.Size()
	forget := s.toRewrite(packs, live)
	for _, name := range forget {
		removed, err := session.copyLive(ctx, packs[name], live)
		if err != nil {
			return result, fmt.Errorf("nothing was removed, because %w", err)
		}
		result.Objects += removed
		delete(packs, name)
	}
	if err := session.finishPack(); err != nil {
		return result, err
	}
	for _, w := range session.batch.written {
		packs[w.name] = w.entries
	}
	if err := session.flush(forget); err != nil {
		return result, err
	}
	err = s.removeFilesExcept(packs)
	result.StoreBytes = s.Size()
	result.FreedBytes = max(0, before-result.StoreBytes)
	return result, err
}

// mark returns the objects that must stay. The base of a delta stays for its
// bytes alone; what it refers to may go.
func (s *Session) mark(ctx context.Context, stack []recovery.Ref) (map[recovery.Ref]bool, error) {
	live, followed := map[recovery.Ref]bool{}, map[recovery.Ref]bool{{}: true}
	for len(stack) > 0 && ctx.Err() == nil {
		ref := stack[len(stack)-1]
		if stack = stack[:len(stack)-1]; followed[ref] {
			continue
		}
		followed[ref] = true
		e, err := s.index.locate(ref)
		if err != nil {
			return nil, err
		}
		if e.hasRefs {
			o, err := s.Get(ref)
			if err != nil {
				return nil, err
			}
			stack = append(stack, o.Refs...)
		}
		for live[ref] = true; !e.base.IsZero() && !live[e.base]; live[e.ref] = true {
			if e, err = s.index.locate(e.base); err != nil {
				return nil, err
			}
		}
	}
	return live, ctx.Err()
}

// toRewrite picks every pack with something dead in it, however little: what
// was purged or has expired must really be gone.
func (s *Store) toRewrite(packs map[string][]entry, live map[recovery.Ref]bool) []string {
	var names, small []string
	for name, entries := range packs {
		last := entries[len(entries)-1]
		switch {
		case slices.ContainsFunc(entries, func(e entry) bool { return !live[e.ref] }), s.holdsStrays(name, entries):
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

// holdsStrays reports whether a pack has objects that the index finds elsewhere
// or not at all: the damaged copy of one that was renewed, or the second copy
// from writers that raced.
func (s *Store) holdsStrays(name string, indexed []entry) bool {
	r, err := s.openPack(name)
	if err != nil {
		return false
	}
	contents, err := r.contents(name)
	return err == nil && len(contents) > len(indexed)
}

func (s *Session) copyLive(ctx context.Context, entries []entry, live map[recovery.Ref]bool) (dead int, err error) {
	for _, e := range entries {
		if !live[e.ref] {
			dead++
			continue
		}
		frame, err := s.packs.frame(e)
		if err != nil {
			return 0, err
		}
		if err := s.append(e, frame); err != nil {
			return 0, err
		}
	}
	return dead, ctx.Err()
}

// removeFilesExcept also clears away what crashed writers left.
func (s *Store) removeFilesExcept(keep map[string][]entry) error {
	files, err := os.ReadDir(filepath.Join(s.dir, packsDir))
	if err != nil {
		return err
	}
	for _, f := range files {
		name, ours := strings.CutSuffix(strings.TrimSuffix(f.Name(), partialSuffix), packSuffix)
		if ours && keep[name] == nil {
			if err := os.Remove(filepath.Join(s.dir, packsDir, f.Name())); err != nil {
				return err
			}
		}
	}
	return nil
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
