package dsn_test

import (
	"os/user"
	"testing"

	"uhoh/dbguard/dsn"
)

var (
	plainPostgres = pg("u", "p", "h:5432", "app")
	plainMySQL    = my("u", "p", "h:3306", "app")
)

func expectAll(t *testing.T, o dsn.Options, want login, inputs ...string) {
	t.Helper()
	for _, input := range inputs {
		expectLogins(t, o, map[string]login{input: want})
	}
}

func TestSchemes(t *testing.T) {
	o := project(t, nil, nil)
	for _, scheme := range []string{"postgres", "postgresql", "pg", "pgsql", "postgis", "postgresql+psycopg2",
		"postgresql+asyncpg", "PostgreSQL", "jdbc:postgresql", "r2dbc:postgresql"} {
		expectAll(t, o, plainPostgres, scheme+"://u:p@h/app")
	}
	for _, scheme := range []string{"mysql", "mysql+pymysql", "mysql2", "trilogy", "mariadb", "MYSQL", "JDBC:MariaDB"} {
		expectAll(t, o, plainMySQL, scheme+"://u:p@h/app")
	}
}

func TestApplicationOptionsAreDropped(t *testing.T) {
	o := project(t, nil, nil)
	for _, query := range []string{"schema=public", "pgbouncer=true", "connection_limit=1", "uselibpqcompat=true", "",
		"currentSchema=a&search_path=a&pool_max_conns=3", "parseTime=true&charset=latin1&strict=true", "tag=a@b"} {
		expectAll(t, o, plainPostgres, "postgresql://u:p@h:5432/app?"+query)
		expectAll(t, o, plainMySQL, "mysql://u:p@h/app?"+query, "u:p@tcp(h)/app?"+query)
	}
}

