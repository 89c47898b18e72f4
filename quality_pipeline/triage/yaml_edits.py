"""Changes the words in a person's YAML, and leaves its layout, comments and meaning otherwise."""

import math
from collections.abc import Callable, Container

import yaml


def reworded(source: str, change: Callable[[str], str], fixed_keys: Container[str]) -> str:
    """The YAML with `change` applied to each comment and to each scalar as it is read.

    A scalar may be folded or escaped, and its new words may need quotes, so replacing text is
    not enough. A text that is not YAML is changed as a whole.
    """
    if (tokens := _tokens(source)) is None:
        return change(source)
    pieces, done = list[str](), 0
    for index, token in enumerate(tokens):
        if not isinstance(token, yaml.ScalarToken):
            continue
        start, end = token.start_mark.index, token.end_mark.index
        written = source[start:end]
        is_fixed = isinstance(tokens[index - 1], yaml.KeyToken) and token.value in fixed_keys
        if not is_fixed and (wanted := change(token.value)) != token.value:
            tried = _tokens(source[:start] + change(written) + source[end:]) or []
            is_right = len(tried) == len(tokens) and getattr(tried[index], "value", None) == wanted
            written = change(written) if is_right else _quoted(wanted, written)
        pieces += [change(source[done:start]), written]
        done = end
    return "".join(pieces) + change(source[done:])


def _tokens(source: str) -> list[yaml.Token] | None:
    try:
        return [*yaml.scan(source, Loader=yaml.BaseLoader)]
    except yaml.YAMLError:
        return None


def _quoted(value: str, replaced: str) -> str:
    quoted = yaml.safe_dump(value, default_style='"', allow_unicode=True, width=math.inf)
    return quoted.rstrip("\n") + replaced[len(replaced.rstrip()) :]  # a block ends with its line
