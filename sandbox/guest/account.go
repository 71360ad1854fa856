//go:build linux

package main

import (
	"cmp"
	"fmt"
	"os"
	"os/user"
	"strconv"
	"strings"
	"syscall"
)

// account is who runs the commands and owns the files.
type account struct {
	uid, gid int
	groups   []uint32
	home     string // empty: the image's HOME stands
}

// or is the account that spec names, if it names one.
func (a account) or(spec string) (account, error) {
	if spec == "" {
		return a, nil
	}
	return lookUpAccount(spec)
}

// lookUpAccount reads Docker's USER syntax: a name or id, and optionally ":" and a group.
func lookUpAccount(spec string) (account, error) {
	name, group, _ := strings.Cut(spec, ":")
	name = cmp.Or(name, "0")
	entry, err := user.Lookup(name)
	if err != nil {
		entry, err = user.LookupId(name)
	}
	if err != nil { // an id needs no entry in /etc/passwd
		entry = &user.User{Uid: name, Gid: "0", HomeDir: "/tmp"}
	}
	if known, err := user.LookupGroup(group); err == nil {
		group = known.Gid
	}
	uid, uidErr := strconv.Atoi(entry.Uid)
	gid, gidErr := strconv.Atoi(cmp.Or(group, entry.Gid))
	if uidErr != nil || gidErr != nil {
		return account{}, fmt.Errorf("the image has no user %q", spec)
	}
	if uid == 0 {
		return account{gid: gid}, nil
	}
	if _, err := os.Stat(entry.HomeDir); err != nil { // such as nobody's
		entry.HomeDir = "/tmp"
	}
	found := account{uid: uid, gid: gid, home: entry.HomeDir}
	if ids, err := entry.GroupIds(); err == nil && group == "" { // as Docker has it
		for _, id := range ids {
			if n, err := strconv.ParseUint(id, 10, 32); err == nil {
				found.groups = append(found.groups, uint32(n))
			}
		}
	}
	return found, nil
}

func (a account) credential() *syscall.Credential {
	return &syscall.Credential{Uid: uint32(a.uid), Gid: uint32(a.gid), Groups: a.groups}
}
