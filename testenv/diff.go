package testenv

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/diff"
)

const maxDiffLines, maxDiffWidth = 60, 300

// Diff returns "" when want equals got, and otherwise the start of a unified diff.
func Diff(want, got string) string {
	if want == got {
		return ""
	}
	unified := string(diff.Diff("want", []byte(want), "got", []byte(got)))
	lines := strings.Split(strings.TrimSuffix(unified, "\n"), "\n")[1:]
	if more := len(lines) - maxDiffLines; more > 0 {
		lines = append(lines[:maxDiffLines], fmt.Sprintf("... and %d more lines", more))
	}
	for i, line := range lines {
		lines[i] = clip(line, maxDiffWidth)
	}
	return strings.Join(lines, "\n")
}

func clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return fmt.Sprintf("%s... (%d bytes)", text[:limit], len(text))
}

// sortRows sorts the lines between each opening line and its closing line.
func sortRows(lines []string, opens, closes func(line string) bool) {
	first := -1
	for i, line := range lines {
		switch {
		case first < 0 && opens(line):
			first = i + 1
		case first >= 0 && closes(line):
			slices.Sort(lines[first:i])
			first = -1
		}
	}
}
