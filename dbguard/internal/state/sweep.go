package state

import (
	"bytes"
	"errors"
	"slices"

	"uhoh/dbguard/internal/engine"
	"uhoh/dbguard/internal/rows"
	"uhoh/recovery"
)

// sweep takes the struck rows, and those of the removals that it can find, out of their chunks.
func (e *Editor) sweep() error {
	if e.gone.total == 0 && len(e.struck) == 0 {
		return nil
	}
	e.removed, e.overflow = nil, true
	if err := e.settle(); err != nil {
		return err
	}
	if err := e.table.gather(e.ctx, values(e.struck), &e.gone); err != nil {
		return err
	}
	e.drop(e.struck)
	if e.struck = nil; e.removesInherited() {
		e.drop(e.chunks[:e.inherited])
		e.chunks, e.gone = e.chunks[e.inherited:], bag{}
	}
	e.added, e.inherited = sift(e.added[:0], e.added, &e.gone, false), 0
	if err := e.rewrite(); err != nil {
		return err
	}
	var rest bag
	e.gone.each(rest.put)
	e.gone = rest
	return nil
}

func (e *Editor) drop(chunks []*chunk) {
	for _, c := range chunks {
		e.finder.forget(c.content)
	}
}

// removesInherited reports whether just the rows that the table had are to go, which takes no reading to know.
func (e *Editor) removesInherited() bool {
	count, sum := addUp(e.chunks[:e.inherited])
	if count != int64(e.gone.total) {
		return false
	}
	e.gone.each(func(hash rows.Sum, copies int) {
		sum.Remove(rows.Sum{hash[0] * uint64(copies), hash[1] * uint64(copies)})
	})
	return sum == rows.Sum{}
}

// dropEmptied drops the chunks whose rows have all been removed in their order, as by a statement on a range. That too takes no reading.
// It returns the parts that they were in, and the chunks beside them, which have the ends of such a range.
func (e *Editor) dropEmptied() (parts map[uint64]bool, beside map[*chunk]bool) {
	parts, beside = map[uint64]bool{}, map[*chunk]bool{}
	byAnchor := map[uint64]*chunk{}
	for _, c := range e.chunks {
		byAnchor[c.Anchor] = c
	}
	for at := 0; at < len(e.gone.items); at++ {
		c := byAnchor[e.gone.items[at].hash[0]]
		if c == nil {
			continue
		}
		if delete(byAnchor, c.Anchor); e.gone.takeRun(at, int(c.Rows), c.Sum) {
			e.finder.forget(c.content)
			at, c.Rows, parts[c.Part] = at+int(c.Rows)-1, 0, true
		}
	}
	for i, c := range e.chunks {
		if c.Rows == 0 {
			beside[e.chunks[max(i-1, 0)]], beside[e.chunks[min(i+1, len(e.chunks)-1)]] = true, true
		}
	}
	e.chunks = slices.DeleteFunc(e.chunks, func(c *chunk) bool { return c.Rows == 0 })
	return parts, beside
}

// mostSieved is how many removals are worth a search for the chunks that have none, unless they are a quarter of the table.
const mostSieved = 500_000

// suspects lists the chunks that may have rows to remove, and the loose ones: first the likely ones, and then the newest.
func (e *Editor) suspects(likely map[*chunk]bool) []*chunk {
	var first, others []*chunk
	var wanted *sieve
	for _, c := range slices.Backward(e.chunks) {
		var hashes []uint64
		var known bool
		if e.gone.total <= min(mostSieved, int(e.table.Saved.Rows/4)) {
			hashes, known = e.finder.find(c.content)
		}
		if known && wanted == nil {
			wanted = newSieve(&e.gone)
		}
		switch suspect := !known || wanted.take(hashes); {
		case c.Part == loosePart, suspect && likely[c]:
			first = append(first, c)
		case suspect:
			others = append(others, c)
		}
	}
	return append(first, others...)
}

// rewrite replaces the chunks that have rows to remove, and joins the loose ones.
func (e *Editor) rewrite() (err error) {
	changed, likely := e.dropEmptied()
	suspects := e.suspects(likely)
	r := e.table.reader(e.ctx, values(suspects))
	var kept []byte
	var sums []rows.Sum
	for _, old := range suspects {
		joins := old.Part == loosePart
		if err != nil || e.gone.total == 0 && !joins {
			break
		}
		data := r.next()
		if data == nil {
			break
		}
		c, hashes := chunk{chunkFacts: chunkFacts{Part: old.Part}}, make([]uint64, 0, old.Rows)
		kept, sums = kept[:0], sums[:0]
		for line := range bytes.Lines(data) {
			sums = append(sums, rows.Hash(line[:len(line)-1]))
		}
		for _, hash := range sums {
			e.gone.warm(hash)
		}
		for _, hash := range sums {
			end := bytes.IndexByte(data, '\n') + 1
			if !e.gone.take(hash) {
				kept, hashes = append(kept, data[:end]...), append(hashes, short(hash))
				c.count(hash)
			}
			data = data[end:]
		}
		if c.Rows == old.Rows && !joins {
			e.finder.remember(old.content, hashes)
			continue
		}
		e.finder.forget(old.content)
		like, fewEdits := old.ref, old.Rows-c.Rows <= maxPatch/3
		// As a delta, what is left of a thinned chunk would be read with all that has gone from it, and so after every sweep.
		if thinned := c.Rows < old.Rows-old.Rows/4; thinned && !fewEdits {
			like, joins = recovery.Ref{}, joins || c.Part == addedPart
		}
		switch *old, changed[c.Part] = c, true; {
		case joins:
			if old.Rows, e.added = 0, append(e.added, kept...); len(e.added) >= minChunk+chunkSpread {
				err = e.cut(false)
			}
		case c.Rows > 0:
			e.note(old, hashes)
			kept, err = e.saver.save(draft{kept, like, fewEdits}, &old.content)
		}
	}
	e.chunks = slices.DeleteFunc(e.chunks, func(c *chunk) bool { return c.Rows == 0 })
	for _, c := range e.chunks {
		if changed[c.Part] {
			c.Digest = engine.Digest{} // so that the next read does not take the part for the engine's
		}
	}
	return errors.Join(err, r.close())
}
