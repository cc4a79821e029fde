package textdiff

import (
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"
)

const (
	// maxLines is the most that are compared. A longer stretch is shown as replaced whole.
	maxLines = 1_000_000
	// searchBudget is how many lines all searches for one file may read together.
	searchBudget = 4 * maxLines
)

// edit replaces whole lines of the old text with lines of the new, by byte offsets.
type edit = lcs.Diff

func findEdits(old, new string) []edit {
	whole := differingStretch(old, new)
	old, new = old[whole.Start:whole.End], new[whole.ReplStart:whole.ReplEnd]
	if countLines(old)+countLines(new) > maxLines {
		return []edit{whole}
	}
	m := matcher{old: sharedLines(old, new, whole.Start), new: sharedLines(new, old, whole.ReplStart), budget: searchBudget}
	m.open = edit{Start: whole.Start, ReplStart: whole.ReplStart}
	m.match(lcs.Diff{End: len(m.old.texts), ReplEnd: len(m.new.texts)})
	m.closeEdit(whole.End, whole.ReplEnd)
	return m.edits
}

// differingStretch leaves out the lines that both texts start and end with.
func differingStretch(old, new string) edit {
	start := 0
	for start < min(len(old), len(new)) && old[start] == new[start] {
		start++
	}
	start = lineStart(old, start)
	tail := 0
	for tail < min(len(old), len(new))-start && old[len(old)-1-tail] == new[len(new)-1-tail] {
		tail++
	}
	if lineStart(old, len(old)-tail) != len(old)-tail || lineStart(new, len(new)-tail) != len(new)-tail {
		tail = len(old) - lineEnd(old, len(old)-tail)
	}
	return edit{Start: start, End: len(old) - tail, ReplStart: start, ReplEnd: len(new) - tail}
}

type lines struct {
	texts   []string
	offsets []int
}

// sharedLines lists the lines of text that other has too. udiff's search stops
// after a hundred differences, and the rest would only use those up.
func sharedLines(text, other string, offset int) (shared lines) {
	inOther := map[string]bool{}
	for line := range strings.Lines(other) {
		inOther[line] = true
	}
	for line := range strings.Lines(text) {
		if inOther[line] {
			shared.texts, shared.offsets = append(shared.texts, line), append(shared.offsets, offset)
		}
		offset += len(line)
	}
	return shared
}

// matcher pairs equal lines in order. What lies between two pairs is an edit.
type matcher struct {
	old, new lines
	budget   int
	open     edit // starts after the last pair
	edits    []edit
}

// match pairs the lines within, and searches again wherever a search gave up.
func (m *matcher) match(within lcs.Diff) {
	old, new := m.old.texts[within.Start:within.End], m.new.texts[within.ReplStart:within.ReplEnd]
	if len(old) == 0 || len(new) == 0 || m.budget < len(old)+len(new) {
		return
	}
	m.budget -= len(old) + len(new)
	gaps := lcs.DiffLines(old, new)
	if slices.Contains(gaps, lcs.Diff{End: len(old), ReplEnd: len(new)}) {
		return
	}
	i, j := within.Start, within.ReplStart
	for _, gap := range append(gaps, lcs.Diff{Start: len(old), End: len(old), ReplStart: len(new), ReplEnd: len(new)}) {
		for ; i < within.Start+gap.Start; i, j = i+1, j+1 {
			m.closeEdit(m.old.offsets[i], m.new.offsets[j])
			m.open = edit{Start: m.old.offsets[i] + len(m.old.texts[i]), ReplStart: m.new.offsets[j] + len(m.new.texts[j])}
		}
		rest := lcs.Diff{Start: i, End: within.Start + gap.End, ReplStart: j, ReplEnd: within.ReplStart + gap.ReplEnd}
		m.match(rest)
		i, j = rest.End, rest.ReplEnd
	}
}

func (m *matcher) closeEdit(oldEnd, newEnd int) {
	if m.open.End, m.open.ReplEnd = oldEnd, newEnd; oldEnd > m.open.Start || newEnd > m.open.ReplStart {
		m.edits = append(m.edits, m.open)
	}
}

func countLines(text string) int {
	if text == "" {
		return 0
	}
	return strings.Count(text[:len(text)-1], "\n") + 1
}

// lineStart returns where the line that holds offset starts.
func lineStart(text string, offset int) int { return strings.LastIndexByte(text[:offset], '\n') + 1 }

// lineEnd returns where the line after the one that holds offset starts.
func lineEnd(text string, offset int) int {
	if i := strings.IndexByte(text[offset:], '\n'); i >= 0 {
		return offset + i + 1
	}
	return len(text)
}
