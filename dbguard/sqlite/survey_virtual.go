package sqlite

import (
	"slices"
	"strings"

	"uhoh/dbguard/internal/engine"
	"uhoh/dbguard/sqlite/internal/capi"
	"uhoh/dbguard/sqlite/internal/ddl"
	"uhoh/schemas"
)

func (s *surveyor) describeVirtual(e *entry) error {
	o := s.whole(e, ddl.NewNames(e.name))
	o.Layout = &schemas.Layout{}
	s.add(o)
	s.survey.Tables[o.ID] = engine.TableFacts{}
	hasShadows := slices.ContainsFunc(s.entries, func(other *entry) bool {
		owner, _ := s.shadowOwner(other.name)
		return other.table != nil && owner == e
	})
	switch upkeep := upkeepOf(e.virtual); {
	case !hasShadows:
		o.Layout.NoRows = true
		if _, known := modules[e.virtual.Module]; !known {
			s.gap("Virtual table %s (%s) keeps nothing in the database file, so only its definition is saved.", e.name, e.virtual.Module)
		}
	case upkeep == textIndex:
		o.Layout.NoRows = true
	case upkeep == spatialIndex:
		return s.describeSpatial(o)
	default:
		s.addVirtualColumns(o, sealColumns, []string{ddl.Integer, ddl.Text})
		s.gap("The index of virtual table %s (%s) cannot be rebuilt here: it comes back exactly as it once was, and cannot be merged with later changes.",
			e.name, e.virtual.Module)
	}
	return nil
}

func (s *surveyor) describeSpatial(o *schemas.Object) error {
	var names, types []string
	err := s.conn.Query("PRAGMA main.table_info("+ddl.String(o.Name)+")", func(row *capi.Stmt) error {
		names, types = append(names, row.Text(1)), append(types, ddl.Affinity(row.Text(2), false))
		return nil
	})
	if err != nil || len(names) == 0 { // a shadow table was dropped or emptied; the others are still saved
		o.Layout.NoRows = true
		s.gap("Virtual table %s is damaged, so only the tables behind it are saved.", o.Name)
		return nil //nolint:nilerr // one broken table must not end the look
	}
	s.addVirtualColumns(o, names, types)
	return nil
}

// addVirtualColumns gives a virtual table columns, of which the first is its key.
func (s *surveyor) addVirtualColumns(table *schemas.Object, names, types []string) {
	table.Layout.Columns = names
	for i, name := range names {
		s.add(&schemas.Object{
			ID: table.Part(schemas.KindColumn, name), Of: table.ID, Order: table.Order,
			Definition: ddl.Quote(name), Column: &schemas.Column{Type: types[i], NotNull: i == 0, Nullable: ddl.Quote(name)},
		})
	}
	s.add(&schemas.Object{
		ID: table.Part(schemas.KindConstraint, string(ddl.PrimaryKey)), Of: table.ID, Order: table.Order,
		Needs:      []schemas.ID{table.Part(schemas.KindColumn, names[0])},
		Definition: "PRIMARY KEY", Key: &schemas.Key{Columns: names[:1], Primary: true},
	})
}

// shadowOwner returns the virtual table that keeps its data in the named table, if any.
// For a module that we do not know, the start of the name has to decide.
func (s *surveyor) shadowOwner(table string) (owner *entry, suffix string) {
	name := ddl.Fold(table)
	for at := strings.LastIndexByte(name, '_'); at >= 0; at = strings.LastIndexByte(name[:at], '_') {
		owner, suffix = s.relations[name[:at]], name[at+1:]
		if owner == nil || owner.virtual == nil {
			continue
		}
		m, known := modules[owner.virtual.Module]
		isContent := ddl.Fold(owner.virtual.Options["content"]) == name
		if !isContent && (!known || slices.Contains(m.index, suffix) || slices.Contains(m.data, suffix)) {
			return owner, suffix
		}
	}
	return nil, ""
}
