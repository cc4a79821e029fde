package dsn

import (
	"regexp"
	"strings"
)

var (
	keywordStart    = regexp.MustCompile(`^\w+\s*=`)
	keywordPair     = regexp.MustCompile(`(?s)^(\w+)\s*=\s*(?:'((?:[^'\\]|\\.)*)'|((?:[^\s'\\]|\\.)(?:[^\s\\]|\\.)*)|$)\s*`)
	backslashEscape = regexp.MustCompile(`(?s)\\(.)`)
)

// parseKeywords parses libpq's key=value key='a value'.
func parseKeywords(text string, o Options) (Target, error) {
	s, err := readKeywords(text)
	if err != nil {
		return Target{}, err
	}
	return complete(Postgres, s, o)
}

func readKeywords(text string) (settings, error) {
	s, ignoredSome := settings{}, false
	for text != "" && !strings.HasPrefix(text, "#") {
		m := keywordPair.FindStringSubmatch(text)
		if m == nil {
			return nil, refuse("the connection string is not a list of key=value settings",
				"put single quotes around a value that has spaces, and a backslash before a quote inside it")
		}
		s.set(m[1], backslashEscape.ReplaceAllString(m[2]+m[3], "$1"))
		ignoredSome = ignoredSome || !isSetting(m[1])
		text = text[len(m[0]):]
	}
	// A misspelt dbname must not quietly select the default database.
	if ignoredSome && s["dbname"] == "" && s["service"] == "" {
		return nil, refuse("the connection string has an unknown setting and no dbname", "add dbname=NAME")
	}
	return s, nil
}
