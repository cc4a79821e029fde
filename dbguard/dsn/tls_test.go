package dsn_test

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/go-sql-driver/mysql"

	"uhoh/dbguard/dsn"
)

func selfSigned(t *testing.T) (*x509.Certificate, string) {
	t.Helper()
	public, private, err := ed25519.GenerateKey(nil)
	must(t, err)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), IsCA: true, BasicConstraintsValid: true}
	der, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	must(t, err)
	certificate, err := x509.ParseCertificate(der)
	must(t, err)
	return certificate, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}))
}

func TestMySQLTLSDialects(t *testing.T) {
	o := project(t, nil, nil)
	for location, want := range map[string]string{
		"h/app":                                           "preferred",
		"127.0.0.1/app":                                   "",
		"h/app?ssl-mode=DISABLED":                         "",
		"h/app?useSSL=false":                              "",
		"h/app?ssl-mode=REQUIRED":                         "skip-verify",
		"h/app?sslmode=require":                           "skip-verify",
		"h/app?sslMode=VERIFY_IDENTITY":                   "true",
		"h/app?sslaccept=strict":                          "true",
		"h/app?tls=true":                                  "true",
		"h/app?tls=skip-verify":                           "skip-verify",
		"127.0.0.1/app?tls=preferred":                     "preferred",
		`h/app?ssl={"minVersion":"TLSv1"}`:                "true",
		"h/app?ssl_verify_cert=true":                      "true",
		"h/app?sslaccept=accept_invalid_certs":            "skip-verify",
		`h/app?ssl={"rejectUnauthorized": false}`:         "skip-verify",
		"h/app?useSSL=true&verifyServerCertificate=false": "skip-verify",
	} {
		config, err := mysql.ParseDSN(parse(t, "mysql://u@"+location, o).Conn)
		must(t, err)
		if config.TLSConfig != want {
			t.Errorf("%s: tls = %q, want %q", location, config.TLSConfig, want)
		}
	}
}

func TestMySQLAuthorityTravelsInConn(t *testing.T) {
	trusted, authority := selfSigned(t)
	stranger, _ := selfSigned(t)
	conn := parse(t, "mysql://u@h/app?ssl-ca=ca.pem", project(t, map[string]string{"ca.pem": authority}, nil)).Conn
	config, err := mysql.ParseDSN(conn)
	must(t, err)
	mysql.DeregisterTLSConfig(config.TLSConfig) // As in another process.

	config, err = dsn.MySQLConfig(conn)
	must(t, err)
	must(t, config.TLS.VerifyConnection(tls.ConnectionState{PeerCertificates: []*x509.Certificate{trusted}}))
	if config.TLS.VerifyConnection(tls.ConnectionState{PeerCertificates: []*x509.Certificate{stranger}}) == nil {
		t.Error("a certificate from another authority passes")
	}
}

func TestPostgresTLSDialects(t *testing.T) {
	_, authority := selfSigned(t)
	o := project(t, map[string]string{"ca.pem": authority, "prisma/root.pem": authority}, map[string]string{"PGSSLMODE": "allow"})
	for query, want := range map[string]string{
		"":                                       "sslmode='allow' sslrootcert=''",
		"ssl=true":                               "sslmode='require' sslrootcert=''",
		"sslmode=no-verify":                      "sslmode='require' sslrootcert=''",
		"sslmode=disable&sslrootcert=gone.pem":   "sslmode='disable' sslrootcert=''",
		"sslmode=verify-full&sslrootcert=system": "sslmode='verify-full' sslrootcert='system'",
		"sslmode=VerifyCA&sslrootcert=ca.pem":    "sslmode='verify-ca' sslrootcert='" + filepath.Join(o.Dir, "ca.pem") + "'",
		"sslmode=require&sslcert=root.pem":       "sslmode='require' sslrootcert='" + filepath.Join(o.Dir, "prisma", "root.pem") + "' sslcert=''",
	} {
		if conn := parse(t, "postgres://u@h/app?"+query, o).Conn; !strings.Contains(conn, want) {
			t.Errorf("%s: got %s, want %s", query, conn, want)
		}
	}
}
