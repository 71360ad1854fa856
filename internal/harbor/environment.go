package harbor

import (
	"net/netip"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/distribution/reference"

	"github.com/proofloop/proofloop/internal/egress"
)

const (
	dockerfile  = "Dockerfile"
	composeFile = "docker-compose.yaml"
)

// container is an Environment while it is read.
type container struct {
	Environment
	context string // the folder to build, unless there is an Image
	build   Build
	offline bool // Compose takes its network away, whatever a phase asks for
}

func (l *loader) defines(dir string) bool {
	return l.has(path.Join(dir, dockerfile)) || l.has(path.Join(dir, composeFile))
}

// container reads an [environment] and the folder that goes with it. It leaves out the health check,
// which Harbor runs in the agent's container only.
func (l *loader) container(settings table, dir, image string, upload bool) container {
	refuseHardware(settings)
	c := container{
		Environment: Environment{
			Image:   image,
			CPUs:    settings.amount("cpus"),
			Memory:  int64(megabytes(settings, "memory")) << 20,
			Network: baseline(settings),
		},
		context: dir,
		// The task's own limit holds for a verifier's image too.
		build: Build{Dockerfile: dockerfile, Timeout: l.root.sub("environment").timeout("build_timeout_sec", 10*time.Minute)},
	}
	megabytes(settings, "storage") // Docker cannot limit it, in Harbor either
	c.Env = settings.env()
	if name := path.Join(dir, composeFile); l.has(name) {
		l.compose(name, &c)
	}
	if workdir := settings.str("workdir"); workdir != "" {
		if c.Workdir = workdir; !path.IsAbs(workdir) {
			settings.refuse("workdir", "must be an absolute path")
		}
	}

	if c.Image == "" {
		c.Build = l.build(c.context, c.build)
	} else if _, err := reference.ParseAnyReference(c.Image); err != nil {
		settings.refuse("docker_image", "must name an image, not %q", c.Image)
	} else if upload && !l.defines(dir) {
		l.checkLinks(dir, l.files(dir))
		c.Upload = l.save(l.files(dir))
	}
	return c
}

func (l *loader) build(dir string, build Build) *Build {
	before := len(l.problems)
	l.checkLinks(dir, l.files(dir))
	files := l.follow(dir, l.files(dir), build.Dockerfile)
	if !isFile(files.Find(build.Dockerfile)) && len(l.problems) == before {
		l.report(path.Join(dir, build.Dockerfile), 0, "it is missing, and %s names no docker_image", FileName)
	}
	build.Context = l.save(files)
	return &build
}

func refuseHardware(settings table) {
	if settings.count("gpus", 0) > 0 {
		settings.refuse("gpus", "is not supported: a sandbox has no GPU")
	}
	if settings.has("tpu") {
		settings.refuse("tpu", "is not supported: a sandbox has no TPU")
	}
	switch system := strings.ToLower(settings.str("os")); system {
	case "", "linux":
	case "windows":
		settings.refuse("os", "is not supported: a sandbox runs Linux, not Windows")
	default:
		settings.refuse("os", "must be one of linux, windows")
	}
}

// megabytes reads KEY_mb, or the older KEY, which Harbor passes over unless it is a string.
func megabytes(settings table, key string) int {
	size, legacy := settings.values[key].(string)
	if !legacy {
		return settings.count(key+"_mb", 0)
	}
	size = strings.ToUpper(strings.TrimSpace(size))
	split := max(0, len(size)-1)
	number, ok := pythonFloat(size[:split])
	unit := map[string]float64{"G": 1024, "M": 1, "K": 1.0 / 1024}[size[split:]]
	if !ok || unit == 0 || number < 0 || number*unit > maxAmount {
		settings.refuse(key, "must be a size such as 2G or 512M")
		return 0
	}
	whole := int(number * unit)
	if settings.count(key+"_mb", whole) != whole {
		settings.refuse(key, "is %d MB, which is not what %s_mb says", whole, key)
	}
	return whole
}

func health(settings table) *Health {
	if !settings.has("healthcheck") {
		return nil
	}
	check := settings.sub("healthcheck")
	check.require("command")
	return &Health{
		Command:       check.str("command"),
		Interval:      check.seconds("interval_sec", 5*time.Second),
		Timeout:       check.timeout("timeout_sec", 30*time.Second),
		StartPeriod:   check.seconds("start_period_sec", 0),
		StartInterval: check.seconds("start_interval_sec", 5*time.Second),
		Retries:       check.count("retries", 3),
	}
}

func baseline(settings table) Network {
	if hosts, given := network(settings); given {
		return hosts
	}
	if settings.flag("allow_internet", true) {
		return Network{egress.Anywhere}
	}
	return nil
}

func network(settings table) (hosts Network, given bool) {
	mode, listed := settings.oneOf("network_mode", "public", "no-network", "allowlist"), settings.strs("allowed_hosts")
	if len(listed) > 0 && mode != "allowlist" {
		settings.refuse("allowed_hosts", `needs network_mode = "allowlist"`)
	}
	if mode == "public" {
		return Network{egress.Anywhere}, true
	}
	for _, entry := range listed {
		if host, ok := parseHost(entry); !ok {
			settings.refuse("allowed_hosts", "must have names, *.domains, addresses or CIDR blocks, with no scheme, port or path, not %q", entry)
		} else if !host.Local() { // in Harbor that is the container itself, and here it would be the worker
			hosts = append(hosts, host)
		}
	}
	slices.Sort(hosts)
	return slices.Compact(hosts), mode != ""
}

var hostName = regexp.MustCompile(`^(\*\.)?([a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?\.)+$`)

func parseHost(entry string) (egress.Host, bool) {
	entry = strings.TrimRight(strings.ToLower(strings.TrimSpace(entry)), ".")
	if block, err := netip.ParsePrefix(entry); err == nil {
		return egress.Host(block.String()), block == block.Masked()
	}
	if address, err := netip.ParseAddr(strings.TrimPrefix(entry, "*.")); err == nil {
		return egress.Host(address.String()), address.Zone() == "" && entry[0] != '*'
	}
	return egress.Host(entry), hostName.MatchString(entry + ".")
}
