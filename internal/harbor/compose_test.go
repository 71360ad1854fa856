package harbor

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

const composePath = "environment/" + composeFile

func TestAComposeFileWithOneServiceIsApplied(t *testing.T) {
	task := load(t, files{
		FileName:            "[environment]\ncpus = 2\nenv = {MODE = 'task'}",
		"app/Containerfile": "FROM debian",
		composePath: `x-note: ignored
services:
  main:
    build: {context: ../app, dockerfile: Containerfile, args: ["V=${V:-3}"]}
    image: ${MAIN_IMAGE_NAME}
    command: ["sh", "-c", "sleep infinity"]
    working_dir: /srv
    environment: [MODE=compose, "KEY=${KEY:?}", FROM_HOST, PRICE=$$5, "LOGS=${ENV_AGENT_LOGS_PATH}"]
    volumes: ["${HOST_VERIFIER_LOGS_PATH}:${ENV_VERIFIER_LOGS_PATH}"]
    deploy: {resources: {limits: {cpus: "${CPUS}", memory: 1G}}}
`,
	})
	build := task.Environment.Build
	assert.Equal(t, Environment{
		Build:   &Build{build.Context, "Containerfile", []string{"V=3"}, build.Timeout},
		Workdir: "/srv", CPUs: 2, Memory: 1 << 30, Network: open,
		Env: Env{"MODE": "task", "KEY": "${KEY}", "FROM_HOST": "${FROM_HOST:-}", "PRICE": "$5", "LOGS": "/logs/agent"},
	}, task.Environment)
	assert.Equal(t, []string{"Containerfile"}, task.files(build.Context).Paths())
}

func TestAComposeFileMayNameTheImageAndCutTheNetwork(t *testing.T) {
	task := load(t, files{
		FileName: "[verifier]\n" + public, "environment/Dockerfile": absent,
		composePath: "services: {main: {image: debian, network_mode: none}}",
	})
	assert.Equal(t, Environment{Image: "debian"}, task.Environment)
	assert.Empty(t, task.Steps[0].Verifier.Network)
}

func TestWhatComposeCanSayAndASandboxCannotIsRefused(t *testing.T) {
	for line, want := range map[string]string{
		"  db: {image: postgres}":          "services has db, and several Compose services are not supported",
		"    privileged: true":             ":4: services.main.privileged is not supported",
		"    cap_add: [NET_ADMIN]":         ":4: services.main.cap_add is not supported",
		"    entrypoint: /start":           ":4: services.main.entrypoint is not supported",
		"    command: nginx":               ":4: services.main.command is not supported",
		"    volumes: [./data:/data]":      ":4: services.main.volumes is not supported",
		"    network_mode: host":           ":4: services.main.network_mode is not supported",
		"    build: /srv":                  ":4: services.main.build.context must be a folder of the task",
		"    working_dir: ${HOME}/app":     ":4: services.main.working_dir is not supported with ${HOME}",
		"    environment: {A: 'x ${KEY}'}": ":4: services.main.environment.A is not supported with ${KEY}",
		"    mem_limit: lots":              ":4: services.main.mem_limit must be a size",
		"    deploy: {resources: {reservations: {devices: [{capabilities: [gpu]}]}}}": "reservations.devices is not supported",
		"include: [more.yaml]": ":4: include is not supported",
		"    tty: [":           ":4: this is not a valid Compose file",
	} {
		assert.Contains(t, refusal(t, files{composePath: "services:\n  main:\n    init: true\n" + line}), want)
	}
	assert.Contains(t, refusal(t, files{composePath: "services: {main: {build: ../../..}}"}), "it leads out of")
}
