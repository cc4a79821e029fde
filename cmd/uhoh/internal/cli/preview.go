package cli

import (
	"cmp"
	"fmt"
	"strings"

	"uhoh/cmd/uhoh/internal/app"
	"uhoh/cmd/uhoh/internal/summary"
	"uhoh/recovery"
	"uhoh/recovery/phrase"
)

// A preview lists this many of each; --json has more.
const (
	objectsShown   = 30
	conflictsShown = 20
	sampledTables  = 10
	lineWidth      = 160
)

func (c *cli) printPreview(r *app.Recovery) {
	if e := r.Event; e != nil {
		c.paint(bold, "Event %d, %s in %s at %s", e.ID, e.Type, e.Source, clock(e.Time))
		c.line("%s", e.Summary)
		c.printOrigin("", e.Origin)
	} else if r.Snapshot != "" {
		c.paint(bold, "Restore of %s to snapshot %s", r.Source, r.Snapshot)
	} else {
		c.paint(bold, "Restore of %s", r.Source)
	}
	if r.Event != nil && r.Event.Exact {
		c.line("The saved data is exact to the last commit before it.")
	} else {
		c.line("The saved data is exact as of %s.", clock(r.ExactAsOf))
	}
	c.printPlan(r)
	if len(r.Warnings)+len(r.Siblings)+len(r.StillLost) > 0 {
		c.line("")
	}
	c.printWarnings(r.Warnings)
	for _, s := range r.Siblings {
		c.line("Event %d was seen at the same moment and is not reversed by this: %s.", s.ID, s.Summary)
	}
	for _, e := range r.StillLost {
		c.paint(yellow, "Event %d is another loss of that time, and is not recovered yet: %s.", e.ID, e.Summary)
	}
}

func (c *cli) printPlan(r *app.Recovery) {
	if !r.Empty() {
		c.line("")
		c.paint(bold, "%s %s:", map[bool]string{true: "Done in", false: "The plan for"}[r.Applied], r.Into)
		c.printFiles(r.Files, r.Applied)
		c.printObjects(r.Objects)
		for _, t := range r.Tables {
			c.printRows(t, r.Applied, len(r.Tables) <= sampledTables)
		}
	}
	c.printConflicts(&r.Preview)
}

func (c *cli) printWarnings(warnings []string) {
	for _, warning := range warnings {
		c.paint(yellow, "Note: %s.", warning)
	}
}

func (c *cli) printObjects(objects []recovery.ObjectChange) {
	printFirst(c.terminal, objects, objectsShown, plain, "object", func(o recovery.ObjectChange) {
		c.paint(map[recovery.Action]colour{recovery.Drop: red}[o.Action], "  %s", strings.TrimSpace(fmt.Sprint(o.Action, " ", o.Kind, " ", o.Name)))
	})
}

func (c *cli) printRows(t recovery.TablePreview, applied, withSamples bool) {
	if applied {
		c.line("  %s: %s", t.Name, summary.Rows(t.TableCount, "deleted", "updated", "inserted"))
		return
	}
	c.line("  %s: %s", t.Name, summary.Rows(t.TableCount, "to delete", "to update", "to insert"))
	for i, s := range t.Samples {
		if i > 0 && !withSamples {
			break
		}
		parts := make([]string, len(s.Values))
		for i, v := range s.Values {
			if parts[i] = v.Column + "=" + valueText(v.Value); v.Changes {
				parts[i] += " (now " + valueText(v.Now) + ")"
			}
		}
		text := shorten(strings.Join(parts, ", "), lineWidth)
		c.line("      %s %s", map[string]string{"insert": "+", "update": "~", "delete": "-"}[s.Action], text)
	}
}

func valueText(value *string) string {
	if value == nil {
		return "NULL"
	}
	return cmp.Or(*value, "''")
}

func (c *cli) printConflicts(p *recovery.Preview) {
	for _, kind := range []struct {
		outcome recovery.Outcome
		count   int64
		fate    string
		tint    colour
	}{
		{recovery.Blocks, p.Blocking, "with later work", red},
		{recovery.Skipped, p.Skipped, "skipped, keeping the later work", yellow},
		{recovery.Overwritten, p.Overwritten, "overwritten, after saving the later work", yellow},
	} {
		if kind.count == 0 {
			continue
		}
		c.line("")
		c.paint(kind.tint, "%s %s:", phrase.Count(kind.count, "conflict"), kind.fate)
		shown := int64(0)
		for _, conflict := range p.Conflicts {
			if conflict.Outcome == kind.outcome && shown < conflictsShown {
				c.line("  %s: %s", strings.TrimSuffix(conflict.Object+", row "+conflict.Row, ", row "), conflict.Reason)
				shown++
			}
		}
		if kind.count > shown {
			c.line("  and %s", phrase.Count(kind.count-shown, "more conflict"))
		}
	}
}

func (c *cli) printOutcome(r *app.Recovery, keyPath string) {
	if r.Blocking > 0 {
		return
	}
	c.line("")
	switch {
	case r.Applied:
		c.paint(green, "Recovered and verified. This is event %d; `uhoh recover %[1]d --apply` takes it back.", r.RecoveryID)
	case r.Encrypted:
		c.line("Wrote %s, encrypted. Nothing was changed. Read it with:", r.Exported)
		c.line("  age -d -i %s %s", phrase.Word(cmp.Or(keyPath, "<a file with your key>")), phrase.Word(r.Exported))
	case r.Exported != "":
		c.line("Wrote %s. It holds rows in plain text. Nothing was changed.", r.Exported)
	case r.Empty() && r.Skipped+int64(len(r.Warnings)) > 0:
		c.line("Nothing to do, apart from what is noted above.")
	case r.Empty():
		c.line("Nothing to do: all that was asked for is already as it was.")
	case r.Snapshot != "":
		c.line("Nothing was changed. To do it, run this again as `uhoh restore %s`, with the same paths and options.", r.Snapshot)
	case r.Event != nil:
		c.line("Nothing was changed. To do it, run this again as `uhoh recover %d --apply`, with the same options.", r.Event.ID)
	default:
		c.line("Nothing was changed. To do it, run this again with --apply.")
	}
}
