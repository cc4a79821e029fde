package dsn

import (
	"cmp"
	"os"
	"os/user"
	"path/filepath"
	"strings"
)

func (o Options) home() string { return cmp.Or(o.getenv("HOME"), o.getenv("USERPROFILE")) }

func (o Options) abs(path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok && o.home() != "" {
		return filepath.Join(o.home(), rest)
	}
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(o.Dir, path)
}

// loginName is the user that the engines' own clients default to.
func (o Options) loginName() string {
	if current, err := user.Current(); err == nil {
		// Windows puts the domain first.
		return current.Username[strings.LastIndex(current.Username, `\`)+1:]
	}
	return o.getenv("USER")
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// realPath resolves symbolic links in as much of path as exists, so that a
// file has the same real path after it is deleted.
func realPath(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	parent := filepath.Dir(path)
	if parent == path {
		return path
	}
	return filepath.Join(realPath(parent), filepath.Base(path))
}
