package dsn

import (
	"encoding/hex"
	"regexp"
	"strings"
)

var (
	// wellFormedLocation matches host:port,host:port with an optional path.
	wellFormedLocation = regexp.MustCompile(`^(?:(?:\[[^\]]*\]|\w+\([^)]*\)|[\w.%-]*)(?::\d+)?,?)*(/.*)?$`)
	firstKey           = regexp.MustCompile(`^([\w.-]+)=`)
	endpoint           = regexp.MustCompile(`^(?:\[(.*)\]|([^:]*))(?::(.*))?$`)
	percentEscape      = regexp.MustCompile(`%[0-9A-Fa-f]{2}`)
	trailingComment    = regexp.MustCompile(`\s+#.*$`)
)

// parseURL parses what follows "scheme://". net/url would reject the
// unescaped passwords that people paste, and quote them in its errors.
func parseURL(engine Engine, rest string, java bool, o Options) (Target, error) {
	s, err := readURL(rest, java)
	if err != nil {
		return Target{}, err
	}
	return complete(engine, s, o)
}

func readURL(rest string, java bool) (settings, error) {
	head, query := cutQuery(cutComment(rest))
	s := settings{}
	if at := strings.LastIndex(head, "@"); at >= 0 {
		user, password, _ := strings.Cut(head[:at], ":")
		s.set("user", unescape(user))
		s.set("password", unescape(password))
		head = head[at+1:]
	}
	head, _, _ = strings.Cut(head, "?")
	hosts, database, _ := strings.Cut(head, "/")
	if m := goDSN.FindStringSubmatch(head); m != nil && m[2] != "" { // golang-migrate's mysql://u@tcp(host)/db
		hosts, database = m[3], m[4]
	}
	if err := s.setEndpoints(hosts); err != nil {
		return nil, err
	}
	s.set("dbname", unescape(strings.TrimSuffix(database, "/")))
	if java {
		query = strings.ReplaceAll(query, "+", " ")
	}
	s.setQuery(query)
	return s, nil
}

// cutComment removes a trailing " # comment", unless that is the middle of a password.
func cutComment(rest string) string {
	before := trailingComment.ReplaceAllString(rest, "")
	if strings.Contains(before, "@") || wellFormedLocation.MatchString(before) {
		return before
	}
	return rest
}

// cutQuery finds the "?" that starts the query. A password may hold a "?" and
// a query may hold an "@", so either is judged by what surrounds it.
func cutQuery(rest string) (head, query string) {
	lastAt := strings.LastIndex(rest, "@")
	for i, c := range rest {
		if c != '?' {
			continue
		}
		head, query = rest[:i], rest[i+1:]
		if i > lastAt {
			return head, query
		}
		key := firstKey.FindStringSubmatch(query)
		location := wellFormedLocation.FindStringSubmatch(head[strings.LastIndex(head, "@")+1:])
		if key == nil || location == nil {
			continue
		}
		pathComesFirst := location[1] != "" && !strings.Contains(rest[lastAt:], "/")
		if pathComesFirst || isSetting(key[1]) {
			return head, query
		}
	}
	return rest, ""
}

func (s settings) setEndpoints(list string) error {
	if isSocket(list) {
		s.set("host", list)
		return nil
	}
	var hosts, ports []string
	for item := range strings.SplitSeq(list, ",") {
		m := endpoint.FindStringSubmatch(item)
		if m == nil {
			return errPort
		}
		hosts, ports = append(hosts, unescape(m[1]+m[2])), append(ports, m[3])
	}
	s.set("host", strings.Join(hosts, ","))
	if strings.Join(ports, "") != "" {
		s.set("port", strings.Join(ports, ","))
	}
	return nil
}

func (s settings) setQuery(query string) {
	for pair := range strings.SplitSeq(strings.ReplaceAll(query, "&amp;", "&"), "&") {
		key, value, hasValue := strings.Cut(pair, "=")
		if !hasValue && key == "ssl" {
			value = "true"
		}
		s.set(unescape(key), unescape(value))
	}
}

// unescape decodes well-formed percent escapes and leaves the others as they are.
func unescape(text string) string {
	return percentEscape.ReplaceAllStringFunc(text, func(escape string) string {
		decoded, _ := hex.DecodeString(escape[1:]) // The pattern allows only hex digits.
		return string(decoded)
	})
}
