package merge

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"uhoh/dbguard/internal/rows"
	"uhoh/recovery"
)

const (
	samplesPerTable = 3
	// sampleWidth is how many characters of a value are shown.
	sampleWidth = 80
)

func (p *Plan) previewTable(ctx context.Context, t *table) error {
	if !t.hasOps() || t.Layout.Derived && p.Request.Steps != nil {
		return nil
	}
	s, err := t.summarize(ctx)
	if err != nil {
		return err
	}
	preview := recovery.TablePreview{TableCount: s.TableCount}
	err = t.eachOp(ctx, func(o op) error {
		if preview.Samples = append(preview.Samples, p.sample(t, o)); len(preview.Samples) == samplesPerTable {
			return errFound
		}
		return nil
	})
	p.Preview.Tables = append(p.Preview.Tables, preview)
	if errors.Is(err, errFound) {
		return nil
	}
	return err
}

// previewRemovals counts the rows that go with their tables, and says where a
// column could not take its old place.
func (p *Plan) previewRemovals() {
	for _, n := range p.Now.Tables() {
		if kept, _ := p.objects.successorOf(n); kept == nil && n.Count() > 0 {
			count := recovery.TableCount{Name: n.Path(), Deleted: n.Count()}
			p.Preview.Tables = append(p.Preview.Tables, recovery.TablePreview{TableCount: count, Samples: []recovery.Sample{}})
		}
	}
	for _, o := range p.Work.Schema.Create {
		if o.Column == nil || p.Now.Catalog.Get(o.ID) != nil || p.before.Catalog.Table(o.Of) == nil || o.Column.Incidental {
			continue
		}
		was := slices.Index(p.before.Catalog.Table(o.Of).Layout.Columns, o.Name)
		if is := slices.Index(p.target.Table(o.Of).Layout.Columns, o.Name); is != was {
			p.Preview.Warn("%s comes back in a different position, since other columns have changed", o.ID)
		}
	}
}

func (p *Plan) sample(t *table, o op) recovery.Sample {
	s, row := recovery.Sample{Action: "update"}, o.new
	switch {
	case o.old == nil:
		s.Action = "insert"
	case o.new == nil:
		s.Action, row = "delete", o.old
	}
	was, is, key := o.old.Split(nil), row.Split(nil), t.RowKey()
	for i, f := range t.Fields {
		if f.Incidental || is[i].IsAbsent() {
			continue
		}
		value := recovery.Value{Column: f.Name, Value: p.show(t, i, is[i])}
		if s.Action == "update" {
			if was[i].Equal(is[i]) && key != nil && !slices.Contains(key, f.Name) {
				continue
			}
			if value.Changes = !was[i].Equal(is[i]) && !was[i].IsAbsent(); value.Changes {
				value.Now = p.show(t, i, was[i])
			}
		}
		s.Values = append(s.Values, value)
	}
	return s
}

func (p *Plan) show(t *table, position int, cell rows.Cell) *string {
	if cell.IsNull() || cell.IsAbsent() {
		return nil
	}
	text := p.Engine.Display(t.Fields[position], cell)
	if letters := []rune(text[:min(len(text), 8*sampleWidth)]); len(letters) > sampleWidth {
		text = string(letters[:sampleWidth]) + "…"
	}
	return &text
}

// identify names a row by its key, or else by its first values.
func (p *Plan) identify(t *table, row rows.Row) string {
	names := t.RowKey()
	for _, f := range t.Fields {
		if t.RowKey() == nil && !f.Incidental && len(names) < 3 {
			names = append(names, f.Name)
		}
	}
	cells := row.Split(nil)
	parts := make([]string, len(names))
	for i, position := range t.Positions(names) {
		parts[i] = names[i] + "=NULL"
		if text := p.show(t, position, cells[position]); text != nil {
			parts[i] = names[i] + "=" + *text
		}
	}
	return list(parts)
}

func list(names []string) string { return strings.Join(names, ", ") }

func rowsHave(n int64) string {
	if n == 1 {
		return "1 row has"
	}
	return fmt.Sprintf("%d rows have", n)
}
