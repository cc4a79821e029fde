package dbguard

import (
	"context"

	"uhoh/dbguard/internal/check"
	"uhoh/dbguard/internal/state"
	"uhoh/recovery"
)

// The request and the answer of [Guard.Check].
type (
	CheckRequest = check.Request
	Outcome      = check.Outcome
	Loss         = check.Loss
	RowCount     = check.Count
)

// How far a [RowCount] can be trusted.
const (
	Exact     = check.Exact
	AtMost    = check.AtMost
	About     = check.About
	Uncounted = check.Unknown
)

// Check says what each statement of some SQL would destroy in a stored state.
// The database sees nothing of it but WHERE conditions, read-only and over saved rows.
func (g *Guard) Check(ctx context.Context, store recovery.Store, now recovery.Ref, request CheckRequest) ([]Outcome, error) {
	s, err := (&state.Loader{Store: store}).Load(now)
	if err != nil {
		return nil, err
	}
	return check.Run(ctx, request, s, g.db, g.config.WorkDir)
}
