// Wavecheck finds synchronisation bugs in AMD GPU machine code, with no GPU.
package main

import (
	"os"

	"github.com/wavecheck/wavecheck/internal/cli"
)

func main() { os.Exit(cli.Main()) }
