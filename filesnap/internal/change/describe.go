package change

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"uhoh/filesnap/internal/tree"
	"uhoh/recovery"
)

// named is how many paths an event names.
const named = 5

// Thresholds say when a deletion is an emergency: it must reach both.
type Thresholds struct {
	Share float64
	Files int64
}

// Describe turns the difference between two pictures into events: what was lost,
// and then the rest. With whole set, it is all one.
func Describe(r *tree.Reader, before, after *tree.Entry, t Thresholds, same SameDatabase, whole bool) ([]recovery.Change, error) {
	d, err := Between(r, before, after, nil)
	if err != nil {
		return nil, err
	}
	git, err := readRepositories(r, d.Repositories)
	if err != nil {
		return nil, err
	}
	if whole {
		c := d.change(Everything().Parts...)
		return []recovery.Change{c.withNote(git.notes...)}, nil
	}
	d.findMoves(same)
	var changes []change
	if d.isEmergency(before, t) || git.topLost || before != nil && after == nil {
		// Edits that were made meanwhile must not go back with it.
		wipe := d.change(Deleted, Git)
		wipe.Type, wipe.Severity, wipe.Loss = recovery.EmergencyDelete, recovery.Critical, true
		if after == nil {
			git.notes = []string{"the whole folder is gone"}
		}
		changes = append(changes, wipe, d.change(Edited))
	} else {
		loss := d.change(Deleted, Edited, Git)
		if git.lost || slices.ContainsFunc(d.Items, func(it Item) bool { return d.isGone(it) && it.Before.Kind == tree.Database }) {
			loss.Severity, loss.Loss = recovery.Warn, true
		}
		changes = append(changes, loss)
	}
	if n := git.countDeleted(d); n > 0 {
		changes[0].Loss, changes[0].DeletedRefs = true, n
	}
	changes = append(changes, d.change(Added))
	if first := changes[0]; !first.Loss && (len(git.notes) == 0 || changes[1].Files.Total() > 0) {
		changes = []change{d.change(Added, Git)}
	}
	return slices.Concat(d.gaps(), d.finish(changes, append(git.notes, d.moveNotes()...)), d.unkeptDeletions()), nil
}

// finish drops the changes that have nothing to say, and gives the first the notes.
func (d *Difference) finish(changes []change, notes []string) (all []recovery.Change) {
	for i, c := range changes {
		if i == 0 && (c.Loss || len(notes) > 0) {
			all = append(all, c.withNote(notes...))
		} else if c.Files.Total() > 0 {
			all = append(all, c.withNote())
		}
	}
	return all
}

type change struct {
	recovery.Description
	detail Detail
}

func (c change) withNote(notes ...string) recovery.Change {
	c.Note = strings.Join(notes[:min(len(notes), named)], "; ")
	detail, _ := json.Marshal(c.detail) // lists of strings always encode
	return recovery.Change{Description: c.Description, Detail: detail}
}

func (d *Difference) change(parts ...Part) change {
	c := change{recovery.Description{Type: recovery.Snapshot, Severity: recovery.Info}, Detail{parts, d.tied}}
	items := d.Within(c.detail)
	// What was deleted is named first, and of that what is nearest the top.
	slices.SortStableFunc(items, func(a, b Item) int { return cmp.Compare(a.rank(), b.rank()) })
	for _, it := range items {
		switch c.Loss = c.Loss || it.Part != Added; {
		case d.moves[it.Path] != "", d.arrived[it.Path] && it.Part == Deleted:
			continue // the note tells of it
		case it.Before == nil:
			c.Files.Added++
		case tree.SameKind(it.Before, it.After):
			c.Files.Modified++
		default:
			c.Files.Deleted++
		}
		if len(c.Files.Paths) < named {
			c.Files.Paths = append(c.Files.Paths, tree.Printable(cmp.Or(it.Path, ".")))
		}
	}
	return c
}

func (it Item) rank() int {
	return slices.Index(Everything().Parts, it.Part)<<16 + strings.Count(it.Path, "/")
}

// isGone reports false for what has only moved.
func (d *Difference) isGone(it Item) bool {
	return it.Part == Deleted && it.Before != nil && d.moves[it.Path] == ""
}

func (d *Difference) isEmergency(before *tree.Entry, t Thresholds) bool {
	var deleted int64
	for _, it := range d.Items {
		if d.isGone(it) && it.Before.Kind != tree.Folder {
			deleted++
		}
	}
	return deleted > 0 && deleted >= t.Files && float64(deleted) >= t.Share*float64(before.Holds().Files)-1e-9
}
