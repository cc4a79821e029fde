package postgres

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"uhoh/dbguard/internal/engine"
	"uhoh/schemas"
)

// place gives a session's survey its position. Nobody else is writing to the tables that it holds for.
func (s *session) place(ctx context.Context, survey *engine.Survey) error {
	if s.d.options.Feed == "" {
		return nil
	}
	f, err := s.d.readFeed(ctx, s.reader.conn)
	if err == nil {
		s.d.place(survey, f)
	}
	return err
}

// besideFeed keeps a recovery's own writes out of the spool, since the guard reads them
// back, and has it give triggers to the tables that it makes before anyone else can write to them.
func (s *session) besideFeed(ctx context.Context, work *engine.Work, steps []step) ([]step, error) {
	if s.d.options.Feed == "" {
		return steps, nil
	}
	var f *feedState
	err := s.use(func() (err error) {
		f, err = s.d.readFeed(ctx, s.reader.conn)
		return err
	})
	if err != nil || f.standing != working {
		return steps, err
	}
	held := slices.Concat(s.locks.Write, s.locks.Alter)
	unspooled := []string{"0"}
	for oid, t := range f.tables {
		if slices.Contains(held, t.id()) {
			unspooled = append(unspooled, fmt.Sprint(oid))
		}
	}
	steps = slices.Insert(steps, 0, step{sql: "SET LOCAL uhoh.recovering = '{" + strings.Join(unspooled, ",") + "}'"})
	steps = append(steps, step{sql: readSettings})
	excluded := s.d.excluded(work.Schema.To)
	for _, t := range work.Schema.To.Tables() {
		if !excluded[t.ID] && (work.Schema.Creates(t.ID) || slices.Contains(s.locks.Alter, t.ID)) {
			steps = append(steps, attachStep(t.ID))
		}
	}
	return append(steps, step{sql: "SET LOCAL search_path TO DEFAULT"}), nil
}

func attachStep(table schemas.ID) step {
	return step{sql: fmt.Sprintf(`SELECT _uhoh.attach(oid) FROM _uhoh.tables()
		WHERE oid = to_regclass(%s) AND pg_has_role(relowner, 'USAGE') AND _uhoh.condition(oid) <> 'intact'`, literal(quoteTable(table)))}
}
