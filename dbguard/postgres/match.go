package postgres

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"uhoh/dbguard/internal/rows"
	"uhoh/schemas"
)

// question is what to ask of each row of a batch.
type question struct {
	where       string
	expressions []string
	// settings are statements to run first.
	settings string
}

func (d *database) Match(ctx context.Context, t *schemas.Table, where string, batch []rows.Row) ([]bool, error) {
	// The condition's own dates are read as they would be in the user's client.
	values, err := d.ask(ctx, t, question{where: where, settings: "SET LOCAL TimeZone TO DEFAULT"}, batch)
	return rows.Present(values), err
}

func (d *database) Evaluate(ctx context.Context, t *schemas.Table, where string, expressions []string, batch []rows.Row) ([]rows.Row, error) {
	return d.ask(ctx, t, question{where: where, expressions: expressions}, batch)
}

func (d *database) ask(ctx context.Context, t *schemas.Table, q question, batch []rows.Row) (values []rows.Row, err error) {
	match := func(c *conn) error {
		values, err = d.askOn(ctx, c, t, q, batch)
		return err
	}
	if err = d.with(ctx, match); isMissing(err) {
		var c *conn
		if c, err = d.connectElsewhere(ctx); err == nil {
			defer c.close()
			err = match(c)
		}
	}
	// This message goes to the person who wrote the condition, and is never stored.
	if e := (*pgconn.PgError)(nil); errors.As(err, &e) {
		return nil, errors.New(e.Message)
	}
	return values, tidy(err)
}

func (d *database) askOn(ctx context.Context, c *conn, t *schemas.Table, q question, batch []rows.Row) ([]rows.Row, error) {
	if err := c.run(ctx, "BEGIN READ ONLY; "+c.settings(d.stall())+"; SET LOCAL lock_timeout = '5s'; "+q.settings); err != nil {
		return nil, err
	}
	saved, arrays, err := derivedTable(ctx, c, t, q.where+" "+strings.Join(q.expressions, " "), batch)
	if err != nil {
		return nil, err
	}
	selected := "uhoh_row"
	for _, expression := range q.expressions {
		selected += ", (" + expression + ")::text"
	}
	found, _ := c.Query(ctx, fmt.Sprintf("SELECT %s FROM (%s) AS %s WHERE (\n%s\n)", selected, saved, quote(t.Name), q.where), arrays...)
	var i int
	texts := make([]*string, len(q.expressions))
	targets := []any{&i}
	for n := range texts {
		targets = append(targets, &texts[n])
	}
	values := make([]rows.Row, len(batch))
	_, err = pgx.ForEachRow(found, targets, func() error {
		if i >= 0 && i < len(values) {
			values[i] = rowOf(texts)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return values, c.run(ctx, "ROLLBACK")
}

// derivedTable returns a query for the batch, numbered by uhoh_row, and its
// parameters. Only the columns that sql can mean are sent.
func derivedTable(ctx context.Context, c *conn, t *schemas.Table, sql string, batch []rows.Row) (query string, arrays []any, err error) {
	var names []string
	types, collations := []string{}, []string{}
	for i, f := range t.Fields {
		if strings.Contains(strings.ToLower(sql), strings.ToLower(f.Name)) || strings.Contains(sql, quote(f.Name)) {
			names, types, collations = append(names, f.Name), append(types, f.Type), append(collations, f.Collation)
			arrays = append(arrays, column(batch, i))
		}
	}
	// A type or collation may have gone with its table. Its values are then compared as plain text.
	err = c.QueryRow(ctx, `SELECT ARRAY(SELECT concat(CASE WHEN to_regtype(name) IS NULL THEN 'text' ELSE name END,
			' COLLATE ' || to_regcollation(nullif(coll, '')))
		FROM unnest($1::text[], $2::text[]) WITH ORDINALITY u (name, coll, n) ORDER BY n)`, types, collations).Scan(&types)
	if err != nil {
		return "", nil, err
	}
	columns, sources, aliases := "uhoh_row", fmt.Sprintf("generate_series(0, %d)", len(batch)-1), "uhoh_row"
	for i, name := range names {
		columns += fmt.Sprintf(", c%d::%s AS %s", i, types[i], quote(name))
		sources += fmt.Sprintf(", unnest($%d::text[])", i+1)
		aliases += fmt.Sprintf(", c%d", i)
	}
	return fmt.Sprintf("SELECT %s FROM ROWS FROM (%s) u (%s)", columns, sources, aliases), arrays, nil
}

func rowOf(texts []*string) rows.Row {
	cells := make([]rows.Cell, len(texts))
	for i, text := range texts {
		if cells[i] = rows.Null; text != nil {
			cells[i] = rows.AppendValue(nil, []byte(*text))
		}
	}
	return rows.Join(rows.Row{}, cells)
}

func column(batch []rows.Row, position int) []*string {
	values := make([]*string, len(batch))
	var cells []rows.Cell
	for i, row := range batch {
		if cells = row.Split(cells); !cells[position].IsNull() {
			values[i] = new(string(cells[position].Value()))
		}
	}
	return values
}
