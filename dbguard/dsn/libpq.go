package dsn

import (
	"cmp"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/jackc/pgpassfile"
	"github.com/jackc/pgservicefile"
)

var libpqVariables = map[string]string{
	"PGHOST": "host", "PGHOSTADDR": "hostaddr", "PGPORT": "port", "PGDATABASE": "dbname", "PGUSER": "user",
	"PGPASSWORD": "password", "PGPASSFILE": "passfile", "PGOPTIONS": "options", "PGAPPNAME": "application_name",
	"PGCONNECT_TIMEOUT": "connect_timeout", "PGTARGETSESSIONATTRS": "target_session_attrs",
	"PGSSLMODE": "sslmode", "PGSSLROOTCERT": "sslrootcert", "PGSSLCERT": "sslcert", "PGSSLKEY": "sslkey",
	"PGSSLPASSWORD": "sslpassword", "PGSSLCERTMODE": "sslcertmode", "PGSSLSNI": "sslsni",
	"PGSSLNEGOTIATION": "sslnegotiation", "PGCHANNELBINDING": "channel_binding", "PGREQUIREAUTH": "require_auth",
}

// inheritFromLibpq fills the gaps from the service file, and then from the environment.
func (s settings) inheritFromLibpq(o Options) error {
	if name := cmp.Or(s["service"], o.getenv("PGSERVICE")); name != "" {
		service := findService(name, s["servicefile"], o)
		if service == nil {
			return refuse("the PostgreSQL service is not defined in any readable service file",
				"check its name against ~/.pg_service.conf, or the file in PGSERVICEFILE")
		}
		for key, value := range service.Settings {
			s.fallBack(key, value)
		}
	}
	for variable, key := range libpqVariables {
		s.fallBack(key, o.getenv(variable))
	}
	return nil
}

func findService(name, file string, o Options) *pgservicefile.Service {
	files := []string{cmp.Or(file, o.getenv("PGSERVICEFILE"), o.libpqFile(".pg_service.conf", ".pg_service.conf"))}
	if dir := o.getenv("PGSYSCONFDIR"); dir != "" {
		files = append(files, filepath.Join(dir, "pg_service.conf"))
	}
	for _, file := range files {
		if services, err := pgservicefile.ReadServicefile(o.abs(file)); err == nil {
			if service, err := services.GetService(name); err == nil {
				return service
			}
		}
	}
	return nil
}

func (s settings) inheritCertificates(o Options) {
	find := func(name string) string { return o.libpqFile(filepath.Join(".postgresql", name), name) }
	if root := find("root.crt"); isFile(root) {
		s.fallBack("sslrootcert", root)
	}
	if cert, key := find("postgresql.crt"), find("postgresql.key"); s["sslcert"] == "" && isFile(cert) && isFile(key) {
		s.set("sslcert", cert)
		s.fallBack("sslkey", key)
	}
}

func passwordFromFile(t Target, file string, o Options) string {
	passwords, err := pgpassfile.ReadPassfile(o.abs(cmp.Or(file, o.libpqFile(".pgpass", "pgpass.conf"))))
	if err != nil {
		return "" // Like libpq, go on without.
	}
	if slices.Contains(postgresSocketDirs, t.Host) {
		t.Host = "localhost"
	}
	return passwords.FindPassword(t.Host, strconv.Itoa(t.Port), t.Database, t.User)
}

// libpqFile returns where libpq looks for one of the user's files.
func (o Options) libpqFile(inHome, onWindows string) string {
	if appData := o.getenv("APPDATA"); appData != "" {
		return filepath.Join(appData, "postgresql", onWindows)
	}
	if o.home() == "" {
		return ""
	}
	return filepath.Join(o.home(), inHome)
}
