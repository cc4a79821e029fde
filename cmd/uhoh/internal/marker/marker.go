// Package marker is the small file by which a project's folder is known after it has moved.
package marker

import (
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"
)

const (
	plainName = ".uhoh"
	gitName   = "uhoh"
)

// Paths are the markers' places in a project, which no snapshot holds.
var Paths = []string{plainName, ".git/" + gitName}

var idLine = regexp.MustCompile(`(?m)^\s*([0-9a-f]{16})\s*$`)

// NewID returns the id of a new project.
func NewID() string {
	var random [8]byte
	_, _ = rand.Read(random[:])
	return hex.EncodeToString(random[:])
}

// start reads the first lines of a plain file, or nothing.
func start(path string) string {
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	f, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer f.Close()
	text, _ := io.ReadAll(io.LimitReader(f, 4096))
	return string(text)
}

func readFile(path string) string {
	if m := idLine.FindStringSubmatch(start(path)); m != nil {
		return m[1]
	}
	return ""
}

// inGit returns the marker's place in the git directory that belongs to dir alone, or "".
func inGit(dir string) string {
	git := filepath.Join(dir, ".git")
	if target, linked := strings.CutPrefix(strings.TrimSpace(start(git)), "gitdir: "); linked {
		// A copy of a worktree names the same git directory, but is not named back.
		gitFile := git
		git = from(dir, target)
		ours, err := os.Stat(gitFile)
		named, other := os.Stat(from(git, strings.TrimSpace(start(filepath.Join(git, "gitdir")))))
		if err != nil || other == nil && !os.SameFile(ours, named) {
			return ""
		}
	} else if info, err := os.Lstat(git); err != nil || !info.IsDir() {
		return ""
	}
	if start(filepath.Join(git, "HEAD")) == "" {
		return ""
	}
	return filepath.Join(git, gitName)
}

func from(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

// Read returns the id that dir is marked with, or "".
func Read(dir string) string {
	if id := readFile(filepath.Join(dir, plainName)); id != "" {
		return id
	}
	return readFile(inGit(dir))
}

// inodeLine ties a marker to its folder, so that a copy can tell that it is one.
func inodeLine(dir string) string {
	inode, _ := identity(dir)
	return fmt.Sprintf("inode %d\n", inode)
}

// Copied returns when dir was copied from the folder that was marked, or zero if
// it is that folder. A move to another file system is a copy too.
func Copied(dir string) time.Time {
	path := filepath.Join(dir, plainName)
	if readFile(path) == "" {
		path = inGit(dir)
	}
	if strings.HasSuffix(start(path), inodeLine(dir)) {
		return time.Time{}
	}
	_, changed := identity(path)
	return changed
}

// Write marks dir: in its git directory, where no `git clean` or commit meets it, or else beside its files.
func Write(dir, id string) error {
	plain := filepath.Join(dir, plainName)
	path := inGit(dir)
	if path == "" {
		path = plain
	} else if readFile(plain) != "" {
		defer keepTime(dir)()
		_ = os.Remove(plain)
	}
	if old := readFile(path); old == id && strings.HasSuffix(start(path), inodeLine(dir)) {
		return nil
	} else if _, err := os.Lstat(path); err == nil && old == "" {
		return errors.New(path + " is there already, and is no marker")
	}
	defer keepTime(filepath.Dir(path))()
	return os.WriteFile(path, []byte("# uhoh finds this folder's history by this id, even after a move.\n"+id+"\n"+inodeLine(dir)), 0o644)
}

func keepTime(dir string) (putBack func()) {
	info, err := os.Stat(dir)
	return func() {
		if err == nil {
			_ = os.Chtimes(dir, time.Time{}, info.ModTime())
		}
	}
}

// Remove takes the marker with the given id out of dir.
func Remove(dir, id string) {
	for _, path := range []string{filepath.Join(dir, plainName), inGit(dir)} {
		if readFile(path) == id {
			_ = os.Remove(path) // one that stays names no project, and does no harm
		}
	}
}
