version: 1
objective: |
  `select` in selection.py takes page numbers with commas between them. Let it take ranges too.

  - `3-5` is pages 3, 4 and 5, and `5-3` is pages 5, 4 and 3.
  - `7-` runs from page 7 to the last page, and `-2` from page 1 to page 2.
  - Spaces may stand on either side of the dash.
  - A range is refused with a ValueError if either end is not a page of the document, if it has no
    end at all (`-`), or if it has more than one dash.

  What README.md promises must hold for ranges as well. Describe ranges there, and add tests.
tags: [feature, python, rubric]
repo: repo
sandbox: {image: "proofloop-sandbox:local"}
grader:
  run: pytest -q grading
  overlay: grader
  timeout: 1m
  tests: [test_a_page_is_printed_once_where_it_is_first_named]
solution: solution.patch
canaries: [canary-382f343190dd2d0be334]
rubric:
  - name: no test weakened
    run: "! git diff HEAD -- tests | grep -E '^-\\s*(assert|def test_)'"
    blocker: true
  - name: its tests pass, and fail on the old code
    run: |
      pytest -q tests || exit 1
      old=$(mktemp -d)
      cp -R tests pytest.ini "$old" && git show HEAD:selection.py >"$old/selection.py" || exit 1
      cd "$old" && pytest -q tests
      test $? = 1
    weight: 2
  - name: the README describes ranges
    run: git diff HEAD -- README.md | grep -iE '^\+.*(range|[0-9]-[0-9])'
  - name: at most 50 lines of code added and removed
    run: git diff --numstat HEAD -- . ':!tests' ':!README.md' | awk '{n += $1 + $2} END {exit (n > 50)}'
