package dsn

import (
	"regexp"
	"strings"
)

var engineByScheme = map[string]Engine{
	"postgres": Postgres, "postgresql": Postgres, "pg": Postgres, "pgsql": Postgres, "psql": Postgres,
	"pgx": Postgres, "pgx5": Postgres, "postgis": Postgres, "timescale": Postgres, "timescaledb": Postgres,
	"mysql": MySQL, "mysql2": MySQL, "mysqli": MySQL, "mysqlgis": MySQL, "trilogy": MySQL, "mariadb": MySQL, "maria": MySQL,
	"sqlite": SQLite, "sqlite3": SQLite, "spatialite": SQLite, "file": SQLite,
}

var (
	errPrisma = refuse("a Prisma Accelerate URL leads to a web proxy, not to the database",
		"give the direct connection string, often in DIRECT_URL")
	errLibSQL = refuse("a libSQL or Turso URL leads to a web service, not to a SQLite file",
		"give the path of a local SQLite file")
	errMemory = refuse("an in-memory SQLite database lives inside one process, where nothing else can read it",
		"have the application use a file, and give its path")
	errPlaceholder = refuse("the connection string still has a placeholder where a real value belongs",
		"replace the part in brackets, or the row of asterisks, with the real value")
)

var (
	placeholder    = regexp.MustCompile(`(?i)[\[<{](your[\w -]*|(db[_-]?)?(password|user(name)?|host(name)?)|dbname|database|project-ref)[\]>}]|\$\{\{.*\}\}`)
	maskedPassword = regexp.MustCompile(`^(\*{3,}|•{3,})$`)
)

var otherProducts = map[string]string{
	"mongodb": "MongoDB", "redis": "Redis", "rediss": "Redis", "sqlserver": "SQL Server", "mssql": "SQL Server",
	"oracle": "Oracle", "cockroachdb": "CockroachDB", "redshift": "Redshift", "clickhouse": "ClickHouse",
	"duckdb": "DuckDB", "h2": "H2", "snowflake": "Snowflake", "cassandra": "Cassandra",
}

// engineOf returns "" for a scheme it does not know, and an error for one that it knows to refuse.
func engineOf(scheme string) (Engine, error) {
	name, driver, _ := strings.Cut(strings.ToLower(scheme), "+")
	switch {
	case name == "prisma":
		return "", errPrisma
	case name == "libsql", driver == "libsql":
		return "", errLibSQL
	case name == "http", name == "https":
		return "", refuse("a web address is not a database's connection string", formsHint)
	case otherProducts[name] != "":
		return "", unsupported(otherProducts[name])
	}
	return engineByScheme[name], nil
}

func unsupported(product string) error {
	return refuse(product+" is not supported: uhoh guards PostgreSQL, MySQL, MariaDB and SQLite", formsHint)
}
