package ignore

import (
	"bytes"
	"strings"

	"golang.org/x/text/encoding/unicode"
)

const byteOrderMark = "\xef\xbb\xbf"

// pattern is one line of an ignore file.
type pattern struct {
	// lastByte holds what a matching path can end in, which rules out most
	// patterns with one test.
	lastByte                   byteSet
	glob                       glob
	negated, dirOnly, anchored bool
}

func (p *pattern) matches(path, name string) bool {
	if p.anchored {
		return p.glob.matches(path)
	}
	return p.glob[0].matches(name)
}

// parse leaves out the lines that can match nothing.
func parse(content []byte, foldCase bool) []pattern {
	var patterns []pattern
	for line := range strings.SplitSeq(strings.TrimPrefix(string(content), byteOrderMark), "\n") {
		line, _, _ = strings.Cut(strings.TrimSuffix(line, "\r"), "\x00")
		if strings.HasPrefix(line, "#") {
			continue
		}
		var p pattern
		line, p.negated = strings.CutPrefix(trimSpaces(line), "!")
		line, p.dirOnly = strings.CutSuffix(line, "/")
		p.anchored = strings.Contains(line, "/")
		line = strings.TrimPrefix(line, "/")
		var ok bool
		if p.glob, ok = compile(line, foldCase); ok && line != "" {
			p.lastByte = p.glob.lastByte()
			patterns = append(patterns, p)
		}
	}
	return patterns
}

// trimSpaces removes trailing spaces, except one that a backslash escapes.
func trimSpaces(line string) string {
	trimmed := strings.TrimRight(line, " ")
	backslashes := len(trimmed) - len(strings.TrimRight(trimmed, `\`))
	if backslashes%2 == 1 && len(trimmed) < len(line) {
		return line[:len(trimmed)+1]
	}
	return trimmed
}

// Decode turns what editors save, and git would misread, into what
// [Rules.With] expects: UTF-16 with a byte order mark, and lines that end in a
// lone carriage return. Other bytes stay as they are.
func Decode(content []byte) []byte {
	if bytes.HasPrefix(content, []byte("\xff\xfe")) || bytes.HasPrefix(content, []byte("\xfe\xff")) {
		if text, err := unicode.UTF16(unicode.LittleEndian, unicode.ExpectBOM).NewDecoder().Bytes(content); err == nil {
			content = text
		}
	}
	// Among line feeds a carriage return is part of a name, as in macOS's "Icon\r".
	if bytes.Contains(bytes.TrimRight(content, "\n"), []byte("\n")) {
		return content
	}
	return bytes.ReplaceAll(content, []byte("\r"), []byte("\n"))
}
