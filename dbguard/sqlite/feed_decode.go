package sqlite

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"uhoh/dbguard/internal/engine"
	"uhoh/dbguard/internal/rows"
	"uhoh/dbguard/sqlite/internal/btree"
	"uhoh/dbguard/sqlite/internal/livefile"
)

var errRedefined = errors.New("the definitions have changed")

// commitDecoder turns the pages of commits into the changes of the follower's log.
type commitDecoder struct {
	btree.Differ
	follower *follower
	outline  *outline
	// formats is filled on demand. It has nil for a table that cannot be read.
	formats map[string]*btree.Format
}

// newCommitDecoder reads every table of the mirror once.
func newCommitDecoder(f *follower) (*commitDecoder, error) {
	d := &commitDecoder{Differ: btree.Differ{Dir: f.folder}, follower: f, formats: map[string]*btree.Format{}}
	pages, err := f.mirror.Now()
	if err != nil {
		return nil, err
	}
	if d.outline, err = readOutline(f.lifetime, pages); err != nil {
		return nil, err
	}
	err = d.Learn(f.lifetime, btree.Tree{File: pages, Root: btree.SchemaRoot})
	for _, table := range d.outline.tables {
		if err == nil {
			err = d.Learn(f.lifetime, btree.Tree{File: pages, Root: table.root})
		}
	}
	if err != nil {
		return nil, err
	}
	return d, nil
}

// decode logs the commit that the mirror is to get next. Getting it twice does the mirror no harm.
func (d *commitDecoder) decode(batch *livefile.Batch, c livefile.Commit) error {
	ctx, log := d.follower.lifetime, d.follower.log
	before, err := d.follower.mirror.Now()
	if err != nil {
		return err
	}
	after, err := d.follower.mirror.After(batch, c)
	if err != nil {
		return err
	}
	defer d.Forget()
	for _, number := range batch.Numbers[c.From:c.To] {
		d.Touch(number)
	}
	was := d.outline
	is, err := d.outlineAfter(ctx, before, after)
	if err != nil {
		return err
	}
	for _, table := range was.tables {
		next := is.byName[table.name]
		if next.sql != table.sql || next.root == table.root && !d.Touched(table.root) {
			continue
		}
		if err := d.decodeTable(table.name, btree.Tree{File: before, Root: table.root}, btree.Tree{File: after, Root: next.root}); err != nil {
			return err
		}
	}
	ddl := is != was && !is.sameDefinitions(was)
	if d.outline = is; ddl {
		d.follower.loss.Store(true)
		d.follower.mirror.Apply(batch, c)
		if err := d.redefine(was, is); err != nil {
			return err
		}
	}
	return log.Commit(c.ID, c.Seen, ddl)
}

// outlineAfter returns the present outline itself if the commit leaves it alone.
func (d *commitDecoder) outlineAfter(ctx context.Context, before, after *btree.File) (*outline, error) {
	if !d.Touched(btree.SchemaRoot) {
		return d.outline, nil
	}
	changed := after.Header() != before.Header()
	err := d.Diff(ctx, btree.Tree{File: before, Root: btree.SchemaRoot}, btree.Tree{File: after, Root: btree.SchemaRoot},
		schemaFormat(after), func(bool, rows.Row) error { changed = true; return nil })
	if err != nil || !changed {
		return d.outline, err
	}
	return readOutline(ctx, after)
}

func (d *commitDecoder) decodeTable(name string, before, after btree.Tree) error {
	if _, known := d.formats[name]; !known {
		if _, err := d.readFormats(); err != nil {
			return err
		}
	}
	format := d.formats[name]
	if format == nil { // its pages still have to be kept track of
		return d.Diff(d.follower.lifetime, before, after, btree.Format{}, func(bool, rows.Row) error { return nil })
	}
	removedOne := false
	return d.Diff(d.follower.lifetime, before, after, *format, func(added bool, row rows.Row) error {
		if !added && removedOne {
			d.follower.loss.Store(true)
		}
		removedOne = removedOne || !added
		return d.follower.log.Change(name, added, row)
	})
}

// readFormats surveys the mirror, so that rows are decoded just as ReadTable decodes them.
func (d *commitDecoder) readFormats() (survey *engine.Survey, err error) {
	f := d.follower
	if err := f.mirror.Flush(nil); err != nil {
		return nil, err
	}
	r := &reader{file: f.file}
	err = r.through(f.mirror.Path(), func() (err error) {
		if survey, err = r.Survey(f.lifetime); err != nil {
			return err
		}
		for name := range d.outline.byName {
			d.formats[name] = nil
		}
		for id := range r.stored {
			format, err := r.format(r.catalog.Table(id))
			if err != nil {
				return err
			}
			d.formats[id.Name] = &format
		}
		return nil
	})
	return survey, err
}

// decodeNet logs what was changed behind the decoder's back, since the mirror was as earlier. Without
// that, the tables concerned break. A reason makes a gap. It fails if the definitions are not the same.
func (d *commitDecoder) decodeNet(earlier *btree.File, reason string) error {
	defer d.Forget()
	ctx, log := d.follower.lifetime, d.follower.log
	pages, err := d.follower.mirror.Now()
	if err != nil {
		return err
	}
	now, err := readOutline(ctx, pages)
	if err != nil {
		return err
	}
	if !now.sameDefinitions(d.outline) || !maps.Equal(now.byName, d.outline.byName) {
		return errRedefined
	}
	if err := log.Compared(); err != nil {
		return err
	}
	// This gap is told even if no table differs, since rows may have come and gone.
	if reason == reasonMissed {
		if d.follower.news, err = true, log.BreakTable("sqlite_schema", reason); err != nil {
			return err
		}
	}
	touched := slices.DeleteFunc(slices.Clone(now.tables), func(t outlinedTable) bool { return !d.Touched(t.root) })
	for _, table := range touched {
		after := btree.Tree{File: pages, Root: table.root}
		if d.follower.news = true; earlier != nil {
			err = d.decodeTable(table.name, btree.Tree{File: earlier, Root: table.root}, after)
		} else {
			err = errors.Join(log.BreakTable(table.name, reason), d.Learn(ctx, after))
		}
		if err != nil {
			return err
		}
	}
	if len(touched) > 0 && earlier != nil {
		if err := log.Commit("", time.Now(), false); err != nil {
			return err
		}
	}
	return d.Learn(ctx, btree.Tree{File: pages, Root: btree.SchemaRoot})
}
