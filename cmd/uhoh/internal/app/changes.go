package app

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"uhoh/cmd/uhoh/internal/summary"
	"uhoh/filesnap"
	"uhoh/recovery"
	"uhoh/recovery/phrase"
)

// pathsNamed is how many paths a Change lists.
const pathsNamed = 20

// Change is what an operation did to one source.
type Change struct {
	Source     string                  `json:"source"`
	SourceKind string                  `json:"source_kind"`
	Summary    string                  `json:"summary"`
	Tables     []recovery.TableCount   `json:"tables,omitempty"`
	Objects    []recovery.ObjectChange `json:"objects,omitempty"`
	Files      recovery.FileCount      `json:"files,omitzero"`
	// Lost says that something is gone or that an alert was raised, as opposed to an ordinary edit.
	Lost   bool    `json:"lost"`
	Events []int64 `json:"events"`
}

// changes describes some spans, the folder first, whether or not they have been undone since.
func (b *logbook) changes(h filesnap.History, spans []recovery.Span) []Change {
	bySource := map[int64][]recovery.Event{}
	for _, e := range b.eventsIn(spans) {
		if !e.Artifact.IsZero() || e.Type == recovery.Snapshot && e.Note != "" {
			bySource[e.SourceID] = append(bySource[e.SourceID], e)
		}
	}
	changes := []Change{}
	for _, id := range b.inOrder(slices.Collect(maps.Keys(bySource))) {
		c := Change{Source: b.sources[id].Name, SourceKind: kindOf(b.sources[id])}
		var sum recovery.Description
		var notes []string
		for _, e := range bySource[id] {
			sum.Add(e.Description)
			c.Events, c.Lost = append(c.Events, e.ID), c.Lost || e.Severity != recovery.Info || e.Artifact.IsZero() || e.DeletedRefs > 0
			if e.Type == recovery.DropDatabase {
				sum.Type = e.Type
			}
			if e.Note != "" && !slices.Contains(notes, e.Note) {
				notes = append(notes, e.Note)
			}
		}
		if id == b.at.ID {
			// Once its snapshots have expired, the events' own counts have to do.
			stretches := b.stretches(spans, b.isRecovery)[id]
			if fates, err := fatesOf(h, stretches); err == nil {
				// A database that went without having moved has raised an alert.
				if moved := dropMoves(h, stretches, fates, !c.Lost); moved > 0 && notes == nil {
					notes = []string{phrase.Count(moved, "file") + " moved"}
				}
				sum.Files = countFiles(fates)
			}
		}
		sum.Note = strings.Join(summary.Abridge(notes, "more note"), "; ")
		c.Tables, c.Objects, c.Files, c.Summary = sum.Tables, sum.Objects, sum.Files, summary.Of(sum)
		c.Lost = c.Lost || c.Files.Deleted > 0 || slices.ContainsFunc(c.Tables, func(t recovery.TableCount) bool { return t.Deleted > 0 }) ||
			slices.ContainsFunc(c.Objects, func(o recovery.ObjectChange) bool { return o.Action == recovery.Drop })
		if c.Summary != "" {
			changes = append(changes, c)
		}
	}
	return changes
}

// inOrder sorts the ids of sources, the folder first.
func (b *logbook) inOrder(sources []int64) []int64 {
	rank := func(id int64) int64 { return map[bool]int64{false: id}[id == b.at.ID] }
	slices.SortFunc(sources, func(x, y int64) int { return cmp.Compare(rank(x), rank(y)) })
	return sources
}

// fatesOf returns what became of each path over the stretches of a folder, taken together.
func fatesOf(h filesnap.History, stretches []recovery.Stretch) (map[string]filesnap.Status, error) {
	fates := map[string]filesnap.Status{}
	for _, s := range stretches {
		changes, err := h.Diff(s.Before.Ref, s.After.Ref, s.Paths...)
		if err != nil {
			return nil, err
		}
		for _, c := range changes {
			_, database := cmp.Or(c.After, c.Before).Database()
			switch was := fates[c.Path]; {
			case database && c.Status == filesnap.Modified, was == filesnap.Added && c.Status != filesnap.Deleted:
			case was == filesnap.Added:
				delete(fates, c.Path)
			case was == filesnap.Deleted:
				fates[c.Path] = filesnap.Modified
			default:
				fates[c.Path] = c.Status
			}
		}
	}
	return fates, nil
}

// dropMoves takes out of fates what has only moved, and counts that.
func dropMoves(h filesnap.History, stretches []recovery.Stretch, fates map[string]filesnap.Status, databases bool) (moved int64) {
	if count := countFiles(fates); count.Deleted == 0 || count.Added == 0 {
		return 0
	}
	for _, s := range stretches {
		changes, _ := h.Diff(s.Before.Ref, s.After.Ref, s.Paths...) // fatesOf has read the same
		for from, to := range filesnap.Moves(changes, databases) {
			if fates[from] == filesnap.Deleted && fates[to] == filesnap.Added {
				delete(fates, from)
				delete(fates, to)
				moved++
			}
		}
	}
	return moved
}

// countFiles names what was deleted first.
func countFiles(fates map[string]filesnap.Status) (count recovery.FileCount) {
	var deleted, others []string
	for _, path := range slices.Sorted(maps.Keys(fates)) {
		switch name := filesnap.Printable(cmp.Or(path, ".")); fates[path] {
		case filesnap.Added:
			count.Added, others = count.Added+1, append(others, name)
		case filesnap.Modified:
			count.Modified, others = count.Modified+1, append(others, name)
		default:
			count.Deleted, deleted = count.Deleted+1, append(deleted, name)
		}
	}
	count.Paths = append(deleted, others...)[:min(len(fates), pathsNamed)]
	return count
}

// summarizeOperation does not say that nothing changed where that is not known.
func summarizeOperation(changes []Change, unread []string) string {
	line := SummarizeChanges(changes, false)
	if len(unread) > 0 {
		line = strings.TrimPrefix(line+"; "+strings.Join(unread, ", ")+" could not be read afterwards", "; ")
	}
	return cmp.Or(line, "nothing changed")
}

// SummarizeChanges puts changes in one line, or with lost set only the losses among them.
func SummarizeChanges(changes []Change, lost bool) string {
	var parts []string
	for _, c := range changes {
		switch {
		case lost && !c.Lost:
		case c.SourceKind == Filesystem:
			parts = append(parts, c.Summary)
		default:
			parts = append(parts, "in "+c.Source+", "+c.Summary)
		}
	}
	return strings.Join(parts, "; ")
}
