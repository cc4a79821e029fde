// Package textdiff shows how two versions of a file differ.
package textdiff

import (
	"bytes"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

const contextLines = 3

// Unified returns a patch that patch and `git apply` accept, or "" if the
// versions are equal or binary. The names are written as given, so the caller
// adds a/ and b/, or passes /dev/null for a file that is absent.
func Unified(oldName, newName string, before, after []byte) (patch string, binary bool) {
	if bytes.IndexByte(before, 0) >= 0 || bytes.IndexByte(after, 0) >= 0 {
		return "", true
	}
	if bytes.Equal(before, after) {
		return "", false
	}
	// udiff's own formatter takes time in the square of a file's size.
	w := patchWriter{old: string(before), new: string(after)}
	fmt.Fprintf(&w.out, "--- %s\n+++ %s\n", label(oldName), label(newName))
	for edits := findEdits(w.old, w.new); len(edits) > 0; {
		n := 1
		for n < len(edits) && countLines(w.old[edits[n-1].End:edits[n].Start]) <= 2*contextLines {
			n++
		}
		w.hunk(edits[:n])
		edits = edits[n:]
	}
	return w.out.String(), false
}

type patchWriter struct {
	old, new string
	out      strings.Builder
	// The last hunk ended at this offset of old, after so many lines of each version.
	offset, oldLines, newLines int
}

func (w *patchWriter) hunk(edits []edit) {
	start, end := edits[0].Start, edits[len(edits)-1].End
	for range contextLines {
		start, end = lineStart(w.old, max(0, start-1)), lineEnd(w.old, end)
	}
	skipped, oldCount := countLines(w.old[w.offset:start]), countLines(w.old[start:end])
	newCount := oldCount
	for _, e := range edits {
		newCount += countLines(w.new[e.ReplStart:e.ReplEnd]) - countLines(w.old[e.Start:e.End])
	}
	fmt.Fprintf(&w.out, "@@ -%s +%s @@\n", lineRange(w.oldLines+skipped, oldCount), lineRange(w.newLines+skipped, newCount))
	for _, e := range edits {
		w.lines(' ', w.old[start:e.Start])
		w.lines('-', w.old[e.Start:e.End])
		w.lines('+', w.new[e.ReplStart:e.ReplEnd])
		start = e.End
	}
	w.lines(' ', w.old[start:end])
	w.offset, w.oldLines, w.newLines = end, w.oldLines+skipped+oldCount, w.newLines+skipped+newCount
}

func (w *patchWriter) lines(sign byte, text string) {
	for line := range strings.Lines(text) {
		w.out.WriteByte(sign)
		w.out.WriteString(line)
		if !strings.HasSuffix(line, "\n") {
			w.out.WriteString("\n\\ No newline at end of file\n")
		}
	}
}

func lineRange(linesBefore, count int) string {
	switch count {
	case 0:
		return fmt.Sprintf("%d,0", linesBefore)
	case 1:
		return fmt.Sprint(linesBefore + 1)
	}
	return fmt.Sprintf("%d,%d", linesBefore+1, count)
}

// label writes a file's name so that it is read back whole, as git does.
func label(name string) string {
	if utf8.ValidString(name) && !strings.ContainsAny(name, `"\`) && !strings.ContainsFunc(name, unicode.IsControl) && !strings.HasSuffix(name, " ") {
		if strings.Contains(name, " ") {
			return name + "\t"
		}
		return name
	}
	quoted := []byte{'"'}
	for _, c := range []byte(name) {
		switch {
		case c == '"' || c == '\\':
			quoted = append(quoted, '\\', c)
		case c < ' ' || c > '~':
			quoted = fmt.Appendf(quoted, `\%03o`, c)
		default:
			quoted = append(quoted, c)
		}
	}
	return string(quoted) + `"`
}
