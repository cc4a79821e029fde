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
	states := &state.Loader{Store: store}
	b, err := states.Load(before)
	if err != nil {
		return Difference{}, err
	}
	a, err := states.Load(after)
	if err != nil {
		return Difference{}, err
	}
	changes, err := change.Detector{Dir: workDir}.Compare(ctx, b, a, true)
	if err != nil {
		return Difference{}, err
	}
	d := Difference{Tables: []recovery.TableCount{}, Objects: []Definition{}}
	d.Tables = append(d.Tables, slices.DeleteFunc(changes[0].Tables, func(t recovery.TableCount) bool { return t.Total() == 0 })...)
	for _, c := range change.Outermost(schemas.Diff(b.Catalog, a.Catalog)) {
		d.Objects = append(d.Objects, Definition{change.Name(c), definition(b.Catalog, c.Before), definition(a.Catalog, c.After)})
	}
	return d, nil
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
