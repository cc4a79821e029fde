package discover

import (
	"cmp"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"uhoh/dbguard/dsn"
)

const (
	maxServices  = 200
	maxValueSize = 4 << 10
)

// service is a Compose service, with its variables filled in.
type service struct {
	file, name, image string
	hostNames         []string // by which other containers reach it
	environment       map[string]string
	ports             []port
	portOption        string // on the server's command line
	onHostNetwork     bool
}

type port struct {
	HostIP    string `yaml:"host_ip"`
	Published string `yaml:"published"`
	Target    string `yaml:"target"`
}

// serviceSpec is a service as written. Nodes stand where Compose allows several forms.
type serviceSpec struct {
	Image         string      `yaml:"image"`
	ContainerName string      `yaml:"container_name"`
	Hostname      string      `yaml:"hostname"`
	NetworkMode   string      `yaml:"network_mode"`
	Command       yaml.Node   `yaml:"command"`
	Environment   yaml.Node   `yaml:"environment"`
	EnvFile       yaml.Node   `yaml:"env_file"`
	Ports         []yaml.Node `yaml:"ports"`
}

// services lists those that `docker compose up` starts, and then those of each
// other file, laid over the main one as a second -f would.
func (p *project) services() []service {
	var main, override file
	var others []file
	for _, f := range p.composes {
		switch variant := composeName.FindStringSubmatch(f.name)[2]; {
		case variant == "" && main.name == "":
			main = f
		case variant == ".override" && override.name == "":
			override = f
		default:
			others = append(others, f)
		}
	}
	r := composeReader{p, dsn.DotenvValues(os.LookupEnv, p.read(".env").content)}
	services := r.merge(main, override)
	for _, f := range others {
		services = append(services, r.merge(f)...)
		services = append(services, r.merge(main, f)...)
	}
	return services[:min(len(services), maxServices)]
}

type composeReader struct {
	*project
	variables map[string]string
}

func (r composeReader) merge(files ...file) (services []service) {
	byName := map[string]service{}
	for _, f := range files {
		var document struct {
			Services map[string]yaml.Node `yaml:"services"`
		}
		if yaml.Unmarshal(f.content, &document) != nil || len(document.Services) > maxServices {
			continue
		}
		for name, node := range document.Services {
			var spec serviceSpec
			if node.Decode(&spec) != nil {
				continue
			}
			s, known := byName[name]
			if !known {
				s = service{file: f.name, name: name, hostNames: []string{name}, environment: map[string]string{}}
			}
			if len(spec.Ports) > 0 {
				s.file = f.name
			}
			r.apply(spec, &s)
			byName[name] = s
		}
	}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		services = append(services, byName[name])
	}
	return services
}

func (r composeReader) apply(spec serviceSpec, s *service) {
	s.image = cmp.Or(r.expand(spec.Image), s.image)
	s.hostNames = append(s.hostNames, r.expand(spec.ContainerName), r.expand(spec.Hostname))
	s.onHostNetwork = s.onHostNetwork || spec.NetworkMode == "host"
	s.ports = append(r.ports(spec.Ports), s.ports...)
	if m := portOption.FindStringSubmatch(r.expand(commandLine(&spec.Command))); m != nil {
		s.portOption = m[1]
	}
	for _, name := range envFiles(&spec.EnvFile) {
		maps.Copy(s.environment, dsn.DotenvValues(os.LookupEnv, r.read(r.expand(name)).content))
	}
	for name, value := range environment(&spec.Environment) {
		if value != nil {
			s.environment[name] = r.expand(*value)
		} else if inherited, ok := r.variable(name); ok {
			s.environment[name] = inherited
		}
	}
}

var portOption = regexp.MustCompile(`(?:^|\s)(?:-[pP] ?|--port[= ]|port=)(\d+)`)

// commandLine reads a string or a list of words.
func commandLine(node *yaml.Node) (line string) {
	var words []string
	if node.Decode(&line) != nil && node.Decode(&words) == nil {
		return strings.Join(words, " ")
	}
	return line
}

// environment reads a map or a list. A variable that is only named has a nil value.
func environment(node *yaml.Node) map[string]*string {
	variables := map[string]*string{}
	var list []string
	if node.Decode(&list) != nil && node.Decode(&variables) != nil {
		return nil
	}
	for _, item := range list {
		if name, value, assigned := strings.Cut(item, "="); assigned {
			variables[name] = &value
		} else {
			variables[name] = nil
		}
	}
	return variables
}

// envFiles reads one name, or a list of names or of maps with a path.
func envFiles(node *yaml.Node) (names []string) {
	var items []yaml.Node
	if node.Decode(&items) != nil {
		items = []yaml.Node{*node}
	}
	for _, item := range items[:min(len(items), maxFiles)] {
		var long struct {
			Path string `yaml:"path"`
		}
		if item.Decode(&long.Path) == nil || item.Decode(&long) == nil {
			names = append(names, long.Path)
		}
	}
	return names
}

var shortPort = regexp.MustCompile(`^(?:\[?(.*?)\]?:)?(\d+):(\d+)(?:/tcp)?$`)

func (r composeReader) ports(nodes []yaml.Node) (ports []port) {
	for _, node := range nodes {
		var short string
		var long port
		if node.Decode(&short) == nil {
			if m := shortPort.FindStringSubmatch(r.expand(short)); m != nil {
				ports = append(ports, port{m[1], m[2], m[3]})
			}
		} else if node.Decode(&long) == nil {
			ports = append(ports, port{r.expand(long.HostIP), r.expand(long.Published), r.expand(long.Target)})
		}
	}
	return ports
}

func (r composeReader) variable(name string) (string, bool) {
	if value, ok := os.LookupEnv(name); ok {
		return value, true
	}
	value, ok := r.variables[name]
	return value, ok
}

// reference matches $$, $NAME, and ${NAME} with an optional operator and its operand.
var reference = regexp.MustCompile(`\$(?:\$|([A-Za-z_]\w*)|\{(\w+)(?:(:?)([-+?])((?:[^{}]|\{[^{}]*\})*))?\})`)

// expand follows Compose, for which an unset variable is empty.
func (r composeReader) expand(text string) string {
	size := len(text)
	return reference.ReplaceAllStringFunc(text, func(ref string) string {
		m := reference.FindStringSubmatch(ref)
		value, set := r.variable(m[1] + m[2])
		set = set && (value != "" || m[3] == "")
		switch size += len(value); {
		case size > maxValueSize:
			return ""
		case ref == "$$":
			return "$"
		case m[4] == "-" && !set, m[4] == "+" && set:
			return r.expand(m[5])
		}
		return value
	})
}
