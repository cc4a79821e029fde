package store

import (
	"context"
	"os"
	"slices"
	"time"
)

const (
	// Each look leaves a small pack. Once there are many, they are merged.
	smallPack  = 1 << 20
	smallPacks = 16
	// A thrifty sweep rewrites a pack once this part of it is garbage, so it copies at most three bytes for each that it frees.
	garbageShare = 4
)

// toRewrite picks every pack with garbage in it, however little, so that what
// was purged or has expired is really gone. A thrifty sweep waits until it is worth the copying.
func (c *Collection) toRewrite(packs []string, thrifty bool) []string {
	var names, small []string
	for _, name := range packs {
		held, sound := c.held[name]
		garbage := held
		for _, i := range c.packs[name] {
			if c.live.marks[i] != dead {
				garbage -= c.all[i].length
			}
		}
		switch {
		case !sound: // it is gone, or damaged and needed by a young pack alone
		case garbage > 0 && (!thrifty || garbage >= held/garbageShare):
			names = append(names, name)
		case held < smallPack:
			small = append(small, name)
		}
	}
	if len(small) >= smallPacks {
		names = append(names, small...)
	}
	return names
}

// rewrite replaces packs with new ones of their live objects. It heeds no floor
// of free space, since it is how space comes back, and goes a few packs at a
// time so as to need little.
func (c *Collection) rewrite(ctx context.Context, packs []string) error {
	written := map[string]time.Time{}
	for _, name := range packs {
		info, err := os.Stat(c.session.store.packPath(name))
		if err != nil {
			return err
		}
		written[name] = info.ModTime()
	}
	// What was stored together is read together.
	slices.SortStableFunc(packs, func(a, b string) int { return written[a].Compare(written[b]) })
	first, copied := 0, int64(0)
	for n, name := range packs {
		size, err := c.copyLive(ctx, name)
		if err != nil {
			return err
		}
		if copied += size; copied >= packTarget/2 || n == len(packs)-1 {
			if err := c.replace(packs[first:n+1], written[name]); err != nil {
				return err
			}
			first, copied = n+1, 0
		}
	}
	return nil
}

func (c *Collection) copyLive(ctx context.Context, pack string) (size int64, err error) {
	for _, i := range c.packs[pack] {
		if c.live.marks[i] == dead {
			continue
		}
		frame, err := c.session.packs.frame(c.all[i])
		if err != nil {
			return 0, err
		}
		if err := c.session.append(c.all[i], frame); err != nil {
			return 0, err
		}
		size += int64(len(frame))
	}
	return size, ctx.Err()
}

// replace puts what has been copied in the place of packs. The new ones get the
// time of the newest, since copying does not make objects young again.
func (c *Collection) replace(packs []string, newest time.Time) error {
	session := c.session
	if err := session.finishPack(); err != nil {
		return err
	}
	for _, w := range session.batch.written {
		_ = os.Chtimes(w.file.Name(), newest, newest)
	}
	if err := session.flush(packs); err != nil {
		return err
	}
	for _, name := range packs {
		if err := os.Remove(session.store.packPath(name)); err != nil {
			return err
		}
	}
	return nil
}
