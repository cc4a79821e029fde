// Package workdir hands out a private temporary folder that does not outlive
// its process for long: it is removed at exit, or else at the next start.
package workdir

import (
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/gofrs/flock"
)

const prefix = "uhoh-work-"

// Dir is one process's folder. It is made on first use.
type Dir struct {
	// registry holds a file for each folder in use, which names it and which its owner keeps locked.
	registry string

	mu   sync.Mutex
	path string
	lock *flock.Flock
}

// Open removes the folders that dead processes have left, as listed in registry.
func Open(registry string) *Dir {
	entries, _ := os.ReadDir(registry) // none, if it is not there yet
	for _, entry := range entries {
		note, isNote := strings.CutSuffix(filepath.Join(registry, entry.Name()), ".path")
		if !isNote {
			continue
		}
		lock := flock.New(note + ".lock")
		if free, _ := lock.TryLock(); free {
			path, _ := os.ReadFile(note + ".path")
			release(string(path), lock)
		}
	}
	return &Dir{registry: registry}
}

func release(path string, lock *flock.Flock) {
	if strings.HasPrefix(filepath.Base(path), prefix) {
		_ = os.RemoveAll(path)
	}
	_ = os.Remove(strings.TrimSuffix(lock.Path(), ".lock") + ".path")
	_ = lock.Close()
	_ = os.Remove(lock.Path())
}

// Path returns the folder, mode 0700.
func (d *Dir) Path() (string, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.path != "" {
		if _, err := os.Stat(d.path); err == nil {
			return d.path, nil
		}
		d.remove() // the system clears out old temporary files under a long-running daemon
	}
	if err := os.MkdirAll(d.registry, 0o700); err != nil {
		return "", err
	}
	path, err := os.MkdirTemp("", prefix)
	if err != nil {
		return "", err
	}
	note := filepath.Join(d.registry, filepath.Base(path))
	d.path, d.lock = path, flock.New(note+".lock", flock.SetPermissions(0o600))
	if err = d.lock.Lock(); err == nil {
		err = os.WriteFile(note+".path", []byte(path), 0o600)
	}
	if err != nil {
		d.remove()
	}
	return d.path, err
}

func (d *Dir) remove() {
	if d.path != "" {
		release(d.path, d.lock)
		d.path = ""
	}
}

// Close removes the folder.
func (d *Dir) Close() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.remove()
}
