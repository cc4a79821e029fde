package recovery

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"time"
)

// State is an immutable picture of one source.
type State struct {
	Ref Ref `json:"ref"`
	// Time is when the picture was taken.
	Time time.Time `json:"time"`
	// Seen is the last time that the source was known to be like this.
	Seen time.Time `json:"seen"`
}

// Name is the state's short id in base58. It starts with a letter, so that it
// never reads as an event's id or as an age.
func (s State) Name() string {
	const digits, letters = "123456789", "ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz"
	sum := sha256.Sum256(binary.BigEndian.AppendUint64(s.Ref[:], uint64(s.Time.UnixNano())))
	n := binary.BigEndian.Uint64(sum[:])
	name := make([]byte, 7)
	alphabet := letters
	for i := range name {
		name[i], n, alphabet = alphabet[n%uint64(len(alphabet))], n/uint64(len(alphabet)), digits+letters
	}
	return string(name)
}

// Label says why a state was taken. It is stored in plain text.
type Label struct {
	// Trigger names what took it, such as a command or the daemon.
	Trigger string `json:"trigger,omitempty"`
	// Message is what a person typed. A state that has one is never expired.
	Message string `json:"message,omitempty"`
}

// CatchUp is the trigger of a state that was taken only because a command had to look first.
const CatchUp = "catch-up"

// Head is the one mutable record of a source: how far it has been followed.
type Head struct {
	State State `json:"state,omitzero"`
	// Trigger is that of State's label.
	Trigger string `json:"trigger,omitempty"`
	// Token is the source's cheap proof that State still holds.
	Token string `json:"token,omitempty"`
	// Cursor is the source's place in its feed.
	Cursor json.RawMessage `json:"cursor,omitempty"`
	// Baseline is when the source was last read in full.
	Baseline time.Time `json:"baseline,omitzero"`
	// Groups collect small changes that are not in the ledger yet.
	Groups []Group `json:"groups,omitempty"`
	// Alert describes the last alert that later ones may be grouped behind.
	Alert Repeat `json:"alert,omitzero"`
	// Failure is set while the source cannot be read.
	Failure *Failure `json:"failure,omitempty"`
	// Intent is set from just before an apply writes until its result is recorded.
	Intent *Intent `json:"intent,omitempty"`
}

// Refs lists the objects that the head keeps alive.
func (h Head) Refs() []Ref {
	refs := []Ref{h.State.Ref}
	for _, g := range h.Groups {
		refs = append(refs, g.Event.Artifact)
	}
	if h.Intent != nil {
		refs = append(refs, h.Intent.Saved, h.Intent.Request)
	}
	return refs
}

// Failure says since when and why a source cannot be read.
type Failure struct {
	Since  time.Time `json:"since"`
	Reason string    `json:"reason"`
}

// Intent records an apply that has begun.
type Intent struct {
	Time   time.Time `json:"time"`
	Target Target    `json:"target"`
	// Request is the stored request, which tells a rerun from another recovery.
	Request Ref `json:"request"`
	// Saved is the state from just before the first write.
	Saved Ref `json:"saved"`
}

// Commit is what one step adds to the ledger, all or nothing.
type Commit struct {
	Head Head
	// States and Events are new. Record fills in the events' IDs.
	States []State
	Events []Event
	// Label goes on each of the new states.
	Label Label
}

// Ledger keeps the history of all sources.
type Ledger interface {
	// Lock keeps every other process from looking at or recovering the source.
	Lock(ctx context.Context, source int64) (unlock func(), err error)
	Head(source int64) (Head, error)
	Record(source int64, c *Commit) error
}
