package state

import (
	"context"
	"slices"

	"uhoh/dbguard/internal/rows"
	"uhoh/recovery"
)

// Unshared visits the rows of two states of a table, leaving out the chunks that
// both have. It takes chunks from the two in turn, so that the old and new form
// of a row usually come close together.
func Unshared(ctx context.Context, a, b *Table, visitA, visitB func(rows.Row) error) error {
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
	// lead is how many more rows have come from the left, since the two last met at the same row.
	for lead := int64(0); err == nil && len(left)+len(right) > 0; {
		if len(left) > 0 && len(right) > 0 && left[0].Anchor == right[0].Anchor {
			lead = 0
		}
		if len(right) == 0 || len(left) > 0 && lead <= 0 {
			lead += left[0].Rows
			err, left = a.each(ctx, left[:1], visitA), left[1:]
		} else {
			lead -= right[0].Rows
			err, right = b.each(ctx, right[:1], visitB), right[1:]
		}
	}
	return err
}

func without(chunks, others []chunk) []chunk {
	count := map[recovery.Ref]int{}
	for _, c := range others {
		count[c.ref]++
	}
	return slices.DeleteFunc(slices.Clone(chunks), func(c chunk) bool {
		count[c.ref]--
		return count[c.ref] >= 0
	})
}
