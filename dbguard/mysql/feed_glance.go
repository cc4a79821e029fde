package mysql

import (
	"context"

	"uhoh/dbguard/internal/engine"
	"uhoh/dbguard/mysql/internal/binlog"
)

// glance reads on in the log from the last Follow, only to tell whether the next should come soon.
type glance struct {
	queryParser
	server binlog.Server
	// from is that Follow's position, and at how far beyond it there is no loss.
	from engine.Position
	at   binlog.Place
	// backlog has what it has read, for the next Follow.
	backlog *binlog.Backlog

	// mapped has the database's tables in the open transaction, and deleted counts the rows that it has deleted.
	mapped  map[uint64][]binlog.Column
	deleted int
}

func (d *database) newGlance(setup logSetup, at position) *glance {
	return &glance{queryParser: setup.parser(d.name), server: setup.server, from: at.encode(), at: at.Place,
		backlog: binlog.NewBacklog(at.Place), mapped: map[uint64][]binlog.Column{}}
}

// backlog returns nil if there has been no glance.
func (d *database) backlog() *binlog.Backlog {
	if d.glance == nil {
		return nil
	}
	return d.glance.backlog
}

func (d *database) ShowsLoss(ctx context.Context, after engine.Position) bool {
	g := d.glance
	if g == nil || g.from != after {
		return false
	}
	stream, err := binlog.Open(ctx, g.server, g.at)
	if err != nil {
		return false
	}
	defer stream.Close()
	stream.KeepIn(g.backlog)
	for {
		event, err := stream.Next()
		if err != nil {
			return false
		}
		if g.isLoss(event) {
			return true
		}
		if _, ends := event.(binlog.End); ends {
			g.at = stream.At
		}
	}
}

func (g *glance) isLoss(event binlog.Event) bool {
	switch e := event.(type) {
	case *binlog.Start:
		clear(g.mapped)
		g.deleted = 0
	case *binlog.Query:
		q := g.parse(*e)
		return q.ours && (q.kind == queryTruncate || q.kind == queryDefinition)
	case *binlog.TableMap:
		if g.same(e.Database, g.database) {
			g.mapped[e.Table], _ = e.Columns() // without them its rows are not counted
		}
	case *binlog.Rows:
		images := 0
		if e.Action != binlog.Insert {
			_ = e.Each(g.mapped[e.Table], func([][]byte) error { images++; return nil })
		}
		if e.Action == binlog.Delete {
			g.deleted += images
		}
		return g.deleted > 1 || images > 2
	}
	return false
}
