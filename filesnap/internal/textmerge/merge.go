// Package textmerge merges two edits of a text, line by line.
//
// It prefers a clash to a guess. Beyond what git calls a conflict, it refuses
// where repeated lines leave open which of them an edit touched, and where one
// side seems to have made the other's edit in another place.
package textmerge

import (
	"bytes"
	"cmp"
	"slices"
)

// Merge applies to theirs the changes that lead from base to ours. Lines end in
// a line feed and are compared as bytes. It reports false for binary content,
// for changes that overlap or touch, and for texts too costly to compare.
//
// Merging the result again gives the same result, or a clash.
func Merge(base, ours, theirs []byte) (merged []byte, ok bool) {
	switch {
	case isBinary(base) || isBinary(ours) || isBinary(theirs):
		return nil, false
	case bytes.Equal(base, theirs):
		return bytes.Clone(ours), true
	case bytes.Equal(base, ours) || bytes.Equal(ours, theirs):
		return bytes.Clone(theirs), true
	case max(countLines(base), countLines(ours), countLines(theirs)) > maxLines:
		return nil, false
	}
	table := newLineTable(countLines(base))
	baseLines, ourLines, theirLines := table.split(base), table.split(ours), table.split(theirs)
	m := merger{base: baseLines, differ: newDiffer(len(table.texts)), foundIn: make([]version, len(table.texts))}
	if m.ourHunks, ok = m.differ.diff(baseLines, ourLines); !ok {
		return nil, false
	}
	m.note(baseLines, inBase)
	m.note(ourLines, inOurs)
	m.note(theirLines, inTheirs)
	theirHunks, ok := m.differ.diff(baseLines, theirLines)
	if !ok || m.madeElsewhere(theirHunks) {
		return nil, false
	}
	result, ok := m.combine(theirHunks)
	if !ok || !m.isSettled(result) {
		return nil, false
	}
	return table.join(result), true
}

func isBinary(content []byte) bool { return bytes.IndexByte(content, 0) >= 0 }

// version is a set of the three texts.
type version uint8

const (
	inBase version = 1 << iota
	inOurs
	inTheirs
)

type merger struct {
	base     []line
	ourHunks []hunk
	differ   *differ
	foundIn  []version // by line
}

func (m *merger) note(lines []line, v version) {
	for _, l := range lines {
		m.foundIn[l] |= v
	}
}

// combine applies both sides' hunks to the base, those that they share once.
func (m *merger) combine(theirs []hunk) (merged []line, ok bool) {
	ours, copied := m.ourHunks, 0
	for len(ours) > 0 || len(theirs) > 0 {
		var next hunk
		switch {
		case len(theirs) == 0 || len(ours) > 0 && ours[0].reach.end < theirs[0].reach.start:
			next, ours = ours[0], ours[1:]
		case len(ours) == 0 || theirs[0].reach.end < ours[0].reach.start:
			next, theirs = theirs[0], theirs[1:]
		case ours[0].equal(theirs[0]):
			next, ours, theirs = ours[0], ours[1:], theirs[1:]
		default:
			return nil, false
		}
		merged = append(append(merged, m.base[copied:next.start]...), next.lines...)
		copied = next.end
	}
	return append(merged, m.base[copied:]...), true
}

// isSettled reports whether result would not take our changes a second time.
// If it would, they had no certain place.
func (m *merger) isSettled(result []line) bool {
	hunks, ok := m.differ.diff(m.base, result)
	if !ok {
		return false
	}
	again, ok := m.combine(hunks)
	return !ok || slices.Equal(again, result)
}

// madeElsewhere reports whether theirs has, in another place, the lines that
// one of our hunks brings, or has moved those that it removes. The merge would
// double the first and silently keep the second.
func (m *merger) madeElsewhere(theirs []hunk) bool {
	for _, h := range m.ourHunks {
		at, found := slices.BinarySearchFunc(theirs, h.start, func(h hunk, start int) int { return cmp.Compare(h.start, start) })
		if found && theirs[at].equal(h) {
			if m.theirsHasAll(m.base[h.start:h.end], inOurs) {
				return true
			}
		} else if m.theirsHasAll(h.lines, inBase) {
			return true
		}
	}
	return false
}

// theirsHasAll reports whether some of lines are missing from other, and theirs has all of those.
func (m *merger) theirsHasAll(lines []line, other version) bool {
	some := false
	for _, l := range lines {
		if m.foundIn[l]&other != 0 {
			continue
		}
		if m.foundIn[l]&inTheirs == 0 {
			return false
		}
		some = true
	}
	return some
}
