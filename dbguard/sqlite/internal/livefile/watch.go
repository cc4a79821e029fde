package livefile

import (
	"os"
	"path/filepath"
	"sync"
)

// mostTerms bounds the logs that a watch holds open.
const mostTerms = 256

// happening is a notification that bears on one database.
type happening int

const (
	nothing happening = iota
	logMade
	logWritten
	logDeleted
	fileWritten
	fileDeleted
	// somethingElse is any other change to the two names or their folder, or notifications that were dropped.
	somethingElse
)

// term is the time for which a database has one log, or none. SQLite makes the
// log for the first connection, and the last one checkpoints and deletes it.
type term struct {
	hasLog bool
	// log is nil if it was gone before it could be opened, or has been taken.
	log    *os.File
	caught bool
	// lastWrite is nothing, logWritten or fileWritten.
	lastWrite happening
	// muddled says that the writes were not first to the log and then to the file.
	muddled bool
	// end is nothing while the term lasts.
	end happening
}

// changedFile reports whether the database file was written during the term.
func (t term) changedFile() bool { return t.muddled || t.lastWrite == fileWritten }

// watch opens each of a database's logs as it is made, and keeps the order of what
// happens to them. That proves that one log follows another with nothing in between.
type watch struct {
	bell *Bell
	// The rest is guarded by watching.
	file   File
	folder int
	// terms is empty until begin.
	terms []term
	// opened is the last term's log, unless the next notifications show that the name had passed on.
	opened *os.File
}

// watching guards the notifier and every watch.
var watching sync.Mutex

func (f File) folder() string { return filepath.Dir(string(f)) }

func (w *watch) lasting() *term {
	if n := len(w.terms); n > 0 && w.terms[n-1].end == nothing {
		return &w.terms[n-1]
	}
	return nil
}

func (w *watch) hear(what happening) {
	t := w.lasting()
	switch {
	case t == nil:
	case what == logWritten:
		t.muddled, t.lastWrite = t.changedFile(), what
	case what == fileWritten:
		t.muddled, t.lastWrite = t.muddled || t.lastWrite == nothing, what
	default:
		closeQuietly(w.opened)
		w.opened, t.end = nil, what
		if what == fileDeleted || what == somethingElse {
			return
		}
		if t.hasLog == (what == logMade) || len(w.terms) == mostTerms {
			t.end = somethingElse
			return
		}
		w.terms = append(w.terms, term{hasLog: what == logMade})
	}
}

// catch opens a new log, and reports whether it must be called again after the next notifications have been heard.
func (w *watch) catch() (again bool) {
	t := w.lasting()
	switch {
	case t == nil || !t.hasLog || t.caught:
	case w.opened != nil:
		t.log, t.caught, w.opened = w.opened, true, nil
	default:
		w.opened, _ = w.file.open(WALSuffix) // the Tail meets the same error
	}
	return w.opened != nil
}

// begin starts the terms with the present one, and reports whether notifications come.
func (w *watch) begin() bool {
	w.forget()
	watching.Lock()
	defer watching.Unlock()
	if w.file == "" {
		return false
	}
	hearAll()
	_, err := os.Lstat(string(w.file) + WALSuffix)
	w.terms = []term{{hasLog: err == nil}}
	hearAll()
	return true
}

func (w *watch) forget() {
	watching.Lock()
	defer watching.Unlock()
	for _, t := range w.terms {
		closeQuietly(t.log)
	}
	w.terms = nil
}

// oldest returns the first term that has not been passed, with all that happened before
// the call. disturbed says that the file may no longer be as that term left it.
func (w *watch) oldest() (t term, disturbed bool) {
	watching.Lock()
	defer watching.Unlock()
	if len(w.terms) == 0 {
		return term{end: somethingElse}, true
	}
	hearAll()
	for _, later := range w.terms[1:] {
		disturbed = disturbed || later.changedFile() || later.end == fileDeleted || later.end == somethingElse
	}
	return w.terms[0], disturbed
}

// takeLog hands over the oldest term's log.
func (w *watch) takeLog() (log *os.File) {
	watching.Lock()
	defer watching.Unlock()
	log, w.terms[0].log = w.terms[0].log, nil
	return log
}

// pass drops the oldest term, which must have a successor.
func (w *watch) pass() {
	watching.Lock()
	defer watching.Unlock()
	closeQuietly(w.terms[0].log)
	w.terms = w.terms[1:]
}

// Bell holds one signal until it is heard.
type Bell struct{ C chan struct{} }

// NewBell returns a silent Bell.
func NewBell() *Bell { return &Bell{make(chan struct{}, 1)} }

// Ring never waits.
func (b *Bell) Ring() {
	select {
	case b.C <- struct{}{}:
	default:
	}
}
