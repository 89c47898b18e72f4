"""Folders of documents as passages."""

import gzip

import pytest

from quality_pipeline.generation.documents import LONGEST_PASSAGE, read_library
from quality_pipeline.generation.search import Search
from quality_pipeline.records import Context, Turn
from quality_pipeline.scoring.checks import sources

FACT = "You can return unused items within 30 days of delivery & get €5 back."
MARKDOWN = f"# Returns\n\n{FACT}\n"
PAGE = (
    "<!doctype html><title>Returns</title><style>p {}</style><nav><p>Home</nav><h1>Returns</h1>"
    "<P>You can <b>return</b> unused items\n"
    " within 30&nbsp;days of delivery &amp; get &euro;5 back."
    "<script>if (a<b) {}</script><!-- draft --><footer>© Shop</footer>"
)


def library(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return read_library(folder)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("returns.md", MARKDOWN),
        ("RETURNS.MD", "\ufeff" + MARKDOWN.replace("\n", "\r\n")),
        ("returns.md", MARKDOWN.replace("\n", "\r")),
        ("returns.md", f"---\ntitle: 'Returns'\nid: 7\n---\n{FACT}"),
        ("returns.md", MARKDOWN.replace("return ", "[**return**](http://a.example) <!-- x -->")),
        ("returns.md.gz", gzip.compress(MARKDOWN.encode(), mtime=0)),
        ("returns.html", PAGE),
    ],
)
def test_a_document_reads_the_same_however_it_is_saved(tmp_path, name, content):
    (passage,) = library(tmp_path, {name: content}).passages

    assert (passage.source.lower(), *passage[2:]) == ("returns", "Returns", f"Returns\n{FACT}")


@pytest.mark.parametrize(
    ("name", "content", "seen"),
    [
        ("a.md", "Pick one in the <select> box.", "Pick one in the box."),
        ("a.md", "Add a <SCRIPT> or a <textarea> tag.", "Add a or a tag."),
        ("a.md", "It costs ~~$5~~ $4 for 10<sup>2</sup>.", "It costs $4 for 10^2."),
        ("a.html", "<nav><svg>Menu</nav><p>Hello<svg></svg>", "Hello"),
        ("a.html", "<table><tr><td><p>A</p><td><p>$4<br>net</table>", "A | $4 net"),
        ("a.html", "<table><tr><td><h2>Fees</h2><p>Low<p>Fair</table>", "Fees\nLow\nFair"),
    ],
)
def test_markup_neither_hides_the_rest_nor_changes_a_fact(tmp_path, name, content, seen):
    (passage,) = library(tmp_path, {name: f"{content}\n\n<p>{FACT}"}).passages

    assert passage.text == f"{seen}\n{FACT}"


def test_a_short_line_beside_a_full_passage_is_kept(tmp_path):
    text = f"Fees rose.\n\n{'word ' * 299}\n\n## Kayaks\n\nThey cost $9."

    (passage,) = library(tmp_path, {"a.md": text}).passages

    assert passage.text.startswith("Fees rose.\nword")
    assert passage.text.endswith("word\nKayaks\nThey cost $9.")


def test_each_file_that_is_left_out_has_its_reason(tmp_path):
    files = {"a.md": MARKDOWN, "b.md": MARKDOWN, "c.pdf": "%PDF", "d.docx": "PK", "e.png": ""}
    files |= {"f.txt": FACT.encode("cp1252"), "g.txt": FACT.encode("utf-16-le"), "h.md": "# Title"}
    files |= {"i.txt": "word " * 1_000_001, ".git/j.md": FACT}
    (tmp_path / "k.md").symlink_to("nowhere")
    (tmp_path / "loop").symlink_to(tmp_path)

    read = library(tmp_path, files)

    assert [*read.documents] == ["a.md"]
    reasons = "copy of a.md", "PDF", "word processor", "by its name", "UTF-8", "UTF-8"
    reasons += "too little", "limit of 5,000,000", "broken link"
    for found, wanted in zip(read.left_out.values(), reasons, strict=True):
        assert wanted in found


def test_a_long_document_is_cut_at_its_headings_and_loses_no_word(tmp_path):
    sections = {f"Part {n}": " ".join(f"w{n}x{at}" for at in range(90 * n)) for n in range(1, 6)}
    text = "# Guide\n" + "".join(f"## {name}\n{words}\n" for name, words in sections.items())
    text += "\n| Zone | Fee |\n| --- | --- |\n| A | $4 |\n"

    passages = library(tmp_path, {"guide.md": text}).passages

    whole = " ".join(passage.text for passage in passages)
    assert all(words in " ".join(whole.split()) for words in sections.values())
    assert whole.endswith("Zone | Fee\nA | $4")
    assert max(len(passage.text) for passage in passages) < LONGEST_PASSAGE + 20
    assert all(f"w{passage.title[-1]}x" in passage.text for passage in passages)


def test_a_sources_name_fits_its_document_alone_by_any_path_or_extension(tmp_path):
    paths = ["a/index.md", "b/index.md", "b/fees.md", "b/v1.2.txt", "c.md", "c.txt"]

    read = library(tmp_path, {path: f"{FACT} {path}" for path in paths})

    for passage in read.passages:
        turns = [Turn(contexts=[Context("", f"https://a.example/kb/{path}")]) for path in paths]
        passed = [sources.check([passage.source], turn).passed for turn in turns]
        assert passed == [path == passage.path for path in paths]
    assert read.documents["b/fees.md"][0].source == "fees"


def test_the_passage_with_a_questions_rare_words_is_nearest(tmp_path):
    files = {f"{n}.txt": f"{FACT} Do you know shop {n}?" for n in range(30)}
    files["z.txt"] = "Kayak rentals are open in summer, at the lake behind the building."

    near = Search(library(tmp_path, files).passages).nearest("Do you rent kayaks?", 200)

    assert [passage.path for passage in near] == ["z.txt", "0.txt"]
