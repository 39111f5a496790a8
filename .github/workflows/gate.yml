# Judges a torch upgrade of the calling repository. docs/ci.md shows how to call it.
name: Torch upgrade gate

on:
  workflow_call:
    inputs:
      from:
        description: The release in use, such as 2.5
        type: string
        required: true
      to:
        description: The release to upgrade to, such as 2.6 or latest
        type: string
        required: true
      device:
        type: string
        default: cpu
      python:
        description: The Python series for both sides. By default each release gets the one that suits it.
        type: string
        default: ""
      pytest-args:
        description: Arguments for pytest, one on each line
        type: string
        default: ""
      scripts:
        description: Scripts to run in place of the tests, one on each line
        type: string
        default: ""
      steps:
        description: End a script after this many optimizer steps
        type: string
        default: ""
      batches:
        description: End each pass over a DataLoader after this many batches
        type: string
        default: ""
      runs-on:
        description: The runner for the tests
        type: string
        default: ubuntu-latest
      package:
        description: What pip installs to get the torchcompat command, such as a git URL
        type: string
        required: true

permissions:
  contents: read

# Inputs reach the shell as variables only, so that none of their text is run.
env:
  FROM: ${{ inputs.from }}
  TO: ${{ inputs.to }}
  DEVICE: ${{ inputs.device }}
  PACKAGE: ${{ inputs.package }}

jobs:
  cell:
    strategy:
      fail-fast: false
      matrix:
        side: [from, to]
    runs-on: ${{ inputs.runs-on }}
    env:
      SIDE: ${{ matrix.side }}
      ARGUMENTS: ${{ inputs.pytest-args }}
      TORCHCOMPAT_PYTHON: ${{ inputs.python }}
      SCRIPTS: ${{ inputs.scripts }}
      TORCHCOMPAT_STEPS: ${{ inputs.steps }}
      TORCHCOMPAT_BATCHES: ${{ inputs.batches }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Install
        run: pip install "$PACKAGE"
      - name: Test
        shell: bash
        run: |
          if [ "$SIDE" = from ]; then torch="$FROM"; else torch="$TO"; fi
          mapfile -t arguments < <(grep . <<< "$ARGUMENTS")
          mapfile -t scripts < <(sed -n '/./s/^/--script=/p' <<< "$SCRIPTS")
          # A project's own -x would hide every test after an old failure.
          export PYTEST_ADDOPTS="${PYTEST_ADDOPTS:-} --maxfail=0"
          if [ "${#arguments[@]}" -gt 0 ]; then arguments+=(--maxfail=0); fi
          # Failures are for the next job to judge; wrong usage is not.
          torchcompat run --torch "$torch" --device "$DEVICE" --json "$RUNNER_TEMP/results/$SIDE.json" \
            "${scripts[@]}" -- "${arguments[@]}" || [ $? -ne 2 ]
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: torchcompat-${{ inputs.from }}-${{ inputs.to }}-${{ inputs.device }}-${{ matrix.side }}
          path: ${{ runner.temp }}/results

  verdict:
    needs: cell
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Install
        run: pip install "$PACKAGE"
      - uses: actions/download-artifact@v4
        with:
          pattern: torchcompat-${{ inputs.from }}-${{ inputs.to }}-${{ inputs.device }}-*
          merge-multiple: true
          path: ${{ runner.temp }}/results
      - name: Judge
        shell: bash
        run: |
          results="$RUNNER_TEMP/results"
          for side in from to; do
            if [ ! -f "$results/$side.json" ]; then
              echo "**NO VERDICT:** the results of the '$side' cell are missing" >> "$GITHUB_STEP_SUMMARY"
              echo "::error title=No verdict::The results of the '$side' cell are missing"
              exit 3
            fi
          done
          status=0
          torchcompat gate --from "$results/from.json" --to "$results/to.json" --device "$DEVICE" \
            --json "$results/gate.json" || status=$?
          torchcompat report "$results/gate.json" --format github || true
          {
            torchcompat report "$results/gate.json" --format markdown || true
            torchcompat report "$results/from.json" "$results/to.json" --format markdown || true
          } >> "$GITHUB_STEP_SUMMARY"
          exit "$status"
