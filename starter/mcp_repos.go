package starter

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/proofloop/proofloop/internal/contract"
	"github.com/proofloop/proofloop/internal/fault"
	"github.com/proofloop/proofloop/internal/repo"
)

// allowed are the repos that callers may work in. A repo inside one of them is another repo.
type allowed []*repo.Repo

// allowRepos refuses a folder below its repo's root: a run reads the whole repo, which is more than was allowed.
func allowRepos(ctx context.Context, dirs []string) (repos allowed, err error) {
	if len(dirs) == 0 {
		current, err := repo.Open(ctx, ".")
		return allowed{current}, err
	}
	for _, dir := range dirs {
		checkout, err := repo.Open(ctx, dir)
		if err != nil {
			return nil, err
		}
		if here, _ := checkout.Rel(dir); here != "." {
			return nil, fault.BadInput("--repo %s is only a part of the repo %s, and a run reads all of it: name that, if callers may", dir, checkout.Root)
		}
		if !repos.has(checkout.Root) {
			repos = append(repos, checkout)
		}
	}
	return repos, nil
}

func (repos allowed) roots() (roots []string) {
	for _, checkout := range repos {
		roots = append(roots, checkout.Root)
	}
	return roots
}

func (repos allowed) has(root string) bool { return slices.Contains(repos.roots(), root) }

// checkOperators reads the operator's contract, if there is one. In a repo, a caller could have it replaced by
// any commit's version, only by naming that commit as the base.
func (repos allowed) checkOperators(file string) error {
	if file == "" {
		return nil
	}
	for _, checkout := range repos {
		if _, inside := checkout.Spelled(file); inside {
			return fault.BadInput("-f %s is in the repo %s, where callers could change what it trusts: move it out. A repo's own %s needs no -f",
				file, checkout.Root, contract.FileName)
		}
	}
	_, err := contract.Read(file)
	return err
}

// enter gives the repo that a caller's path leads into, and the real folder. All that is not allowed gets the same
// answer, so that nothing is learnt of what else the machine has.
func (repos allowed) enter(ctx context.Context, asked string) (checkout *repo.Repo, dir string, err error) {
	roots := strings.Join(repos.roots(), ", ")
	if dir = asked; !filepath.IsAbs(asked) {
		if len(repos) > 1 {
			return nil, "", fault.BadInput("repo must be the absolute path of one of %s", roots)
		}
		dir = filepath.Join(repos[0].Root, asked)
	}
	for _, candidate := range repos {
		if rel, inside := candidate.Rel(dir); inside { // before git runs there
			dir = filepath.Join(candidate.Root, rel)
			if checkout, err := repo.Open(ctx, dir); err == nil && repos.has(checkout.Root) {
				return checkout, dir, nil
			}
		}
	}
	return nil, "", fault.BadInput("%.300q is no folder of a repo that the operator allows: %s", asked, roots)
}

// ownContract refuses a contract that is a link out of its repo. The error of one that cannot be read quotes it.
func ownContract(checkout *repo.Repo, dir string) error {
	if path, found := contract.Find(dir, checkout.Root); found {
		if _, inside := checkout.Rel(path); !inside {
			return linkedOut(path)
		}
	}
	return nil
}

func linkedOut(path string) error {
	return fault.BadInput("%s is a link that leads out of the repo, so it is not the repo's own contract", path)
}
