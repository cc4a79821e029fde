package mysql

import (
	"slices"

	"uhoh/schemas"
)

// planForeignKeys leaves a key of a rebuilt table alone unless its columns are disturbed.
func (p *plan) planForeignKeys() {
	disturbed := func(column schemas.ID) bool {
		return slices.ContainsFunc(p.changed, func(t *changedTable) bool { return t.disturbed[column] })
	}
	unaffected := func(o *schemas.Object) bool {
		old := p.From.Get(o.ID)
		return o.Kind != schemas.KindForeignKey || schemas.Same(old, p.To.Get(o.ID)) && !slices.ContainsFunc(old.Needs, disturbed)
	}
	p.dropKeys = slices.DeleteFunc(slices.Clone(p.Drop), unaffected)
	p.addKeys = slices.DeleteFunc(slices.Clone(p.Create), unaffected)
}

func dropKeys(out runner, keys []*schemas.Object) error {
	return alterKeys(out, keys, func(key *schemas.Object) []string { return []string{key.Drop} })
}

// addKeys adds foreign keys to tables that are otherwise as in c.
//
// The server replaces an index that it once made for a key by one with the new
// key's name. Renaming that index to itself makes it an ordinary one, which stays.
func addKeys(out runner, c *schemas.Catalog, keys []*schemas.Object) error {
	kept := map[schemas.ID]bool{}
	return alterKeys(out, keys, func(key *schemas.Object) []string {
		clauses := []string{"ADD " + key.Definition}
		columns := outline(key.Definition).firstGroup().text
		for _, index := range partsOf(c, key.Of, schemas.KindIndex) {
			if !kept[index.ID] && !isUnique(index) && slices.Equal(quotedNames(columns), quotedNames(outline(index.Definition).firstGroup().text)) {
				kept[index.ID] = true
				clauses = append(clauses, "RENAME KEY "+quoteName(index.Name)+" TO "+quoteName(index.Name))
			}
		}
		return clauses
	})
}

// alterKeys runs one statement for each table.
func alterKeys(out runner, keys []*schemas.Object, clauses func(*schemas.Object) []string) error {
	var tables []schemas.ID
	statements := map[schemas.ID]*alterStatement{}
	for _, key := range keys {
		if statements[key.Of] == nil {
			tables, statements[key.Of] = append(tables, key.Of), &alterStatement{}
		}
		statements[key.Of].add(clauses(key)...)
	}
	for _, id := range tables {
		if err := change(out, statements[id].sql(id.Name)); err != nil {
			return during("change the foreign keys of", id, err)
		}
	}
	return nil
}
