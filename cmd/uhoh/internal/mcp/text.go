package mcp

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"uhoh/cmd/uhoh/internal/app"
	"uhoh/cmd/uhoh/internal/risk"
	"uhoh/cmd/uhoh/internal/summary"
	"uhoh/recovery"
	"uhoh/recovery/phrase"
)

// shown is how many of a plan's files, objects, tables or conflicts are named.
const shown = 30

// text is what a model reads. A tool says its outcome first, so that only details are ever cut.
type text struct {
	strings.Builder
	dropped int
}

// line keeps the user's names and values on one line, so that none can pass for words of uhoh's.
func (t *text) line(format string, args ...any) {
	line := strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp) {
			return ' '
		}
		return r
	}, phrase.Clip(fmt.Sprintf(format, args...), longestLine))
	if t.dropped > 0 || t.Len()+len(line) > longestText {
		t.dropped++
		return
	}
	t.WriteString(strings.TrimRight(line, " ") + "\n")
}

// lines adds a longer text with a prefix on each line, and breaks those that line would cut.
func (t *text) lines(prefix, all string) {
	for line := range strings.Lines(all) {
		for part := range slices.Chunk([]rune(line), longestLine/utf8.UTFMax-len(prefix)) {
			t.line("%s%s", prefix, string(part))
		}
	}
}

func (t *text) finish(n notes) string {
	all := t.String()
	if t.dropped > 0 {
		all += fmt.Sprintf("[Cut: %s. Ask for less, or use the command line.]", phrase.Count(int64(t.dropped), "more line"))
	}
	if n.Error != "" {
		all = "uhoh: " + n.Error + "\nhint: " + n.Hint + "\n" + all
	}
	return strings.TrimSpace(all)
}

func few[T any](t *text, all []T, noun string, tell func(T)) {
	first, more := phrase.First(all, shown)
	for _, item := range first {
		tell(item)
	}
	if more > 0 {
		t.line("  and %s", phrase.Count(int64(more), "more "+noun))
	}
}

func (l *listing[T]) tell(t *text, none string, tell func(T)) {
	if len(l.Items) == 0 {
		t.line("%s", none)
	}
	for _, item := range l.Items {
		tell(item)
	}
	if l.More {
		t.line("Older ones are not listed.")
	}
}

func clock(t time.Time) string { return t.Local().Format(time.DateTime) }

func (t *text) warnings(all []string) {
	few(t, all, "note", func(warning string) { t.line("Note: %s.", warning) })
}

func (t *text) plan(r *app.Recovery) {
	if t.warnings(r.Warnings); len(r.Conflicts) > 0 {
		t.line("Conflicts with later work in %s: %d blocking, %d skipped, %d overwritten", r.Source, r.Blocking, r.Skipped, r.Overwritten)
	}
	few(t, r.Conflicts, "conflict", func(c recovery.Conflict) {
		t.line("  %s: %s", strings.TrimSuffix(c.Object+", row "+c.Row, ", row "), c.Reason)
	})
	if r.Empty() {
		return
	}
	t.line("%s %s:", map[bool]string{true: "Done in", false: "The plan for"}[r.Applied], r.Into)
	for _, deletions := range []bool{true, false} {
		files := slices.DeleteFunc(slices.Clone(r.Files), func(f recovery.FileChange) bool { return (f.Action == recovery.FileDelete) != deletions })
		few(t, files, map[bool]string{true: "deletion", false: "path"}[deletions], func(f recovery.FileChange) {
			t.line("  %s %s %s", f.Action, f.Kind, strings.TrimSuffix(f.Path+": "+f.Note, ": "))
		})
	}
	few(t, r.Objects, "object", func(o recovery.ObjectChange) { t.line("  %s %s %s", o.Action, o.Kind, o.Name) })
	few(t, r.Tables, "table", func(table recovery.TablePreview) {
		if r.Applied {
			t.line("  %s: %s", table.Name, summary.Rows(table.TableCount, "deleted", "updated", "inserted"))
			return
		}
		t.line("  %s: %s", table.Name, summary.Rows(table.TableCount, "to delete", "to update", "to insert"))
		for _, s := range table.Samples[:min(len(table.Samples), 3)] {
			t.sample(s)
		}
	})
}

func (t *text) sample(s recovery.Sample) {
	var parts []string
	for _, v := range s.Values {
		part := v.Column + "=" + *cmp.Or(v.Value, new("NULL"))
		if v.Changes {
			part += " (now " + *cmp.Or(v.Now, new("NULL")) + ")"
		}
		parts = append(parts, part)
	}
	t.line("    %s %s", s.Action, strings.Join(parts, ", "))
}

// outcome opens the text of a tool that changes data. again has the arguments that would apply this very plan.
func (t *text) outcome(applied, empty bool, blocking int64, in consent, again, done string) {
	switch {
	case blocking > 0:
	case empty:
		t.line("Nothing to do: all that this call can bring back is already as it was.")
	case applied:
		t.line("Done and verified. %s", done)
	case !in.applies():
		t.line("This is a preview, and nothing was changed. To do it, call again with %s.", strings.TrimPrefix(again+", confirm: true and no dry_run", ", "))
	}
}

func (t *text) recovery(r *app.Recovery, in consent, again string) {
	t.outcome(r.Applied, r.Empty(), r.Blocking, in, again, fmt.Sprintf("recover with event_id %d takes this back.", r.RecoveryID))
	if e := r.Event; e != nil {
		t.line("Event %d, %s in %s at %s: %s", e.ID, e.Type, e.Source, clock(e.Time), e.Summary)
	}
	if r.Event == nil || !r.Event.Exact {
		t.line("The saved data is exact as of %s.", clock(r.ExactAsOf))
	}
	for _, s := range r.Siblings {
		t.line("Event %d was seen at the same moment and is not reversed by this: %s.", s.ID, s.Summary)
	}
	for _, e := range r.StillLost {
		t.line("Event %d is another loss of that time, and is not recovered yet: %s.", e.ID, e.Summary)
	}
	t.plan(r)
}

func (t *text) effect(e risk.Effect, doubt string) {
	t.line("  %s", strings.TrimSuffix(e.Summary+"; "+doubt, "; "))
	t.line("    compensation, only if the user asks: %s", cmp.Or(e.Compensation, "none"))
	if e.Note != "" {
		t.line("    (%s)", e.Note)
	}
}

func (t *text) effects(all []app.Effect) {
	if len(all) > 0 {
		t.line("These have left the machine, and no undo takes them back. Tell the user:")
	}
	few(t, all, "effect", func(e app.Effect) {
		e.Summary = e.Operation + ": " + e.Summary
		t.effect(e.Effect, e.Doubt)
	})
}
