package watch

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// folders keeps the system's watches equal to a list. A watch follows a folder,
// not its name, so each is renewed when the name may have passed to another.
type folders struct {
	root  string
	open  opener
	inbox *inbox

	notifier notifier
	// listed holds the folder that each name's watch is on, or nil where none could be set.
	listed map[string]fs.FileInfo
	// doubted names folders whose watches, with those below them, may have ended.
	// Their identity cannot tell: a new folder often gets the number of the old.
	doubted map[string]bool
}

// watch reports whether it set any new watch.
func (f *folders) watch(dirs []string) (added bool, err error) {
	if len(dirs) == 0 || f.doubted[""] {
		f.close()
	}
	if len(dirs) == 0 {
		return false, nil
	}
	if f.notifier == nil {
		if f.notifier, err = f.open(f.inbox); err != nil {
			return false, err
		}
	}
	kept := make(map[string]fs.FileInfo, len(dirs))
	for _, dir := range dirs {
		if f.listed[dir] != nil && !f.isDoubted(dir) && f.isSame(dir) {
			kept[dir] = f.listed[dir]
		}
	}
	// Removals come first: a moved folder has one watch, under its old name.
	for dir, info := range f.listed {
		if info != nil && kept[dir] == nil {
			_ = f.notifier.Remove(f.path(dir)) // fails where the watch has ended by itself
		}
	}
	f.listed, f.doubted = kept, map[string]bool{}
	for _, dir := range dirs {
		if f.listed[dir] != nil {
			continue
		}
		info, err := os.Stat(f.path(dir))
		if err == nil {
			err = f.notifier.Add(f.path(dir))
		}
		switch {
		case err == nil:
			f.listed[dir], added = info, true
		case errors.Is(err, fs.ErrNotExist), errors.Is(err, fs.ErrPermission), errors.Is(err, syscall.ENOTDIR),
			errors.Is(err, syscall.ELOOP), errors.Is(err, syscall.ENAMETOOLONG):
			// A scan cannot read it either, and its parent's watch tells when that changes.
			f.listed[dir] = nil
		default:
			return false, err
		}
	}
	return added, nil
}

// upsetBy reports whether an event for path calls for a watch to be set again.
func (f *folders) upsetBy(path string, writeOnly bool) bool {
	info, listed := f.listed[path]
	if !listed || writeOnly && info != nil {
		return false
	}
	f.distrust(path)
	return true
}

func (f *folders) distrust(dir string) {
	if f.doubted != nil {
		f.doubted[dir] = true
	}
}

func (f *folders) isDoubted(dir string) bool {
	for dir != "" && !f.doubted[dir] {
		dir = dir[:max(0, strings.LastIndexByte(dir, '/'))]
	}
	return dir != ""
}

// rootReplaced sees what no watch reports: a move of a folder above the root,
// a mount over it, or the return of a root that could not be watched.
func (f *folders) rootReplaced() bool {
	info, listed := f.listed[""]
	return listed && (info == nil || !f.isSame(""))
}

func (f *folders) isSame(dir string) bool {
	info, err := os.Stat(f.path(dir))
	return err == nil && os.SameFile(info, f.listed[dir])
}

func (f *folders) path(dir string) string { return filepath.Join(f.root, filepath.FromSlash(dir)) }

func (f *folders) close() {
	if f.notifier != nil {
		_ = f.notifier.Close()
	}
	f.notifier, f.listed, f.doubted = nil, nil, nil
}
