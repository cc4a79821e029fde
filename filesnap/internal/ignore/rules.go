// Package ignore applies git's ignore rules without running git.
//
// Start with [Git], add each folder's ignore file with [Rules.With] on the way
// down, and ask [Rules.Match] about each entry. Paths are relative to the
// project's root, use slashes, and are compared as bytes.
package ignore

import (
	"slices"
	"strings"
)

// Verdict is what the rules say about one path.
type Verdict int

const (
	// Unmatched means that no pattern names the path.
	Unmatched Verdict = iota
	// Ignored means that an ordinary pattern decided.
	Ignored
	// Included means that a "!" pattern decided.
	Included
)

// Rules is a chain of ignore files, of which the last added decides first.
// It is immutable and safe for concurrent use. A nil *Rules has no rules.
type Rules struct {
	outer    *Rules
	patterns []pattern
	foldCase bool
	// A file's patterns see paths from the file's own folder. For a file inside
	// the root that means removing below, for one outside it adding above.
	// Each is empty or ends in a slash.
	below, above string
}

// With returns r and the ignore file of the folder dir, "" being the root.
func (r *Rules) With(dir string, content []byte) *Rules {
	return r.with(asPrefix(dir), "", content)
}

func (r *Rules) with(below, above string, content []byte) *Rules {
	foldCase := r != nil && r.foldCase
	patterns := parse(content, foldCase)
	if len(patterns) == 0 {
		return r
	}
	return &Rules{outer: r, patterns: patterns, foldCase: foldCase, below: below, above: above}
}

// Match judges path alone. That nothing inside an ignored folder can be
// included again is for the caller's walk to apply.
func (r *Rules) Match(path string, isDir bool) Verdict {
	for file := r; file != nil; file = file.outer {
		seen, ok := file.view(path)
		if !ok || seen == "" {
			continue
		}
		name := seen[strings.LastIndexByte(seen, '/')+1:]
		for i := len(file.patterns) - 1; i >= 0; i-- {
			p := &file.patterns[i]
			if !p.lastByte.has(seen[len(seen)-1]) || p.dirOnly && !isDir || !p.matches(seen, name) {
				continue
			}
			if p.negated {
				return Included
			}
			return Ignored
		}
	}
	return Unmatched
}

// IncludesBelow reports whether an anchored "!" pattern could match a path
// inside dir. A pattern is anchored if it has a slash before its end.
func (r *Rules) IncludesBelow(dir string) bool {
	dir = asPrefix(dir)
	for file := r; file != nil; file = file.outer {
		seen, ok := file.view(dir)
		if !ok && !strings.HasPrefix(file.below, dir) {
			continue
		}
		if slices.ContainsFunc(file.patterns, func(p pattern) bool {
			return p.negated && p.anchored && p.glob.matchesBelow(seen)
		}) {
			return true
		}
	}
	return false
}

// view returns path as this file's patterns see it, if they apply to it.
func (r *Rules) view(path string) (string, bool) {
	rest, ok := strings.CutPrefix(path, r.below)
	if !ok {
		return "", false
	}
	if r.foldCase {
		return lower(r.above + rest), true
	}
	return r.above + rest, true
}

func asPrefix(dir string) string {
	if dir == "" {
		return ""
	}
	return dir + "/"
}
