name: Book

on:
  push:
  pull_request:
  schedule:
    - cron: "17 5 * * 1"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        python: ["3.12", "3.13"]
    env:
      UV_PYTHON: ${{ matrix.python }}
      CHROMIUM: /usr/bin/google-chrome
    steps:
      - uses: actions/checkout@v7
      - uses: astral-sh/setup-uv@v10.3.2
      - run: bash .ci/run
      - if: failure()
        uses: actions/upload-artifact@v7
        with:
          name: changed-figures-${{ matrix.python }}
          path: _build/changed_figures
          if-no-files-found: ignore
      - name: Build the site with links to this repository
        if: matrix.python == '3.13'
        run: make book
        env:
          BOOK_REPOSITORY: ${{ github.server_url }}/${{ github.repository }}
          BOOK_COMMIT: ${{ github.sha }}
      - if: matrix.python == '3.13'
        uses: actions/upload-pages-artifact@v5
        with:
          path: _build/html
      - if: matrix.python == '3.13'
        uses: actions/upload-artifact@v7
        with:
          name: notebooks
          path: _build/html/notebooks
          if-no-files-found: error

  # Publishing does not wait for these.
  other-systems:
    runs-on: ${{ matrix.system }}
    continue-on-error: true
    strategy:
      fail-fast: false
      matrix:
        include:
          - { system: windows-latest, python: "3.13" }
          - { system: macos-latest, python: "3.13" }
          - { system: macos-15-intel, python: "3.13" }
          - { system: ubuntu-latest, python: "3.14" }
    env:
      UV_PYTHON: ${{ matrix.python }}
      UV_LOCKED: "1"
    steps:
      - uses: actions/checkout@v7
      - uses: astral-sh/setup-uv@v10.3.2
      - run: uv run jupyter-book build . --all -W --keep-going
      - if: ${{ !cancelled() }}
        run: uv run pytest --nbval --doctest-modules -n 2

  mutation:
    if: github.event_name == 'schedule' || github.event_name == 'workflow_dispatch'
    runs-on: ubuntu-latest
    env:
      UV_PYTHON: "3.13"
      UV_LOCKED: "1"
    steps:
      - uses: actions/checkout@v7
      - uses: astral-sh/setup-uv@v10.3.2
      - run: make mutation

  publish:
    if: github.ref == 'refs/heads/main'
    needs: test
    runs-on: ubuntu-latest
    concurrency: pages
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - id: deploy
        uses: actions/deploy-pages@v5

  # Colab opens only notebooks that are in a repository, so the readers' copies get a branch.
  notebooks:
    if: github.ref == 'refs/heads/main'
    needs: test
    runs-on: ubuntu-latest
    concurrency: notebooks
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v7
      - name: Start the branch afresh, unless a person has committed to it
        run: |
          if git fetch origin notebooks; then
            test "$(git log -1 --format=%an FETCH_HEAD)" = "github-actions[bot]"
          fi
          git switch --orphan notebooks
      - uses: actions/download-artifact@v8
        with:
          name: notebooks
      - run: |
          git config user.name "github-actions[bot]"
          git config user.email "github-actions[bot]@users.noreply.github.com"
          git add --all
          git commit --message "Notebooks built from $GITHUB_SHA"
          git push --force origin notebooks
