package sqlite

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"uhoh/dbguard/internal/engine"
	"uhoh/dbguard/internal/rows"
	"uhoh/dbguard/sqlite/internal/capi"
	"uhoh/dbguard/sqlite/internal/ddl"
	"uhoh/recovery"
	"uhoh/schemas"
)

// positionColumn numbers the rows of a batch.
const positionColumn = "uhoh position"

func (d *database) Match(ctx context.Context, t *schemas.Table, where string, batch []rows.Row) ([]bool, error) {
	values, err := d.Evaluate(ctx, t, where, nil, batch)
	return rows.Present(values), err
}

func (*database) Evaluate(ctx context.Context, t *schemas.Table, where string, expressions []string, batch []rows.Row) ([]rows.Row, error) {
	conn, err := capi.Open(capi.Memory)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	defer conn.InterruptOn(ctx)()
	if err := loadBatch(ctx, conn, t, batch); err != nil {
		return nil, fmt.Errorf("load saved rows of %s: %w", t.ID, orCancelled(ctx, err))
	}
	matches := make([]rows.Row, len(batch))
	selected := strings.Join(append([]string{ddl.Quote(positionColumn)}, expressions...), ", ")
	query := fmt.Sprintf("SELECT %s FROM %s WHERE (\n%s\n)", selected, ddl.Quote(t.Name), where)
	if err = checkCondition(where); err == nil {
		err = conn.Query(query, func(row *capi.Stmt) error {
			matches[row.Int(0)] = rows.Join(rows.Row{}, row.AppendRow(nil).Split(nil)[1:])
			return nil
		})
	}
	if err != nil && ctx.Err() == nil {
		return nil, recovery.Errorf(recovery.ErrUsage, "the condition cannot be evaluated on %s: %w", t.ID, err)
	}
	return matches, ctx.Err()
}

// checkCondition makes sure that where stays inside its parentheses.
func checkCondition(where string) error {
	escapes := func(t ddl.Token) bool { return t.Depth < 0 || t.Is(";") }
	if strings.ContainsRune(where, 0) || slices.ContainsFunc(ddl.Tokens(where), escapes) {
		return errors.New("it must be a single expression")
	}
	return nil
}

func loadBatch(ctx context.Context, conn *capi.Conn, t *schemas.Table, batch []rows.Row) error {
	stored, computed := matchColumns(t)
	create := func(columns []string) error {
		return conn.Exec(fmt.Sprintf("CREATE TABLE %s (%s INTEGER PRIMARY KEY, %s) WITHOUT ROWID",
			ddl.Quote(t.Name), ddl.Quote(positionColumn), strings.Join(columns, ", ")))
	}
	// A generated column may need a function that we lack. Then only a condition that names one fails.
	if create(slices.Concat(stored, computed)) != nil {
		if err := create(stored); err != nil {
			return err
		}
	}
	numbered := engine.Rows{Columns: append([]string{positionColumn}, t.Names()...), Each: func(visit func(rows.Row) error) error {
		var line []byte
		for i, row := range batch {
			line = append(append(strconv.AppendInt(line[:0], int64(i), 10), '\t'), row...)
			if err := visit(line); err != nil {
				return err
			}
		}
		return nil
	}}
	if err := conn.Exec("BEGIN"); err != nil {
		return err
	}
	if err := (connectionTarget{ctx, conn}).Load("INSERT INTO "+ddl.Quote(t.Name), numbered); err != nil {
		return err
	}
	return conn.Exec("COMMIT", "PRAGMA query_only = ON")
}

// matchColumns defines t's columns with their affinities and collations, but no constraints.
func matchColumns(t *schemas.Table) (stored, computed []string) {
	parsed, err := ddl.ParseTable(contextOf[memo](t.Object).Text)
	if err != nil {
		parsed = &ddl.Table{}
	}
	define := func(name, affinity string, folded bool) string {
		definition := ddl.Quote(name) + " " + affinity
		if c := parsed.Column(name); c != nil && c.Collation != "" {
			return definition + " COLLATE " + ddl.Quote(c.Collation)
		} else if folded {
			return definition + " COLLATE NOCASE"
		}
		return definition
	}
	for _, f := range t.Fields {
		stored = append(stored, define(f.Name, f.Type, f.Folded))
	}
	for _, c := range parsed.Columns {
		if c.Generated != "" && t.Position(c.Name) < 0 {
			computed = append(computed, define(c.Name, ddl.Affinity(c.Type, parsed.Strict), false)+" AS ("+c.Generated+")")
		}
	}
	// With neither an implicit rowid nor WITHOUT ROWID, the primary key is the rowid.
	if key := parsed.PrimaryKey().Columns; len(key) == 1 && !parsed.WithoutRowid && parsed.Column("rowid") == nil && t.Position("rowid") < 0 {
		computed = append(computed, "rowid INTEGER AS ("+ddl.Quote(key[0])+")")
	}
	return stored, computed
}
