package ignore

import (
	"iter"
	"strings"
)

// setting is one assignment in a git config file. Section and key are in lower case.
type setting struct{ section, subsection, key, value string }

// settings yields the assignments in text, up to the first syntax error.
func settings(text string) iter.Seq[setting] {
	text = strings.ReplaceAll(strings.TrimPrefix(text, byteOrderMark), "\r\n", "\n") + "\n"
	return func(yield func(setting) bool) {
		var s setting
		for ok := true; ok; {
			if text = strings.TrimLeft(text, " \t\r\n"); text == "" {
				return
			}
			switch text[0] {
			case '#', ';':
				_, text, _ = strings.Cut(text, "\n")
			case '[':
				s.section, s.subsection, text, ok = cutHeader(text[1:])
			default:
				s.key, text = cutWord(text)
				s.value, text, ok = cutValue(text)
				ok = ok && s.key != "" && yield(s)
			}
		}
	}
}

// cutWord also drops the blanks after the word.
func cutWord(text string) (word, rest string) {
	rest = strings.TrimLeftFunc(text, func(r rune) bool {
		return r == '-' || r == '.' || '0' <= r && r <= '9' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z'
	})
	return lower(text[:len(text)-len(rest)]), strings.TrimLeft(rest, " \t")
}

func cutHeader(text string) (section, subsection, rest string, ok bool) {
	section, text = cutWord(text)
	if !strings.HasPrefix(text, `"`) {
		section, subsection, _ = strings.Cut(section, ".")
		rest, ok = strings.CutPrefix(text, "]")
		return section, subsection, rest, ok
	}
	var name []byte
	for i := 1; i < len(text)-1 && text[i] != '\n'; i++ {
		switch text[i] {
		case '"':
			rest, ok = strings.CutPrefix(text[i+1:], "]")
			return section, string(name), rest, ok
		case '\\':
			i++
		}
		name = append(name, text[i])
	}
	return "", "", "", false
}

// cutValue reads from just after a key to the end of its last line.
func cutValue(text string) (value, rest string, ok bool) {
	if text, ok = strings.CutPrefix(text, "="); !ok {
		return "true", text, strings.HasPrefix(text, "\n")
	}
	var read []byte
	length, quoted := 0, false // length leaves out trailing blanks
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\n', !quoted && (c == '#' || c == ';'):
			return string(read[:length]), text[i:], !quoted
		case !quoted && (c == ' ' || c == '\t' || c == '\r'):
			if len(read) > 0 {
				read = append(read, c)
			}
			continue
		case c == '"':
			quoted = !quoted
		case c == '\\':
			i++ // text ends in a line feed, so a byte follows
			if at := strings.IndexByte(`ntb"\`, text[i]); at >= 0 {
				read = append(read, "\n\t\b\"\\"[at])
			} else if text[i] != '\n' {
				return "", "", false
			}
		default:
			read = append(read, c)
		}
		length = len(read)
	}
	return string(read[:length]), "", !quoted
}
