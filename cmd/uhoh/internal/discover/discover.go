// Package discover finds the databases that a project's files mention. It
// connects to nothing, resolves no name, and reveals no password.
package discover

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"uhoh/dbguard/dsn"
)

// Limits far above what people write, against generated or hostile files.
const (
	maxFileSize = 256 << 10
	maxFiles    = 50
	maxMentions = 200
)

// Found is a database, and how to guard it.
type Found struct {
	// File is the name of the file that mentions it.
	File     string `json:"file"`
	Engine   string `json:"engine"`
	Location string `json:"location"`
	// Command is for a POSIX shell in the project's root. Where no command can
	// fetch the password unseen, it has [YOUR-PASSWORD] in its place.
	Command string `json:"command"`
	// Address is the database's [dsn.Target.Address].
	Address string `json:"-"`
}

// Databases lists, once each, the databases in root's .env and Compose files.
// It passes over files that it cannot read, and databases that cannot be
// reached from this machine, such as a service with no published port.
func Databases(root string) []Found {
	p := readProject(root)
	services := p.services()
	mentions := p.dotenvMentions()
	for _, s := range services {
		mentions = append(mentions, p.serviceMentions(s)...)
	}
	var found []Found
	for _, m := range mentions[:min(len(mentions), maxMentions)] {
		m, reachable := p.fromThisMachine(m, services)
		if !reachable {
			continue
		}
		f := Found{m.file, string(m.target.Engine), m.target.String(), p.command(m), m.target.Address()}
		switch i := slices.IndexFunc(found, func(other Found) bool { return other.Address == f.Address }); {
		case i < 0:
			found = append(found, f)
		case strings.Contains(found[i].Command, placeholder) && !strings.Contains(f.Command, placeholder):
			found[i] = f
		}
	}
	return found
}

// mention is one place that names a database.
type mention struct {
	file   string
	target dsn.Target
	// value is the connection string, and variable its name, if one holds it as it is.
	variable, value string
	// passwordUnknown is set where the server wants one that no file has.
	passwordUnknown bool
}

type file struct {
	name    string
	content []byte
}

type project struct {
	root              string
	dotenvs, composes []file
	// defaults are the variables that `uhoh db add` finds in .env and .env.local.
	defaults map[string]string
}

var (
	dotenvName  = regexp.MustCompile(`^\.env([._-].+|rc)?$`)
	composeName = regexp.MustCompile(`^(docker-)?compose([._-].+)?\.ya?ml$`)
	notInUse    = regexp.MustCompile(`(?i)[._-](examples?|samples?|template|tmpl|tpl|dist|schema|bak|backup|old|orig|swp)([._-]|$)|~$`)
)

func readProject(root string) *project {
	p := &project{root: root}
	entries, _ := os.ReadDir(root) // a folder that cannot be read mentions nothing
	for _, entry := range entries {
		name := entry.Name()
		switch {
		case notInUse.MatchString(name), len(p.dotenvs)+len(p.composes) == maxFiles:
		case dotenvName.MatchString(name):
			p.dotenvs = append(p.dotenvs, p.read(name))
		case composeName.MatchString(name):
			p.composes = append(p.composes, p.read(name))
		}
	}
	p.defaults = dsn.DotenvValues(os.LookupEnv, p.read(".env").content, p.read(".env.local").content)
	return p
}

// read gives no content for a file that is huge, unreadable or not regular, or whose name cannot be shown.
func (p *project) read(name string) file {
	path := name
	if !filepath.IsAbs(path) {
		path = filepath.Join(p.root, name)
	}
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > maxFileSize || strings.ContainsFunc(name, unicode.IsControl) {
		return file{name: name}
	}
	content, _ := os.ReadFile(path)
	return file{name, content}
}

// lookup finds a variable as `uhoh db add` would.
func (p *project) lookup(name string) (string, bool) {
	if value, ok := os.LookupEnv(name); ok {
		return value, true
	}
	value, ok := p.defaults[name]
	return value, ok
}

func (p *project) dotenvMentions() (mentions []mention) {
	base := p.read(".env")
	for _, f := range p.dotenvs {
		// Frameworks lay each file over .env, whose variables it may use.
		mentions = append(mentions, p.mentionsIn(f.name, dsn.DotenvValues(os.LookupEnv, base.content, f.content))...)
	}
	return mentions
}

var (
	serverURL    = regexp.MustCompile(`(?i)^[a-z][\w+:]*://`)
	sqliteValue  = regexp.MustCompile(`(?i)^(jdbc:)?sqlite|\.(db3?|sqlite3?)(\?|$)`)
	databaseName = regexp.MustCompile(`(?i)DATABASE|DATASOURCE|DB|DSN|CONN|SQL|POSTGRES|PG`)
	secretName   = regexp.MustCompile(`(?i)PASS|PWD|SECRET|TOKEN|KEY`)
)

func (p *project) mentionsIn(file string, variables map[string]string) (mentions []mention) {
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		value := variables[name]
		// Too much else would pass for settings or for a SQLite file: a password, any path.
		plausible := serverURL.MatchString(value) || sqliteValue.MatchString(value) || databaseName.MatchString(name) && !secretName.MatchString(name)
		if !plausible || len(mentions) == maxMentions {
			continue
		}
		if target, err := p.parse(value, nil); err == nil && (target.Engine != dsn.SQLite || sqliteValue.MatchString(value)) {
			mentions = append(mentions, mention{file: file, target: target, variable: name, value: value})
		}
	}
	return mentions
}

// parse reads a connection string whose variables are already expanded, with extra ones in the environment.
func (p *project) parse(value string, extra map[string]string) (dsn.Target, error) {
	const holder = "UHOH_DISCOVERED"
	return dsn.FromEnv(holder, dsn.Options{Dir: p.root, LookupEnv: func(name string) (string, bool) {
		if name == holder {
			return value, true
		}
		if value, ok := extra[name]; ok {
			return value, true
		}
		return os.LookupEnv(name)
	}})
}
