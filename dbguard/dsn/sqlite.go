package dsn

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var (
	sqliteExtension = regexp.MustCompile(`(?i)\.(db3?|s3db|sqlite3?)$`)
	sqliteCompanion = regexp.MustCompile(`-(wal|shm|journal)$`)
	// mayHoldLogin matches what could be a mistyped connection string rather than a path.
	mayHoldLogin = regexp.MustCompile(`(?s)=|..:|:.*@`)
	memoryMode   = regexp.MustCompile(`(^|&)(mode=memory|vfs=memdb)(&|$)`)
)

// parsePath takes an input that fits no other syntax.
func parsePath(text string, o Options) (Target, error) {
	path, query, _ := strings.Cut(text, "?")
	switch {
	case path == ":memory:" || memoryMode.MatchString(query):
		return Target{}, errMemory
	case isFile(o.abs(text)):
		return sqliteFile(o.abs(text))
	case isFile(o.abs(path)):
		return sqliteFile(o.abs(path))
	case mayHoldLogin.MatchString(path) || strings.Contains(query, "@"),
		!looksLikeFile(path, o):
		return Target{}, refuse("that is neither a connection string nor an existing file", formsHint)
	case o.MayNotExist:
		return findSQLite([]string{path}, o)
	}
	return findSQLite([]string{path, filepath.Join("prisma", path)}, o)
}

// looksLikeFile keeps a stray word, or a secret with a slash in it, from being reported or created as a file.
func looksLikeFile(path string, o Options) bool {
	dir, _ := filepath.Split(path)
	return sqliteExtension.MatchString(path) || len(dir) > 1 && isDir(o.abs(dir))
}

// parseSQLiteURL parses what follows "sqlite:" or "file:", on whose slashes frameworks disagree.
func parseSQLiteURL(rest string, o Options) (Target, error) {
	path, query, _ := strings.Cut(trailingComment.ReplaceAllString(rest, ""), "?")
	if name := strings.TrimLeft(path, "/"); name == "" || name == ":memory:" || memoryMode.MatchString(query) {
		return Target{}, errMemory
	}
	if !isFile(o.abs(strings.TrimPrefix(path, "//"))) {
		path = unescape(path)
	}
	if local, ok := strings.CutPrefix(path, "//localhost/"); ok {
		return findSQLite([]string{"/" + local}, o)
	}
	name := strings.TrimLeft(path, "/")
	switch slashes := len(path) - len(name); {
	case filepath.IsAbs(name): // A Windows drive.
		return findSQLite([]string{name}, o)
	case slashes == 0: // Prisma reads it relative to its schema.
		return findSQLite([]string{name, filepath.Join("prisma", name)}, o)
	case slashes == 2, slashes == 3 && strings.HasPrefix(name, "."):
		return findSQLite([]string{name}, o)
	case slashes == 3: // Relative to SQLAlchemy, absolute to most others.
		return findSQLite([]string{name, "/" + name}, o)
	}
	return findSQLite([]string{"/" + name}, o)
}

// findSQLite picks the one reading of a path that names a file.
func findSQLite(readings []string, o Options) (Target, error) {
	if readings[0] == ":memory:" {
		return Target{}, errMemory
	}
	var found []string
	for _, reading := range readings {
		path := o.abs(reading)
		if isFile(path) && !slices.ContainsFunc(found, func(other string) bool { return realPath(other) == realPath(path) }) {
			found = append(found, path)
		}
	}
	switch {
	case len(found) == 1:
		return sqliteFile(found[0])
	case len(found) > 1:
		return Target{}, refuse(fmt.Sprintf("both %q and %q exist, and the connection string could mean either", found[0], found[1]),
			"give the path of the one you mean")
	case mayHoldLogin.MatchString(readings[0]):
		return Target{}, refuse("the SQLite file does not exist", "give the file's path alone")
	}
	return absentSQLite(readings, o)
}

func absentSQLite(readings []string, o Options) (Target, error) {
	path := o.abs(readings[0])
	if last := readings[len(readings)-1]; filepath.IsAbs(last) && !isDir(filepath.Dir(path)) {
		path = o.abs(last)
	}
	switch {
	case exists(path):
		return Target{}, refuse(fmt.Sprintf("%q is not a regular file", path), "give the path of the SQLite file itself")
	case !o.MayNotExist:
		return Target{}, refuse(fmt.Sprintf("there is no SQLite file at %q", path), "check the path, or let the application create its database first")
	case !isDir(filepath.Dir(path)):
		return Target{}, refuse(fmt.Sprintf("the folder %q does not exist", filepath.Dir(path)), "create it first")
	}
	return sqliteFile(path)
}

// sqliteFile does not open the file to check its header: closing it again would
// release the locks of every SQLite connection that this process has to it.
func sqliteFile(path string) (Target, error) {
	if name := filepath.Base(path); name == ".env" || strings.HasPrefix(name, ".env.") {
		return Target{}, refuse("that is a file of variables, not a database", "name the variable, as in --env DATABASE_URL")
	}
	if database := sqliteCompanion.ReplaceAllString(path, ""); database != path && isFile(database) {
		return Target{}, refuse("that is a SQLite database's journal, not the database", fmt.Sprintf("give %q", database))
	}
	return Target{Engine: SQLite, Conn: path, Database: path}, nil
}
