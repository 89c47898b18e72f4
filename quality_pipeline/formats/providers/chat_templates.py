"""A conversation that was written into one prompt, for a model that only completes text."""

import re

from quality_pipeline.formats.providers.conversation import Conversation

_ROLES = {"human": "user", "bot": "assistant", "[inst]": "user", "[/inst]": "assistant"}
_ROLES |= {"<<sys>>": "system", "<</sys>>": "user", "ipython": "system", "tool": "system"}
_SPEAKERS = "system|user|assistant|ipython|tool"
_TOKEN_TEMPLATES = (
    re.compile(rf"<\|(?:start_header_id|header_start)\|>({_SPEAKERS})<\|\w{{1,20}}\|>"),  # Llama 3
    re.compile(rf"<\|im_start\|>({_SPEAKERS})"),  # ChatML
    re.compile(r"(\[/?INST\]|<</?SYS>>)"),  # Llama 2 and Mistral
    re.compile(r"<｜(User|Assistant)｜>"),  # DeepSeek
)
# Claude and Titan. These are ordinary words, so they count only if the prompt ends on a cue.
_LABELS = re.compile(r"^ {0,16}(Human|User|Assistant|Bot):", re.MULTILINE)
_END_TOKENS = re.compile(r"</?s>|<[|｜](?:begin|end|eot|eom|im_end)[\w▁]{0,20}[|｜]>")


def read_prompt(prompt: str, conversation: Conversation) -> None:
    for template in _TOKEN_TEMPLATES:
        if len(pieces := template.split(prompt)) > 1:
            _say([_END_TOKENS.sub("", piece) for piece in pieces], conversation)
            return
    pieces = _LABELS.split(prompt)
    if len(pieces) > 3 and pieces[-2] in ("Assistant", "Bot"):
        _say(pieces, conversation)
    else:
        conversation.say("user", prompt)


def _say(pieces: list[str], conversation: Conversation) -> None:
    """The pieces are what precedes the first speaker, then speakers and their words in turn."""
    conversation.say("system", pieces[0].strip())
    for speaker, words in zip(map(str.lower, pieces[1::2]), pieces[2::2], strict=True):
        conversation.say(_ROLES.get(speaker, speaker), words.strip())
