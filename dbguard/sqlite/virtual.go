package sqlite

import (
	"slices"
	"strings"

	"uhoh/dbguard/sqlite/internal/ddl"
	"uhoh/schemas"
)

// A virtual table keeps its data in shadow tables, which are saved like any
// others, with the virtual table as their Layout.Parent. Some of them form an
// index that only makes sense whole. Those show no keys, so that a merge never
// finds a conflict in them, and what a recovery writes to them is only an offer:
// it stays if it turns out to be a sound index of the recovered rows, and
// otherwise the index is rebuilt, or the recovery refused. See settle.go.

// module lists the shadow tables of a module, by the end of their names.
type module struct{ index, data []string }

var (
	fts3  = module{index: []string{"segdir", "segments"}, data: []string{"content", "docsize", "stat"}}
	rtree = module{index: []string{"node", "rowid", "parent"}}

	modules = map[string]module{
		"fts5": {index: []string{"data", "idx", "docsize"}, data: []string{"content", "config"}},
		"fts3": fts3, "fts4": fts3,
		"rtree": rtree, "rtree_i32": rtree, "geopoly": rtree,
		// These only show other tables' data.
		"fts5vocab": {}, "fts4aux": {}, "fts3tokenize": {}, "dbstat": {},
	}
)

func isIndexShadow(module, suffix string) bool { return slices.Contains(modules[module].index, suffix) }

// upkeep is how a virtual table is kept sound through a recovery.
type upkeep int

const (
	// sealed tables cannot be rebuilt here. Their one row is a digest; see seal.go.
	sealed upkeep = iota
	// textIndex tables are FTS5 indexes, which are rebuilt from their content.
	textIndex
	// spatialIndex tables are R*Trees, whose logical rows are saved as well.
	spatialIndex
)

func upkeepOf(v *ddl.Virtual) upkeep {
	tokenizer := strings.Fields(ddl.Fold(v.Options["tokenize"]) + " unicode61")
	if tokenizer[0] == "porter" { // it wraps the next one
		tokenizer = tokenizer[1:]
	}
	builtIn := slices.Contains([]string{"unicode61", "ascii", "trigram"}, strings.Trim(tokenizer[0], `'"`))
	switch {
	case v.Module == "fts5" && builtIn && !isContentless(v):
		return textIndex
	case v.Module == "rtree" || v.Module == "rtree_i32":
		return spatialIndex
	}
	return sealed
}

func isContentless(v *ddl.Virtual) bool {
	content, given := v.Options["content"]
	return given && content == ""
}

// virtual is a virtual table of a catalog.
type virtual struct {
	*ddl.Virtual
	table   *schemas.Table
	shadows []schemas.ID
	// content is the table or view that a full-text index reads its documents from, if it exists.
	content *schemas.Object
}

func isVirtual(o *schemas.Object) bool {
	return o != nil && o.Kind == schemas.KindTable && ddl.ParseVirtual(o.Definition) != nil
}

// asVirtual returns nil unless id is a virtual table.
func asVirtual(c *schemas.Catalog, id schemas.ID) *virtual {
	if !isVirtual(c.Get(id)) {
		return nil
	}
	v := &virtual{Virtual: ddl.ParseVirtual(c.Get(id).Definition), table: c.Table(id), shadows: c.Family(id)[1:]}
	for _, o := range c.Objects() {
		if v.external() && (o.Kind == schemas.KindTable || o.Kind == schemas.KindView) && ddl.Fold(o.Name) == ddl.Fold(v.Options["content"]) {
			v.content = o
		}
	}
	return v
}

func (v *virtual) upkeep() upkeep { return upkeepOf(v.Virtual) }

func (v *virtual) isFTS3() bool { return v.Module == "fts3" || v.Module == "fts4" }

// external reports whether v indexes documents that another table holds.
func (v *virtual) external() bool {
	return (v.Module == "fts5" || v.Module == "fts4") && v.Options["content"] != ""
}

func (v *virtual) shadow(suffix string) string { return inMain(v.table.Name + "_" + suffix) }

// sources lists what v's rows depend on.
func (v *virtual) sources() []schemas.ID {
	if v.content == nil {
		return v.shadows
	}
	return append(slices.Clone(v.shadows), v.content.ID)
}
