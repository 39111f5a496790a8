name: Atlas

on:
  push:
    branches: [main]
  schedule:
    - cron: "17 4 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  newest:
    if: github.event_name != 'push'
    strategy:
      fail-fast: false
      matrix:
        index: [auto, "https://download.pytorch.org/whl/nightly/cpu"]
    runs-on: ubuntu-latest
    env:
      TORCHCOMPAT_TORCH_INDEX: ${{ matrix.index }}
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: pip install .
      - run: torchcompat run --corpus --torch latest --json results.json
      - if: ${{ !cancelled() }}
        run: torchcompat report results.json --format markdown >> "$GITHUB_STEP_SUMMARY"

  publish:
    if: github.event_name != 'schedule'
    runs-on: ubuntu-latest
    permissions:
      contents: read
      pages: write
      id-token: write
    concurrency: pages
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: pip install .
      - run: torchcompat report --atlas --format html --output site/index.html
      - uses: actions/upload-pages-artifact@v5
        with:
          path: site
      - id: deploy
        uses: actions/deploy-pages@v5
