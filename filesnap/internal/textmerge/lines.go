package textmerge

import "bytes"

// maxLines bounds the time and memory that one merge takes.
const maxLines = 2_000_000

// line stands for a line's bytes, with its ending. Equal lines have equal numbers.
type line int32

type lineTable struct {
	numbers map[string]line
	texts   []string
}

func newLineTable(expected int) *lineTable {
	return &lineTable{numbers: make(map[string]line, expected)}
}

func countLines(content []byte) int { return bytes.Count(content, []byte("\n")) + 1 }

func (t *lineTable) split(content []byte) []line {
	lines := make([]line, 0, countLines(content))
	for raw := range bytes.Lines(content) {
		number, known := t.numbers[string(raw)]
		if !known {
			text := string(raw)
			number = line(len(t.texts))
			t.numbers[text], t.texts = number, append(t.texts, text)
		}
		lines = append(lines, number)
	}
	return lines
}

func (t *lineTable) join(lines []line) []byte {
	size := 0
	for _, l := range lines {
		size += len(t.texts[l])
	}
	content := make([]byte, 0, size)
	for _, l := range lines {
		content = append(content, t.texts[l]...)
	}
	return content
}
