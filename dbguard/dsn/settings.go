package dsn

import (
	"net/netip"
	"regexp"
	"strconv"
	"strings"
)

// settings are a connection's parameters under libpq's names, whatever syntax and engine they came from.
type settings map[string]string

// spellings lists every setting that matters to a connection, with its other
// names. The rest, such as pool sizes and default schemas, are the
// application's business: servers reject them, or they would hide tables.
var spellings = map[string][]string{
	"host":             {"server", "hostname", "address"},
	"hostaddr":         nil,
	"port":             nil,
	"socket":           {"unix_socket", "socketPath", "unix_sock"},
	"dbname":           {"database", "db"},
	"user":             {"username", "user id", "uid"},
	"password":         {"pwd", "passwd", "pass"},
	"passfile":         nil,
	"service":          nil,
	"servicefile":      nil,
	"options":          nil,
	"connect_timeout":  nil,
	"application_name": nil,

	"sslmode":                 nil,
	"ssl":                     {"useSSL", "tls"},
	"requireSSL":              nil,
	"sslaccept":               nil,
	"verifyServerCertificate": {"ssl_verify_cert", "ssl_verify_identity", "ssl-verify-server-cert"},
	"sslrootcert":             {"ssl-ca", "root certificate", "serverSslCert"},
	"sslcert":                 {"ssl certificate"},
	"sslkey":                  nil,
	"sslpassword":             nil,
	"sslcertmode":             nil,
	"sslsni":                  nil,
	"sslnegotiation":          nil,
	"channel_binding":         nil,
	"require_auth":            nil,
	"target_session_attrs":    nil,
	"allowCleartextPasswords": {"enable-cleartext-plugin"},
}

var settingBySpelling = func() map[string]string {
	index := map[string]string{}
	for name, others := range spellings {
		index[fold(name)] = name
		for _, other := range others {
			index[fold(other)] = name
		}
	}
	return index
}()

var separators = strings.NewReplacer("_", "", "-", "", " ", "")

// fold makes ssl-mode, sslMode and "SSL Mode" alike.
func fold(word string) string { return separators.Replace(strings.ToLower(word)) }

func isSetting(key string) bool { return settingBySpelling[fold(key)] != "" }

// set ignores empty values, and keys that are not settings.
func (s settings) set(key, value string) {
	if name := settingBySpelling[fold(key)]; name != "" && value != "" {
		s[name] = value
	}
}

// fallBack sets what has not been set yet.
func (s settings) fallBack(key, value string) {
	if s[settingBySpelling[fold(key)]] == "" {
		s.set(key, value)
	}
}

var hostName = regexp.MustCompile(`^[\pL\pN_.-]+$`)

// firstEndpoint checks the comma-separated hosts and ports, and returns the first of each.
func (s settings) firstEndpoint() (host string, port int, err error) {
	hosts, ports := strings.Split(s["host"], ","), strings.Split(s["port"], ",")
	for _, host := range hosts {
		if _, err := netip.ParseAddr(host); err != nil && !isSocket(host) && !hostName.MatchString(host) {
			return "", 0, refuse("the host is not a name, an IP address or a socket's path", formsHint)
		}
	}
	for _, port := range ports {
		if n, err := strconv.ParseUint(port, 10, 16); err != nil || n == 0 {
			return "", 0, errPort
		}
	}
	if len(ports) > 1 && len(ports) != len(hosts) {
		return "", 0, refuse("the numbers of hosts and ports differ", "give one port, or one for each host")
	}
	port, err = strconv.Atoi(ports[0])
	return hosts[0], port, err
}

var errPort = refuse("the port is not a number from 1 to 65535", "the order in a URL is user:password@host:port/database")
