package e2e

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
)

// cluster starts a Temporal server and an S3 server that are none of proofloop's, and sets the variables that name them.
func cluster(ts *testscript.TestScript, _ bool, _ []string) {
	installed, err := exec.Command("../docker/cluster.sh").Output()
	ts.Check(err)
	tools := strings.TrimSpace(string(installed))
	dir, ports := ts.MkAbs("cluster"), freePorts(ts, 12)
	ts.Check(os.MkdirAll(dir, 0o700))
	ts.Setenv("PATH", ts.Getenv("PATH")+string(filepath.ListSeparator)+filepath.Join(tools, "bin"))
	keys := []string{"AWS_ACCESS_KEY_ID=test", "AWS_SECRET_ACCESS_KEY=test-secret", "AWS_EC2_METADATA_DISABLED=true"}

	daemon(ts, dir, nil, filepath.Join(tools, "bin/temporal"), "server", "start-dev", "--headless", "--namespace=fleet", "--port="+ports[0],
		"--db-filename=temporal.db", "--dynamic-config-value=frontend.enableServerVersionCheck=false")
	weed := []string{"mini", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false", "-admin.ui=false", "-webdav=false", "-s3.port.iceberg=0"}
	for i, flag := range strings.Fields("s3.port s3.port.grpc master.port master.port.grpc filer.port filer.port.grpc volume.port volume.port.grpc admin.port admin.port.grpc") {
		weed = append(weed, "-"+flag+"="+ports[i+1])
	}
	daemon(ts, dir, keys, filepath.Join(tools, "bin/weed"), weed...)

	for _, setting := range append(keys, "TEMPORAL_ADDRESS=127.0.0.1:"+ports[0], "TEMPORAL_NAMESPACE=fleet",
		"PROOFLOOP_STORE=s3://proofloop?region=us-east-1&use_path_style=true&endpoint=http://127.0.0.1:"+ports[1]) {
		name, value, _ := strings.Cut(setting, "=")
		ts.Setenv(name, value)
	}
	await(ts, false, []string{"Registered", "temporal", "operator", "namespace", "describe", "--namespace=fleet"})
	await(ts, false, []string{"^200$", "curl", "--silent", "--output", os.DevNull, "--write-out", "%{http_code}", "--request", "PUT",
		"--aws-sigv4", "aws:amz:us-east-1:s3", "--user", "test:test-secret", "--header", "x-amz-content-sha256: UNSIGNED-PAYLOAD", "http://127.0.0.1:" + ports[1] + "/proofloop"})
}

func freePorts(ts *testscript.TestScript, n int) (ports []string) {
	for range n {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		ts.Check(err)
		defer listener.Close()
		ports = append(ports, strconv.Itoa(listener.Addr().(*net.TCPAddr).Port))
	}
	return ports
}

// daemon runs a server until the story ends.
func daemon(ts *testscript.TestScript, dir string, env []string, program string, args ...string) {
	log, err := os.Create(filepath.Join(dir, filepath.Base(program)+".log"))
	ts.Check(err)
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = dir, append([]string{"HOME=" + dir}, env...), log, log
	ts.Check(cmd.Start())
	ts.Defer(func() { _, _, _ = cmd.Process.Kill(), cmd.Wait(), log.Close() })
}

// engine start|stop runs a second Docker engine, at $SECOND_ENGINE. Both have the small image. It takes root, or sudo.
func engine(ts *testscript.TestScript, _ bool, args []string) {
	dir := ts.Getenv("SECOND_ENGINE_DIR")
	if dir == "" {
		var err error
		dir, err = os.MkdirTemp("", "engine") // a socket's path must be short
		ts.Check(err)
		ts.Setenv("SECOND_ENGINE_DIR", dir)
		ts.Setenv("SECOND_ENGINE", "unix://"+dir+"/docker.sock")
		ts.Defer(func() { stopEngine(dir); _ = asRoot("rm", "-rf", dir).Run() })
	}
	if args[0] == "stop" {
		stopEngine(dir)
		return
	}
	ts.Check(os.WriteFile(filepath.Join(dir, "daemon.json"), []byte(`{"shutdown-timeout": 1}`), 0o600))
	host := ts.Getenv("SECOND_ENGINE")
	dockerd := asRoot("sh", "-c", `PATH=$PATH:/usr/sbin:/sbin exec dockerd "$@"`, "dockerd", "--host="+host, fmt.Sprint("--group=", os.Getgid()),
		"--config-file="+dir+"/daemon.json", "--data-root="+dir+"/data", "--exec-root="+dir+"/run", "--pidfile="+dir+"/pid",
		"--containerd-namespace="+filepath.Base(dir), "--bridge=none", "--iptables=false", "--ip-forward=false", "--ip-masq=false")
	dockerd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	ts.Check(dockerd.Start())
	go func() { _ = dockerd.Wait() }()
	await(ts, false, []string{"Server", "docker", "--host", host, "version"})
	_, err := output("../docker/smallimage.sh", host)
	ts.Check(err)
}

func stopEngine(dir string) {
	pid, err := os.ReadFile(filepath.Join(dir, "pid"))
	if err != nil {
		return
	}
	_ = asRoot("kill", strings.TrimSpace(string(pid))).Run()
	for began := time.Now(); err == nil && time.Since(began) < time.Minute; time.Sleep(50 * time.Millisecond) {
		_, err = os.Stat(filepath.Join(dir, "pid"))
	}
}

func asRoot(args ...string) *exec.Cmd {
	if os.Getuid() != 0 {
		args = append([]string{"sudo", "--non-interactive"}, args...)
	}
	return exec.Command(args[0], args[1:]...)
}
