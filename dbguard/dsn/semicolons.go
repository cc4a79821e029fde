package dsn

import (
	"cmp"
	"regexp"
	"strings"
)

var (
	semicolonStart = regexp.MustCompile(`(?i)^(data ?source|filename)\s*=|^\w[\w ]*=\s*("[^"]*"|'[^']*'|[^;='"]*=*)\s*;\s*(\w[\w ]*=|$)`)
	semicolonPair  = regexp.MustCompile(`^(\w[\w -]*?)\s*=\s*("(?:[^"]|"")*"|'(?:[^']|'')*'|[^;]*?)\s*(?:;[\s;]*|$)`)
)

// parseSemicolons parses the Key=Value; lists of .NET, ODBC and PDO. An empty engine is inferred.
func parseSemicolons(engine Engine, text string, o Options) (Target, error) {
	s, written := settings{}, map[string]string{}
	for text != "" {
		m := semicolonPair.FindStringSubmatch(text)
		if m == nil {
			return Target{}, refuse("the connection string is not a list of Key=Value; settings",
				"put double quotes around a value that has a semicolon")
		}
		written[fold(m[1])] = undouble(m[2])
		s.set(m[1], undouble(m[2]))
		text = text[len(m[0]):]
	}
	source := cmp.Or(written["datasource"], written["filename"])
	if source != "" && s["dbname"] == "" && s["user"] == "" && written["initialcatalog"] == "" {
		if strings.EqualFold(written["mode"], "memory") {
			return Target{}, errMemory
		}
		return findSQLite([]string{source}, o)
	}
	s.fallBack("host", source)
	if host, port, ok := strings.Cut(s["host"], ":"); ok && !strings.Contains(port, ":") && !isSocket(host) {
		s.set("host", host)
		s.set("port", port)
	}
	if engine == "" {
		var err error
		if engine, err = inferEngine(written, s["port"]); err != nil {
			return Target{}, err
		}
	}
	return complete(engine, s, o)
}

// inferEngine goes by the driver, then the port, then the keys that each engine's documentation uses.
func inferEngine(written map[string]string, port string) (Engine, error) {
	driver := fold(written["driver"])
	switch {
	case strings.Contains(driver, "postgres"):
		return Postgres, nil
	case strings.Contains(driver, "mysql"), strings.Contains(driver, "mariadb"):
		return MySQL, nil
	case port == "5432":
		return Postgres, nil
	case port == "3306":
		return MySQL, nil
	case strings.Contains(driver, "sqlserver"), written["initialcatalog"] != "", written["trustedconnection"] != "":
		return "", unsupported("SQL Server")
	case written["host"] != "", written["username"] != "":
		return Postgres, nil
	case written["uid"] != "", written["user"] != "":
		return MySQL, nil
	}
	return "", refuse("the connection string does not say whether it is for PostgreSQL or MySQL", "put postgres: or mysql: in front of it")
}

// undouble removes a value's quotes, inside which a quote is written twice.
func undouble(value string) string {
	if len(value) < 2 || value[0] != value[len(value)-1] || value[0] != '"' && value[0] != '\'' {
		return value
	}
	quote := value[:1]
	return strings.ReplaceAll(value[1:len(value)-1], quote+quote, quote)
}
