"""Citation marks, known by their shape and place, since each product has a style of its own."""

import re

_SOURCE_WORD = (
    r"(?:sources?|passages?|doc(?:ument)?s?|contexts?|chunks?|refs?|references?|citations?|cite|"
    r"ids?|files?|pages?|pp?|kb|web|results?|snippets?|excerpts?|footnotes?|fuentes?|quellen?|"
    r"fontes?|来源|來源|文档|引用|参考|出典)"
)
_NUMBERS = r"\d{1,3}(?:(?:[,;:–-]|, and| and| &) ?\d{1,3}){0,9}"
_FILE = r"[\w/#-]{1,80}\.(?:pdf|docx?|md|txt|html?|csv|xlsx?|pptx?|json)\b"
_ADDRESS = r"(?:\([^()\s]{1,500}\))"
_AT_SENTENCE_END = r"(?= ?(?:[.!?。;]|$|\[))"
_PATTERNS = (
    # Square brackets around numbers, a source's name or an id, with any signs around them.
    rf"[%^]?\[{{1,2}}[\^#$]?{_NUMBERS}\^?(?:†[^\[\]]{{0,80}})?\]{{1,2}}(?:%|{_ADDRESS})?",
    rf"\^?\[{{1,2}}\^?{_SOURCE_WORD}[\s:：=_#.\d-][^\[\]]{{0,120}}\]{{1,2}}{_ADDRESS}?",
    rf"\[\^?(?:{_FILE}[^\[\]]{{0,40}}|[\w/#-]{{1,80}}\.[a-z]{{2,4}}|[\w/#:-]{{0,80}}\d\w{{0,40}})\](?!\()",
    r"\[\^[\w-]{1,40}\]|\^\[[^\[\]]{1,120}\]|\[@[^\[\]]{1,120}\]|:?contentReference\[[^\[\]]{1,40}\]",
    # Any words in brackets, between a clause and its stop or after the stop.
    rf"(?<=[\w%)\]}}⟧】] )\[[^\[\]]{{3,120}}\]{_AT_SENTENCE_END}"
    rf"|(?<=[.!?] )\[[^\[\]]{{3,120}}\]{_ADDRESS}?$",
    rf"\((?:\[[^\[\]]{{1,120}}\]{_ADDRESS}[,; ]{{0,2}}){{1,5}}\)",
    rf"[(（](?:see |from |per )?(?:{_SOURCE_WORD}(?:[:：]|\.? ?#?\d)"
    rf"|{_FILE})[^()（）]{{0,120}}[)）]",
    rf"(?<=[a-z] )\(\d(?:, ?\d){{0,5}}\)(?=\.(?: |$))|(?<=\. )\({_NUMBERS}\)$",
    r"\((?!(?:jan|feb|mar|apr|may|ju[nl]|aug|sep|oct|nov"
    r"|dec)\w* \d)(?-i:[A-Z])[\w'’-]{1,30}(?: et al\.?,?|(?: (?:&|and"
    r"|(?-i:[A-Z]))[\w '’-]{1,30})?,) (?:19|20)\d\d[a-z]?"
    r"(?:, pp?\. ?[\d–-]{1,9}|; [^()]{1,80})?\)",
    r"[【〔⟦〖][^【】〔〕⟦⟧〖〗]{0,80}?[\d†][^【】〔〕⟦⟧〖〗]{0,80}[】〕⟧〗]",
    rf"##{_NUMBERS}(?:\$\$|##)|~~\d{{1,3}}==|\^{_NUMBERS}\^|\\cite\w?\{{[^{{}}]{{1,80}}\}}",
    rf"(?:\{{{{1,2}}|<<?)(?:{_SOURCE_WORD}[ :=_#-]{{0,2}})?{_NUMBERS}(?:\}}{{1,2}}|>>?)",
    rf"\{{{{1,2}}(?:{_SOURCE_WORD}|index)[ :=_-][^{{}}]{{1,80}}\}}{{1,2}}",
    # Tags that hold a mark go whole. Those around a cited sentence leave it.
    r"<(sup|ref|source|citation|cite)\b[^<>]{0,200}>(?:<a [^<>]{0,500}>)?(?:[^<>\s]{0,60}"
    r"|[^<>]{0,20}\d\]?)"
    r"(?:</a>)?</\1>",
    r"</?(?:cite|citation|ref|source|co|grounding)\b[^<>]{0,200}>",
    r"\ue200[^\ue200\ue201]{0,200}\ue201|\bcite(?:turn\d{1,3}[a-z]{3,9}\d{1,3}){1,9}",
    r"(?:(?<=[.,!?。])|(?<=[^\W\d]{4}))[⁽]?[¹²³⁰⁴-⁹]{1,3}(?:[,˒][¹²³⁰⁴-⁹]{1,3}){0,5}[⁾]?",
    r"[①-⑳†‡]",
)
_CITATION = re.compile("|".join(_PATTERNS), re.IGNORECASE)
# Where a mark can start. Trying the patterns only there is ten times as fast.
_START = re.compile(r"[\[(<{^#~%:\\（【〔⟦〖\ue200⁽¹²³⁰⁴-⁹①-⑳†‡](?<![%:](?![\[cC]))")
_WORDY_START = re.compile(rf"{_START.pattern}|citeturn|contentReference")
# Opens a list of sources, or is one line of such a list.
SOURCES_HEADING = re.compile(
    r"[#*_ ]{0,9}(?:sources?|references?|citations?|fuentes?|quellen?|fontes?|来源|参考资料)"
    r"(?: used| consulted)?[*_ ]{0,4}(?:[:：]|$)",
    re.IGNORECASE,
)
FOOTNOTE = re.compile(r"\[\^?[\w-]{1,20}\]: |\[\d{1,3}\] ?(?:https?://\S+|\S+\.[a-z]{2,4})$")


def without_citations(line: str, mask: str = "") -> str:
    """Each mark goes, with the space before it. A `mask` takes the place of each character."""
    starts = _WORDY_START if "citeturn" in line or "contentRef" in line else _START
    if not (first := starts.search(line)):
        return line
    kept, done = "", 0
    for sign in starts.finditer(line, first.start()):
        if (start := sign.start()) >= done and (mark := _CITATION.match(line, start)):
            start -= start > done and line[start - 1] == " "
            kept, done = kept + line[done:start] + mask * (mark.end() - start), mark.end()
    return kept + line[done:]
