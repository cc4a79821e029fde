package dsn

import "strings"

// sslModes maps each dialect's words, folded, to libpq's.
var sslModes = map[string]string{
	"disable": "disable", "disabled": "disable", "none": "disable", "false": "disable", "0": "disable", "off": "disable",
	"allow": "allow", "prefer": "prefer", "preferred": "prefer",
	"require": "require", "required": "require", "true": "require", "1": "require", "on": "require",
	"noverify": "require", "skipverify": "require", "trust": "require", "acceptinvalidcerts": "require",
	"verifyca":   "verify-ca",
	"verifyfull": "verify-full", "verifyidentity": "verify-full", "strict": "verify-full",
}

// sslMode reduces the ways to ask for TLS to one of libpq's modes, or to ""
// when nothing was asked. A word it does not know is an error, since a guess
// could send the password with less protection than was meant.
func (s settings) sslMode() (string, error) {
	word := s["sslmode"]
	switch ssl := fold(s["ssl"]); {
	case word != "":
	case sslModes[ssl] == "disable":
		word = ssl
	case isTrue(s["verifyServerCertificate"]):
		word = "verify-full"
	case s["sslaccept"] != "":
		word = s["sslaccept"]
	case strings.Contains(ssl, `"rejectunauthorized":false`):
		word = "require"
	case strings.HasPrefix(ssl, "{"): // Node.js verifies unless told not to.
		word = "verify-full"
	case ssl != "":
		word = ssl
	case isTrue(s["requireSSL"]):
		word = "require"
	default:
		return "", nil
	}
	if mode, ok := sslModes[fold(word)]; ok {
		return mode, nil
	}
	return "", refuse("the TLS mode is not one that uhoh knows", "use sslmode=disable, prefer, require, verify-ca or verify-full")
}

func isTrue(word string) bool { return word == "1" || strings.EqualFold(word, "true") }

// resolveCertificates makes the paths of certificates absolute.
func (s settings) resolveCertificates(o Options) error {
	// Prisma calls the authority's certificate sslcert. A client's would come with a key.
	if s["sslkey"] == "" && s["sslrootcert"] == "" {
		s.set("sslrootcert", s["sslcert"])
		delete(s, "sslcert")
	}
	if (s["sslcert"] == "") != (s["sslkey"] == "") {
		return refuse("a client certificate and its key must be given together", "set both sslcert and sslkey")
	}
	for _, name := range []string{"sslrootcert", "sslcert", "sslkey"} {
		if s[name] == "" || name == "sslrootcert" && s[name] == "system" {
			continue
		}
		path := o.abs(s[name])
		if !isFile(path) {
			if path = o.abs("prisma/" + s[name]); !isFile(path) {
				return refuse("the file that "+name+" names does not exist", "give its absolute path")
			}
		}
		s[name] = path
	}
	return nil
}

var errCertificates = refuse("the TLS certificates or key cannot be loaded", "check that they are readable PEM files, and that the key belongs to the certificate")
