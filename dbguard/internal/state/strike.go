package state

import (
	"bytes"
	"context"
	"slices"
)

// strikes reports whether the removals are better struck out than swept.
func (e *Editor) strikes() bool {
	if e.overflow || len(e.struck) == 0 && min(e.gone.total, len(e.chunks)) <= fewChunks {
		return false
	}
	return e.clutter() <= 1
}

// clutter is the share that the table has used, with the removals, of what it may have in struck rows or in small chunks.
func (e *Editor) clutter() float64 {
	struck, loose := e.gone.total+e.struckRows(), len(e.struck)
	for _, c := range e.chunks {
		if c.Part == loosePart {
			loose++
		}
	}
	return max(float64(struck)/float64(max(1, min(mostStruck, e.table.Saved.Rows))), float64(loose)/mostLooseChunks)
}

func (e *Editor) struckRows() (n int) {
	for _, c := range e.struck {
		n += int(c.Rows)
	}
	return n
}

// Tidy returns t's record, without its struck rows if an edit would soon have to sweep them.
func Tidy(ctx context.Context, t *Table, finder *Finder) (Record, error) {
	const soon = 0.8
	e, err := NewEditor(ctx, t, finder)
	if err != nil || e.clutter() < soon {
		return t.Saved, err
	}
	return e.finish(e.sweep)
}

// strikeOut stores the removals as struck rows, if the table has them all.
func (e *Editor) strikeOut() error {
	if e.added = sift(e.added[:0], e.added, &e.gone, false); e.gone.total == 0 {
		return nil
	}
	if err := e.settle(); err != nil {
		return err
	}
	wanted := newSieve(&e.gone)
	if err := e.eachHashes(e.struck, func(hashes []uint64) bool { wanted.raise(hashes); return true }); err != nil {
		return err
	}
	err := e.eachHashes(e.chunks, func(hashes []uint64) bool { wanted.take(hashes); return wanted.copies.total > 0 })
	if err != nil || wanted.copies.total > 0 {
		return err
	}
	for rest := sift(e.removed[:0], e.removed, &e.gone, true); len(rest) > 0; {
		end := min(len(rest), minChunk+chunkSpread) - 1
		end += bytes.IndexByte(rest[end:], '\n') + 1
		c, _, err := e.store(struckPart, draft{data: rest[:end:end]})
		if err != nil {
			return err
		}
		e.struck, rest = append(e.struck, c), rest[end:]
	}
	return nil
}

// eachHashes visits what the finder knows of chunks, and then has it learn the others, the newest first, until visit returns false.
func (e *Editor) eachHashes(chunks []*chunk, visit func([]uint64) bool) error {
	var unknown []chunk
	for _, c := range slices.Backward(chunks) {
		if hashes, known := e.finder.find(c.content); !known {
			unknown = append(unknown, *c)
		} else if !visit(hashes) {
			return nil
		}
	}
	r := e.table.reader(e.ctx, unknown)
	for _, c := range unknown {
		data := r.next()
		if data == nil {
			break
		}
		hashes := new(chunk).countAll(data)
		if e.finder.remember(c.content, hashes); !visit(hashes) {
			break
		}
	}
	return r.close()
}
