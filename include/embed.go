// Package include embeds the wavesync headers, so that an installed wavecheck can build code that uses them.
package include

import "embed"

// Files holds this folder.
//
//go:embed *
var Files embed.FS
