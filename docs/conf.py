"""The manual's site, which Sphinx builds from the repository's root (`make docs`).

The root is the source folder so that a relative link means the same here as on GitHub. A link to
a file that is no page, such as an example, becomes a download.
"""

from pathlib import Path

from sphinx.application import Sphinx

# The build fails on a page that is not listed here.
NAVIGATION = {
    "Start here": "/README tutorial",
    "Concepts": "concepts architecture",
    "How-to: take in logs": "how-to/send-logs how-to/markers how-to/serve",
    "How-to: score answers": """how-to/choose-a-judge how-to/calibrate how-to/scorers
        how-to/conversations how-to/context how-to/python""",
    "How-to: act on results": """how-to/dashboard how-to/what-to-fix how-to/compare how-to/audit
        how-to/warnings how-to/notifiers how-to/share-results""",
    "How-to: test changes": """how-to/suites how-to/generate-a-suite how-to/bad-answer-to-test
        how-to/ranking how-to/langfuse""",
    "How-to: operate": "how-to/privacy how-to/backup upgrading how-to/dagster how-to/deploy",
    "Reference": """reference/commands reference/settings reference/input reference/formats
        reference/api reference/tables reference/judges reference/signals reference/rules
        reference/suite-files reference/checks reference/targets reference/manifests
        /benchmarks/README""",
}
RETITLED = {"/README": "Install and try </README>"}  # its own title is the project's name

project = html_title = "quality-pipeline"
extensions = ["myst_parser"]
source_suffix = [".md"]
root_doc = "docs/index"
include_patterns = ["README.md", "benchmarks/README.md", "docs/**.md"]
myst_heading_anchors = 6
smartquotes = False  # it would turn --flag into a dash
highlight_language = "none"
suppress_warnings = ["misc.highlighting_failure"]  # such as JSON with "..." in it

html_theme = "furo"
html_copy_source = html_use_index = html_show_copyright = False


def add_navigation(_app: Sphinx, page: str, source: list[str]) -> None:
    """Append the menu to the first page here, since GitHub would show it as code."""
    if page == root_doc:
        for caption, pages in NAVIGATION.items():
            listed = "\n".join(RETITLED.get(name, name) for name in pages.split())
            source[0] += f'\n```{{toctree}}\n:caption: "{caption}"\n:maxdepth: 1\n\n{listed}\n```\n'


def write_entrance(app: Sphinx, _error: Exception | None) -> None:
    redirect = f'<!doctype html><meta http-equiv="refresh" content="0; url={root_doc}.html">\n'
    Path(app.outdir, "index.html").write_text(redirect, encoding="utf-8")


def setup(app: Sphinx) -> None:
    app.connect("source-read", add_navigation)
    app.connect("build-finished", write_entrance)
