import random
import re

import polars as pl

from quality_pipeline.reports.search import decorations_in, keys_holding, phrase_pattern


def test_the_quick_search_finds_what_the_whole_pattern_does():
    draw = random.Random(0)

    def text(length):
        return "".join(draw.choices("aabBé-–  \n'’_*.(\\<", k=draw.randint(1, length)))

    answers = [text(25) for _ in range(400)]
    rows = pl.DataFrame({"turn_key": range(401), "answer": [*answers, None], "question": "z"})
    rows = rows.with_columns(decorations=decorations_in("answer"))
    needed_the_whole = 0
    for search in filter(str.strip, (text(5) for _ in range(300))):
        whole, plain = (
            [key for key, answer in enumerate(answers) if re.search(pattern, answer, re.IGNORECASE)]
            for pattern in (phrase_pattern(search), phrase_pattern(search, ""))
        )
        assert sorted(keys_holding(rows, search, "answer", ["question"])) == whole, search
        needed_the_whole += whole != plain
    assert needed_the_whole > 50


def test_the_longest_search_is_not_too_large_a_pattern():
    search = "".join(map(chr, range(0x4E00, 0x4E00 + 500)))
    rows = pl.DataFrame({"turn_key": [1, 2], "answer": ["*".join(search), "no"], "question": "z"})
    rows = rows.with_columns(decorations=decorations_in("answer"))
    assert keys_holding(rows, search, "answer", ["question"]).to_list() == [1]
