package discover

import (
	"cmp"
	"net/netip"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"uhoh/dbguard/dsn"
)

var (
	postgresImage = regexp.MustCompile(`^(postgres|postgresql|postgis|pgvector|timescaledb(-ha)?)([:@]|$)`)
	mysqlImage    = regexp.MustCompile(`^(mysql|mariadb|percona)(-server)?([:@]|$)`)
)

// serviceMentions lists the database that s runs, and those that it is pointed at.
func (p *project) serviceMentions(s service) []mention {
	// A SQLite path is one inside the container.
	mentions := slices.DeleteFunc(p.mentionsIn(s.file, s.environment), func(m mention) bool { return m.target.Engine == dsn.SQLite })
	if m, password, ok := s.server(); ok {
		var err error
		if m.target, err = p.parse(m.url(escape(password)), nil); err == nil {
			mentions = slices.Insert(mentions, 0, m)
		}
	}
	return mentions
}

// server describes the database that the service's image creates at its first start.
func (s service) server() (m mention, password string, ok bool) {
	setting := func(names ...string) (value string) {
		for _, name := range names {
			value = cmp.Or(value, s.environment[name])
		}
		return value
	}
	runs := func(image *regexp.Regexp, port int) bool {
		_, _, published := s.published(port)
		return image.MatchString(path.Base(s.image)) || s.image == "" && published && !s.onHostNetwork
	}
	var t dsn.Target
	var port string
	var open bool // needs no password
	switch {
	case runs(postgresImage, 5432):
		t = dsn.Target{Engine: dsn.Postgres, User: cmp.Or(setting("POSTGRES_USER", "POSTGRESQL_USERNAME"), "postgres")}
		t.Database = cmp.Or(setting("POSTGRES_DB", "POSTGRESQL_DATABASE"), t.User)
		port, password = cmp.Or(s.portOption, setting("PGPORT"), "5432"), setting("POSTGRES_PASSWORD", "POSTGRESQL_PASSWORD")
		open = setting("POSTGRES_HOST_AUTH_METHOD") == "trust"
	case runs(mysqlImage, 3306):
		// Root comes first, since it sees every table and routine.
		t = dsn.Target{Engine: dsn.MySQL, User: "root", Database: setting("MARIADB_DATABASE", "MYSQL_DATABASE")}
		port, password = cmp.Or(s.portOption, setting("MYSQL_TCP_PORT"), "3306"), setting("MARIADB_ROOT_PASSWORD", "MYSQL_ROOT_PASSWORD")
		open = setting("MARIADB_ALLOW_EMPTY_ROOT_PASSWORD", "MYSQL_ALLOW_EMPTY_PASSWORD") != ""
		rootIsLocal := setting("MARIADB_ROOT_HOST", "MYSQL_ROOT_HOST") == "localhost"
		if user := setting("MARIADB_USER", "MYSQL_USER"); user != "" && (password == "" && !open || rootIsLocal) {
			t.User, password, open = user, setting("MARIADB_PASSWORD", "MYSQL_PASSWORD"), false
		}
	default:
		return mention{}, "", false
	}
	inside, _ := strconv.Atoi(port) // no service publishes port 0
	t.Host, t.Port, ok = s.published(inside)
	return mention{file: s.file, target: t, passwordUnknown: password == "" && !open}, password, ok
}

// published returns where this machine reaches a port of the service.
func (s service) published(inside int) (host string, port int, ok bool) {
	if s.onHostNetwork {
		return "localhost", inside, true
	}
	for _, p := range s.ports {
		if port, _ = strconv.Atoi(p.Published); port == 0 || p.Target != strconv.Itoa(inside) {
			continue
		}
		if ip, err := netip.ParseAddr(p.HostIP); err == nil && !ip.IsUnspecified() {
			return p.HostIP, port, true
		}
		return "localhost", port, true
	}
	return "", 0, false
}

// fromThisMachine replaces a host that only containers know. It reports false if there is no way in.
func (p *project) fromThisMachine(m mention, services []service) (mention, bool) {
	password := passwordOf(m.target)
	host, port, reachable := "localhost", m.target.Port, m.target.Host == "host.docker.internal"
	internal := reachable
	for _, s := range services {
		named := slices.ContainsFunc(s.hostNames, func(name string) bool { return name != "" && strings.EqualFold(name, m.target.Host) })
		if named && !reachable && m.target.Host != "localhost" {
			internal = true
			host, port, reachable = s.published(m.target.Port)
		}
	}
	if !internal || !reachable {
		return m, !internal
	}
	m.target.Host, m.target.Port, m.variable = host, port, ""
	var err error
	m.target, err = p.parse(m.url(escape(password)), nil)
	return m, err == nil
}
