package watch

import (
	"errors"
	"fmt"
	"runtime"
	"syscall"

	"github.com/fsnotify/fsnotify"
)

// notifier watches single folders, and tells an inbox of their events.
type notifier interface {
	Add(dir string) error
	Remove(dir string) error
	Close() error
}

type opener func(*inbox) (notifier, error)

func openSystem(in *inbox) (notifier, error) {
	w, err := fsnotify.NewWatcher()
	if err != nil {
		return nil, err
	}
	// fsnotify can hold the lock that Add needs until its error is read, so the
	// reader has a goroutine to itself. Close ends it.
	go func() {
		for {
			select {
			case event, ok := <-w.Events:
				if !ok {
					return
				}
				in.add(hint{event.Name, event.Op&^(fsnotify.Write|fsnotify.Chmod) == 0})
			case _, ok := <-w.Errors:
				if !ok {
					return
				}
				in.overflow()
			}
		}
	}()
	return w, nil
}

func pollingWarning(err error) string {
	cause, remedy := err.Error(), ""
	switch {
	case runtime.GOOS == "windows":
	case runtime.GOOS != "linux":
		remedy = "; raise `ulimit -n` and the sysctl kern.maxfilesperproc"
	case errors.Is(err, syscall.ENOSPC):
		// The system's own words, "no space left on device", would point at the disk.
		cause, remedy = "no watches are left", "; raise the sysctl fs.inotify.max_user_watches"
	default:
		remedy = "; raise the sysctl fs.inotify.max_user_instances, or `ulimit -n`"
	}
	return fmt.Sprintf("cannot watch for changes (%s), so they are found later, by polling%s", cause, remedy)
}
