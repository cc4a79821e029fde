package replay

import (
	"context"
	"errors"
	"maps"
	"slices"

	"uhoh/dbguard/internal/journal"
	"uhoh/dbguard/internal/rows"
	"uhoh/dbguard/internal/spill"
	"uhoh/schemas"
)

// These mark the changes that foreign keys acted on, until AddCascades replaces them.
const (
	cascadedDelete journal.Op = 'D'
	cascadedUpdate journal.Op = 'U'
)

const (
	// cascadeMemory bounds the rows and keys that are held. Beyond it, the tables are read instead.
	cascadeMemory = 128 << 20
	// cascadePasses is more than the levels to which engines cascade.
	cascadePasses = 32
)

var errCascadeTooLarge = errors.New("a cascade is too large to work out")

// cascades has the foreign keys of the last state that act.
type cascades struct {
	from, to map[*track][]*link
	// marked has the tables with such changes, and firstAt the first transaction with one.
	marked  map[*track]bool
	firstAt int
	room    int
}

func (l *Log) newCascades() *cascades {
	c := &cascades{from: map[*track][]*link{}, to: map[*track][]*link{}, marked: map[*track]bool{}, firstAt: l.count, room: cascadeMemory}
	for _, child := range l.last.Catalog.Tables() {
		for _, key := range child.References {
			if r := key.Reference; r.DeleteCascades || r.SetNull || r.UpdateCascades || r.UpdateSetsNull {
				k := newLink(r, l.last.Catalog.Table(r.Parent), child, l.byID[child.ID])
				c.from[l.byID[r.Parent]], c.to[k.child] = append(c.from[l.byID[r.Parent]], k), append(c.to[k.child], k)
			}
		}
	}
	return c
}

// reach lists the tables below some, and reports whether all the columns on the way are saved.
func (c *cascades) reach(parents ...*track) (reached []*track, saved bool) {
	for saved = true; len(parents) > 0; parents = parents[1:] {
		for _, k := range c.from[parents[0]] {
			saved = saved && k.columns != nil && k.parentColumns != nil
			if !slices.Contains(reached, k.child) {
				reached, parents = append(reached, k.child), append(slices.Clip(parents), k.child)
			}
		}
	}
	return reached, saved
}

// reached lists the tables below the marked ones.
func (c *cascades) reached() []*track {
	reached, _ := c.reach(slices.Collect(maps.Keys(c.marked))...)
	return reached
}

// Cascade implements [engine.CascadeSink].
func (l *Log) Cascade(table *schemas.Table, update bool) error {
	if l.cascades == nil {
		l.cascades = l.newCascades()
	}
	parent := l.byID[table.ID]
	reached, saved := l.cascades.reach(parent)
	unknown := func(t *track) bool { return t.old == nil || t.broken || t.unplaced || t.epoch > 0 }
	if !saved || unknown(parent) || slices.ContainsFunc(reached, unknown) {
		breakAll(reached)
		return nil
	}
	if l.cascades.marked[parent] = true; update {
		return l.record(parent, cascadedUpdate, oldEpoch, nil)
	}
	return l.record(parent, cascadedDelete, oldEpoch, nil)
}

func breakAll(tracks []*track) {
	for _, t := range tracks {
		t.broken = true
	}
}

// AddCascades puts the rows that foreign keys changed into the transactions that
// caused that. It is called once, when the feed has told everything.
//
// Only the saved rows that a cascade reaches are loaded. Each pass through the
// log finds the keys that it lacks rows for, which takes it one level further.
func (l *Log) AddCascades(ctx context.Context) error {
	c := l.cascades
	if c == nil || len(c.marked) == 0 {
		return nil
	}
	if slices.ContainsFunc(l.bulks, func(b *bulk) bool { return l.cascadesNeed(b.table) }) {
		return ErrRowsNeeded
	}
	for range cascadePasses {
		p := newCascadePass(l)
		err := l.rewrite(ctx, p.change, p.commit, p.complete)
		if err == nil && p.complete() {
			p.finish()
			return nil
		}
		if err == nil {
			err = c.load(ctx)
		}
		if errors.Is(err, errCascadeTooLarge) {
			break
		} else if err != nil {
			return err
		}
	}
	return l.dropCascades(ctx)
}

// load reads the saved rows for the keys that are wanted.
func (c *cascades) load(ctx context.Context) error {
	for child, links := range c.to {
		links = slices.DeleteFunc(slices.Clone(links), func(k *link) bool { return len(k.wanted) == 0 })
		if len(links) == 0 {
			continue
		}
		var cells []rows.Cell
		err := child.old.Each(ctx, func(row rows.Row) error {
			cells = row.Split(cells)
			for _, k := range links {
				if key := k.key(cells, k.columns); k.wanted[string(key)] {
					k.saved[string(key)] = append(k.saved[string(key)], string(row))
					if c.room -= heldSize(len(row)); c.room < 0 {
						return errCascadeTooLarge
					}
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
		for _, k := range links {
			k.settle()
		}
	}
	return nil
}

// heldSize estimates the memory for so many bytes in a map.
func heldSize(bytes int) int { return bytes + 128 }

// dropCascades has the tables read instead. Their later changes would not fit the saved rows.
func (l *Log) dropCascades(ctx context.Context) error {
	c := l.cascades
	reached := c.reached()
	breakAll(reached)
	return l.rewrite(ctx, func(out *Log, at int, r record) error {
		if r.op == cascadedDelete || r.op == cascadedUpdate || at > c.firstAt && slices.Contains(reached, r.track) {
			return nil
		}
		return out.record(r.track, r.op, r.inEpoch, r.row)
	}, func(int) {}, func() bool { return true })
}

// rewrite makes new records out of the log's, and puts them in their place if keep agrees.
func (l *Log) rewrite(ctx context.Context, change func(out *Log, at int, r record) error, commit func(at int), keep func() bool) error {
	out := &Log{records: spill.NewList(l.Detector.Dir)}
	defer func() { out.Close() }()
	err := l.each(func(at int, r record) error { return change(out, at, r) }, func(at int, text []byte) error {
		if commit(at); ctx.Err() != nil {
			return ctx.Err()
		}
		return out.records.Add(nil, text)
	})
	if err == nil && keep() {
		l.records, out.records = out.records, l.records
		for _, b := range l.bulks {
			b.end = b.first // the records that it took over have been left out
		}
	}
	return err
}
