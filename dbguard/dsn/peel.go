package dsn

import (
	"regexp"
	"strings"
	"unicode"
)

var (
	shellPrompt = regexp.MustCompile(`^[$%>] +`)
	assignment  = regexp.MustCompile(`(?s)^(?:- +)?((?i:export +|set +|\$env:))?([A-Za-z_][\w.-]*)(?:[ \t]*=|: )[ \t]*(.*)$`)
	startsAsURL = regexp.MustCompile(`(?i)^["']?([a-z][a-z0-9_+:]*://|(file|sqlite3?|jdbc):)`)
	afterQuote  = regexp.MustCompile(`^[;,]?([ \t]+#.*|[ \t]*)$`)
	shellEscape = strings.NewReplacer(`\"`, `"`, `\\`, `\`)
)

var closingQuotes = map[string]string{`"`: `"`, `'`: `'`, "`": "`", "“": "”", "‘": "’"}

// trim removes white space, and the invisible marks that come along from editors and web pages.
func trim(text string) string {
	return strings.TrimFunc(text, func(r rune) bool { return unicode.IsSpace(r) || r == '\uFEFF' || r == '\u200B' })
}

// peel removes the prompt, assignment, quotes and comment around a connection string, and expands its variables.
func peel(text string, vars *variables) (string, error) {
	text = shellPrompt.ReplaceAllString(text, "")
	if clientCommand.MatchString(text) {
		return text, nil
	}
	if m := assignment.FindStringSubmatch(text); m != nil && (m[1] != "" || isVariable(m[2], m[3])) {
		return evaluate(m[3], vars)
	}
	if _, _, ok := unquote(text); ok {
		return evaluate(text, vars)
	}
	return vars.expand(text)
}

// isVariable tells DATABASE_URL=... from the first setting of host=... or DRIVER=...;
func isVariable(name, value string) bool {
	if startsAsURL.MatchString(value) {
		return settingBySpelling[fold(name)] != "password"
	}
	startsList := isSetting(name) && strings.Contains(value, "=") || semicolonStart.MatchString(name+"="+value)
	return name == strings.ToUpper(name) && !startsList
}

// evaluate returns the value of an assignment's right side.
func evaluate(raw string, vars *variables) (string, error) {
	value, quote, ok := unquote(raw)
	switch {
	case !ok && strings.IndexAny(raw, `"'`) == 0:
		return "", refuse("the quotes around the connection string do not match", "paste one whole line, with its closing quote")
	case !ok:
		value = trailingComment.ReplaceAllString(" "+raw, "")
	case quote == "'":
		return trim(value), nil
	case quote == `"`:
		value = shellEscape.Replace(value)
	}
	return vars.expand(trim(value))
}

// unquote returns what is between quotes that only a comment or a separator follows.
func unquote(text string) (inner, quote string, ok bool) {
	for opening, closing := range closingQuotes {
		body, ok := strings.CutPrefix(text, opening)
		if !ok {
			continue
		}
		for i := range body {
			if rest, ok := strings.CutPrefix(body[i:], closing); ok && afterQuote.MatchString(rest) {
				return body[:i], opening, true
			}
		}
	}
	return "", "", false
}
