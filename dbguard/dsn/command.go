package dsn

import (
	"maps"
	"regexp"
	"strings"
)

var (
	clientCommand = regexp.MustCompile(`^([A-Z_]+=('[^']*'|"[^"]*"|\S*) +)*(psql|pgcli|mysql|mariadb|mycli|sqlite3|litecli)\s`)
	shellWord     = regexp.MustCompile(`(?s)^(?:'[^']*'|"(?:[^"\\]|\\.)*"|\\.|[^\s'"\\])+`)
	shellWordPart = regexp.MustCompile(`(?s)'[^']*'|"(?:[^"\\]|\\.)*"|\\.|[^'"\\]+`)
)

// Short options that take a value, with the setting that it is, if any.
var (
	psqlOptions  = map[byte]string{'h': "host", 'p': "port", 'U': "user", 'd': "dbname", 'c': "", 'f': "", 'v': "", 'o': "", 'P': "", 'F': ""}
	mysqlOptions = map[byte]string{'h': "host", 'P': "port", 'u': "user", 'D': "dbname", 'p': "password", 'S': "socket", 'e': ""}
)

// parseCommand reads the command line of an engine's client, as hosting dashboards offer it.
func parseCommand(text string, o Options) (Target, error) {
	if placeholder.MatchString(text) {
		return Target{}, errPlaceholder
	}
	words, err := splitWords(text, newVariables(o))
	if err != nil {
		return Target{}, err
	}
	for len(words) > 0 && strings.Contains(words[0], "=") {
		name, value, _ := strings.Cut(words[0], "=")
		o, words = o.withVariable(name, value), words[1:]
	}
	if len(words) < 2 {
		return Target{}, errNoDatabaseInCommand
	}
	switch program, args := words[0], words[1:]; program {
	case "psql", "pgcli":
		return parseArguments(Postgres, psqlOptions, args, o)
	case "sqlite3", "litecli":
		_, operands := readOptions(nil, args)
		if len(operands) == 0 {
			return Target{}, errNoDatabaseInCommand
		}
		return findSQLite(operands[:1], o)
	default:
		return parseArguments(MySQL, mysqlOptions, args, o)
	}
}

var errNoDatabaseInCommand = refuse("the command names no database", formsHint)

func parseArguments(engine Engine, short map[byte]string, args []string, o Options) (Target, error) {
	s, operands := readOptions(short, args)
	for _, name := range []string{"dbname", "user"} {
		if len(operands) > 0 && s[name] == "" && (name == "dbname" || engine == Postgres) {
			s.set(name, operands[0])
			operands = operands[1:]
		}
	}
	// A whole connection string may stand in for the database's name.
	var inner settings
	var err error
	if _, rest, ok := strings.Cut(s["dbname"], "://"); ok && !keywordStart.MatchString(s["dbname"]) {
		inner, err = readURL(rest, false)
	} else if keywordStart.MatchString(s["dbname"]) {
		inner, err = readKeywords(s["dbname"])
	}
	if err != nil {
		return Target{}, err
	}
	if inner != nil {
		delete(s, "dbname")
		maps.Copy(s, inner)
	}
	return complete(engine, s, o)
}

func readOptions(short map[byte]string, args []string) (s settings, operands []string) {
	s = settings{}
	for i := 0; i < len(args); i++ {
		var key, value string
		var takesNext bool
		switch arg := args[i]; {
		case strings.HasPrefix(arg, "--"):
			var attached bool
			key, value, attached = strings.Cut(arg[2:], "=")
			takesNext = !attached && longOptionTakesValue.MatchString(key)
			if !attached && key != "password" {
				value = "true"
			}
		case len(arg) > 1 && arg[0] == '-':
			key, takesNext = short[arg[1]]
			value = arg[2:]
			// A bare -p makes mysql ask for the password.
			takesNext = takesNext && value == "" && key != "password"
		default:
			operands = append(operands, arg)
		}
		if takesNext && i+1 < len(args) {
			i++
			value = args[i]
		}
		s.set(key, value)
	}
	return s, operands
}

var longOptionTakesValue = regexp.MustCompile(`^(host|port|user|username|dbname|database|socket|ssl-(mode|ca|cert|key)|protocol|command|execute|file|set)$`)

// splitWords splits a simple shell command, up to a comment or an operator.
func splitWords(text string, vars *variables) ([]string, error) {
	var words []string
	text = strings.NewReplacer("\\\r\n", "", "\\\n", "").Replace(text)
	for ; text != "" && strings.IndexAny(text, "#<>|;&") != 0; text = trim(text) {
		raw := shellWord.FindString(text)
		if raw == "" {
			return nil, refuse("the quotes in the command do not match", "paste the whole command, with its closing quote")
		}
		var word strings.Builder
		for _, part := range shellWordPart.FindAllString(raw, -1) {
			value, err := evaluatePart(part, vars)
			if err != nil {
				return nil, err
			}
			word.WriteString(value)
		}
		words, text = append(words, word.String()), text[len(raw):]
	}
	return words, nil
}

func evaluatePart(part string, vars *variables) (string, error) {
	switch part[0] {
	case '\'':
		return part[1 : len(part)-1], nil
	case '"':
		return vars.expand(shellEscape.Replace(part[1 : len(part)-1]))
	case '\\':
		return part[1:], nil
	}
	return vars.expand(part)
}

func (o Options) withVariable(name, value string) Options {
	outer := o.LookupEnv
	o.LookupEnv = func(wanted string) (string, bool) {
		if wanted == name {
			return value, true
		}
		return outer(wanted)
	}
	return o
}
