package cli

import (
	"context"
	"errors"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"uhoh/cmd/uhoh/internal/app"
	"uhoh/recovery"
)

// affectedShown bounds a list that one damaged pack can make very long.
const affectedShown = 20

func (c *cli) ledgerCommand() *cobra.Command {
	return group("ledger", "Work with the ledger of events",
		c.command("verify", "Find events that were edited, removed or cut off", 0, 0, func(_ context.Context, a *app.App, _ []string) error {
			v, err := a.VerifyLedger()
			if err != nil {
				return err
			}
			return errors.Join(verdict("the ledger", v.Problems, "`uhoh doctor` checks whether the stored data is whole"), c.report(v, func() {
				if c.printProblems(v.Problems); len(v.Problems) == 0 {
					c.paint(green, "The ledger is intact: %s.", app.Count(v.Events, "event"))
				}
			}))
		}))
}

func (c *cli) doctorCommand() *cobra.Command {
	return c.command("doctor", "Read and check everything that is stored", 0, 0, func(ctx context.Context, a *app.App, _ []string) error {
		h, err := a.Doctor(ctx)
		if err != nil {
			return err
		}
		hint := "put the damaged files back from a backup if you have one; `uhoh db add` again stores a database afresh"
		return errors.Join(verdict("the data directory", h.Problems, hint), c.report(h, func() {
			c.line("Checked %s, and %s in %s.", app.Count(h.Events, "event"), app.Count(int64(h.Objects), "object"), app.Count(int64(h.Packs), "pack"))
			c.printProblems(h.Problems)
			for _, name := range h.Affected[:min(len(h.Affected), affectedShown)] {
				c.paint(yellow, "Cannot be read in full: %s", name)
			}
			if more := len(h.Affected) - affectedShown; more > 0 {
				c.paint(yellow, "and %d more; --json lists them", more)
			}
			if len(h.Problems) == 0 {
				c.paint(green, "Everything is intact.")
			}
		}))
	})
}

func (c *cli) printProblems(problems []string) {
	for _, problem := range problems {
		c.paint(red, "Problem: %s", problem)
	}
}

func verdict(subject string, problems []string, hint string) error {
	if len(problems) == 0 {
		return nil
	}
	return recovery.WithHint(errors.New(subject+" has "+app.Count(int64(len(problems)), "problem")), hint)
}

func (c *cli) gcCommand() *cobra.Command {
	var grace time.Duration
	cmd := c.command("gc", "Remove history that has expired", 0, 0, func(ctx context.Context, a *app.App, _ []string) error {
		r, err := a.Collect(ctx, grace)
		if err != nil {
			return err
		}
		return c.report(r, func() {
			c.line("%s and %s expired. Freed %s; the store takes %s.", app.Count(int64(r.ExpiredEvents), "event"), app.Count(r.ExpiredStates, "state"),
				humanize.Bytes(uint64(r.FreedBytes)), humanize.Bytes(uint64(r.StoreBytes)))
		})
	})
	cmd.Flags().DurationVar(&grace, "grace", app.Grace, "leave stored files alone that are younger than this")
	return cmd
}
