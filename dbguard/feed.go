package dbguard

import (
	"context"

	"uhoh/dbguard/internal/engine"
)

// Offer is what an engine's feed would give.
type Offer = engine.Offer

// Offer says whether the database's feed could be used. It changes nothing.
func (g *Guard) Offer(ctx context.Context) (Offer, error) {
	if feed, has := g.db.(engine.Feeder); has {
		return feed.Offer(ctx)
	}
	return Offer{Obstacle: "uhoh has no feed for this engine"}, nil
}

// Install starts the feed that the configuration asks for, if any, or mends it.
func (g *Guard) Install(ctx context.Context) error {
	if g.feed == nil {
		return nil
	}
	return g.feed.Install(ctx)
}

// Uninstall takes that feed out of the database.
func (g *Guard) Uninstall(ctx context.Context) error {
	if g.feed == nil {
		return nil
	}
	return g.feed.Uninstall(ctx)
}

// Listen does the part of the feed's work that needs a running process, until
// ctx ends. Watch does so by itself. It may run beside the other methods.
func (g *Guard) Listen(ctx context.Context, wake func()) {
	if g.feed != nil {
		g.feed.Listen(ctx, wake)
	}
}
