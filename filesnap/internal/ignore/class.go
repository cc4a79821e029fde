package ignore

import "strings"

type byteSet [4]uint64

var everyByte = byteSet{}.complement()

func (s *byteSet) has(c byte) bool { return s[c>>6]&(1<<(c&63)) != 0 }

func (s *byteSet) add(first, last byte) {
	for c := int(first); c <= int(last); c++ {
		s[c>>6] |= 1 << (c & 63)
	}
}

// addRange serves folded paths too, which hold no capitals.
func (s *byteSet) addRange(first, last byte, foldCase bool) {
	s.add(first, last)
	if first, last = max(first, 'A'), min(last, 'Z'); foldCase && first <= last {
		s.add(lowerByte(first), lowerByte(last))
	}
}

func (s byteSet) complement() byteSet { return byteSet{^s[0], ^s[1], ^s[2], ^s[3]} }

// namedClasses lists the ranges of each [:name:] as pairs of first and last byte.
var namedClasses = map[string]string{
	"alnum": "09AZaz", "alpha": "AZaz", "blank": "  \t\t", "cntrl": "\x00\x1f\x7f\x7f",
	"digit": "09", "graph": "!~", "lower": "az", "print": " ~",
	"punct": "!/:@[`{~", "space": "  \t\n\r\r", "upper": "AZ", "xdigit": "09AFaf",
}

// parseClass reads a bracket expression whose "[" came just before text.
func parseClass(text string, foldCase bool) (set byteSet, rest string, ok bool) {
	negated := strings.HasPrefix(text, "!") || strings.HasPrefix(text, "^")
	if negated {
		text = text[1:]
	}
	var rangeStart byte // zero where a "-" would be literal
	for first := true; text != ""; first = false {
		if text[0] == ']' && !first {
			if negated {
				set = set.complement()
			}
			return set, text[1:], true
		}
		if name, after, found := cutClassName(text); found {
			ranges, known := namedClasses[name]
			if !known {
				break
			}
			for ; ranges != ""; ranges = ranges[2:] {
				set.addRange(ranges[0], ranges[1], foldCase)
			}
			rangeStart, text = 0, after
			continue
		}
		isRange := rangeStart != 0 && len(text) > 1 && text[0] == '-' && text[1] != ']'
		if isRange {
			text = text[1:]
		}
		if text = strings.TrimPrefix(text, `\`); text == "" {
			break
		}
		if c := text[0]; isRange {
			set.addRange(rangeStart, c, foldCase)
			rangeStart = 0
		} else {
			set.add(c, c)
			rangeStart = c
		}
		text = text[1:]
	}
	return byteSet{}, "", false
}

func cutClassName(text string) (name, rest string, found bool) {
	if text, found = strings.CutPrefix(text, "[:"); !found {
		return "", "", false
	}
	name, rest, closed := strings.Cut(text, "]")
	name, found = strings.CutSuffix(name, ":")
	return name, rest, closed && found
}
