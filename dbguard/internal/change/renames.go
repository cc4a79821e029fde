package change

import (
	"slices"

	"uhoh/dbguard/internal/state"
)

// matchTables pairs up the tables of two states. A rename is not a loss of
// data, and reversing half of one would leave two copies.
func matchTables(before, after *state.State) []TableDetail {
	arrived := slices.DeleteFunc(after.Tables(), func(a *state.Table) bool { return before.Table(a.ID) != nil })
	var matches []TableDetail
	for _, b := range before.Tables() {
		a := after.Table(b.ID)
		if a == nil {
			if i := slices.IndexFunc(arrived, func(a *state.Table) bool { return renamed(b, a) }); i >= 0 {
				a = arrived[i]
				arrived = slices.Delete(arrived, i, i+1)
			}
		}
		match := TableDetail{Before: b.ID, After: b.ID}
		if a != nil {
			match.After, match.OldNames = a.ID, oldNames(b, a)
		}
		matches = append(matches, match)
	}
	for _, a := range arrived {
		// A table that was renamed aside, to make room for another under its name, goes with the loss.
		aside := slices.ContainsFunc(before.Tables(), func(b *state.Table) bool { return b.Saved.Identity != "" && renamed(b, a) })
		matches = append(matches, TableDetail{Before: a.ID, After: a.ID, Replaced: aside})
	}
	return matches
}

func renamed(b, a *state.Table) bool {
	switch {
	case !b.Captured() || !a.Captured():
		return false
	case b.Saved.Identity != "":
		return b.Saved.Identity == a.Saved.Identity
	}
	return b.Count() > 0 && state.SameRows(b, a) && state.SameLayout(b.Table, a.Table)
}

// LaterNames finds the columns that a table has under other names than when it
// was saved, by their saved names. Unless sure, they only stand in the same place with the same type.
func LaterNames(saved, now *state.Table) (names map[string]string, sure bool) {
	names = map[string]string{}
	sure = saved.Saved.Identity != "" && saved.Saved.Identity == now.Saved.Identity
	arrived := onlyIn(now, saved)
	for _, i := range onlyIn(saved, now) {
		for _, j := range arrived {
			old, f := saved.Fields[i], now.Fields[j]
			same := sure && saved.Saved.ColumnIdentity[old.Name] == now.Saved.ColumnIdentity[f.Name] || !sure && i == j && old.Type == f.Type
			if same && !f.Incidental && !old.Incidental {
				names[old.Name] = f.Name
			}
		}
	}
	return names, sure
}

// oldNames finds renamed columns: by the engine's word, or because every row
// reads the same and only the name above it differs.
func oldNames(b, a *state.Table) map[string]string {
	sameTable := b.Saved.Identity != "" && b.Saved.Identity == a.Saved.Identity && b.Saved.ColumnIdentity != nil
	sameCells := b.Captured() && a.Captured() && b.Saved.Rows == a.Saved.Rows && b.Saved.Sum == a.Saved.Sum && len(b.Fields) == len(a.Fields)
	var names map[string]string
	left := onlyIn(b, a)
	for _, j := range onlyIn(a, b) {
		for _, i := range left {
			old, now := b.Fields[i], a.Fields[j]
			if sameTable && b.Saved.ColumnIdentity[old.Name] == a.Saved.ColumnIdentity[now.Name] ||
				!sameTable && sameCells && i == j && old.Type == now.Type {
				if names == nil {
					names = map[string]string{}
				}
				names[now.Name] = old.Name
			}
		}
	}
	return names
}

// onlyIn returns the positions of the columns that t has and other lacks.
func onlyIn(t, other *state.Table) (positions []int) {
	for i, f := range t.Fields {
		inPlace := i < len(other.Fields) && other.Fields[i].Name == f.Name
		if !inPlace && other.Position(f.Name) < 0 {
			positions = append(positions, i)
		}
	}
	return positions
}
