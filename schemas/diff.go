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
// neighbour, and an order that was changed since is left as it is.
func MergeColumns(before, after, now []string, keep func(name string) bool) []string {
	first, second := now, before
	if slices.Equal(shared(after, now), shared(now, after)) && len(shared(after, now)) > 0 {
		first, second = before, now
	}
	order := slices.Clone(first)
	at := 0
	for _, name := range second {
		if i := slices.Index(order, name); i >= 0 {
			at = i + 1
			continue
		}
		// Columns added since stay behind the ones that come back.
		for at < len(order) && !slices.Contains(now, order[at]) && slices.Contains(now, name) {
			at++
		}
		order = slices.Insert(order, at, name)
		at++
	}
	return slices.DeleteFunc(order, func(name string) bool { return !keep(name) })
}
