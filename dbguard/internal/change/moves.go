package change

import (
	"context"
	"slices"

	"uhoh/dbguard/internal/state"
	"uhoh/schemas"
)

// findMoves recognises an update that moved rows between the partitions of a
// table. Each partition alone shows only deletes or inserts.
func (d Detector) findMoves(ctx context.Context, catalog *schemas.Catalog, tables []*tableChange) error {
	for _, root := range catalog.Tables() {
		if !root.Layout.NoRows || root.Layout.Parent != (schemas.ID{}) {
			continue
		}
		family, whole := catalog.Family(root.ID), &tally{}
		var partitions []*tableChange
		for _, c := range tables {
			if c.inserted+c.deleted > 0 && slices.Contains(family, c.Before) && c.after != nil && state.SameLayout(c.before.Table, c.after.Table) {
				partitions = append(partitions, c)
				whole.inserted += c.inserted
				whole.deleted += c.deleted
			}
		}
		if len(partitions) < 2 || !whole.balanced() {
			continue
		}
		for _, c := range partitions {
			positions := c.before.Positions(root.Names())
			err := NewDiffer(c.before, c.after).Each(ctx, d.Dir, func(p Pair) error {
				if p.After == nil {
					whole.left.add(p.Before, positions, false)
				} else if p.Before == nil {
					whole.came.add(p.After, positions, false)
				}
				return nil
			})
			if err != nil {
				return err
			}
		}
		for _, c := range partitions {
			c.Replaced = c.Replaced || whole.replaced()
		}
	}
	return nil
}
