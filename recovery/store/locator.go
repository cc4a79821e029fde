package store

import (
	"sync"

	"uhoh/recovery"
)

const (
	// rowsPerQuery is how many rows of a scan cost as much as one query.
	rowsPerQuery = 8
	// firstScan is the number of queries after which a scan is first considered.
	firstScan = 64
	// largestScan bounds the memory of a loaded index, at about 11 MB.
	largestScan = 100_000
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
	all     []entry // ordered by name
}

// lookUp may miss what another session has added lately.
func (l *locator) lookUp(ref recovery.Ref) (entry, bool, error) {
	if e, found := l.found.get(ref); found {
		return e, true, nil
	}
	all, loaded := l.whole()
	if !loaded {
		return l.query(ref)
	}
	i, found := search(all, ref)
	if !found {
		return entry{}, false, nil
	}
	return all[i], true, nil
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
func (l *locator) whole() ([]entry, bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.loaded {
		return l.all, true
	}
	l.queries++
	if n := l.queries; n >= firstScan && n&(n-1) == 0 && n*rowsPerQuery < 2*largestScan {
		all, err := l.store.loadIndex(min(n*rowsPerQuery, largestScan))
		l.all, l.loaded = all, err == nil
	}
	return l.all, l.loaded
}

// use makes all, which is ordered by name, the loaded index.
func (l *locator) use(all []entry) {
	l.found.clear()
	l.mu.Lock()
	defer l.mu.Unlock()
	l.all, l.loaded = all, true
}

// unload is called when the index has gained objects.
func (l *locator) unload() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.all, l.loaded, l.queries = nil, false, 0
}

// forget is called when objects have moved.
func (l *locator) forget() {
	l.unload()
	l.found.clear()
}
