package retention

import (
	"context"
	"slices"

	"uhoh/recovery"
	"uhoh/recovery/ledger"
	"uhoh/recovery/store"
)

// Health is what reading everything stored found.
type Health struct {
	Events  int64 `json:"events"`
	Packs   int   `json:"packs"`
	Objects int   `json:"objects"`
	Clones  int   `json:"clones"`
	// Problems says what is damaged, and Affected what can no longer be relied on.
	Problems []string `json:"problems"`
	Affected []string `json:"affected"`
	// Lost repeats [ledger.Verified.Lost]. It is no problem that a repair could solve.
	Lost []string `json:"lost"`
}

// Check verifies the ledger, reads every stored byte, and follows everything
// that is kept down to its last object.
func Check(ctx context.Context, l *ledger.Ledger, s *store.Store) (Health, error) {
	chain, err := l.Verify()
	if err != nil {
		return Health{}, err
	}
	health := Health{Events: chain.Events, Problems: chain.Problems, Affected: []string{}, Lost: chain.Lost}
	if err := l.CheckFile(); err != nil {
		health.Problems = append(health.Problems, err.Error())
	}
	backups, err := l.CheckBackups(ctx)
	if err != nil {
		return health, err
	}
	health.Problems = append(health.Problems, backups...)
	session, err := s.Session(ctx)
	if err != nil {
		return health, err
	}
	defer session.Close()
	checked, err := session.Check(ctx)
	if err != nil {
		return health, err
	}
	broken, err := brokenRoots(ctx, l, checked)
	for _, r := range broken {
		health.Affected = append(health.Affected, r.String())
	}
	if ctx.Err() != nil {
		return health, ctx.Err()
	}
	if err != nil {
		health.Problems = append(health.Problems, err.Error())
	}
	health.Packs, health.Objects, health.Clones = checked.Packs, checked.Objects, checked.Clones
	health.Problems = append(health.Problems, checked.Problems...)
	return health, nil
}

// brokenRoots returns those that cannot be read in full.
func brokenRoots(ctx context.Context, l *ledger.Ledger, checked *store.Checked) (broken []root, err error) {
	err = eachRoot(l, func(r root) error {
		if slices.ContainsFunc(r.refs, func(ref recovery.Ref) bool { return !checked.Whole(ref) }) {
			broken = append(broken, r)
		}
		return ctx.Err()
	})
	return broken, err
}
