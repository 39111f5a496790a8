name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  checks:
    runs-on: ubuntu-latest
    timeout-minutes: 75
    env:
      TORCHCOMPAT_TORCH_INDEX: auto
      UV_PYTHON_DOWNLOADS: automatic
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - name: Install actionlint
        run: go install github.com/rhysd/actionlint/cmd/actionlint@v1.7.12 && echo ~/go/bin >> "$GITHUB_PATH"
      - run: bash .ci/run

  # What a user does first, on each other system: the corpus, then a gate that must block and one that must pass.
  systems:
    strategy:
      fail-fast: false
      matrix:
        system: [macos-latest, macos-15-intel, windows-latest, ubuntu-24.04-arm]
    runs-on: ${{ matrix.system }}
    timeout-minutes: 45
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: pip install .
      - run: torchcompat run --corpus --torch latest -- -m "not torch_slow" cases/linalg cases/data
      - name: Gate
        working-directory: tests/projects/real_upgrade
        run: |
          torchcompat gate --from 2.1 --to 2.2 -- -n 2 -k "not removed"
          status=0
          torchcompat gate --from 2.1 --to 2.2 -- -n 2 || status=$?
          test "$status" = 1
