package dsn

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"strings"

	"github.com/go-sql-driver/mysql"
	"github.com/jackc/pgx/v5/pgconn"
)

// Hint returns advice for a failure to connect to the target, or "".
func (t Target) Hint(err error) string {
	if err == nil || t.Engine == SQLite {
		return ""
	}
	if hint := t.serverHint(err); hint != "" {
		return hint
	}
	if _, ok := errors.AsType[*net.DNSError](err); ok {
		return t.unknownHostHint()
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return "the server's certificate is not trusted; name its authority's file with sslrootcert=FILE"
	}
	dial, ok := errors.AsType[*net.OpError](err)
	switch {
	case errors.Is(err, context.DeadlineExceeded), errors.Is(err, os.ErrDeadlineExceeded):
		return t.Host + " did not answer in time; check the address, and any firewall or VPN on the way"
	case errors.Is(err, mysql.ErrNoTLS), strings.Contains(err.Error(), "server refused TLS"):
		return "the server does not offer TLS; if that is expected, use sslmode=disable"
	case !ok || dial.Op != "dial":
		return ""
	case t.onSocket() && errors.Is(err, fs.ErrPermission):
		return "this user may not open the socket at " + t.Host + "; connect to 127.0.0.1 instead"
	case t.onSocket():
		return "no server has a socket at " + t.Host + "; start it, or give its host and port"
	}
	return "nothing answers on " + t.hostPort() + "; start the server, or check the port (docker compose ps shows published ones)"
}

func (t Target) unknownHostHint() string {
	switch {
	case t.Host == "host.docker.internal":
		return "host.docker.internal is this machine's name inside a container; use localhost"
	case !strings.Contains(t.Host, "."):
		return fmt.Sprintf("%q looks like a Compose service name, which only containers can resolve; "+
			"use localhost and the published port (docker compose port %s %d)", t.Host, t.Host, t.Port)
	}
	return "check the spelling of " + t.Host + ", and whether it needs a VPN"
}

// serverHint explains a server's refusal.
func (t Target) serverHint(err error) string {
	var code string
	if e, ok := errors.AsType[*pgconn.PgError](err); ok {
		code = e.Code
	} else if e, ok := errors.AsType[*mysql.MySQLError](err); ok {
		code = fmt.Sprint(e.Number)
	}
	switch code {
	case "28P01", "1045":
		return fmt.Sprintf("check the password of %q; in a URL, write a %% that is part of it as %%25", t.User)
	case "28000":
		return fmt.Sprintf("check that the role %q exists, and that pg_hba.conf lets it in from here", t.User)
	case "1698":
		return fmt.Sprintf("%q logs in only as the system user of that name; give a user that has a password", t.User)
	case "3D000", "1049":
		return fmt.Sprintf("the server has no database %q; check the name, with its capitals, and the port", t.Database)
	case "1044":
		return fmt.Sprintf("check the name %q, and that %q has been granted access to it", t.Database, t.User)
	case "57P03":
		return "the server is starting or stopping; try again in a moment"
	case "53300", "1040":
		return "the server has no free connection; close some and try again"
	case "3159":
		return "the server demands TLS; use sslmode=require"
	}
	return ""
}
