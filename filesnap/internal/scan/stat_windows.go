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

func statIn(dir *os.File, name string) (stat, error) {
	return fromInfo(os.Lstat(filepath.Join(dir.Name(), name)))
}

func statOf(f *os.File) (stat, error) { return fromInfo(f.Stat()) }

func open(path string) (*os.File, error) { return os.Open(path) }

func replaced(error) bool { return false }
