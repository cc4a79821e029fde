package dbguard

import (
	"context"
	"slices"

	"uhoh/dbguard/internal/change"
	"uhoh/dbguard/internal/state"
	"uhoh/recovery"
	"uhoh/schemas"
)

// Difference is the way from one state of a database to another.
type Difference struct {
	Tables  []recovery.TableCount `json:"tables"`
	Objects []Definition          `json:"objects"`
}

// Definition is an object that differs, with its SQL on each side.
type Definition struct {
	recovery.ObjectChange
	Before string `json:"before,omitempty"`
	After  string `json:"after,omitempty"`
}

// Diff compares two stored states. workDir returns a private folder for working files.
func Diff(ctx context.Context, store recovery.Store, workDir func() (string, error), before, after recovery.Ref) (Difference, error) {
	b, a, err := (&state.Loader{Store: store}).LoadPair(before, after)
	if err != nil {
		return Difference{}, err
	}
	changes, err := change.Detector{Dir: workDir}.Compare(ctx, b, a, true)
	if err != nil {
		return Difference{}, err
	}
	tables := slices.DeleteFunc(changes[0].Tables, func(t recovery.TableCount) bool { return t.Total() == 0 })
	return Difference{append([]recovery.TableCount{}, tables...), definitions(b.Catalog, a.Catalog)}, nil
}

// Definitions returns the SQL of the objects that an event changed.
func Definitions(store recovery.Store, e recovery.Event) ([]Definition, error) {
	b, a, err := (&state.Loader{Store: store}).LoadPair(e.Before.Ref, e.After.Ref)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(definitions(b.Catalog, a.Catalog), func(d Definition) bool { return !slices.Contains(e.Objects, d.ObjectChange) }), nil
}

func definitions(before, after *schemas.Catalog) []Definition {
	list := []Definition{}
	for _, c := range change.Outermost(schemas.Diff(before, after)) {
		list = append(list, Definition{change.Name(c), definition(before, c.Before), definition(after, c.After)})
	}
	return list
}

// definition shows a table with its columns.
func definition(c *schemas.Catalog, o *schemas.Object) string {
	if o == nil {
		return ""
	}
	text := o.Definition
	if o.Layout != nil {
		for _, name := range o.Layout.Columns {
			if column := c.Get(o.Part(schemas.KindColumn, name)); !column.Column.Incidental {
				text += "\n  " + column.Definition
			}
		}
	}
	return text
}
