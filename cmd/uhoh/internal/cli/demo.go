package cli

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	_ "modernc.org/sqlite" // the demo's application

	"uhoh/cmd/uhoh/internal/app"
)

const (
	demoShop = `
CREATE TABLE customers (id INTEGER PRIMARY KEY AUTOINCREMENT, email TEXT NOT NULL UNIQUE);
CREATE TABLE orders (id INTEGER PRIMARY KEY AUTOINCREMENT, customer INTEGER NOT NULL REFERENCES customers ON DELETE CASCADE, cents INTEGER NOT NULL);
CREATE TABLE coupons (code TEXT PRIMARY KEY, percent INTEGER NOT NULL);
CREATE INDEX orders_by_customer ON orders (customer);
WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 500)
INSERT INTO customers (email) SELECT 'customer' || i || '@example.com' FROM n;
INSERT INTO orders (customer, cents) SELECT id, 100 + abs(random() % 20000) FROM customers, (VALUES (1), (2), (3), (4));
INSERT INTO coupons VALUES ('WELCOME', 10), ('WINTER', 25)`
	demoAccident  = `DELETE FROM customers; DROP TABLE coupons`
	demoLaterWork = `INSERT INTO customers (email) VALUES ('newcomer@example.com')`
	// demoContents lists every definition and row but the newcomer.
	demoContents = `
SELECT sql FROM sqlite_schema WHERE sql NOT NULL UNION ALL
SELECT json_array('customer', id, email) FROM customers WHERE email <> 'newcomer@example.com' UNION ALL
SELECT json_array('order', id, customer, cents) FROM orders UNION ALL
SELECT json_array('coupon', code, percent) FROM coupons ORDER BY 1`
)

func (c *cli) demoCommand() *cobra.Command {
	return plainCommand("demo", "Wreck and recover a real SQLite database and some files, in a temporary folder", 0, 0, func(ctx context.Context, _ []string) error {
		if c.json {
			return usage("the demo is for reading, and has no JSON form")
		}
		dir, err := os.MkdirTemp("", "uhoh-demo-")
		if err != nil {
			return err
		}
		defer os.RemoveAll(dir)
		return (&demo{c.terminal, dir}).run(ctx)
	})
}

// demo drives the ordinary commands, with a data directory of its own.
type demo struct {
	*terminal
	dir string
}

func (d *demo) project() string { return filepath.Join(d.dir, "shop") }
func (d *demo) path() string    { return filepath.Join(d.project(), "shop.db") }
func (d *demo) data() string    { return filepath.Join(d.dir, "data") }

func (d *demo) run(ctx context.Context) error {
	// Made here, the key goes unannounced: nobody need back this one up.
	a, err := app.Open(ctx, app.Options{Dir: d.data()})
	if err != nil {
		return err
	}
	_ = a.Close()
	var before []string
	return steps(
		func() error { return os.Mkdir(d.project(), 0o755) },
		func() (err error) {
			d.paint(bold, "1. A shop keeps its customers, orders and coupons in SQLite. Guard it.")
			if _, err = d.sql(demoShop); err == nil {
				before, err = d.sql(demoContents)
			}
			return err
		},
		func() error { return d.uhoh(ctx, "db", "add", d.path()) },
		func() error { return d.application("2. An agent tidies up.", demoAccident) },
		func() error {
			return d.application("3. Before anyone notices, a new customer signs up.", demoLaterWork)
		},
		func() error { return d.uhoh(ctx, "db", "events") },
		func() error { return d.uhoh(ctx, "recover", "latest") },
		func() error { return d.uhoh(ctx, "recover", "latest", "--apply") },
		func() error { return d.verify(before) },
		func() error { return d.files(ctx) })
}

func steps(all ...func() error) error {
	for _, step := range all {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

func (d *demo) uhoh(ctx context.Context, args ...string) error {
	d.line("")
	d.paint(bold, "$ uhoh %s", strings.Join(args, " "))
	return (&cli{terminal: d.terminal, dir: d.data(), place: app.Place{Dir: d.project()}, noDaemon: true}).run(ctx, args)
}

func (d *demo) application(story, statements string) error {
	d.line("")
	d.paint(bold, "%s", story)
	d.line("sqlite> %s;", statements)
	_, err := d.sql(statements)
	return err
}

// sql runs statements as the shop would, and returns the first column of a SELECT.
func (d *demo) sql(statements string) ([]string, error) {
	db, err := sql.Open("sqlite", d.path())
	if err != nil {
		return nil, err
	}
	defer db.Close()
	if !strings.HasPrefix(strings.TrimSpace(statements), "SELECT") {
		_, err := db.Exec("PRAGMA foreign_keys = ON; " + statements)
		return nil, err
	}
	rows, err := db.Query(statements)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var values []string
	for rows.Next() {
		var value string
		if err := rows.Scan(&value); err != nil {
			return nil, err
		}
		values = append(values, value)
	}
	return values, rows.Err()
}

func (d *demo) verify(before []string) error {
	d.line("")
	d.paint(bold, "4. Check with plain SQL, not with uhoh.")
	after, err := d.sql(demoContents)
	if err != nil {
		return err
	}
	newcomers, err := d.sql(`SELECT email FROM customers WHERE email = 'newcomer@example.com'`)
	if err != nil {
		return err
	}
	fingerprint := func(lines []string) string {
		return fmt.Sprintf("%d definitions and rows, SHA-256 %.8x", len(lines), sha256.Sum256([]byte(strings.Join(lines, "\n"))))
	}
	d.line("before the accident: %s", fingerprint(before))
	d.line("after the recovery:  %s", fingerprint(after))
	if fingerprint(before) != fingerprint(after) || len(newcomers) != 1 {
		return errors.New("the demo's database did not come back as it was")
	}
	d.paint(green, "Verified: everything is back, and the new customer is still there.")
	return nil
}
