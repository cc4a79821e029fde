package tree

import (
	"cmp"
	"encoding/json"
	"slices"

	"uhoh/recovery"
)

const stateVersion = 1

// State is a picture of a folder.
type State struct {
	// Root is nil if the folder did not exist.
	Root *Entry
	// Lost has the databases that went since the state before, named by their
	// paths. Their guards may have seen them later than that state did.
	Lost []Entry
}

// storedState's entries are one listing, in which the top folder has the empty name.
type storedState struct {
	Version int    `json:"version"`
	Entries []byte `json:"entries"`
}

// SaveState stores s, whose folders are stored already.
func (r *Reader) SaveState(s State) (recovery.Ref, error) {
	listing := s.Lost
	if s.Root != nil {
		listing = slices.Concat([]Entry{*s.Root}, s.Lost)
	}
	o := encode(listing)
	return recovery.PutJSON(r.Store, storedState{stateVersion, o.Data}, o.Refs, recovery.Ref{})
}

// State loads a state. The zero Ref gives that of a missing folder.
func (r *Reader) State(ref recovery.Ref) (State, error) {
	if ref.IsZero() {
		return State{}, nil
	}
	o, err := r.Store.Get(ref)
	if err != nil {
		return State{}, err
	}
	var stored storedState
	err = json.Unmarshal(o.Data, &stored)
	// The version comes first: a newer state need not fit this struct.
	if err := cmp.Or(recovery.CheckVersion("this snapshot", stored.Version, stateVersion), err); err != nil {
		return State{}, err
	}
	listing, err := decode(recovery.Object{Refs: o.Refs, Data: stored.Entries})
	if len(listing) > 0 && listing[0].Name == "" {
		return State{&listing[0], listing[1:]}, nil
	}
	return State{Lost: listing}, err
}

// States loads two states.
func (r *Reader) States(first, second recovery.Ref) (a, b State, err error) {
	if a, err = r.State(first); err == nil {
		b, err = r.State(second)
	}
	return a, b, err
}
