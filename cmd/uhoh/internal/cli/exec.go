package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strconv"

	"github.com/spf13/cobra"

	"uhoh/cmd/uhoh/internal/app"
	"uhoh/cmd/uhoh/internal/child"
	"uhoh/cmd/uhoh/internal/risk"
	"uhoh/recovery"
)

// keptOutput is how much of a command's output is stored.
const keptOutput = 1 << 20

// exitStatus is a child's exit code, to be passed on without a word.
type exitStatus int

func (e exitStatus) Error() string { return fmt.Sprint("exit status ", int(e)) }

func (c *cli) execCommand() *cobra.Command {
	var command app.Command
	var allowed string
	var tied []string
	cmd := c.judging("exec", "Run a command between two checkpoints, so that undo can take it back", func(ctx context.Context, a *app.App, call risk.Call) (err error) {
		if command.Allow, err = allowance(allowed); err != nil {
			return err
		}
		for _, text := range tied {
			id, err := strconv.ParseInt(text, 10, 64)
			if err != nil {
				return recovery.WithHint(usage("--db-snapshot takes a snapshot's number, and not %q", text), "`uhoh db events` lists them as db_snapshot")
			}
			command.DBSnapshots = append(command.DBSnapshots, id)
		}
		command.Kind, command.Call = app.KindExec, call
		return c.runOperation(ctx, a, command, func(p *child.Program, _ app.Operation) { p.Keep = keptOutput })
	})
	cmd.Example = "  uhoh exec --intent 'reset the schema' -- npx prisma migrate reset\n  uhoh exec --allow-risk R4 -- git push"
	cmd.Flags().StringVar(&command.Intent, "intent", "", "what it is for, in a few `words`")
	cmd.Flags().StringVar(&allowed, "allow-risk", "", "allow up to this `class`, in place of the policy")
	cmd.Flags().StringSliceVar(&tied, "db-snapshot", nil, "have undo cover the rows of the db snapshot with this `id` too")
	return cmd
}

// runOperation leaves standard output to the command, unless JSON is wanted there.
func (c *cli) runOperation(ctx context.Context, a *app.App, command app.Command, prepare func(*child.Program, app.Operation)) error {
	var program child.Program
	if program.Argv = command.Call.Argv; program.Argv == nil {
		program.Argv = child.Shell(command.Call.Command)
	}
	program.Dir, program.Stdin, program.Stdout, program.Stderr = command.Call.Dir, os.Stdin, os.Stdout, os.Stderr
	if c.json {
		program.Stdout = os.Stderr
	}
	command.Run = func(o app.Operation) (int, []byte) {
		prepare(&program, o)
		c.clearProgress()
		result, err := child.Run(program)
		if err != nil {
			c.complain("uhoh: " + err.Error())
		}
		return result.ExitCode, result.Output
	}
	o, err := a.Exec(ctx, c.place, command)
	switch {
	case o == nil:
		return err
	case err != nil:
		c.complain(fmt.Sprintf("uhoh: the end of %s was not recorded: %v. `uhoh undo %[1]s` still goes by its first checkpoint.", o.ID, err))
	case c.json:
		if err := c.printJSON(o); err != nil {
			return err
		}
	default:
		c.complain(lossLine(*o))
		for _, e := range o.Effects {
			c.complain("uhoh: left this machine: " + e.Summary + "; compensation: " + cmp.Or(e.Compensation, "none"))
		}
	}
	if *o.ExitCode != 0 {
		return exitStatus(*o.ExitCode)
	}
	return nil
}

func lossLine(o app.Operation) string {
	undo := "uhoh undo"
	if o.NeedsGit {
		undo = o.UndoCommand()
	}
	if lost := app.SummarizeChanges(o.Changes, true); lost != "" {
		return fmt.Sprintf("uhoh: %s lost data (%s). `%s` takes it back.", o.ID, lost, undo)
	}
	if o.Unread != nil {
		return fmt.Sprintf("uhoh: it is not known yet what %s lost (%s). `%s` takes it back once that can be read.", o.ID, o.Summary, undo)
	}
	if len(o.Changes) > 0 { // an edit overwrites, so "lost nothing" would promise too much
		return fmt.Sprintf("uhoh: %s deleted nothing (%s). `%s` takes it back.", o.ID, o.Summary, undo)
	}
	return fmt.Sprintf("uhoh: %s lost nothing (%s).", o.ID, o.Summary)
}
