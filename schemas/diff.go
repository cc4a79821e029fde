package schemas

import "slices"

// Change is one object's difference between two catalogs. Before is nil for a
// created object and After is nil for a dropped one.
type Change struct {
	ID
	Before, After *Object
}

// Diff lists the objects that differ between two catalogs, ordered by name.
// A table whose columns changed places differs too.
func Diff(before, after *Catalog) []Change {
	var changes []Change
	for _, b := range before.Objects() {
		if a := after.Get(b.ID); !Same(b, a) || reordered(b, a) {
			changes = append(changes, Change{b.ID, b, a})
		}
	}
	for _, a := range after.Objects() {
		if before.Get(a.ID) == nil {
			changes = append(changes, Change{a.ID, nil, a})
		}
	}
	slices.SortFunc(changes, func(a, b Change) int { return a.Compare(b.ID) })
	return changes
}

// reordered reports whether the columns that two tables share stand in a different order.
func reordered(a, b *Object) bool {
	if a.Layout == nil || b.Layout == nil {
		return false
	}
	return !slices.Equal(shared(a.Layout.Columns, b.Layout.Columns), shared(b.Layout.Columns, a.Layout.Columns))
}

// shared returns the names that are also in others, in their own order.
func shared(names, others []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !slices.Contains(others, name) })
}

// MergeColumns orders the columns that a table keeps when a change from before
// to after is reversed on now. A column that comes back follows its old
// neighbour. With reorder set, a change of order is reversed too, unless the
// order has been changed again since.
func MergeColumns(before, after, now []string, reorder bool, keep func(name string) bool) []string {
	order := slices.Clone(now)
	if reorder && slices.Equal(shared(after, now), shared(now, after)) {
		// The columns that were there before take each other's places.
		old := shared(before, now)
		for i, name := range order {
			if slices.Contains(before, name) {
				order[i], old = old[0], old[1:]
			}
		}
	}
	at := 0
	for _, name := range before {
		if i := slices.Index(order, name); i >= 0 {
			at = i + 1
		} else {
			order = slices.Insert(order, at, name)
			at++
		}
	}
	return slices.DeleteFunc(order, func(name string) bool { return !keep(name) })
}
