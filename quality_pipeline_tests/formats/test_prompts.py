import pytest

from quality_pipeline.records import Context
from quality_pipeline_tests.extract.records import MARKERS, event, extract, system, texts, user

QUESTION = "When does it ship?"
PASSAGE = "Orders ship the same day."
RULE = "-" * 21

TEMPLATES = {
    "tags": "Use this.\n<context>\n{c}\n</context>\n\n{q}",
    "tags that the instructions name": (
        "Use the text in <context></context> tags.\n"
        "<context>{c}</context>\n<question>{q}</question>"
    ),
    "question first": "{q}\n\nHere are the documents:\n<documents>{c}</documents>",
    "labels": "Context:\n{c}\n\nQuestion: {q}\nAnswer:",
    "labels on one line": "Context: {c} Question: {q}",
    "headings": "## Context\n{c}\n\n## Question\n{q}",
    "unlabelled question": "Answer from the context.\n\nContext:\n{c}\n\n{q}",
    "Spanish labels": "Contexto:\n{c}\n\nPregunta: {q}\nRespuesta:",
    "LangChain hub": (
        "You are an assistant for question-answering tasks. Use the following pieces of retrieved "
        "context to answer the question.\nQuestion: {q} \nContext: {c} \nAnswer:"
    ),
    "LangChain chain": (
        "Use the following pieces of context to answer the question at the end. If you don't know "
        "the answer, just say so.\n\n{c}\n\nQuestion: {q}\nHelpful Answer:"
    ),
    "LangChain tutorial": (
        "Answer the question based only on the following context:\n{c}\n\nQuestion: {q}\n"
    ),
    "LlamaIndex": (
        f"Context information is below.\n{RULE}\n{{c}}\n{RULE}\nGiven the context information and "
        "not prior knowledge, answer the query.\nQuery: {q}\nAnswer: "
    ),
    "Haystack": (
        "\n    Given these documents, answer the question.\n    Documents:\n    \n        {c}\n"
        "    \n\n    Question: {q}\n    Answer:\n    "
    ),
    "Haystack 1": (
        "Given the context please answer the question. Context: {c}; Question: {q}; Answer:"
    ),
    "triple quotes": 'Use the article below to answer.\n\nArticle:\n"""\n{c}\n"""\n\nQuestion: {q}',
}


def marked(context):
    return event(system(f"Answer from the documents.\n{context}"), user(QUESTION))


@pytest.mark.parametrize("template", TEMPLATES.values(), ids=TEMPLATES)
def test_question_and_context_are_cut_out_of_a_filled_template(template):
    turn = extract(event(user(template.format(c=PASSAGE, q=QUESTION))))
    assert turn.question == QUESTION
    assert [text.strip(';"\n') for text in texts(turn)] == [PASSAGE]


@pytest.mark.parametrize(
    "template",
    [
        "Be brief.\n<context>{c}</context>\nCite your sources.",
        "Answer from the context.\n\nContext:\n{c}",
        "Answer any user questions based solely on the following context:\n\n{c}",
        "Use the following pieces of context to answer the user's question.\n----------------\n{c}",
        "Use the following pieces of retrieved context to answer the question. Be brief.\n\n{c}",
    ],
)
def test_context_in_the_system_prompt(template):
    turn = extract(event(system(template.format(c=PASSAGE)), user(QUESTION)))
    assert (turn.question, texts(turn)) == (QUESTION, [PASSAGE])


@pytest.mark.parametrize(
    "instructions",
    [
        "You are a helpful assistant.",
        "Rules:\n[1] Be brief.\n[2] Be kind.",
        "You sell tents.\nContext: the user is on a phone.",
        "Passages will come between <context> and </context>.",
    ],
)
def test_instructions_are_not_context(instructions):
    assert extract(event(system(instructions), user(QUESTION))).contexts is None


@pytest.mark.parametrize(
    ("block", "sources"),
    [
        ('<doc source="a">One.</doc><doc source="b">Two.</doc>', ["a", "b"]),
        (
            "<document><source>a</source><document_content>One.</document_content></document>\n"
            "<document><source>b</source><document_content>Two.</document_content></document>",
            ["a", "b"],
        ),
        ("[1] One.\n[2] Two.", ["1", "2"]),
        ("Document 1:\nOne.\n\nDocument 2:\nTwo.", ["Document 1", "Document 2"]),
        ('[{"id": "a", "text": "One."}, {"id": "b", "text": "Two."}]', ["a", "b"]),
    ],
)
def test_a_block_is_cut_into_its_passages(block, sources):
    turn = extract(marked(f"<documents>\n{block}\n</documents>"))
    assert turn.contexts == [Context("One.", sources[0]), Context("Two.", sources[1])]


@pytest.mark.parametrize(
    "chunks",
    [
        "[a.md] score=0.83\nOne.\n\n[b.md] score=0.4\nTwo.",
        "[a.md score=0.83] One.\n[b.md score=0.4] Two.",
        "[a.md] (score=0.83) One.\r\n[b.md] Two. score=4e-1",
    ],
)
def test_markers_name_and_score_the_chunks(chunks):
    turn = extract(marked(f"<context>\n{chunks}\n</context>"), **MARKERS)
    assert turn.contexts == [
        Context("One.", "a.md", score=0.83),
        Context("Two.", "b.md", score=0.4),
    ]
    assert (turn.is_synthesis, turn.parse_ok, turn.question) == (True, True, QUESTION)


def test_a_chunk_marker_works_alone_and_inside_a_line():
    chunk = r"@(?P<source>\w+) \((?P<title>\w+), (?P<score>[\d.]+)\)"
    assert extract(marked("@a (A, 0.9) One. @b (B, 0.1) Two."), chunk=chunk).contexts == [
        Context("One.", "a", "A", 0.9),
        Context("Two.", "b", "B", 0.1),
    ]


def test_with_no_end_marker_the_context_runs_to_the_question():
    turn = extract(event(user(f"NOTES\n{PASSAGE}\nQuestion: {QUESTION}")), context_start="NOTES")
    assert (turn.question, texts(turn)) == (QUESTION, [PASSAGE])


def test_a_call_without_the_synthesis_marker_is_a_planning_call():
    turn = extract(event(system("Rewrite the query."), user(QUESTION)), **MARKERS)
    assert (turn.is_synthesis, turn.parse_ok, turn.decision) == (False, False, None)


@pytest.mark.parametrize("markers", [MARKERS, {}])
def test_an_empty_block_means_that_nothing_was_retrieved(markers):
    turn = extract(marked("<context>\n</context>"), **markers)
    assert (turn.contexts, turn.parse_ok) == ([], True)


@pytest.mark.parametrize("context", ["", "<context>\n[a.md] Cut sho"])
def test_an_answer_without_the_marked_block_is_not_parsed(context):
    turn = extract(marked(context), **MARKERS)
    assert (turn.is_synthesis, turn.parse_ok) == (True, False)
    assert "context_start" in turn.parse_error


@pytest.mark.parametrize("signs", [0, 6, 7, 8, 50])
def test_tags_are_found_after_any_amount_of_other_markup(signs):
    prompt = f"{'<br>' * signs}\n<context>\n{PASSAGE}\n</context>"
    assert texts(extract(event(system(prompt), user(QUESTION)))) == [PASSAGE]
