package dsn

import (
	"cmp"
	"net"
	"net/netip"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// Engine is a family of databases that share a protocol or a file format.
type Engine string

// The engines. MySQL includes MariaDB.
const (
	Postgres Engine = "postgres"
	MySQL    Engine = "mysql"
	SQLite   Engine = "sqlite"
)

// Target is one database and the way to reach it.
type Target struct {
	Engine Engine `json:"engine"`
	// Conn is secret: it holds the password, and so does a Target's JSON. It is
	// for pgx.ParseConfig, for [MySQLConfig], or the SQLite file's absolute path.
	Conn string `json:"conn"`
	// Host is a name or an address. For a unix socket it is a path: PostgreSQL's
	// socket folder, or MySQL's socket file. Of several hosts it is the first.
	Host string `json:"host,omitempty"`
	Port int    `json:"port,omitempty"`
	// Database is the file's absolute path for SQLite.
	Database string `json:"database"`
	User     string `json:"user,omitempty"`
}

// String describes the target without its password.
func (t Target) String() string {
	switch {
	case t.Engine == SQLite:
		return t.Database
	case !t.onSocket():
		return string(t.Engine) + "://" + t.User + "@" + t.hostPort() + "/" + t.Database
	case t.Engine == Postgres:
		return "postgres://" + t.User + "@/" + t.Database + "?host=" + t.Host + "&port=" + strconv.Itoa(t.Port)
	}
	return "mysql://" + t.User + "@/" + t.Database + "?socket=" + t.Host
}

// GoString keeps the password out of %#v.
func (t Target) GoString() string { return t.String() }

// Name is the default name of the target's guard: the database's name, or the file's stem.
func (t Target) Name() string {
	if t.Engine != SQLite {
		return t.Database
	}
	base := filepath.Base(t.Database)
	return cmp.Or(strings.TrimSuffix(base, filepath.Ext(base)), base)
}

// Address is equal for targets that reach the same database, whoever logs in.
// It asks no name server, so two names of one remote host differ.
func (t Target) Address() string {
	if t.Engine == SQLite {
		return "sqlite:" + realPath(t.Database)
	}
	switch {
	case isLoopback(t.Host), t.Engine == Postgres && slices.Contains(postgresSocketDirs, t.Host):
		t.Host = "localhost"
	case t.Engine == MySQL && slices.Contains(mysqlSockets, t.Host):
		t.Host, t.Port = "localhost", mysqlPort
	case t.onSocket():
		t.Host = realPath(t.Host)
	default:
		t.Host = strings.ToLower(strings.TrimSuffix(t.Host, "."))
	}
	return string(t.Engine) + "://" + t.hostPort() + "/" + t.Database
}

func (t Target) hostPort() string { return net.JoinHostPort(t.Host, strconv.Itoa(t.Port)) }

func (t Target) onSocket() bool { return isSocket(t.Host) }

func isSocket(host string) bool { return strings.HasPrefix(host, "/") }

// isLoopback leaves out the rest of 127.0.0.0/8, where other servers can listen on the same port.
func isLoopback(host string) bool {
	if ip, err := netip.ParseAddr(host); err == nil {
		return ip.IsUnspecified() || ip == netip.IPv6Loopback() || ip.Unmap().String() == "127.0.0.1"
	}
	return strings.EqualFold(strings.TrimSuffix(host, "."), "localhost")
}
