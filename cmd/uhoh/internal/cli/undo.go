package cli

import (
	"context"
	"errors"
	"math"
	"strings"

	"github.com/spf13/cobra"

	"uhoh/cmd/uhoh/internal/app"
	"uhoh/recovery"
	"uhoh/recovery/phrase"
)

// reversal is an undo, a redo or a rewind. Run again after a question, it gets its first result.
type reversal func(ctx context.Context, a *app.App, args []string, o app.ReversalOptions, first *app.Reversal) (*app.Reversal, error)

// reversalCommand makes one that applies unless told --dry-run, or with previews set only if told --apply.
func (c *cli) reversalCommand(use, summary string, least, most int, previews bool, run reversal) *cobra.Command {
	var o app.ReversalOptions
	var policy string
	var otherwise bool
	cmd := c.command(use, summary, least, most, func(ctx context.Context, a *app.App, args []string) (err error) {
		if len(args) > 0 && args[0] == "" {
			return usage("the id is empty") // an unset shell variable must not mean the latest
		}
		if o.OnConflict, err = recovery.ParsePolicy(policy); err != nil {
			return err
		}
		o.Apply = previews == otherwise
		return c.reverse(ctx, a, args, o, run)
	})
	flags := cmd.Flags()
	if previews {
		flags.BoolVar(&otherwise, "apply", false, applyUsage)
	} else {
		flags.BoolVar(&otherwise, "dry-run", false, dryRunUsage)
	}
	flags.StringVar(&policy, "on-conflict", "", conflictUsage)
	flags.BoolVarP(&o.Yes, "yes", "y", false, "do not ask before changing a remote database")
	flags.BoolVar(&o.Git, "git", false, gitUsage)
	return cmd
}

func (c *cli) reverse(ctx context.Context, a *app.App, args []string, o app.ReversalOptions, run reversal) error {
	r, err := run(ctx, a, args, o, nil)
	if r != nil && errors.Is(err, recovery.ErrRefused) && !c.json {
		if c.printReversal(r); !c.confirm(ctx, strings.Join(r.Remote, ", ")+" is remote, so these changes may be other people's. Take them back?") {
			return err
		}
		o.Yes = true
		r, err = run(ctx, a, args, o, r)
	}
	if r == nil {
		return err
	}
	return errors.Join(err, c.report(r, func() {
		if c.printReversal(r); err == nil {
			c.printReversalOutcome(r)
		}
	}))
}

func undo(place *app.Place) reversal {
	return func(ctx context.Context, a *app.App, args []string, o app.ReversalOptions, first *app.Reversal) (*app.Reversal, error) {
		if first != nil && len(first.Cascade) == 0 {
			return a.Undo(ctx, *place, first.Operation.ID, o)
		}
		return a.Undo(ctx, *place, optional(args, 0), o)
	}
}

func (c *cli) undoCommand() *cobra.Command {
	cmd := c.reversalCommand("undo [operation]", "Take back an agent's last turn, in files and databases together", 0, 1, false, undo(&c.place))
	cmd.Long = `Take back the latest operation that changed something: an agent's turn, a mark or an exec.

Work done since stays, and a conflict with it, in the folder or in any database, changes nothing.
Run again, it goes one operation further back; redo takes it back. For a loss that happened
in no operation, use ` + "`uhoh recover latest`" + `.`
	return alias("revert", cmd)
}

func (c *cli) redoCommand() *cobra.Command {
	return c.reversalCommand("redo", "Take back the last undo or rewind", 0, 0, false,
		func(ctx context.Context, a *app.App, _ []string, o app.ReversalOptions, _ *app.Reversal) (*app.Reversal, error) {
			return a.Redo(ctx, c.place, o)
		})
}

func (c *cli) rewindCommand() *cobra.Command {
	cmd := c.reversalCommand("rewind <checkpoint> [paths...]", "Return the folder and the databases to a checkpoint", 1, math.MaxInt, true,
		func(ctx context.Context, a *app.App, args []string, o app.ReversalOptions, first *app.Reversal) (*app.Reversal, error) {
			if first != nil {
				args[0] = first.Operation.ID
			}
			return a.Rewind(ctx, c.place, args[0], args[1:], o)
		})
	cmd.Long = cmd.Short + `, given by its id or label, or as latest.

Unlike undo, this also takes back the work done since. That work is saved first,
and redo brings it back. With paths, only those are returned.`
	return cmd
}

func (c *cli) agentUndoCommand() *cobra.Command {
	var cascade bool
	cmd := c.reversalCommand("undo <event-id>", "Take back the one tool call that an event belongs to", 1, 1, false,
		func(ctx context.Context, a *app.App, args []string, o app.ReversalOptions, first *app.Reversal) (*app.Reversal, error) {
			if first != nil {
				args[0] = first.Operation.ID
			}
			return a.UndoAction(ctx, c.place, args[0], cascade, o)
		})
	cmd.Flags().BoolVar(&cascade, "cascade", false, "also the later calls that built on it")
	return cmd
}

func (c *cli) printReversal(r *app.Reversal) {
	switch o := r.Operation; r.Kind {
	case app.KindRewind:
		c.paint(bold, "Rewind to checkpoint %s of %s %s", o.Checkpoint, clock(o.Started), quoted(shorten(o.Title(), lineWidth/2), ""))
	case app.KindRedo:
		c.paint(bold, "Redo: taking back %s, the %s", o.ID, o.Summary)
	default:
		c.paint(bold, "Undo of %s", headline(o))
		c.line("%s", o.Summary)
	}
	for _, later := range r.Cascade {
		c.line("and of %s: %s", headline(later), later.Summary)
	}
	for _, source := range r.Sources {
		c.printPlan(source)
		c.printWarnings(source.Warnings)
	}
	if len(r.Warnings) > 0 {
		c.line("")
	}
	c.printWarnings(r.Warnings)
	c.printEffects(r.Effects, "These have left the machine, and stand:")
}

func (c *cli) printReversalOutcome(r *app.Reversal) {
	written, noted, again := false, false, "without --dry-run"
	for _, source := range r.Sources {
		written, noted = written || !source.Empty(), noted || len(source.Warnings) > 0
	}
	if r.Kind == app.KindUndo && len(r.Cascade) == 0 {
		again = "as `uhoh undo " + r.Operation.ID + "`, with the same options"
	} else if r.Kind == app.KindRewind {
		again = "with --apply"
	}
	c.line("")
	switch {
	case !written && noted:
		c.line("Nothing to do, apart from what is noted above.")
	case !written:
		c.line("Nothing to do: all that can be taken back is already as it was.")
	case !r.Applied:
		c.line("Nothing was changed. To do it, run this again %s.", again)
	case r.Kind == app.KindRedo:
		c.paint(green, "Redone and verified.")
	default:
		c.paint(green, "%s and verified. `uhoh redo` takes this back.", map[app.Kind]string{app.KindUndo: "Undone", app.KindRewind: "Rewound"}[r.Kind])
	}
	if r.Applied {
		c.noteStranded()
	}
}

func (c *cli) noteStranded() {
	if c.place.Dir == workingDir() && strandedFrom(c.place.Dir) {
		c.paint(yellow, "Your shell is still in the deleted folder, which looks empty. Run: cd %s", phrase.Word(c.place.Dir))
	}
}
