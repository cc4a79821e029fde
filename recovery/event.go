package recovery

import (
	"slices"
	"time"
)

// Type says what an event records.
type Type string

// The types of events.
const (
	DropDatabase Type = "drop_database"
	DropTable    Type = "drop_table"
	DropColumn   Type = "drop_column"
	Truncate     Type = "truncate"
	MassDelete   Type = "mass_delete"
	MassUpdate   Type = "mass_update"
	SchemaChange Type = "schema_change"
	RowsChanged  Type = "rows_changed"
	Baseline     Type = "baseline"
	Gap          Type = "gap"
	Recovered    Type = "recovered"

	Snapshot        Type = "snapshot"
	EmergencyDelete Type = "emergency_delete"
	Moved           Type = "moved"

	// These change nothing, and have something attached.
	RowsSaved Type = "db_snapshot"
	Proof     Type = "proof"
	Memory    Type = "memory"

	// These end an operation.
	Checkpoint           Type = "checkpoint"
	Operation            Type = "operation"
	AgentAction          Type = "agent_action"
	DangerousAgentAction Type = "dangerous_agent_action"
)

// Severity says how much an event should worry its reader.
type Severity string

// The severities. An event above Info is an alert.
const (
	Info     Severity = "info"
	Warn     Severity = "warn"
	Critical Severity = "critical"
)

// Event is an entry in the ledger. It is stored in plain text, so it holds
// only ids, times, counts and names.
type Event struct {
	ID       int64     `json:"-"`
	SourceID int64     `json:"-"`
	Time     time.Time `json:"-"`
	// Expired says that retention has let go of what the event points to.
	Expired bool `json:"-"`

	Description
	// Before is the state that the event started from, and After the one it led to.
	Before State `json:"before,omitzero"`
	After  State `json:"after,omitzero"`
	// Artifact is zero for an event that changed nothing.
	Artifact Ref `json:"artifact,omitzero"`
	// Exact says that Before held right up to the event, as only a feed can tell.
	Exact bool `json:"exact,omitempty"`
	// First marks the full look that began a source's history.
	First bool `json:"first,omitempty"`
	// Members counts the looks that were grouped into the event.
	Members int `json:"members,omitempty"`
	// Answers is what a recovery was asked about, and Undoes the same if it took all of that back.
	Answers Target `json:"answers,omitzero"`
	Undoes  Target `json:"undoes,omitzero"`
	// Undone lists the events that it took back as a part of an undo or a redo.
	Undone []int64 `json:"undone,omitempty"`
	// Operation is the one that the event is about, and Digest vouches for the record of it.
	Operation int64  `json:"operation,omitempty"`
	Digest    []byte `json:"digest,omitempty"`
	// Changed says that the operation changed something.
	Changed bool `json:"changed,omitempty"`
	// Attached is an object that the event holds. It stays as long as the operation that it is About, or if Lasting for good.
	Attached Ref   `json:"attached,omitzero"`
	About    int64 `json:"about,omitempty"`
	Lasting  bool  `json:"lasting,omitempty"`
	// Partial says that it changed what Before and After leave out. Its artifact has states of that part alone.
	Partial bool `json:"partial,omitempty"`
	// Preparing marks the making of an empty source for a recovery to fill.
	Preparing bool `json:"preparing,omitempty"`
}

// Recoverable reports whether the event can be reversed.
func (e Event) Recoverable() bool { return !e.Artifact.IsZero() && !e.Expired }

// Description is what an event says about itself.
type Description struct {
	Type     Type     `json:"type"`
	Severity Severity `json:"severity"`
	// Loss says that something was removed or overwritten.
	Loss    bool           `json:"loss,omitempty"`
	Tables  []TableCount   `json:"tables,omitempty"`
	Objects []ObjectChange `json:"objects,omitempty"`
	Files   FileCount      `json:"files,omitzero"`
	// DeletedRefs counts git's branches, tags and stashes that went, and whose commits no other ref names.
	DeletedRefs int64 `json:"deleted_refs,omitempty"`
	// Transactions counts those that a feed has told, and Origin describes the one or its DDL.
	Transactions int64  `json:"transactions,omitempty"`
	Origin       Origin `json:"origin,omitzero"`
	// Note is a sentence for what the other fields cannot say.
	Note string `json:"note,omitempty"`
}

// Origin is what an engine tells of who made a change.
type Origin struct {
	Transaction string `json:"transaction,omitempty"`
	// Statement has its literals masked.
	Statement   string `json:"statement,omitempty"`
	User        string `json:"user,omitempty"`
	Application string `json:"application,omitempty"`
}

// TableCount counts the changed rows of a table.
type TableCount struct {
	Name     string `json:"name"`
	Inserted int64  `json:"inserted"`
	Updated  int64  `json:"updated"`
	Deleted  int64  `json:"deleted"`
}

// Total adds up the three counts.
func (c TableCount) Total() int64 { return c.Inserted + c.Updated + c.Deleted }

// FileCount counts the changed files of a folder.
type FileCount struct {
	Added    int64 `json:"added"`
	Modified int64 `json:"modified"`
	Deleted  int64 `json:"deleted"`
	// Paths names the first few.
	Paths []string `json:"paths,omitempty"`
}

// Total adds up the three counts.
func (c FileCount) Total() int64 { return c.Added + c.Modified + c.Deleted }

// Action is what happens to a definition.
type Action string

// The actions.
const (
	Create Action = "create"
	Alter  Action = "alter"
	Drop   Action = "drop"
)

// ObjectChange names a definition that changes.
type ObjectChange struct {
	Action Action `json:"action"`
	Kind   string `json:"kind"`
	Name   string `json:"name"`
}

// size counts the rows that d touches.
func (d Description) size() int64 {
	var n int64
	for _, t := range d.Tables {
		n += t.Total()
	}
	return n
}

// Add counts in what a later change did.
func (d *Description) Add(member Description) {
	d.Transactions, d.Origin = d.Transactions+member.Transactions, Origin{}
	d.DeletedRefs += member.DeletedRefs
	d.Files = FileCount{d.Files.Added + member.Files.Added, d.Files.Modified + member.Files.Modified, d.Files.Deleted + member.Files.Deleted,
		slices.Concat(d.Files.Paths, member.Files.Paths)}
	for _, o := range member.Objects {
		if !slices.Contains(d.Objects, o) {
			d.Objects = append(d.Objects, o)
		}
	}
	for _, t := range member.Tables {
		i := slices.IndexFunc(d.Tables, func(c TableCount) bool { return c.Name == t.Name })
		if i < 0 {
			d.Tables = append(d.Tables, t)
			continue
		}
		d.Tables[i].Inserted += t.Inserted
		d.Tables[i].Updated += t.Updated
		d.Tables[i].Deleted += t.Deleted
	}
}
