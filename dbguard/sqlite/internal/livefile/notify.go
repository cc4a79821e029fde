package livefile

import (
	"path/filepath"
	"runtime"
	"strings"
	"sync"

	"github.com/fsnotify/fsnotify"
)

// notifier serves the whole process, since a user may only have so many watchers.
type notifier struct {
	watcher *fsnotify.Watcher
	mu      sync.Mutex
	bells   map[*Bell]File
}

// sharedNotifier is nil where there is none. Outside Linux a watcher opens every
// file in the folder, and to close the database would drop a recovery's locks.
var sharedNotifier = sync.OnceValue(func() *notifier {
	if runtime.GOOS != "linux" {
		return nil
	}
	watcher, err := fsnotify.NewWatcher()
	if err != nil {
		return nil
	}
	n := &notifier{watcher: watcher, bells: map[*Bell]File{}}
	go n.dispatch()
	return n
})

func (n *notifier) dispatch() {
	for {
		var written string
		select {
		case event := <-n.watcher.Events:
			written = event.Name
		case <-n.watcher.Errors: // events were dropped, so any file may be meant
		}
		n.mu.Lock()
		for bell, file := range n.bells {
			if written == "" || File(strings.TrimSuffix(written, WALSuffix)) == file {
				bell.Ring()
			}
		}
		n.mu.Unlock()
	}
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

// folderWatches orders the changes to the watcher, which must not hold up dispatch.
var folderWatches sync.Mutex

// Attach has writes to file and its WAL ring b, and reports whether they will. It may be
// called again, which is needed once the folder has been made anew.
func (b *Bell) Attach(file File) bool {
	n := sharedNotifier()
	if n == nil {
		return false
	}
	folderWatches.Lock()
	defer folderWatches.Unlock()
	n.assign(b, file)
	return n.watcher.Add(file.folder()) == nil
}

// Detach undoes Attach.
func (b *Bell) Detach() {
	if n := sharedNotifier(); n != nil {
		folderWatches.Lock()
		defer folderWatches.Unlock()
		n.assign(b, "")
	}
}

// assign gives a bell a file or none, and stops watching a folder that is left without one.
func (n *notifier) assign(b *Bell, file File) {
	n.mu.Lock()
	previous, unused := n.bells[b]
	if delete(n.bells, b); file != "" {
		n.bells[b] = file
	}
	for _, other := range n.bells {
		unused = unused && other.folder() != previous.folder()
	}
	n.mu.Unlock()
	if unused {
		_ = n.watcher.Remove(previous.folder()) // it fails if the folder is gone
	}
}

func (f File) folder() string { return filepath.Dir(string(f)) }
