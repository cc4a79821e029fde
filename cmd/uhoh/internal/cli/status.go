package cli

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"uhoh/cmd/uhoh/internal/app"
	"uhoh/cmd/uhoh/internal/control"
	"uhoh/dbguard"
)

type daemonStatus struct {
	Running bool      `json:"running"`
	PID     int       `json:"pid,omitempty"`
	Started time.Time `json:"started,omitzero"`
	// Error says that it is there but does not answer.
	Error string `json:"error,omitempty"`
}

type overview struct {
	Dir       string               `json:"data_directory"`
	Daemon    daemonStatus         `json:"daemon"`
	Databases []app.DatabaseStatus `json:"databases"`
}

// survey asks the daemon, and looks for itself at whatever the daemon is not watching.
func (c *cli) survey(ctx context.Context, a *app.App, name string) (o overview, err error) {
	live, err := control.Call(ctx, c.dir, control.Ask)
	o.Dir, o.Daemon = c.dir, daemonStatus{Running: err == nil, PID: live.PID, Started: live.Started}
	if err != nil && !errors.Is(err, control.ErrNotRunning) {
		// A daemon that hangs may hold the locks that a look would wait for.
		o.Daemon.Error = err.Error()
		databases, _ := a.List(false)
		for _, db := range databases {
			live.Guards = append(live.Guards, control.Guard{Name: db.Name})
		}
	}
	var watched []string
	for _, g := range live.Guards {
		watched = append(watched, g.Name)
	}
	o.Databases, err = a.Status(ctx, name, watched)
	for i := range o.Databases {
		db := &o.Databases[i]
		if j := slices.Index(watched, db.Name); j >= 0 {
			g := live.Guards[j]
			if db.Confirm(g.Current); g.Error != "" && db.State != app.Unreachable && !db.CurrentAsOf.After(g.Since) {
				db.State, db.Since, db.Error = app.Unreachable, g.Since, g.Error
			}
		}
	}
	return o, err
}

func (c *cli) statusCommand() *cobra.Command {
	return c.command("status", "Show the daemon, and what is and is not protected", 0, 0, func(ctx context.Context, a *app.App, _ []string) error {
		o, err := c.survey(ctx, a, "")
		if err != nil {
			return err
		}
		return c.report(o, func() { c.printOverview(o) })
	})
}

func (c *cli) dbStatusCommand() *cobra.Command {
	return c.command("status [name]", "Show what is and is not protected", 0, 1, func(ctx context.Context, a *app.App, args []string) error {
		o, err := c.survey(ctx, a, optional(args, 0))
		if err != nil {
			return err
		}
		return c.report(o.Databases, func() { c.printOverview(o) })
	})
}

func (c *cli) printOverview(o overview) {
	switch d := o.Daemon; {
	case d.Running:
		c.line("Daemon: running since %s (pid %d)", clock(d.Started), d.PID)
	case d.Error != "":
		c.paint(red, "Daemon: not answering, so nothing is being watched. `uhoh restart` replaces it.")
	default:
		c.paint(yellow, "Daemon: stopped. Changes are only seen when you run a uhoh command; `uhoh start` watches all the time.")
	}
	c.line("Data:   %s", o.Dir)
	for _, db := range o.Databases {
		c.line("")
		c.paint(bold, "%s  %s (%s, %s mode)", db.Name, db.Location, place(db.Local), db.Mode)
		c.printCondition(db.Database)
		if !db.Coverage.Missing {
			c.printCoverage(db.Coverage, true)
		}
	}
	if len(o.Databases) == 0 {
		c.line(noDatabases)
	}
}

func (c *cli) printCondition(db app.Database) {
	lag := time.Duration(db.LagSeconds * float64(time.Second)).Round(100 * time.Millisecond)
	switch db.State {
	case app.Guarded:
		c.paint(green, "  Guarded, lag %s. Last full baseline %s.", lag, clock(db.Baseline))
	case app.Unreachable:
		c.paint(red, "  Unreachable since %s, lag %s: %s", clock(db.Since), lag, db.Error)
	case app.Missing:
		c.paint(red, "  The database does not exist any more. `uhoh db events %s` shows the way back.", word(db.Name))
	case app.Disabled:
		c.paint(yellow, "  Not guarded: db_guard.enabled is false. Captured up to %s.", clock(db.CurrentAsOf))
	case app.Removed:
		c.paint(yellow, "  No longer guarded. Captured up to %s.", clock(db.CurrentAsOf))
	}
}

func place(local bool) string {
	if local {
		return "local"
	}
	return "remote"
}

// printCoverage lists everything that is not protected, however much that is.
func (c *cli) printCoverage(coverage dbguard.Coverage, rowsKnown bool) {
	parts := []string{app.Count(int64(coverage.Tables), "table")}
	if rowsKnown {
		parts[0] += " with " + app.Count(coverage.Rows, "row")
	}
	for _, o := range coverage.Objects {
		parts = append(parts, app.Count(int64(o.Count), o.Kind))
	}
	if coverage.Server != "" {
		c.line("  Server: %s", coverage.Server)
	}
	c.line("  Protected: %s", strings.Join(parts, ", "))
	for _, u := range coverage.Unprotected {
		c.paint(yellow, "  Unprotected: %s", strings.TrimPrefix(u.Object+": ", ": ")+u.Reason)
	}
}
