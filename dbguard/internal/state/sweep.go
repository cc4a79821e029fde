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
	var sum rows.Sum
	count := 0
	for _, c := range e.chunks[:e.inherited] {
		sum.Add(c.Sum)
		count += int(c.Rows)
	}
	if count != e.gone.total {
		return false
	}
	e.gone.each(func(hash rows.Sum, copies int) {
		sum.Remove(rows.Sum{hash[0] * uint64(copies), hash[1] * uint64(copies)})
	})
	return sum == rows.Sum{}
}

// mostSieved is how many removals are worth a search for the chunks that have none.
const mostSieved = 500_000

// suspects lists the chunks that may have rows to remove, and the loose ones, the newest first.
func (e *Editor) suspects() (suspects []*chunk) {
	var wanted *sieve
	for _, c := range slices.Backward(e.chunks) {
		var hashes []uint64
		var known bool
		if e.gone.total <= mostSieved {
			hashes, known = e.finder.find(c.content)
		}
		if known && wanted == nil {
			wanted = newSieve(&e.gone)
		}
		if !known || wanted.take(hashes) || c.Part == loosePart {
			suspects = append(suspects, c)
		}
	}
	return suspects
}

// rewrite replaces the chunks that have rows to remove, and joins the loose ones.
func (e *Editor) rewrite() (err error) {
	suspects := e.suspects()
	r := e.table.reader(e.ctx, values(suspects))
	var kept []byte
	changed := map[uint64]bool{}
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
		kept = kept[:0]
		for line := range bytes.Lines(data) {
			if hash := rows.Hash(line[:len(line)-1]); !e.gone.take(hash) {
				kept, hashes = append(kept, line...), append(hashes, short(hash))
				c.count(hash)
			}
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