func TestSyntaxes(t *testing.T) {
	o := project(t, nil, nil)
	expectAll(t, o, plainPostgres,
		"jdbc:postgresql://h/app?user=u&password=p", "jdbc:postgresql://h/app?user=u&amp;password=p",
		"Host=h;Database=app;Username=u;Password=p", "Pooling=true; Server=h; Port=5432; User ID=u; Password=p; Database=app;",
		"Host=h:5432;Database=app;Username=u;Password=p", "DRIVER={PostgreSQL Unicode};SERVER=h;DATABASE=app;UID=u;PWD=p",
		"pgsql:host=h;dbname=app;user=u;password=p", "postgres:Server=h;Database=app;User Id=u;Password=p",
		"host=h dbname=app user=u password=p", "keepalives=1 host = h\n dbname=app user=u password=p TimeZone=UTC # dev",
		"psql -h h -U u -d 'dbname=app password=p'", "PGPASSWORD=p psql -h h -p5432 app u",
		"PGPASSWORD='p' psql --host=h --username u \\\n -W -c 'select 1' app", "postgres://u:p@h/app/")
	expectAll(t, o, plainMySQL,
		"jdbc:mysql://h:3306/app?user=u&password=p", "Server=h;Database=app;Uid=u;Pwd=p;", "mysql:host=h;dbname=app;user=u;password=p",
		"Server=h;Port=3306;Database=app;User Id=u;Password=p", "u:p@tcp(h:3306)/app?parseTime=true", "mysql://u:p@tcp(h:3306)/app",
		"mysql -h h -P 3306 -u u -pp app", "mariadb --host h --user=u --password=p -D app < dump.sql", "MYSQL_PWD=p mysql -hh -uu -p app")
	expectLogins(t, o, map[string]login{
		"host=localhost dbname=app user=u password='a b'":     pg("u", "a b", "localhost:5432", "app"),
		`host=h dbname=app user=u password='it\'s #1; a=\\'`:  pg("u", `it's #1; a=\`, "h:5432", "app"),
		"password=a://b host=h dbname=app user=u":             pg("u", "a://b", "h:5432", "app"),
		`Host=h;Database=app;Username=u;Password="a;""b"`:     pg("u", `a;"b`, "h:5432", "app"),
		"Password=YQ==;Host=h;Database=app;Username=u":        pg("u", "YQ==", "h:5432", "app"),
		"postgresql:///app?host=/var/run/postgresql&user=u":   pg("u", "", "/var/run/postgresql/.s.PGSQL.5432", "app"),
		"postgresql://u@%2Fsock:6000/app":                     pg("u", "", "/sock/.s.PGSQL.6000", "app"),
		"postgresql://u@/app?host=/sock/.s.PGSQL.6000":        pg("u", "", "/sock/.s.PGSQL.6000", "app"),
		"postgres://u@[::1]/app":                              pg("u", "", "[::1]:5432", "app"),
		"postgres://u@[::1]:6000,b/my%20app":                  pg("u", "", "[::1]:6000", "my app"),
		"postgres://u@h":                                      pg("u", "", "h:5432", "u"),
		"hostaddr=10.0.0.1 host=h user=u":                     pg("u", "", "10.0.0.1:5432", "u"),
		"jdbc:postgresql:app?user=u":                          pg("u", "", "localhost:5432", "app"),
		"jdbc:postgresql://h/app?user=u@org&password=p@s+s#1": pg("u@org", "p@s s#1", "h:5432", "app"),
		"postgres://h?user=u@org&password=a+b":                pg("u@org", "a+b", "h:5432", "u@org"),
		"u@unix(/path/to/mysql.sock)/app":                     my("u", "", "/path/to/mysql.sock", "app"),
		"mysql://u@localhost/app?unix_socket=/a/b.sock":       my("u", "", "/a/b.sock", "app"),
		"mysql://u:p@localhost/app":                           my("u", "p", "localhost:3306", "app"),
		"mysql://u@[::1]:3307/app":                            my("u", "", "[::1]:3307", "app"),
		"u:p@/app":                                            my("u", "p", "127.0.0.1:3306", "app"),
		"mysql:p%40@tcp(h)/app":                               my("mysql", "p%40", "h:3306", "app"),
		"redis:p@tcp(h)/app":                                  my("redis", "p", "h:3306", "app"),
	})
}

var awkwardPasswords = []string{"a#b", "p@ss", "a%Qb", "100%", "{a}", `a\b`, "a/b", "a?b", "a?b=c", "a:b", "a b", "a #b", "a@b@c",
	"it's", `a"b`, "pa$$word", "a$b", "[x]", "a&b=c;d", "12/34", "пароль😀", "a@/b", "a@b/c?d=e", "a+b"}

func TestAwkwardPasswords(t *testing.T) {
	o := project(t, nil, nil)
	for _, password := range awkwardPasswords {
		expectAll(t, o, pg("u", password, "h:5432", "app"), "postgres://u:"+password+"@h/app", "postgres://u:"+password+"@h:5432/app?schema=x")
		expectAll(t, o, my("u", password, "h:3306", "app"), "mysql://u:"+password+"@h/app", "u:"+password+"@tcp(h)/app")
	}
	expectLogins(t, o, map[string]login{
		"postgres://u:p%40ss@h/app":      pg("u", "p@ss", "h:5432", "app"),
		"postgres://u:%Q%40%2540@h/app":  pg("u", "%Q@%40", "h:5432", "app"),
		"postgres://u@org:p@h/app":       pg("u@org", "p", "h:5432", "app"),
		"postgres://u:%3Cuser%3E@h/app":  pg("u", "<user>", "h:5432", "app"),
		"postgres://u:p@h/app # ask a@b": plainPostgres,
	})
}

func TestWrappersArePeeled(t *testing.T) {
	const url = "postgres://u:p@h/app"
	expectAll(t, project(t, map[string]string{".env": "PASS=p"}, map[string]string{"USER": "u", "URL": url}), plainPostgres,
		`export DATABASE_URL="`+url+`" # it's "dev"`, "DATABASE_URL="+url+" # dev", "DATABASE_URL = '"+url+"'", "DB="+url,
		"DATABASE_URL: "+url, "- DATABASE_URL="+url, `$env:DATABASE_URL = "`+url+`"`, `url = "`+url+`";`,
		"psql '"+url+"'", `$ psql "`+url+`" -c 'select 1'`, "psql "+url, `psql "$URL"`, "$URL",
		`"`+url+`"`, "`"+url+"`", "“"+url+"”", "\uFEFF  "+url+"\u00a0\r\n",
		`DSN="host=h dbname=app user=u password=p"`, "DSN=host=h dbname=app user=u password=p",
		"postgres://${USER}:${PASS}@${HOST:-h}/app", "postgres://$USER:$PASS@h/app")
}

func TestDefaultsOfTheMySQLClient(t *testing.T) {
	me, err := user.Current()
	must(t, err)
	env := map[string]string{}
	o := project(t, map[string]string{"my.sock": ""}, env)
	env["MYSQL_UNIX_PORT"] = o.Dir + "/my.sock"
	expectLogins(t, o, map[string]login{
		"mysql://localhost/app":        my(me.Username, "", o.Dir+"/my.sock", "app"),
		"mysql://u@localhost:3306/app": my("u", "", "localhost:3306", "app"),
		"mysql://u:p@localhost/app":    my("u", "p", "localhost:3306", "app"),
		"mysql://u@127.0.0.1/app":      my("u", "", "127.0.0.1:3306", "app"),
	})
}

func TestRefusals(t *testing.T) {
	o := project(t, map[string]string{".env": ""}, nil)
	for input, cause := range map[string]string{
		" ":                                     "empty",
		":memory:":                              "in-memory",
		"sqlite://":                             "in-memory",
		"sqlite:///:memory:":                    "in-memory",
		"file:a?mode=memory&cache=shared":       "in-memory",
		"Data Source=:memory:":                  "in-memory",
		"prisma://h/?api_key=s3cret":            "Prisma",
		"prisma+postgres://h/?api_key=s3cret":   "Prisma",
		"libsql://h?authToken=s3cret":           "libSQL",
		"mongodb+srv://u:s3cret@h/app":          "MongoDB",
		"jdbc:sqlserver://h;password=s3cret":    "SQL Server",
		"Data Source=h;Initial Catalog=app":     "SQL Server",
		"https://u:s3cret@h":                    "web address",
		"s3cret://h":                            "scheme",
		"postgres://u:[YOUR-PASSWORD]@h/app":    "placeholder",
		"psql 'postgres://u:<password>@h/app'":  "placeholder",
		"postgres://u:****@h/app":               "placeholder",
		"${{Postgres.DATABASE_URL}}":            "placeholder",
		"postgres://u:s3cret/app":               "port",
		"postgres://u:s3cret@h:70000/app":       "port",
		"postgres://u:s3cret@h h/app":           "host",
		"postgres:/u:s3cret@h/app":              "no //",
		"u:s3cret@h:5432/app":                   "neither",
		"s3cret":                                "neither",
		"PASSWORD=ab/s3cret":                    "neither",
		"mysql://u:s3cret@h":                    "no database",
		"mysql://a%3Ab:s3cret@h/app":            "colon",
		"postgres://u:s3cret%00@h/app":          "NUL",
		"host=h password='s3cret":               "key=value",
		"host=h password=my s3cret":             "key=value",
		"host=h dbnmae=app password=s3cret":     "no dbname",
		"host=a,b,c port=1,2":                   "hosts and ports",
		"Server=h;User Id=u;Password=s3cret":    "PostgreSQL or MySQL",
		"postgres://h/app?sslmode=s3cret":       "TLS mode",
		"postgres://h/app?connect_timeout=soon": "connect_timeout",
		"postgres://h/app?sslrootcert=no.pem":   "sslrootcert",
		"postgres://h/app?sslrootcert=.env":     "cannot be loaded",
		"mysql://h/app?ssl-ca=.env":             "cannot be loaded",
		"service=nowhere":                       "service",
		"postgres://${WHO}:s3cret@h/app":        "WHO is not set",
		"postgres://u:$DB_PASSWORD@h/app":       "DB_PASSWORD is not set",
		`URL="postgres://u:s3cret@h/app`:        "quotes",
		`psql "postgres://u:s3cret@h/app`:       "quotes",
		"URL=postgres://h/app\nKEY=s3cret":      "more than one line",
		".env":                                  "file of variables",
	} {
		_, err := dsn.Parse(input, o)
		expectRefusal(t, input, err, cause)
	}
}
