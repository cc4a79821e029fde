package store

import (
	"context"
	"errors"
	"io"
	"maps"
	"slices"

	"uhoh/recovery"
)

// Checked is what reading the whole store found.
type Checked struct {
	Packs, Objects int
	// Problems has one line for each damaged or missing pack.
	Problems []string

	session *Session
	// whole remembers whether an object and all below it can be read.
	whole map[recovery.Ref]bool
}

// Check decrypts every byte of every pack and compares each object with its name.
func (s *Session) Check(ctx context.Context) (*Checked, error) {
	packs, err := s.store.indexed()
	if err != nil {
		return nil, err
	}
	c := &Checked{Packs: len(packs), session: s, whole: map[recovery.Ref]bool{{}: true}}
	for _, name := range slices.Sorted(maps.Keys(packs)) {
		c.note(damaged(name, s.store.checkPack(name, packs[name])))
		for _, e := range packs[name] {
			if ctx.Err() != nil {
				return nil, ctx.Err()
			}
			c.Objects++
			_, err := s.verified(e)
			if c.note(err); err != nil || !e.hasRefs {
				c.whole[e.ref] = err == nil
			}
		}
	}
	return c, nil
}

func (c *Checked) note(err error) {
	if err != nil && !slices.Contains(c.Problems, err.Error()) {
		c.Problems = append(c.Problems, err.Error())
	}
}

func (s *Store) checkPack(name string, indexed []entry) error {
	r, err := s.openPack(name)
	if err != nil {
		return err
	}
	if _, err := io.Copy(io.Discard, io.NewSectionReader(r.plain, 0, r.size)); err != nil {
		return err
	}
	contents, err := r.contents(name)
	if err != nil {
		return err
	}
	listed := make(map[entry]bool, len(contents))
	for _, e := range contents {
		listed[e] = true
	}
	if slices.ContainsFunc(indexed, func(e entry) bool { return !listed[e] }) {
		return errors.New("the index disagrees with its table of contents")
	}
	return nil
}

// Whole reports whether ref and everything that it refers to can be read.
func (c *Checked) Whole(ref recovery.Ref) bool {
	whole, known := c.whole[ref]
	if known {
		return whole
	}
	o, err := c.session.Get(ref)
	c.note(err)
	whole = err == nil
	for _, below := range o.Refs {
		whole = c.Whole(below) && whole
	}
	c.whole[ref] = whole
	return whole
}
