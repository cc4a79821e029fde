package testenv

import (
	"database/sql"
	"io"
	"net/url"
	"slices"
	"strings"

	_ "github.com/jackc/pgx/v5/stdlib" // The driver behind Open.
)

type postgresClient struct{}

func (postgresClient) superuser() string { return "postgres" }

func (postgresClient) addresses(db *Database) (string, string) {
	u := url.URL{Scheme: "postgres", User: url.UserPassword(db.user, db.password), Host: db.Server.address(), Path: db.Name}
	return u.String(), u.String()
}

func (postgresClient) run(db *Database, script io.Reader) (string, error) {
	return output(command(db.Server.Tool("psql"), "--no-psqlrc", "--no-password", "--quiet", "--no-align", "--tuples-only",
		"--set=ON_ERROR_STOP=1", "--pset=null=NULL", "--dbname="+db.URL+"?client_encoding=UTF8"), script)
}

func (c postgresClient) admin(s *Server, script string) (string, error) {
	return c.run(s.database("postgres", c.superuser(), superuserPassword), strings.NewReader(script))
}

func (postgresClient) open(db *Database) (*sql.DB, error) { return sql.Open("pgx", db.DSN) }

func (postgresClient) dump(db *Database) (string, error) {
	out, err := output(command(db.Server.Tool("pg_dump"), "--no-password", "--encoding=UTF8", "--dbname="+db.URL), nil)
	lines := slices.DeleteFunc(strings.Split(out, "\n"), func(line string) bool {
		return strings.HasPrefix(line, `\restrict `) || strings.HasPrefix(line, `\unrestrict `)
	})
	sortRows(lines,
		func(line string) bool { return strings.HasSuffix(line, " FROM stdin;") },
		func(line string) bool { return line == `\.` })
	return strings.Join(lines, "\n"), err
}

func (c postgresClient) exists(db *Database) (bool, error) {
	out, err := c.admin(db.Server, "SELECT 1 FROM pg_database WHERE datname = '"+db.Name+"'")
	return out != "", err
}

func (c postgresClient) create(db *Database) error {
	_, err := c.admin(db.Server, "CREATE DATABASE "+db.Name)
	return err
}

func (c postgresClient) drop(db *Database) error {
	_, err := c.admin(db.Server, "DROP DATABASE IF EXISTS "+db.Name+" WITH (FORCE)")
	return err
}
