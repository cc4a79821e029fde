package recovery

import (
	"fmt"
	"slices"
)

// Preview is a plan as a person sees it. It may hold row values, so it is
// shown and never stored.
type Preview struct {
	// Objects lists the definitions that are made, changed or dropped.
	Objects []ObjectChange `json:"objects"`
	Tables  []TablePreview `json:"tables"`
	Files   []FileChange   `json:"files"`
	// Conflicts lists the first conflicts; the counts cover them all.
	Conflicts   []Conflict `json:"conflicts"`
	Blocking    int64      `json:"blocking"`
	Skipped     int64      `json:"skipped"`
	Overwritten int64      `json:"overwritten"`
	// Warnings say what will not come back, or not exactly.
	Warnings []string `json:"warnings"`
	// LeavesRefs says that some of git's refs stay as they are, because the request does not ask for them.
	// LeavesDeletedRefs says that a loss is among those. A warning names each.
	LeavesRefs, LeavesDeletedRefs bool `json:"-"`
}

// TablePreview counts the rows that a plan writes, and shows a few.
type TablePreview struct {
	TableCount
	Samples []Sample `json:"samples"`
}

// FileAction is what happens to a path.
type FileAction string

// The file actions.
const (
	FileCreate FileAction = "create"
	FileWrite  FileAction = "write"
	FileMerge  FileAction = "merge" // written, with later edits kept
	FileDelete FileAction = "delete"
	FileMode   FileAction = "mode"
	FileTouch  FileAction = "touch" // only its time changes
)

// FileChange is one path that a plan writes.
type FileChange struct {
	Action FileAction `json:"action"`
	// Kind is file, folder, symlink, database, or git for a repository's own data.
	Kind string `json:"kind"`
	Path string `json:"path"`
	Note string `json:"note,omitempty"`
}

// Sample is one row that a plan writes.
type Sample struct {
	// Action is "insert", "update" or "delete".
	Action string `json:"action"`
	// Values holds the whole row, or for an update its key and what changes.
	Values []Value `json:"values"`
}

// Value is a column's value in a sample, shortened for display. Nil is NULL.
type Value struct {
	Column string  `json:"column"`
	Value  *string `json:"value"`
	// Changes says that the column now holds Now instead.
	Changes bool    `json:"changes,omitempty"`
	Now     *string `json:"now,omitempty"`
}

// Conflict is a clash between a recovery and later work.
type Conflict struct {
	Object string `json:"object"`
	// Row identifies the row, if the conflict is about one.
	Row     string  `json:"row,omitempty"`
	Reason  string  `json:"reason"`
	Outcome Outcome `json:"outcome"`
}

// listedConflicts bounds a preview's memory, whatever the number of conflicts.
const listedConflicts = 100

// Empty reports whether the plan changes nothing.
func (p *Preview) Empty() bool { return len(p.Objects)+len(p.Tables)+len(p.Files) == 0 }

// AddConflict counts a conflict. It calls describe only if the conflict is listed.
func (p *Preview) AddConflict(outcome Outcome, describe func() Conflict) {
	count := &p.Blocking
	switch outcome {
	case Skipped:
		count = &p.Skipped
	case Overwritten:
		count = &p.Overwritten
	}
	if *count++; *count <= listedConflicts {
		c := describe()
		c.Outcome = outcome
		p.Conflicts = append(p.Conflicts, c)
	}
}

// Warn adds a warning, once.
func (p *Preview) Warn(format string, args ...any) {
	if w := fmt.Sprintf(format, args...); !slices.Contains(p.Warnings, w) {
		p.Warnings = append(p.Warnings, w)
	}
}

// Err returns ErrConflict if conflicts keep the plan from being applied.
func (p *Preview) Err() error {
	switch p.Blocking {
	case 0:
		return nil
	case 1:
		return Errorf(ErrConflict, "1 conflict with later work; nothing was changed")
	}
	return Errorf(ErrConflict, "%d conflicts with later work; nothing was changed", p.Blocking)
}
