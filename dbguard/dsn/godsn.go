package dsn

import (
	"regexp"
	"strings"
)

// goDSN matches go-sql-driver's [user[:password]@][net[(address)]]/database[?query].
// The driver's own parser panics on one option, and rejects TLS settings that the application registered.
var goDSN = regexp.MustCompile(`^(?:(?:(.*)@)?(tcp[46]?|unix)\(([^()]*)\)|.*@(?:tcp)?)/([^?/@]*)(?:\?(.*))?$`)

func parseGoDSN(text string, o Options) (Target, error) {
	m := goDSN.FindStringSubmatch(text)
	login, network, address, database, query := m[1], m[2], m[3], m[4], m[5]
	if network == "" {
		beforeQuery := strings.TrimSuffix(text, query)
		login = text[:strings.LastIndex(beforeQuery, "@")]
	}
	s := settings{}
	user, password, _ := strings.Cut(login, ":")
	s.set("user", user)
	s.set("password", password)
	s.set("dbname", unescape(database))
	if network == "unix" {
		s.set("socket", address)
	} else if err := s.setEndpoints(address); err != nil {
		return Target{}, err
	}
	s.fallBack("host", "127.0.0.1")
	s.setQuery(query)
	return complete(MySQL, s, o)
}
