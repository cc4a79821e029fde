package store

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"uhoh/recovery"
	"uhoh/recovery/internal/datadir"
)

// Checked is what reading the whole store found.
type Checked struct {
	Packs, Objects, Clones int
	// Problems has one line for each damaged or missing file, and one for all
	// the objects that the index lacks. Whole may add to it.
	Problems []string

	session *Session
	noted   map[string]bool
	// whole remembers whether an object and all below it can be read.
	whole map[recovery.Ref]bool
	// unchecked holds the objects that stand for a clone which has not been read.
	unchecked map[recovery.Ref]bool
	// missing counts the objects that the index lacks, and Problems[missingLine] says so.
	missing, missingLine int
}

// Check reads every byte of every pack and clone, and compares each object with its name.
func (s *Session) Check(ctx context.Context) (*Checked, error) {
	all, err := s.store.loadIndex()
	if err != nil {
		return nil, err
	}
	s.index.use(all)
	s.forgetContent()
	packs := byPack(all)
	c := &Checked{Packs: len(packs), Objects: len(all), session: s,
		noted: map[string]bool{}, whole: map[recovery.Ref]bool{{}: true}, unchecked: map[recovery.Ref]bool{}}
	c.note(datadir.CheckIndexFresh(s.store.dir))
	for _, name := range slices.Sorted(maps.Keys(packs)) {
		contents, err := s.store.readWholePack(name)
		if err == nil {
			err = checkAgreement(all, packs[name], contents)
		}
		c.note(damaged(name, err))
		for _, i := range packs[name] {
			if ctx.Err() != nil {
				return nil, ctx.Err()
			}
			c.checkObject(all[i], err != nil)
		}
	}
	return c, c.checkClones(ctx)
}

func (c *Checked) checkObject(e entry, packNoted bool) {
	plain, err := c.session.verified(e)
	if err != nil {
		if c.whole[e.ref] = false; !packNoted {
			c.note(err)
		}
		return
	}
	switch o := decodeObject(plain); {
	case c.session.store.isClone(o):
		c.unchecked[e.ref] = true
	case len(o.Refs) == 0:
		c.whole[e.ref] = true
	}
}

// checkClones reads those that are there. One that is gone only matters if Whole comes upon it.
func (c *Checked) checkClones(ctx context.Context) error {
	clones, err := c.session.store.cloneSizes()
	if err != nil {
		return err
	}
	c.Clones = len(clones)
	for ref := range clones {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		err := c.session.store.checkClone(ref)
		if c.note(err); c.unchecked[ref] {
			c.whole[ref] = err == nil
		}
	}
	return nil
}

func (c *Checked) note(err error) {
	if err != nil && !c.noted[err.Error()] {
		c.noted[err.Error()] = true
		c.Problems = append(c.Problems, err.Error())
	}
}

func (c *Checked) noteMissing(ref recovery.Ref) {
	if c.missing++; c.missing == 1 {
		c.missingLine = len(c.Problems)
		c.Problems = append(c.Problems, missing(ref).Error())
		return
	}
	c.Problems[c.missingLine] = fmt.Sprintf("%d stored objects are missing", c.missing)
}

// Whole reports whether ref and everything that it refers to can be read.
func (c *Checked) Whole(ref recovery.Ref) bool {
	whole, known := c.whole[ref]
	if known {
		return whole
	}
	refs, whole := c.read(ref)
	for _, below := range refs {
		whole = c.Whole(below) && whole
	}
	c.whole[ref] = whole
	return whole
}

func (c *Checked) read(ref recovery.Ref) (refs []recovery.Ref, ok bool) {
	e, err := c.session.index.locate(ref)
	if errors.Is(err, recovery.ErrDamaged) {
		c.noteMissing(ref)
		return nil, false
	}
	var plain []byte
	if err == nil {
		plain, err = c.session.verified(e)
	}
	if err == nil {
		o := decodeObject(plain)
		if refs = o.Refs; c.session.store.isClone(o) {
			err = c.session.store.checkClone(ref)
		}
	}
	c.note(err)
	return refs, err == nil
}
