package tree

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"uhoh/recovery/phrase"
)

// GitFolder is the name of the folder that holds a repository.
const GitFolder = ".git"

// Join adds a name to a path, in which the top folder is "".
func Join(dir, name string) string {
	if dir == "" {
		return name
	}
	return dir + "/" + name
}

// Split is the reverse of Join.
func Split(path string) (dir, name string) {
	i := strings.LastIndexByte(path, '/')
	return path[:max(i, 0)], path[i+1:]
}

// Within reports whether path is dir, or inside it.
func Within(path, dir string) bool {
	rest, ok := strings.CutPrefix(path, dir)
	return ok && (dir == "" || rest == "" || rest[0] == '/')
}

// Paths narrows work to some files and folders. With none, it takes everything.
type Paths []string

// Cover reports whether path is one of them, or inside one.
func (p Paths) Cover(path string) bool {
	for _, chosen := range p {
		if Within(path, chosen) {
			return true
		}
	}
	return len(p) == 0
}

// Touch reports whether path is covered, or leads to something that is.
func (p Paths) Touch(path string) bool {
	for _, chosen := range p {
		if Within(chosen, path) {
			return true
		}
	}
	return p.Cover(path)
}

// Printable spells out the bytes of a path that are not UTF-8, which JSON would lose.
func Printable(path string) string {
	if utf8.ValidString(path) {
		return path
	}
	var b strings.Builder
	for path != "" {
		r, size := utf8.DecodeRuneInString(path)
		if r == utf8.RuneError && size == 1 {
			fmt.Fprintf(&b, `\x%02x`, path[0])
		} else {
			b.WriteString(path[:size])
		}
		path = path[size:]
	}
	return b.String()
}

// Mention names the first few of some paths in a sentence.
func Mention(paths []string, most int) string { return Printable(phrase.Few(paths, most)) }
