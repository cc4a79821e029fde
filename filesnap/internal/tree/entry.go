// Package tree is the stored picture of a folder: one listing for each folder
// in it, and the content of each file. What did not change is shared between pictures.
package tree

import (
	"io/fs"
	"math"

	"uhoh/recovery"
)

// Kind says what an entry is. The numbers are stored.
type Kind byte

// The kinds.
const (
	File Kind = iota + 1
	Folder
	Symlink
	// Database is a SQLite file. Its Ref is a state of that database's own guard.
	Database
	// Clone is a large file that the store keeps by sharing its blocks.
	Clone
	// Unkept is something that was there and was not captured, which is not the same as nothing.
	Unkept
)

func (k Kind) String() string {
	switch k {
	case Folder:
		return "folder"
	case Symlink:
		return "symlink"
	case Database:
		return "database"
	}
	return "file"
}

// ModeBits are the parts of a mode that are kept.
const ModeBits = fs.ModePerm | fs.ModeSetuid | fs.ModeSetgid | fs.ModeSticky

// AnyTime, as an entry's time in a plan, leaves the time to the system.
const AnyTime = math.MinInt64

// Entry is one name in a folder. A nil *Entry is a name that does not exist.
type Entry struct {
	// Name is bytes, and need not be UTF-8.
	Name string
	Kind Kind
	Mode fs.FileMode
	// Time is the modification time in nanoseconds, or the time of a database's state.
	Time int64
	// Size is in bytes, and for a folder covers all that is kept in it.
	Size int64
	// Ref is the content, the listing or the database's state.
	Ref recovery.Ref
	// Text is a link's target, or why the entry is not kept, or not kept in full.
	Text string
	// Inside counts what a folder holds.
	Inside Counts
	// Listing stands in for Ref in a folder that is not stored.
	Listing []Entry
}

// Counts are totals over a folder and all below it.
type Counts struct {
	// Files counts all that is kept, apart from folders and git's own data.
	Files     int64
	Databases int64
	// Gaps counts what is not kept, or not in full.
	Gaps int64
}

// Is reports whether e exists and is of that kind.
func (e *Entry) Is(kind Kind) bool { return e != nil && e.Kind == kind }

// Regular reports whether e is a plain file, however it is kept.
func (e *Entry) Regular() bool { return e.Is(File) || e.Is(Clone) }

// Holds counts e itself, or what is in it.
func (e *Entry) Holds() Counts {
	switch {
	case e == nil:
		return Counts{}
	case e.Kind == Folder:
		return e.Inside
	case e.Kind == Unkept:
		return Counts{Gaps: 1}
	case e.Kind == Database && e.Text != "":
		return Counts{1, 1, 1}
	case e.Kind == Database:
		return Counts{Files: 1, Databases: 1}
	}
	return Counts{Files: 1}
}

// SameKind reports whether both exist, and one can be a version of the other.
func SameKind(a, b *Entry) bool {
	return a != nil && b != nil && (a.Kind == b.Kind || a.Regular() && b.Regular())
}

// SameContent compares two entries without their modes and times. Folders that
// it tells apart may still differ only in the times of their files.
func SameContent(a, b *Entry) bool {
	if a == nil || b == nil || a == b {
		return a == b
	}
	stored := a.Kind != Folder || !a.Ref.IsZero()
	return stored && a.Kind == b.Kind && a.Ref == b.Ref && (a.Kind != Symlink || a.Text == b.Text)
}

// Identical reports whether there is no difference to look for in a and b, or below them.
func Identical(a, b *Entry) bool {
	return SameContent(a, b) && (a == nil || a.Mode == b.Mode && a.Time == b.Time)
}

// WithListing returns a folder like e that holds the given entries, which are in order of name.
func (e Entry) WithListing(listing []Entry) *Entry {
	e.Ref, e.Listing, e.Size, e.Inside = recovery.Ref{}, listing, 0, Counts{}
	for i := range listing {
		child := &listing[i]
		held := child.Holds()
		if child.Kind != Folder || child.Name != GitFolder {
			e.Inside.Files += held.Files
		}
		e.Inside.Databases += held.Databases
		e.Inside.Gaps += held.Gaps
		e.Size += child.Size
	}
	return &e
}
