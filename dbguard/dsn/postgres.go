package dsn

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
)

const postgresPort = "5432"

var postgresSocketDirs = []string{"/var/run/postgresql", "/run/postgresql", "/tmp", "/private/tmp"}

var postgresSocketFile = regexp.MustCompile(`^(/.*)/\.s\.PGSQL\.(\d+)$`)

// Conn spells out the pinned settings even when they are empty, so that the
// environment of the process that connects cannot fill them in.
var (
	pinnedSettings   = []string{"host", "port", "dbname", "user", "password", "passfile", "sslmode", "sslrootcert", "sslcert", "sslkey"}
	optionalSettings = []string{"sslpassword", "sslcertmode", "sslsni", "sslnegotiation", "channel_binding", "require_auth",
		"target_session_attrs", "connect_timeout", "application_name", "options"}
)

var keywordEscapes = strings.NewReplacer(`\`, `\\`, `'`, `\'`)

func postgresTarget(s settings, o Options) (Target, error) {
	// A mode asked for in another dialect must outrank PGSSLMODE.
	mode, err := s.sslMode()
	if err != nil {
		return Target{}, err
	}
	s.set("sslmode", mode)
	if err := s.inheritFromLibpq(o); err != nil {
		return Target{}, err
	}
	if err := s.completePostgresTLS(o); err != nil {
		return Target{}, err
	}
	s.completePostgresEndpoints()
	host, port, err := s.firstEndpoint()
	if err != nil {
		return Target{}, err
	}
	s.fallBack("user", o.loginName())
	s.fallBack("dbname", s["user"])
	t := Target{Engine: Postgres, Host: host, Port: port, Database: s["dbname"], User: s["user"]}
	s.fallBack("password", passwordFromFile(t, s["passfile"], o))
	delete(s, "passfile")
	t.Conn = s.keywords()
	// pgx's message is not passed on, as it quotes the connection string.
	if _, err := pgconn.ParseConfig(t.Conn); err != nil {
		return Target{}, s.blamePostgresSetting()
	}
	return t, nil
}

func (s settings) completePostgresEndpoints() {
	if s["socket"] != "" {
		s.set("host", s["socket"])
	}
	// pgx has no hostaddr. The name is only needed to check a certificate against.
	if s["host"] == "" || s["sslmode"] != "verify-full" {
		s.set("host", s["hostaddr"])
	}
	if m := postgresSocketFile.FindStringSubmatch(s["host"]); m != nil {
		s["host"], s["port"] = m[1], m[2]
	}
	ports := strings.Split(s["port"], ",")
	for i := range ports {
		ports[i] = cmp.Or(ports[i], postgresPort)
	}
	s["port"] = strings.Join(ports, ",")
	for _, dir := range postgresSocketDirs {
		if s["host"] == "" && exists(filepath.Join(dir, ".s.PGSQL."+s["port"])) {
			s["host"] = dir
		}
	}
	s.fallBack("host", "localhost")
}

func (s settings) completePostgresTLS(o Options) error {
	mode, err := s.sslMode()
	if err != nil {
		return err
	}
	s["sslmode"] = cmp.Or(mode, "prefer")
	if mode == "disable" {
		s["sslrootcert"], s["sslcert"], s["sslkey"] = "", "", ""
		return nil
	}
	s.inheritCertificates(o)
	return s.resolveCertificates(o)
}

func (s settings) keywords() string {
	var pairs []string
	add := func(name string) {
		pairs = append(pairs, fmt.Sprintf("%s='%s'", name, keywordEscapes.Replace(s[name])))
	}
	for _, name := range pinnedSettings {
		add(name)
	}
	for _, name := range optionalSettings {
		if s[name] != "" {
			add(name)
		}
	}
	return strings.Join(pairs, " ")
}

// blamePostgresSetting finds the setting that pgx rejects by trying each alone.
func (s settings) blamePostgresSetting() error {
	for _, name := range optionalSettings {
		alone := settings{"host": "localhost", "sslmode": "require", name: s[name]}
		if _, err := pgconn.ParseConfig(alone.keywords()); err != nil && s[name] != "" {
			return refuse("the value of "+name+" is not valid", "correct it, or leave it out")
		}
	}
	if s["sslrootcert"]+s["sslcert"] != "" {
		return errCertificates
	}
	return refuse("the PostgreSQL settings contradict each other", "check the TLS settings and the PG variables in the environment")
}
