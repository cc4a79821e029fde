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

func (d *database) Match(ctx context.Context, t *schemas.Table, where string, batch []rows.Row) (matches []bool, err error) {
	match := func(c *conn) error {
		matches, err = d.match(ctx, c, t, where, batch)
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
	return matches, tidy(err)
}

func (d *database) match(ctx context.Context, c *conn, t *schemas.Table, where string, batch []rows.Row) ([]bool, error) {
	// The condition's own dates are read as they would be in the user's client.
	err := c.run(ctx, "BEGIN READ ONLY; "+c.settings(d.stall())+"; SET LOCAL TimeZone TO DEFAULT; SET LOCAL lock_timeout = '5s'")
	if err != nil {
		return nil, err
	}
	var positions []int
	var types []string
	for i, f := range t.Fields {
		// Only columns that the condition can mean are sent.
		if text := strings.ToLower(where); strings.Contains(text, strings.ToLower(f.Name)) || strings.Contains(where, quote(f.Name)) {
			positions, types = append(positions, i), append(types, f.Type)
		}
	}
	// A type may have gone with its table. Its values are then compared as text.
	err = c.QueryRow(ctx, `SELECT ARRAY(SELECT CASE WHEN to_regtype(name) IS NULL THEN 'text' ELSE name END
		FROM unnest($1::text[]) WITH ORDINALITY u (name, n) ORDER BY n)`, append([]string{}, types...)).Scan(&types)
	if err != nil {
		return nil, err
	}
	columns := []string{"uhoh_row"}
	var arrays []any
	for i, position := range positions {
		columns = append(columns, fmt.Sprintf("c%d::%s AS %s", i, types[i], quote(t.Fields[position].Name)))
		arrays = append(arrays, column(batch, position))
	}
	sources, names := []string{fmt.Sprintf("generate_series(0, %d)", len(batch)-1)}, []string{"uhoh_row"}
	for i := range arrays {
		sources, names = append(sources, fmt.Sprintf("unnest($%d::text[])", i+1)), append(names, fmt.Sprintf("c%d", i))
	}
	found, _ := c.Query(ctx, fmt.Sprintf("SELECT uhoh_row FROM (SELECT %s FROM ROWS FROM (%s) u (%s)) AS %s WHERE (\n%s\n)",
		strings.Join(columns, ", "), strings.Join(sources, ", "), strings.Join(names, ", "), quote(t.Name), where), arrays...)
	indexes, err := pgx.CollectRows(found, pgx.RowTo[int])
	if err != nil {
		return nil, err
	}
	matches := make([]bool, len(batch))
	for _, i := range indexes {
		if i >= 0 && i < len(matches) {
			matches[i] = true
		}
	}
	return matches, c.run(ctx, "ROLLBACK")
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
