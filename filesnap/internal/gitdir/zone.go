// Package gitdir knows the layout of a repository's own folder. It reads stored
// pictures, and never runs git.
package gitdir

import (
	"strings"

	"uhoh/filesnap/internal/tree"
)

// Zone says which rules a path falls under.
type Zone int

// The zones.
const (
	// Work is outside any repository's own folder.
	Work Zone = iota
	// Repo is a repository's refs, index and settings, which only make sense together.
	Repo
	// Objects is its objects, which never change and are only ever added to.
	Objects
)

const inside = "/" + tree.GitFolder + "/"

// Enter returns the zone of the folder at path, whose parent is in z.
func (z Zone) Enter(path string) Zone {
	_, name := tree.Split(path)
	switch {
	case z == Work && name == tree.GitFolder:
		return Repo
	case z == Repo && name == "objects":
		_, rest, _ := strings.Cut("/"+path, inside)
		submodule := strings.HasPrefix(rest, "modules/") && !strings.Contains(rest, "/refs/")
		if rest == "objects" || rest == "lfs/objects" || submodule {
			return Objects
		}
	}
	return z
}

// ZoneOf returns the zone of the folder at path.
func ZoneOf(path string) Zone {
	if !strings.Contains("/"+path+"/", inside) {
		return Work
	}
	parent, _ := tree.Split(path)
	return ZoneOf(parent).Enter(path)
}

// Transient reports whether a file in a repository's folder only exists while
// git works. Brought back, a lock would stop git.
func Transient(name string) bool {
	return strings.HasSuffix(name, ".lock") || strings.HasPrefix(name, "tmp_") || strings.HasPrefix(name, ".tmp-") ||
		name == "gc.pid" || strings.HasPrefix(name, "fsmonitor--daemon")
}
