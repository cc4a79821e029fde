package cli

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"uhoh/cmd/uhoh/internal/app"
)

const modesHelp = `Modes. The last three follow a feed, the engine's own record of its changes:
  auto       the feed where it is usable and safe to install, else snapshot
  snapshot   reads the database and compares, and needs nothing of the database; also spelled schema_polling
  triggers   PostgreSQL: exact to the last commit, at a cost to each write
  binlog     MySQL and MariaDB: exact to the last commit, from the server's row binlog
  wal        SQLite in WAL mode: exact to the last commit while the daemon runs`

func (c *cli) modeCommand() *cobra.Command {
	cmd := c.command("mode <name> <mode>", "Switch how a database's changes are captured, and keep its history", 1, 2, func(ctx context.Context, a *app.App, args []string) error {
		g, err := a.SetMode(ctx, c.place, strings.Join(args[:len(args)-1], ""), args[len(args)-1])
		if err != nil {
			return err
		}
		c.reloadDaemon(ctx)
		return c.report(g, func() { c.printGuarding(g) })
	})
	cmd.Long = cmd.Short + ".\n\n" + modesHelp
	return cmd
}

var modeNotes = map[string]string{
	"snapshot": "Nothing is installed in the database; a row written and lost between two of uhoh's reads is not seen.",
	"triggers": "Every commit is captured, also while no daemon runs. Saturated writes run at about half speed; `uhoh db mode` switches.",
	"binlog":   "Every commit is read from the binlog, for as long as the server keeps it. Nothing is installed in the database. Saturated writes on the same cores lose about 15%.",
	"wal":      "The daemon follows every commit in the WAL. Nothing is installed in the database. Saturated writes on the same cores lose about 15%.",
}

func (c *cli) printGuarding(g app.Guarding) {
	c.paint(bold, "Guarding %s (%s)", g.Name, g.Location)
	c.printCoverage(g.Coverage, true)
	c.line("  Mode: %s. %s", g.Mode, modeNotes[g.Mode])
	if g.Reason != "" {
		c.line("  It has no feed of single commits: %s.", g.Reason)
	}
	if g.Installed != "" {
		c.line("  Installed: %s", g.Installed)
	}
	for _, limit := range g.Limits {
		if !slices.Contains(g.Coverage.FeedLimits, limit) {
			c.paint(yellow, "  Feed: %s", limit)
		}
	}
	if !g.Local {
		c.line("  Treated as remote, and checked once a minute. If it runs on this machine, add it again with --local.")
	}
}
