package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"uhoh/cmd/uhoh/internal/app"
	"uhoh/recovery/phrase"
)

func (c *cli) blameCommand() *cobra.Command {
	return c.command("blame <path>", "List the events that changed a file or folder, newest first", 1, 1, func(ctx context.Context, a *app.App, args []string) error {
		links, err := a.Blame(ctx, c.place, args[0])
		if err != nil {
			return err
		}
		return c.report(links, func() {
			for _, l := range links {
				c.printLink("", l)
			}
			if len(links) == 0 {
				c.line("No event that is still kept changed it. `uhoh log %s` goes by the snapshots.", phrase.Word(args[0]))
			}
		})
	})
}

var relations = map[app.Relation]string{app.BuiltOn: "built on", app.Reverses: "reverses", app.Alongside: "alongside",
	app.FollowedBy: "followed by", app.UndoneBy: "undone by"}

func (c *cli) traceCommand() *cobra.Command {
	return c.command("trace <event-id>", "Follow an event to those that led to it, and those that came of it", 1, 1, func(ctx context.Context, a *app.App, args []string) error {
		t, err := a.Trace(ctx, c.place, args[0])
		if err != nil {
			return err
		}
		return c.report(t, func() {
			c.printLink("", t.Event)
			for _, l := range t.Links {
				c.line("")
				c.printLink(relations[l.Relation]+" ", l)
			}
			if len(t.Links) == 0 {
				c.line("No other event bears on it.")
			}
		})
	})
}

func (c *cli) printLink(relation string, l app.Link) {
	c.paint(bold, "%sevent %d, %s in %s at %s%s", relation, l.ID, l.Type, l.Source, clock(l.Time), standing(l.Event))
	c.line("  %s", l.Summary)
	if l.SourceKind != app.Filesystem {
		return
	}
	var subjects []string
	for _, s := range l.Subjects {
		subjects = append(subjects, fmt.Sprint(s.Status, " ", s.Name))
	}
	if len(subjects) > 0 {
		c.line("  here: %s", strings.Join(subjects, ", "))
	}
	where := "snapshot " + l.Snapshot
	if l.Trigger != "" {
		where += strings.TrimRight(", taken by "+l.Trigger+" "+quoted(l.Message, ""), " ")
	}
	if l.GitCommit != "" {
		where += strings.TrimRight(fmt.Sprintf(", with git at %.10s %s", l.GitCommit, l.GitBranch), " ")
	}
	if l.Snapshot != "" {
		c.line("  %s", where)
	}
}
