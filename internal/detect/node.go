package detect

import (
	"cmp"
	"encoding/json"
	"path"
	"regexp"
	"strings"

	"github.com/proofloop/proofloop/internal/egress"
)

// localNode is the default image's.
const localNode = "20.20"

var node = ecosystem{
	files:   []string{"package.json"},
	tools:   programs("node|npm|npx|yarn|pnpm|bun|corepack"),
	egress:  []egress.Host{"registry.npmjs.org", "registry.yarnpkg.com"},
	mirrors: []string{"NPM_CONFIG_REGISTRY", "npm_config_registry", "YARN_REGISTRY", "YARN_NPM_REGISTRY_SERVER"},
	suite: func(f folder) string {
		if p, _ := readPackage(f); p.Scripts.Test != "" && !strings.Contains(p.Scripts.Test, "no test specified") {
			if berry(f) {
				return "yarn test" // only it can find the dependencies
			}
			return "npm test"
		}
		return ""
	},
	read: readNode,
}

type packageJSON struct {
	Scripts                                             struct{ Test string }
	Dependencies, DevDependencies, OptionalDependencies map[string]any
	Workspaces                                          any
	PackageManager                                      string
	Engines                                             any
}

func readPackage(f folder) (p packageJSON, err error) {
	err = json.Unmarshal([]byte(cmp.Or(f.text("package.json"), "{}")), &p)
	return p, err
}

var (
	nodeLocks     = []string{"package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "yarn.lock", "bun.lock", "bun.lockb"}
	leadingNumber = regexp.MustCompile(`^v?(\d+)`)
	managerPin    = regexp.MustCompile(`^(\w+)@(\d[\w.-]*)`)
	pnpmFormat    = regexp.MustCompile(`lockfileVersion: '?(\d+)`)
)

func readNode(f folder) (Project, error) {
	manifest, err := readPackage(f)
	engines, _ := manifest.Engines.(map[string]any)
	wanted, _ := engines["node"].(string)
	version, fit := choose(wanted, localNode, "24.99", "22.99", "20.99", "26.99", "18.99", "16.99")
	if m := leadingNumber.FindStringSubmatch(f.text(cmp.Or(f.first(".nvmrc", ".node-version"), ".nvmrc"))); m != nil {
		version, fit = m[1], OtherVersion
		if strings.HasPrefix(localNode, version+".") {
			fit = Fits
		}
	}
	p := Project{Image: "node:" + strings.TrimSuffix(version, ".99"), Default: fit}

	// A member of a workspace is installed from the workspace's root.
	root := f
	for above := range upward(f.tree, f.dir) {
		if above.has(nodeLocks...) {
			if top, _ := readPackage(above); above.dir == f.dir || top.Workspaces != nil || above.has("pnpm-workspace.yaml") {
				root, manifest = above, top
			}
			break
		}
		p.Dir = path.Join(p.Dir, "..")
	}
	if root.dir == f.dir {
		p.Dir = ""
	}
	if len(manifest.Dependencies)+len(manifest.DevDependencies)+len(manifest.OptionalDependencies) > 0 || manifest.Workspaces != nil || root.has("pnpm-workspace.yaml") {
		p.From, p.Setup = []string{path.Join(p.Dir, root.first(nodeLocks...))}, installNode(root, manifest)
	}
	return p, err
}

// berry reports whether the nearest lock file is that of Yarn 2 or later.
func berry(f folder) bool {
	for above := range upward(f.tree, f.dir) {
		if above.has(nodeLocks...) {
			return strings.Contains(above.text("yarn.lock"), "__metadata:")
		}
	}
	return false
}

// installNode takes package managers from npm's registry, which is then the only host needed.
func installNode(f folder, manifest packageJSON) []string {
	manager, version := "", ""
	if m := managerPin.FindStringSubmatch(manifest.PackageManager); m != nil {
		manager, version = m[1], m[2]
	}
	pinned := func(name, fallback string) string {
		if manager == name {
			return version
		}
		return fallback
	}
	const global = "npm install --global --force --no-audit --no-fund "
	switch lock := cmp.Or(f.first(map[string]string{"pnpm": "pnpm-lock.yaml", "yarn": "yarn.lock"}[manager]), f.first(nodeLocks...)); {
	case lock == "pnpm-lock.yaml":
		major := "10"
		if m := pnpmFormat.FindStringSubmatch(f.text(lock)); m != nil {
			major = cmp.Or(map[string]string{"5": "7", "6": "8"}[m[1]], major)
		}
		return []string{global + "pnpm@" + pinned("pnpm", major), "pnpm install --frozen-lockfile"}
	case lock == "yarn.lock" && berry(f):
		return []string{global + "@yarnpkg/cli-dist@" + pinned("yarn", "4"), "yarn install --immutable"}
	case lock == "yarn.lock":
		return []string{global + "yarn@" + pinned("yarn", "1"), "yarn install --frozen-lockfile"}
	case strings.HasPrefix(lock, "bun."):
		return []string{global + "bun@" + pinned("bun", "1"), "bun install --frozen-lockfile"}
	case lock != "":
		return []string{"npm ci --no-audit --no-fund"}
	default:
		return []string{"npm install --no-audit --no-fund --no-package-lock"}
	}
}
