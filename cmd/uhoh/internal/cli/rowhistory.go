package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"uhoh/cmd/uhoh/internal/app"
	"uhoh/dbguard"
	"uhoh/recovery"
)

func (c *cli) historyCommand() *cobra.Command {
	cmd := c.command("history <name> <table> <key>", "List one row's versions, newest first", 2, 3, func(ctx context.Context, a *app.App, args []string) error {
		n := len(args)
		versions, err := a.RowHistory(ctx, strings.Join(args[:n-2], ""), args[n-2], args[n-1])
		if err != nil {
			return err
		}
		return c.report(versions, func() {
			for _, v := range versions {
				c.printVersion(v)
			}
		})
	})
	cmd.Example = `  uhoh db history shop users 42
  uhoh db history shop order_items 7,3`
	return cmd
}

func (c *cli) printVersion(v dbguard.Version) {
	title := clock(v.Time) + "  " + v.Action
	if v.Event != 0 {
		title += fmt.Sprint(" in event ", v.Event)
	}
	c.paint(bold, "%s", title)
	c.printOrigin("  ", v.Origin)
	var values []string
	for _, cell := range v.Values {
		if cell.Changed || v.Action != "update" {
			values = append(values, cell.Column+"="+shorten(valueText(cell.Value), lineWidth))
		}
	}
	if len(values) > 0 {
		c.line("  %s", strings.Join(values, ", "))
	}
}

func (c *cli) printOrigin(indent string, o recovery.Origin) {
	if o.Statement != "" {
		c.line("%sStatement: %s", indent, o.Statement)
	}
	var who []string
	for _, fact := range [][2]string{{"transaction ", o.Transaction}, {"user ", o.User}, {"application ", o.Application}} {
		if fact[1] != "" {
			who = append(who, fact[0]+fact[1])
		}
	}
	if len(who) > 0 {
		c.line("%sBy %s", indent, strings.Join(who, ", "))
	}
}

func (c *cli) printTransactions(event int64, all []dbguard.Transaction) {
	if len(all) < 2 {
		return
	}
	rows := []row{{bold, []string{"TRANSACTION", "TIME", "TABLES", "STATEMENT"}}}
	for _, t := range all[max(0, len(all)-screenful):] {
		rows = append(rows, row{plain, []string{t.Transaction, clock(t.Time), strings.Join(t.Tables, ", "), shorten(t.Statement, lineWidth/2)}})
	}
	c.line("")
	c.table(rows)
	if len(all) > screenful {
		c.line("These are the last %d of %d; --json lists all.", screenful, len(all))
	}
	c.line("`uhoh recover %d --txn <transaction>` reverses one of them alone.", event)
}

func shorten(text string, most int) string {
	if letters := []rune(text); len(letters) > most {
		return string(letters[:most]) + "…"
	}
	return text
}
