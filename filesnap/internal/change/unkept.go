package change

import (
	"maps"
	"slices"

	"uhoh/filesnap/internal/scan"
	"uhoh/filesnap/internal/tree"
	"uhoh/recovery"
)

// byChoice reports whether nobody would expect there to be a copy of what is not kept for this reason.
func byChoice(reason string) bool { return reason == scan.Rebuildable || reason == scan.Excluded }

// gaps tells of what has stopped being kept, as when uploads outgrow the budget.
// Where that is a surprise it is an alert, which also protects the last copy.
func (d *Difference) gaps() (all []recovery.Change) {
	paths := map[string][]string{}
	for _, it := range d.Dropped {
		paths[it.After.Text] = append(paths[it.After.Text], it.Path)
	}
	for _, reason := range slices.Sorted(maps.Keys(paths)) {
		gap := recovery.Description{Type: recovery.Gap, Severity: recovery.Warn, Note: "no longer kept (" + reason + "): " + tree.Mention(paths[reason], named)}
		if byChoice(reason) {
			gap.Severity = recovery.Info
		}
		all = append(all, recovery.Change{Description: gap})
	}
	return all
}

func (d *Difference) unkeptDeletions() []recovery.Change {
	var paths []string
	for _, it := range d.Unkept {
		if !byChoice(it.Before.Text) {
			paths = append(paths, it.Path)
		}
	}
	if paths == nil {
		return nil
	}
	return []recovery.Change{{Description: recovery.Description{Type: recovery.Snapshot, Severity: recovery.Info,
		Note: "deleted while not kept: " + tree.Mention(paths, named) + "; `uhoh log <path>` shows if there is an earlier copy"}}}
}
