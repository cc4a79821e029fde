package discover

import (
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"uhoh/dbguard/dsn"
	"uhoh/recovery/phrase"
)

const add = "uhoh db add "

// command returns the simplest command that reaches m's database with m's login, and shows no password.
func (p *project) command(m mention) string {
	if value, ok := p.lookup(m.variable); ok && value == m.value {
		return add + "--env " + m.variable
	}
	if m.target.Engine == dsn.SQLite {
		return add + phrase.Word(m.target.Database)
	}
	if fetch, ok := p.fetch(m.value); ok && m.variable != "" {
		return "DATABASE_URL=" + fetch + " " + add + "--env DATABASE_URL"
	}
	password := passwordOf(m.target)
	gives := func(text string, extra map[string]string) bool {
		target, err := p.parse(text, extra)
		return err == nil && !m.passwordUnknown && target.String() == m.target.String() && passwordOf(target) == password
	}
	bare := m.url("")
	if gives(bare, nil) {
		return add + phrase.Word(bare)
	}
	for _, name := range slices.Sorted(maps.Keys(p.defaults)) {
		if value, _ := p.lookup(name); value == password && secretName.MatchString(name) && !strings.Contains(name, ".") && gives(m.url(value), nil) {
			return add + phrase.Word(m.url("${"+name+"}"))
		}
	}
	variable := passwordVariables[m.target.Engine]
	if fetch, ok := p.fetch(password); ok && gives(bare, map[string]string{variable: password}) {
		return variable + "=" + fetch + " " + add + phrase.Word(bare)
	}
	return add + phrase.Word(m.url(placeholder))
}

// assignment matches a line of a .env or YAML file, up to its value.
var assignment = regexp.MustCompile(`^[ \t-]*(export +)?["']?[\w.]+["']?(: +| *= *)["']?$`)

// fetch returns a shell word that reads secret from the line of a file that assigns it.
func (p *project) fetch(secret string) (string, bool) {
	if secret == "" {
		return "", false
	}
	for _, f := range slices.Concat(p.dotenvs, p.composes) {
		lines := strings.Split(string(f.content), "\n")
		for i, line := range lines {
			at := strings.LastIndex(line, secret)
			if at < 0 {
				continue
			}
			before, after := line[:at], line[at+len(secret):]
			if !assignment.MatchString(before) || strings.Trim(after, "\"' \r") != "" {
				continue
			}
			// With the password "postgres", POSTGRES_USER would do as well, and give it away.
			if !secretName.MatchString(before) && !strings.ContainsAny(secret, "/=") {
				continue
			}
			start := "^ *" + strings.NewReplacer(`"`, ".", "'", ".", "\t", ".").Replace(strings.TrimLeft(before, " "))
			script := "s/" + start + "//p"
			if after != "" {
				script = "s/" + start + `\(.*\)` + strings.Repeat(".", len(after)) + `$/\1/p`
			}
			if countMatches(regexp.MustCompile(start), lines) > 1 {
				script = strconv.Itoa(i+1) + script
			}
			return `"$(sed -n ` + phrase.Word(script) + " " + phrase.Word(f.name) + `)"`, true
		}
	}
	return "", false
}

func countMatches(pattern *regexp.Regexp, lines []string) (count int) {
	for _, line := range lines {
		if pattern.MatchString(line) {
			count++
		}
	}
	return count
}

// escape also covers the $ that `uhoh db add` would expand.
func escape(text string) string { return strings.ReplaceAll(url.QueryEscape(text), "+", "%20") }
