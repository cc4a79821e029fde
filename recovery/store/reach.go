package store

import (
	"context"
	"errors"

	"uhoh/recovery"
)

// mark says why an object stays.
type mark uint8

const (
	dead mark = iota
	// baseOnly is the base of a delta, which stays for its bytes alone; what it refers to may go.
	baseOnly
	followed
)

// reach is a growing set of objects and all that they need. It visits each
// object once, however many roots share it, and takes a byte for each in the index.
type reach struct {
	*Collection
	marks []mark
	bytes int64
	// admit, if set, can refuse an object that joins the set.
	admit func(entry) error
}

func (c *Collection) newReach() *reach { return &reach{Collection: c, marks: make([]mark, len(c.all))} }

// add follows refs. Unless strict, it passes over what is damaged or missing.
func (r *reach) add(ctx context.Context, refs []recovery.Ref, strict bool) error {
	excuse := func(err error) error {
		if !strict && errors.Is(err, recovery.ErrDamaged) {
			return nil
		}
		return err
	}
	var unread []recovery.Ref
	for ctx.Err() == nil {
		for _, ref := range refs {
			follow, err := r.visit(ref)
			if err := excuse(err); err != nil {
				return err
			}
			if follow {
				unread = append(unread, ref)
			}
		}
		if len(unread) == 0 {
			return nil
		}
		plain, err := r.session.read(unread[len(unread)-1])
		if unread, refs = unread[:len(unread)-1], nil; err == nil {
			refs = decodeObject(plain).Refs
		} else if err := excuse(err); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// visit marks an object and its bases, and reports whether its references are still to be followed.
func (r *reach) visit(ref recovery.Ref) (follow bool, err error) {
	if ref.IsZero() {
		return false, nil
	}
	i, found := search(r.all, ref)
	if !found {
		return false, missing(ref)
	}
	if r.marks[i] == followed {
		return false, nil
	}
	err = r.keepBytes(i)
	r.marks[i] = followed
	r.bytes += r.cloneSizes[ref]
	return r.all[i].hasRefs, err
}

func (r *reach) keepBytes(i int) error {
	for r.marks[i] == dead {
		e := r.all[i]
		r.marks[i] = baseOnly
		r.bytes += e.length
		if r.admit != nil {
			if err := r.admit(e); err != nil {
				return err
			}
		}
		if e.base.IsZero() {
			break
		}
		var found bool
		if i, found = search(r.all, e.base); !found {
			return missing(e.base)
		}
	}
	return nil
}

// Meter adds up the stored bytes of objects and all that they need, counting each once.
type Meter struct{ reach *reach }

// Meter returns an empty meter. What it measures is not thereby kept.
func (c *Collection) Meter() Meter { return Meter{c.newReach()} }

// Add returns the bytes that refs need beyond all that was added before. A clone counts in full.
func (m Meter) Add(ctx context.Context, refs ...recovery.Ref) (int64, error) {
	before := m.reach.bytes
	err := m.reach.add(ctx, refs, false)
	return m.reach.bytes - before, err
}
