package detect

import "github.com/proofloop/proofloop/internal/egress"

var rust = ecosystem{
	files:   []string{"Cargo.toml"},
	tools:   programs("cargo|rustup"),
	egress:  []egress.Host{"index.crates.io", "static.crates.io", "static.rust-lang.org"},
	mirrors: []string{"RUSTUP_DIST_SERVER"},
	suite: func(f folder) string {
		if f.has("Cargo.toml") {
			return "cargo test --no-fail-fast"
		}
		return ""
	},
	// The image's rustup fetches the toolchain that a rust-toolchain file names.
	read: func(folder) (Project, error) {
		return Project{Image: "rust:1", From: []string{"Cargo.lock"}, Recipe: Recipe{Setup: []string{"cargo fetch"}}}, nil
	},
}
