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
)

// toRewrite picks every pack with something dead in it, however little: what
// was purged or has expired must really be gone.
func (c *Collection) toRewrite(packs []string) []string {
	var names, small []string
	for _, name := range packs {
		places := c.packs[name]
		switch strays, sound := c.strays[name]; {
		case !sound: // it is gone, or damaged and needed by a young pack alone
		case strays, c.liveAmong(places) < len(places):
			names = append(names, name)
		case c.all[places[len(places)-1]].end() < smallPack:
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
