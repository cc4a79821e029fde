package state

import (
	"cmp"
	"context"
	"slices"

	"uhoh/dbguard/internal/rows"
	"uhoh/recovery"
)

// Unshared visits the rows of two states of a table, leaving out most that both
// have: each row that it skips on one side, it skips an equal one on the other.
func Unshared(ctx context.Context, a, b *Table, visitA, visitB func(rows.Row) error) error {
	left, err := a.chunks()
	if err != nil {
		return err
	}
	right, err := b.chunks()
	if err != nil {
		return err
	}
	left, right = without(left, right), without(right, left)
	// An edited chunk and its forerunner mostly hold the same rows, and are
	// next in line on both sides. Matching those here keeps them out of a sort.
	for len(left) > 0 && len(right) > 0 {
		switch cmp.Compare(left[0].Part, right[0].Part) {
		case -1:
			err, left = a.each(ctx, left[:1], visitA), left[1:]
		case 1:
			err, right = b.each(ctx, right[:1], visitB), right[1:]
		default:
			err = unsharedRows(ctx, a, b, left[:1], right[:1], visitA, visitB)
			left, right = left[1:], right[1:]
		}
		if err != nil {
			return err
		}
	}
	if err := a.each(ctx, left, visitA); err != nil {
		return err
	}
	return b.each(ctx, right, visitB)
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

func unsharedRows(ctx context.Context, a, b *Table, left, right []chunk, visitA, visitB func(rows.Row) error) error {
	// Rows stay valid here: they point into the chunk that each has read.
	held := make([]rows.Row, 0, left[0].Rows)
	unmatched := make(map[rows.Sum]int, left[0].Rows)
	err := a.each(ctx, left, func(r rows.Row) error {
		held = append(held, r)
		unmatched[rows.Hash(r)]++
		return nil
	})
	if err != nil {
		return err
	}
	err = b.each(ctx, right, func(r rows.Row) error {
		if hash := rows.Hash(r); unmatched[hash] > 0 {
			unmatched[hash]--
			return nil
		}
		return visitB(r)
	})
	for i := 0; i < len(held) && err == nil; i++ {
		if hash := rows.Hash(held[i]); unmatched[hash] > 0 {
			unmatched[hash]--
			err = visitA(held[i])
		}
	}
	return err
}
