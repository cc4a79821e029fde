// Package livefile looks at a database that an application may be using, with
// plain reads only. It takes no lock and writes nothing.
package livefile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
)

// The files that SQLite keeps beside a database.
const (
	WALSuffix     = "-wal"
	SHMSuffix     = "-shm"
	JournalSuffix = "-journal"
)

// File is a database's real path.
type File string

// Resolve follows links as SQLite does, also to a file that is gone.
func Resolve(path string) File {
	const mostLinks = 40
	for range mostLinks {
		if folder, err := filepath.EvalSymlinks(filepath.Dir(path)); err == nil {
			path = filepath.Join(folder, filepath.Base(path))
		}
		target, err := os.Readlink(path)
		if err != nil {
			break
		}
		if !filepath.IsAbs(target) {
			target = filepath.Join(filepath.Dir(path), target)
		}
		path = target
	}
	return File(path)
}

// gates holds a *sync.RWMutex for each File. Closing any descriptor of a file
// drops all of the process's POSIX locks on it, so plain reads share the gate
// and a SQLite connection has it alone.
var gates sync.Map

func (f File) gate() *sync.RWMutex {
	gate, _ := gates.LoadOrStore(f, new(sync.RWMutex))
	return gate.(*sync.RWMutex)
}

// Reserve keeps this process's plain reads away from the file until release is
// called. It returns nil while one is under way, or the file is already reserved.
func (f File) Reserve() (release func()) {
	if gate := f.gate(); gate.TryLock() {
		return sync.OnceFunc(gate.Unlock)
	}
	return nil
}

// open opens the database or a file beside it, and returns nil if there is none.
func (f File) open(suffix string) (*os.File, error) {
	path := string(f) + suffix
	info, err := os.Stat(path)
	if err == nil && !info.Mode().IsRegular() {
		return nil, &fs.PathError{Op: "open", Path: path, Err: errors.New("not a regular file")}
	}
	file, err := openShared(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return file, err
}

func closeQuietly(file *os.File) {
	if file != nil {
		_ = file.Close() // it was only read
	}
}

// Access is who may use a file.
type Access struct {
	Mode fs.FileMode `json:"mode,omitempty"`
	UID  int         `json:"uid,omitempty"`
	GID  int         `json:"gid,omitempty"`
}

// Access returns the file's mode and owner, or the zero Access if it is gone.
func (f File) Access() Access {
	info, err := os.Stat(string(f))
	if err != nil {
		return Access{}
	}
	uid, gid := owner(info)
	return Access{info.Mode().Perm(), uid, gid}
}
