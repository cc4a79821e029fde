package discover

import (
	"net"
	"regexp"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"uhoh/dbguard/dsn"
)

// placeholder is one that `uhoh db add` knows, and asks to have replaced.
const placeholder = "[YOUR-PASSWORD]"

var passwordVariables = map[dsn.Engine]string{dsn.Postgres: "PGPASSWORD", dsn.MySQL: "MYSQL_PWD"}

// tlsOption matches the options that a rewritten URL must keep. None holds a secret.
var tlsOption = regexp.MustCompile(`(?i)[?& ]((?:ssl[-_]?mode|ssl|tls|sslaccept|sslrootcert|sslcert|sslkey|ssl[-_]?ca)=[\w./%-]+)`)

// url spells out a server's database, with password put in as it is.
func (m mention) url(password string) string {
	t := m.target
	login := escape(t.User)
	if password != "" {
		login += ":" + password
	}
	host := net.JoinHostPort(t.Host, strconv.Itoa(t.Port))
	var options []string
	switch {
	case !strings.HasPrefix(t.Host, "/"):
	case t.Engine == dsn.Postgres:
		host, options = "", []string{"host=" + escape(t.Host), "port=" + strconv.Itoa(t.Port)}
	default:
		host, options = "", []string{"socket=" + escape(t.Host)}
	}
	for _, match := range tlsOption.FindAllStringSubmatch(m.value[strings.LastIndex(m.value, "@")+1:], -1) {
		options = append(options, match[1])
	}
	return strings.TrimSuffix(string(t.Engine)+"://"+login+"@"+host+"/"+escape(t.Database)+"?"+strings.Join(options, "&"), "?")
}

func passwordOf(t dsn.Target) string {
	if t.Engine == dsn.Postgres {
		if config, err := pgconn.ParseConfig(t.Conn); err == nil {
			return config.Password
		}
	} else if config, err := dsn.MySQLConfig(t.Conn); err == nil {
		return config.Passwd
	}
	return ""
}
