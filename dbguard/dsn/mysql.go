package dsn

import (
	"strconv"
	"strings"

	"github.com/go-sql-driver/mysql"
)

const mysqlPort = 3306

var mysqlSockets = []string{"/run/mysqld/mysqld.sock", "/var/run/mysqld/mysqld.sock", "/var/lib/mysql/mysql.sock", "/tmp/mysql.sock"}

func mysqlTarget(s settings, o Options) (Target, error) {
	if s["dbname"] == "" {
		return Target{}, refuse("the connection string names no database", "add its name, as in mysql://user:password@host/database")
	}
	s.inheritFromMySQLClient(o)
	host, port, err := s.firstEndpoint()
	if err != nil {
		return Target{}, err
	}
	t := Target{Engine: MySQL, Host: host, Port: port, Database: s["dbname"], User: s["user"]}
	config := mysql.NewConfig()
	config.User, config.Passwd, config.DBName = t.User, s["password"], t.Database
	config.Net, config.Addr = "tcp", t.hostPort()
	if t.onSocket() {
		config.Net, config.Addr, t.Port = "unix", host, 0
	}
	config.AllowCleartextPasswords = isTrue(s["allowCleartextPasswords"])
	if config.TLSConfig, err = s.mysqlTLS(t, o); err != nil {
		return Target{}, err
	}
	t.Conn = config.FormatDSN()
	// A DSN has no escapes for the user or the address, so make sure that this one means what it should.
	if read, err := MySQLConfig(t.Conn); err != nil || read.User != config.User || read.Passwd != config.Passwd || read.Addr != config.Addr {
		return Target{}, refuse("the MySQL driver cannot take a user name with a colon, or a socket path with an @", "use another user, or a host and port")
	}
	return t, nil
}

// inheritFromMySQLClient fills the gaps as the mysql client does.
func (s settings) inheritFromMySQLClient(o Options) {
	s.fallBack("host", o.getenv("MYSQL_HOST"))
	s.fallBack("host", "localhost")
	s.fallBack("port", o.getenv("MYSQL_TCP_PORT"))
	s.fallBack("password", o.getenv("MYSQL_PWD"))
	s.fallBack("user", o.loginName())
	// An account without a password usually logs in by its system user, which takes
	// the socket. With a password or a port, localhost may well be a container.
	if strings.EqualFold(s["host"], "localhost") && s["port"] == "" && s["password"] == "" {
		for _, socket := range append([]string{o.getenv("MYSQL_UNIX_PORT")}, mysqlSockets...) {
			if exists(socket) {
				s.fallBack("socket", socket)
			}
		}
	}
	if s["socket"] != "" {
		s["host"] = o.abs(s["socket"])
	}
	port, _, _ := strings.Cut(s["port"], ",")
	s["port"] = port
	s.fallBack("port", strconv.Itoa(mysqlPort))
}
