package dsn

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"net/url"
	"os"
	"strings"

	"github.com/go-sql-driver/mysql"
)

// The driver takes certificates only through a configuration registered under
// a name. Such a name is this prefix and the settings themselves, so that any
// process can register it again from Conn alone.
const customTLSPrefix = "uhoh:"

// MySQLConfig is [mysql.ParseDSN] for the Conn of a MySQL target. It also loads
// the certificates that Conn names, without which ParseDSN refuses such a Conn.
func MySQLConfig(conn string) (*mysql.Config, error) {
	_, query, _ := strings.Cut(conn[strings.LastIndex(conn, "/")+1:], "?")
	params, _ := url.ParseQuery(query) // ParseDSN reports what is malformed.
	if name := params.Get("tls"); strings.HasPrefix(name, customTLSPrefix) {
		if err := registerTLS(name); err != nil {
			return nil, err
		}
	}
	return mysql.ParseDSN(conn)
}

// mysqlTLS returns the value of the driver's tls parameter.
func (s settings) mysqlTLS(t Target, o Options) (string, error) {
	mode, err := s.sslMode()
	if err != nil || mode == "disable" {
		return "", err
	}
	if err := s.resolveCertificates(o); err != nil {
		return "", err
	}
	switch {
	case s["sslmode"] == "" && s["sslaccept"] == "" && s["verifyServerCertificate"] == "" && isTrue(s["ssl"]) && s["sslrootcert"] == "",
		s["sslrootcert"] == "system":
		// To most MySQL drivers a plain "true" means verified.
		mode = "verify-full"
		delete(s, "sslrootcert")
	case s["sslrootcert"] != "":
		mode = cmp.Or(mode, "verify-ca")
	}
	if mode == "verify-ca" || s["sslrootcert"]+s["sslcert"] != "" {
		name := customTLSPrefix + url.Values{"mode": {mode}, "ca": {s["sslrootcert"]}, "cert": {s["sslcert"]}, "key": {s["sslkey"]}}.Encode()
		return name, registerTLS(name)
	}
	switch {
	case mode == "verify-full":
		return "true", nil
	case mode == "require":
		return "skip-verify", nil
	case mode == "" && (t.onSocket() || isLoopback(t.Host)):
		return "", nil
	}
	return "preferred", nil
}

func registerTLS(name string) error {
	params, err := url.ParseQuery(strings.TrimPrefix(name, customTLSPrefix))
	if err != nil {
		return errCertificates
	}
	config := &tls.Config{}
	if file := params.Get("ca"); file != "" {
		config.RootCAs = x509.NewCertPool()
		if pem, err := os.ReadFile(file); err != nil || !config.RootCAs.AppendCertsFromPEM(pem) {
			return errCertificates
		}
	}
	if file := params.Get("cert"); file != "" {
		certificate, err := tls.LoadX509KeyPair(file, params.Get("key"))
		if err != nil {
			return errCertificates
		}
		config.Certificates = []tls.Certificate{certificate}
	}
	config.InsecureSkipVerify = params.Get("mode") != "verify-full"
	if params.Get("mode") == "verify-ca" {
		config.VerifyConnection = verifyChain(config.RootCAs)
	}
	return mysql.RegisterTLSConfig(name, config)
}

// verifyChain checks who signed the server's certificate, but not the name in it.
func verifyChain(roots *x509.CertPool) func(tls.ConnectionState) error {
	return func(state tls.ConnectionState) error {
		options := x509.VerifyOptions{Roots: roots, Intermediates: x509.NewCertPool()}
		for _, certificate := range state.PeerCertificates[1:] {
			options.Intermediates.AddCert(certificate)
		}
		if _, err := state.PeerCertificates[0].Verify(options); err != nil {
			return &tls.CertificateVerificationError{UnverifiedCertificates: state.PeerCertificates, Err: err}
		}
		return nil
	}
}
