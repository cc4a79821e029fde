package scan

import (
	"io/fs"
	"os"
	"path/filepath"
)

// Windows has no time that a program cannot set back, so such an edit shows only in a full scan.
func fromInfo(info fs.FileInfo, err error) (stat, error) {
	if err != nil {
		return stat{}, err
	}
	modified := info.ModTime().UnixNano()
	return stat{mode: info.Mode(), size: info.Size(), modified: modified, changed: modified}, nil
}

// file is an open file or folder.
type file struct{ *os.File }

func open(path string) (file, error) {
	f, err := os.Open(path)
	return file{f}, err
}

func (f file) stat() (stat, error) { return fromInfo(f.Stat()) }

func (f file) statIn(name string) (stat, error) {
	return fromInfo(os.Lstat(filepath.Join(f.Name(), name)))
}

func (f file) lend(use func(*os.File) error) error { return use(f.File) }

func replaced(error) bool { return false }
