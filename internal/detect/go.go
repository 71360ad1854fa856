package detect

import (
	"go/version"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/proofloop/proofloop/internal/egress"
)

// localGo is the default image's.
const localGo = "go1.26"

var golang = ecosystem{
	files: []string{"go.mod", "go.work"},
	tools: programs("go|gofmt|gotestsum"),
	// The proxy sends large modules by way of Google's storage.
	egress:  []egress.Host{"proxy.golang.org", "sum.golang.org", "storage.googleapis.com"},
	mirrors: []string{"GOPROXY", "GOPRIVATE", "GONOPROXY", "GONOSUMDB", "GOSUMDB"},
	suite: func(f folder) string {
		if f.has("go.mod") {
			return "go test ./..."
		}
		return ""
	},
	read: func(f folder) (Project, error) {
		p := Project{Image: "golang:" + strings.TrimPrefix(localGo, "go"), Default: Fits}
		module, err := modfile.ParseLax("go.mod", []byte(f.text("go.mod")), nil)
		if err != nil {
			return p, err
		}
		if module.Go != nil {
			if wanted := version.Lang("go" + module.Go.Version); version.Compare(wanted, localGo) > 0 {
				p.Image, p.Default = "golang:"+strings.TrimPrefix(wanted, "go"), Lacks
			}
		}
		if (len(module.Require) > 0 || f.has("go.work")) && !f.has("vendor/modules.txt") {
			p.Setup = []string{"go mod download"}
		}
		return p, nil
	},
}
