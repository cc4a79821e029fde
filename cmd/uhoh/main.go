// Command uhoh guards databases and puts back what was lost.
package main

import (
	"os"

	"uhoh/cmd/uhoh/internal/cli"
)

func main() { os.Exit(cli.Main(os.Args[1:])) }
