package store

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"uhoh/recovery"
	"uhoh/recovery/internal/datadir"
)

// Collection is a garbage collection under way: Keep all that is needed, then
// Sweep. It has the store to itself until it is closed.
type Collection struct {
	session *Session
	all     []entry // the index, ordered by name
	// packs lists each pack's objects, by their place in all.
	packs      map[string][]int
	cloneSizes map[recovery.Ref]int64
	live       *reach
	// held has the bytes of the objects in each pack that holds something live. That
	// includes those that the index finds elsewhere or not at all: garbage that a thrifty
	// sweep left, the damaged copy of one that was renewed, the second from writers that raced.
	held map[string]int64
}

// Collection waits until no session is open.
func (s *Store) Collection(ctx context.Context) (*Collection, error) {
	unlock, err := s.lockAlone(ctx)
	if err != nil {
		return nil, err
	}
	c := &Collection{session: newSession(s, unlock), held: map[string]int64{}}
	if err := c.load(); err != nil {
		_ = c.Close()
		return nil, nothingRemoved(err)
	}
	return c, nil
}

func (c *Collection) load() (err error) {
	s := c.session.store
	if err := datadir.CheckIndexFresh(s.dir); err != nil {
		return err
	}
	if c.all, err = s.loadIndex(); err != nil {
		return err
	}
	c.session.index.use(c.all)
	c.packs, c.live = byPack(c.all), c.newReach()
	c.live.admit = c.checkPack
	c.cloneSizes, err = s.cloneSizes()
	return err
}

func nothingRemoved(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("nothing was removed, because %w", err)
}

// Keep marks refs, and all that they need, to stay. If it fails, the collection must not go on.
func (c *Collection) Keep(ctx context.Context, refs ...recovery.Ref) error {
	return nothingRemoved(c.live.add(ctx, refs, true))
}

// checkPack runs once for each pack in use. Sweep copies frames unread, so a
// wrong index would make it copy the wrong bytes and remove the right ones.
func (c *Collection) checkPack(e entry) error {
	if _, checked := c.held[e.pack]; checked {
		return nil
	}
	r, err := c.session.packs.reader(e.pack)
	if err != nil {
		return damaged(e.pack, err)
	}
	contents, err := r.contents(e.pack)
	if err == nil {
		err = checkAgreement(c.all, c.packs[e.pack], contents)
	}
	if err == nil {
		for _, object := range contents {
			c.held[e.pack] += object.length
		}
	}
	return damaged(e.pack, err)
}

// checkAgreement fails unless the entries at the given places of the index are all in a pack's contents.
func checkAgreement(all []entry, places []int, contents []entry) error {
	for _, i := range places {
		at, found := slices.BinarySearchFunc(contents, all[i], byOffset)
		if !found || contents[at] != all[i] {
			return errors.New("the index disagrees with its table of contents")
		}
	}
	return nil
}

// Bytes adds up all that is stored, the way a [Meter] would.
func (c *Collection) Bytes() (bytes int64) {
	for _, e := range c.all {
		bytes += e.length
	}
	for _, size := range c.cloneSizes {
		bytes += size
	}
	return bytes
}

// Close lets sessions in again.
func (c *Collection) Close() error { return c.session.Close() }
