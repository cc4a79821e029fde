package state

import (
	"bytes"
	"context"
	"slices"
	"sync"

	"uhoh/dbguard/internal/rows"
)

// Unshared gives walk the rows of two states of a table, leaving out the chunks
// that both have. The chunks of both are read ahead, side by side.
func Unshared(ctx context.Context, a, b *Table, walk func(a, b *Cursor) error) error {
	left, err := a.chunks()
	if err != nil {
		return err
	}
	right, err := b.chunks()
	if err != nil {
		return err
	}
	if slices.Equal(a.Names(), b.Names()) {
		left, right = without(left, right), without(right, left)
	}
	var readers sync.WaitGroup
	defer readers.Wait()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	open := func(t *Table, chunks []chunk) *Cursor {
		ahead := make(chan []byte)
		readers.Go(func() {
			defer close(ahead)
			for _, c := range chunks {
				data, err := c.read(t.store)
				if err != nil {
					stop(err)
				}
				if ctx.Err() != nil {
					return
				}
				select {
				case ahead <- data:
				case <-ctx.Done():
					return
				}
			}
		})
		c := &Cursor{ahead: ahead}
		c.Next()
		return c
	}
	if err := walk(open(a, left), open(b, right)); err != nil {
		return err
	}
	return context.Cause(ctx)
}

// Cursor steps through rows. If a read fails they end early, and Unshared returns the error.
type Cursor struct {
	// Row is nil after the last one.
	Row rows.Row

	rest  []byte
	ahead <-chan []byte
}

// Next moves to the next row.
func (c *Cursor) Next() {
	if len(c.rest) == 0 {
		c.rest = <-c.ahead
	}
	c.Row = nil
	if end := bytes.IndexByte(c.rest, '\n'); end >= 0 {
		c.Row, c.rest = c.rest[:end:end], c.rest[end+1:]
	}
}

func without(chunks, others []chunk) []chunk {
	count := map[content]int{}
	for _, c := range others {
		count[c.content]++
	}
	return slices.DeleteFunc(slices.Clone(chunks), func(c chunk) bool {
		count[c.content]--
		return count[c.content] >= 0
	})
}
