package store

import (
	"sync"

	"uhoh/recovery"
)

const (
	// rowsPerQuery is how many rows of a scan cost as much as one query.
	rowsPerQuery = 16
	// firstScan is the number of queries after which a scan is first considered.
	firstScan = 64
	// largestScan bounds the memory of a loaded index, at 32 MB.
	largestScan = 1_000_000
	// rememberedEntries bounds the answers that are kept from single queries.
	rememberedEntries = 1 << 14
)

// locator is a session's view of the index. It asks for one object at a time
// until that has cost as much as loading the whole index would, and then does so.
// Entries stay true while the session is open, since nothing is collected.
type locator struct {
	store *Store
	found recent[recovery.Ref, entry]

	mu      sync.Mutex
	queries int
	loaded  bool
	// all may be nil. Unless loaded is set, the index has more by now.
	all view
}

// lookUp may miss what another session has added lately.
func (l *locator) lookUp(ref recovery.Ref) (entry, bool, error) {
	if e, found := l.found.get(ref); found {
		return e, true, nil
	}
	l.mu.Lock()
	all, loaded := l.all, l.loaded
	l.mu.Unlock()
	var e entry
	var found bool
	if all != nil {
		e, found = all.find(ref)
	}
	if !found && !loaded {
		if all, loaded = l.whole(); !loaded {
			return l.query(ref)
		}
		e, found = all.find(ref)
	}
	if found && e.pack == "" {
		return l.query(ref)
	}
	return e, found, nil
}

// locate finds an object that should be there.
func (l *locator) locate(ref recovery.Ref) (entry, error) {
	e, found, err := l.lookUp(ref)
	if err == nil && !found {
		e, found, err = l.query(ref)
	}
	if err == nil && !found {
		err = missing(ref)
	}
	return e, err
}

func (l *locator) query(ref recovery.Ref) (entry, bool, error) {
	e, found, err := l.store.lookUp(ref)
	if found {
		l.found.put(ref, e, 1)
	}
	return e, found, err
}

// whole returns the loaded index, if there is one. Each time the number of
// queries doubles, it sees whether loading has become worth it.
func (l *locator) whole() (view, bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.loaded {
		return l.all, true
	}
	l.queries++
	if n := l.queries; n >= firstScan && n&(n-1) == 0 && n*rowsPerQuery < 2*largestScan {
		if all, err := l.store.loadCompact(min(n*rowsPerQuery, largestScan)); err == nil {
			l.all, l.loaded = all, true
		}
	}
	return l.all, l.loaded
}

// use makes all, which is ordered by name, the loaded index.
func (l *locator) use(all []entry) {
	l.found.clear()
	l.mu.Lock()
	defer l.mu.Unlock()
	l.all, l.loaded = entries(all), true
}

// outdate is called when the index has gained objects.
func (l *locator) outdate() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.loaded, l.queries = false, 0
}

// forget is called when objects have moved.
func (l *locator) forget() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.all, l.loaded, l.queries = nil, false, 0
	l.found.clear()
}
