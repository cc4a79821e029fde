package schemas

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
)

// table makes a table whose columns are written as "name type".
func table(schema, name string, columns ...string) []*Object {
	t := &Object{ID: TableID(schema, name), Definition: "table", Layout: &Layout{}}
	objects := []*Object{t}
	for _, column := range columns {
		name, kind, _ := strings.Cut(column, " ")
		t.Layout.Columns = append(t.Layout.Columns, name)
		objects = append(objects, &Object{ID: t.Part(KindColumn, name), Of: t.ID, Definition: column, Column: &Column{Type: kind}})
	}
	return objects
}

func view(name, definition, shape string, needs ...ID) *Object {
	return &Object{ID: ID{Kind: KindView, Name: name}, Definition: definition, Shape: shape, Needs: needs}
}

func paths(objects []*Object) string {
	var names []string
	for _, o := range objects {
		names = append(names, o.Path())
	}
	return strings.Join(names, " ")
}

func TestMigrate(t *testing.T) {
	a := TableID("", "t").Part(KindColumn, "a")
	inner := view("z_inner", "one", "columns", a)
	outer := view("a_outer", "two", "", inner.ID)
	from := NewCatalog(append(table("", "t", "a int", "b int"), inner, outer))
	for name, c := range map[string]struct {
		to           []*Object
		drop, create string
	}{
		"nothing":  {from.Objects(), "", ""},
		"in place": {append(table("", "t", "a int", "b int"), view("z_inner", "changed", "columns", a), outer), "", "z_inner"},
		"another shape": {append(table("", "t", "a int", "b int"), view("z_inner", "changed", "other", a), outer),
			"a_outer z_inner", "z_inner a_outer"},
		"a column comes back": {append(table("", "t", "a int", "lost int", "b int"), inner, outer),
			"t.b a_outer z_inner t.a t", "t t.a z_inner a_outer t.b t.lost"},
		"columns change places": {append(table("", "t", "b int", "a int"), inner, outer),
			"t.b a_outer z_inner t.a t", "t t.a z_inner a_outer t.b"},
	} {
		m := Migrate(from, NewCatalog(c.to))
		if paths(m.Drop) != c.drop || paths(m.Create) != c.create {
			t.Errorf("%s: drops %q and creates %q, want %q and %q", name, paths(m.Drop), paths(m.Create), c.drop, c.create)
		}
		if m.Creates(inner.ID) != m.Drops(inner.ID) {
			t.Errorf("%s: a change in place counts as a creation", name)
		}
	}
}

func TestWhatAColumnNeedsComesBeforeItsTable(t *testing.T) {
	enum := &Object{ID: ID{Kind: "type", Name: "z"}, Order: 9}
	objects := append(table("", "t", "a z"), enum)
	objects[1].Needs = []ID{enum.ID}
	if got := paths(Migrate(nil, NewCatalog(objects)).Create); got != "z t t.a" {
		t.Error(got)
	}
}

func TestMergeColumns(t *testing.T) {
	for _, c := range []struct {
		before, after, now string
		reorder            bool
		want               string
	}{
		{"a b c", "a c", "a c d", false, "a b c d"},
		{"a b c", "c", "d c", false, "a b d c"},
		{"a b c", "a c b", "a c d b", true, "a b d c"},
		{"a b c", "a c b", "a c b", false, "a c b"},
		{"a b c", "a c b", "c a b", true, "c a b"},
		{"a b", "a b gone", "a b gone", false, "a b"},
	} {
		got := MergeColumns(strings.Fields(c.before), strings.Fields(c.after), strings.Fields(c.now), c.reorder, func(name string) bool { return name != "gone" })
		if strings.Join(got, " ") != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func TestLookup(t *testing.T) {
	partition := table("public", "log_1")
	partition[0].Layout.Parent = TableID("public", "log")
	c := NewCatalog(slices.Concat(table("public", "users"), table("public", "Users"), table("audit", "users"), table("audit", "trail"),
		table("public", "log"), partition, table("public", "a*")))
	for name, want := range map[string]string{
		"users": "[table users]", `"Users"`: "[table Users]", "public.users": "[table users]", "audit.users": "[table audit.users]",
		" TRAIL ": "[table audit.trail]", "log": "[table log table log_1]", "audit.*": "[table audit.trail table audit.users]",
		"a*": "[table a*]", "user": "[]", "[": "[]",
	} {
		if got := fmt.Sprint(c.Lookup(name)); got != want {
			t.Errorf("%q: got %s, want %s", name, got, want)
		}
	}
}

func TestRowKey(t *testing.T) {
	objects := table("", "t", "maybe int", "sure int", "computed int")
	objects[3].Column.Generated = true
	id := objects[0].ID
	for _, name := range objects[0].Layout.Columns {
		objects = append(objects, &Object{ID: id.Part(KindIndex, name), Of: id, Key: &Key{Columns: []string{name}}})
	}
	encoded, err := json.Marshal(NewCatalog(append(objects, &Object{ID: id.Part(KindNotNull, "sure")})))
	var c Catalog
	if err != nil || json.Unmarshal(encoded, &c) != nil {
		t.Fatal(err, string(encoded))
	}
	if got := fmt.Sprint(c.Table(id).RowKeys(), c.Table(id).Names()); got != "[[sure]] [maybe sure]" {
		t.Error(got)
	}
}
