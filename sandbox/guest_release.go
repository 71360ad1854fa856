//go:build release

package sandbox

import "embed"

//go:embed prebuilt/amd64 prebuilt/arm64
var releaseGuests embed.FS

func init() { prebuiltGuests = releaseGuests }
