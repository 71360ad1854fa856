package contract

import (
	"path/filepath"
	"strings"
)

// specReaches reports whether the file names a spec outside its own folder, which agents would be shown.
func (c *Contract) specReaches() bool {
	_, stated := c.lines["spec"]
	return stated && c.Spec != "" && (!filepath.IsLocal(c.Spec) || strings.HasPrefix(c.Spec, "~/"))
}
