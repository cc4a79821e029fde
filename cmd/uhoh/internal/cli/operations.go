package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"uhoh/cmd/uhoh/internal/app"
	"uhoh/recovery/phrase"
)

const callsUsage = "also list each tool call of an agent's turn"

func (c *cli) markCommand() *cobra.Command {
	return alias("begin", c.command("mark <label>", "Take a checkpoint, and open an operation that undo can take back", 1, 1, func(ctx context.Context, a *app.App, args []string) error {
		m, err := a.Mark(ctx, c.place, args[0])
		if err != nil {
			return err
		}
		return c.report(m, func() {
			if m.Closed != nil {
				c.printClosed(*m.Closed)
			}
			c.line("Opened %s %q, at checkpoint %s. `uhoh finish` closes it, and `uhoh undo` takes it back.", m.ID, m.Label, m.Checkpoint)
		})
	}))
}

func (c *cli) printClosed(o app.Operation) { c.line("Closed %s %q: %s.", o.ID, o.Label, o.Summary) }

func (c *cli) finishCommand() *cobra.Command {
	return c.command("finish", "Close the operation that mark opened", 0, 0, func(ctx context.Context, a *app.App, _ []string) error {
		o, err := a.Finish(ctx, c.place)
		if err != nil {
			return err
		}
		return c.report(o, func() { c.printClosed(*o) })
	})
}

func (c *cli) operationsCommand() *cobra.Command {
	var calls bool
	var limit limitFlag
	cmd := c.command("operations", "List agents' turns, marks and commands, with what each changed", 0, 0, func(ctx context.Context, a *app.App, _ []string) error {
		list, err := a.Operations(ctx, c.place, calls, limit.or(c.json))
		if err != nil {
			return err
		}
		return c.report(list, func() {
			if len(list) == 0 {
				c.line("No operations. `uhoh agent install`, `uhoh mark` and `uhoh exec` record them.")
				return
			}
			c.printOperations(list)
			c.noteLimit(len(list), limit.or(false))
		})
	})
	limit.register(cmd)
	cmd.Flags().BoolVar(&calls, "calls", false, callsUsage)
	return cmd
}

func (c *cli) printOperations(list []app.Operation) {
	rows := []row{{bold, []string{"ID", "STARTED", "KIND", "WHAT", "CHANGES"}}}
	for _, o := range list {
		tint := plain
		if !o.Undone && app.SummarizeChanges(o.Changes, true) != "" {
			tint = yellow
		}
		rows = append(rows, row{tint, []string{o.ID, clock(o.Started), kindOf(o), shorten(o.Title(), 48), o.Summary + stateOf(o)}})
	}
	c.table(rows)
}

func kindOf(o app.Operation) string { return strings.TrimSpace(o.Agent + " " + string(o.Kind)) }

func stateOf(o app.Operation) (text string) {
	if len(o.Effects) > 0 {
		text = "; " + phrase.Count(int64(len(o.Effects)), "effect")
	}
	switch {
	case o.Denied:
		return text + " [denied]"
	case o.Undone && len(o.Effects) > 0:
		return text + " [undone, but effects stand]"
	case o.Undone:
		return text + " [undone]"
	case o.Open:
		return text + " [open]"
	}
	return text
}

// headline names an operation in a sentence.
func headline(o app.Operation) string {
	return strings.TrimSpace(fmt.Sprintf("%s, the %s of %s %s", o.ID, kindOf(o), clock(o.Started), quoted(shorten(o.Title(), lineWidth/2), "")))
}

func (c *cli) showOperation(ctx context.Context, a *app.App, id string) error {
	o, err := a.ShowOperation(ctx, c.place, id)
	if err != nil {
		return err
	}
	return c.report(o, func() {
		c.paint(bold, "Operation %s%s", headline(o), stateOf(o))
		c.printFacts(o)
		for _, s := range o.DBSnapshots {
			c.line("  Snapshot %d: %s", s.ID, s.Summary())
		}
		for _, change := range o.Changes {
			c.line("  %s  %s (%s %s)", change.Source, change.Summary, map[bool]string{true: "event", false: "events"}[len(change.Events) == 1], someIDs(change.Events))
		}
		if len(o.Changes) == 0 {
			c.line("  %s", o.Summary)
		}
		if len(o.Calls) > 0 {
			c.line("")
			c.printOperations(o.Calls)
		}
		c.printEffects(o.Effects, "Left this machine:")
		if o.Output != "" {
			c.line("")
			c.paint(bold, "Output:")
			c.printText(strings.TrimSuffix(o.Output, "\n") + "\n")
		}
		if len(o.Changes) > 0 && !o.Undone {
			c.line("")
			c.line("`%s --dry-run` shows what taking it back would do.", o.UndoCommand())
		}
	})
}

func someIDs(ids []int64) string { return some(strings.Fields(strings.Trim(fmt.Sprint(ids), "[]"))) }

func (c *cli) printFacts(o app.Operation) {
	var class, code, git string
	if o.Class != nil {
		class = o.Class.String() + ": " + o.Reason
	}
	if o.ExitCode != nil {
		code = fmt.Sprint(*o.ExitCode)
	}
	if o.GitBefore+o.GitAfter != "" {
		git = fmt.Sprintf("%.12s before, %.12s after", cmp.Or(o.GitBefore, "none"), cmp.Or(o.GitAfter, "none"))
	}
	for _, fact := range [][2]string{{"turn", o.Turn}, {"prompt", o.Prompt}, {"tool", o.Tool}, {"command", o.Command}, {"input", string(o.Input)},
		{"risk", class}, {"exit code", code}, {"git HEAD", git}} {
		if fact[1] != "" {
			c.line("  %-10s %s", fact[0]+":", fact[1])
		}
	}
	c.line("")
}

func (c *cli) checkpointCommand() *cobra.Command {
	return c.command("checkpoint [label]", "Save the project's folder and databases together, for rewind to return to", 0, 1, func(ctx context.Context, a *app.App, args []string) error {
		point, err := a.TakeCheckpoint(ctx, c.place, optional(args, 0))
		if err != nil {
			return err
		}
		return c.report(point, func() {
			c.line("Checkpoint %s holds %s. `uhoh rewind %[1]s` shows the way back to it.", point.ID, some(append([]string{point.Project}, point.Databases...)))
		})
	})
}

func (c *cli) checkpointsCommand() *cobra.Command {
	var calls bool
	var limit limitFlag
	cmd := c.command("checkpoints", "List the checkpoints that rewind can return to", 0, 0, func(ctx context.Context, a *app.App, _ []string) error {
		list, err := a.Checkpoints(ctx, c.place, calls, limit.or(c.json))
		if err != nil {
			return err
		}
		return c.report(list, func() {
			if len(list) == 0 {
				c.line("No checkpoints. `uhoh checkpoint` takes one.")
				return
			}
			rows := []row{{bold, []string{"ID", "TIME", "TAKEN", "LABEL"}}}
			for _, point := range list {
				taken, tint := "on request", plain
				if point.Operation != "" {
					taken = "before " + string(point.Kind) + " " + point.Operation
				}
				if len(point.Gaps) > 0 {
					taken, tint = taken+", incomplete", yellow
				}
				rows = append(rows, row{tint, []string{point.ID, clock(point.Time), taken, shorten(point.Title, lineWidth/2)}})
			}
			c.table(rows)
			c.noteLimit(len(list), limit.or(false))
		})
	})
	limit.register(cmd)
	cmd.Flags().BoolVar(&calls, "calls", false, callsUsage)
	return alias("generations", cmd)
}
