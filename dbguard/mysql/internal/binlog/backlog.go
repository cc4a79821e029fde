package binlog

import (
	"context"
	"slices"
)

// mostKept bounds a Backlog, in bytes.
const mostKept = 16 << 20

// Backlog holds whole transactions that have been read once, so that the server need not send them again.
// It ends before anything that changes how the log is read, such as the end of a file.
type Backlog struct {
	from, to Place
	// created is that of their file.
	created uint32
	// events has those up to to in its first whole bytes, and then some of an open transaction.
	events []byte
	whole  int
}

// NewBacklog returns an empty one that starts at a place.
func NewBacklog(from Place) *Backlog { return &Backlog{from: from, to: from} }

// KeepIn has what s reads added to b, if s has just been opened where b ends.
func (s *Stream) KeepIn(b *Backlog) {
	if s.At == b.to && (b.whole == 0 || b.created == s.Created) {
		s.keeping, b.created, b.events = b, s.Created, b.events[:b.whole]
	}
}

// keep adds an event, which has brought the stream to At.
func (s *Stream) keep(h header, event []byte) {
	b := s.keeping
	if h.kind == typeRotate || h.kind == typeStop || h.kind == typeFormat || h.kind == typePayload || len(b.events)+len(event) > mostKept {
		s.keeping = nil
		return
	}
	if len(b.events)+len(event) > cap(b.events) { // append alone would copy it five times over
		b.events = slices.Grow(b.events, min(3*len(b.events), mostKept-len(b.events)))
	}
	if b.events = append(b.events, event...); h.kind == typeCommit {
		b.to, b.whole = s.At, len(b.events)
	}
}

// Resume is Open, with what it can taken from b, which may be nil.
func Resume(ctx context.Context, server Server, from Place, b *Backlog) (*Stream, error) {
	if b != nil && b.from == from && b.whole > 0 {
		s, err := Open(ctx, server, b.to)
		if err == nil && s.Created == b.created {
			s.At, s.kept = from, b.events[:b.whole]
			return s, nil
		}
		s.Close()
	}
	return Open(ctx, server, from)
}
