package watch

import (
	"sync"
	"time"
)

// maxHints bounds the memory for events that arrive during a scan.
const maxHints = 1 << 14

type hint struct {
	name      string
	writeOnly bool
}

// inbox collects events while Run is busy. Repeats take no room, so a log file
// that is written all the time cannot overflow it.
type inbox struct {
	arrived chan struct{}

	mu    sync.Mutex
	hints map[hint]period
	lost  time.Time // when events were first lost, if they were
}

func newInbox() *inbox { return &inbox{arrived: make(chan struct{}, 1)} }

func (in *inbox) add(h hint) {
	in.mu.Lock()
	when, known := in.hints[h]
	fits := known || len(in.hints) < maxHints
	if fits {
		if in.hints == nil {
			in.hints = map[hint]period{}
		}
		when.include(instant(time.Now()))
		in.hints[h] = when
	}
	in.mu.Unlock()
	if !fits {
		in.overflow()
	}
	in.wake()
}

// overflow notes that events were lost.
func (in *inbox) overflow() {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.lost.IsZero() {
		in.lost = time.Now()
	}
	in.wake()
}

func (in *inbox) wake() {
	select {
	case in.arrived <- struct{}{}:
	default:
	}
}

func (in *inbox) take() (hints map[hint]period, lost time.Time) {
	in.mu.Lock()
	defer in.mu.Unlock()
	hints, lost = in.hints, in.lost
	in.hints, in.lost = nil, time.Time{}
	return hints, lost
}
