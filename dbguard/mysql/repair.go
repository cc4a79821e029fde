package mysql

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"uhoh/recovery"
	"uhoh/schemas"
)

// repair rolls back, and puts back the triggers and foreign keys that were only
// meant to be gone for a moment. It goes by what it finds, since a statement
// whose answer was lost may or may not have run.
func (s *session) repair(ctx context.Context) error {
	if err := s.restore(ctx); err != nil {
		return recovery.WithHint(fmt.Errorf("clean up after the recovery; triggers or foreign keys may be missing: %w", err),
			"run the same command again")
	}
	return nil
}

func (s *session) restore(ctx context.Context) (err error) {
	p := s.plan
	if s.locking.exec(ctx, "ROLLBACK", baseSettings) != nil {
		s.locking.close()
		s.sequences = nil
		if s.locking, err = s.database.enterToWrite(ctx); err != nil {
			return err
		}
		var tables []schemas.ID
		for _, t := range p.changed {
			tables = append(tables, t.to.ID)
		}
		if err := s.lock(ctx, nil, tables); err != nil {
			return err
		}
	}
	out := &liveRunner{ctx: ctx, conn: s.locking}
	now := p.From
	if p.triggersOff || len(p.dropKeys) > 0 {
		if now, err = s.currentCatalog(ctx); err != nil {
			return err
		}
	}
	var failures []error
	for _, t := range p.changed {
		for _, trigger := range t.suspend {
			if p.triggersOff && now.Get(trigger.ID) == nil {
				failures = append(failures, trigger.make(out, p.database))
			}
		}
	}
	keys := slices.DeleteFunc(slices.Clone(p.dropKeys), func(o *schemas.Object) bool {
		return now.Get(o.ID) != nil || slices.ContainsFunc(o.Requires(), func(id schemas.ID) bool { return now.Get(id) == nil })
	})
	failures = append(failures, run(out, "UNLOCK TABLES"), addKeys(out, now, keys), dropLeftovers(ctx, s.locking))
	return cmp.Or(failures...)
}

// currentCatalog reads on a new connection, as the session's may have been lost.
func (s *session) currentCatalog(ctx context.Context) (*schemas.Catalog, error) {
	c, err := s.database.enter(ctx, s.database.lockTimeoutSetting())
	if err != nil {
		return nil, err
	}
	defer c.close()
	listing, err := listRelations(ctx, c)
	if err != nil {
		return nil, err
	}
	survey, err := takeSurvey(ctx, c, listing, s.sequences)
	if err != nil {
		return nil, err
	}
	return survey.Catalog, nil
}
