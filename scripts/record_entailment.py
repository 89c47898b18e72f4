"""Records what the reference implementation makes of a few pairs, for a test of our graph.

Run it where sentence-transformers is installed, which needs nothing of this project:
python scripts/record_entailment.py
"""

import json
from pathlib import Path

import sentence_transformers

MODEL = "cross-encoder/nli-deberta-v3-xsmall"
RECORDED = Path(__file__).parents[1] / "quality_pipeline_tests/scoring/local/reference.json"
FILLER = " ".join(
    f"Depot {number} opens at {number % 9 + 1} and sells rope." for number in range(32)
)
PAIRS = [
    ("The shop opens at nine on weekdays.", "You can come in on a Tuesday morning."),
    ("The shop opens at nine on weekdays.", "The shop never opens on weekdays."),
    ("The shop opens at nine on weekdays.", "The shop sells tents."),
    ("Ann lent Bob the van.", "Bob lent Ann the van."),
    ("Ann lent Bob the van.", "Bob borrowed a van."),
    ("Yes", "No"),
    ("The café charges €4,90 — “très cher”, 他说.", "The  café\ncharges\tmoney ½ 🙂."),
    # Far enough apart for the positions that share a bucket.
    (f"Refunds take five days. {FILLER}", "Refunds take less than a week."),
    (f"{FILLER} Refunds take five days.", "Refunds take a month."),
]

if __name__ == "__main__":
    model = sentence_transformers.CrossEncoder(MODEL, device="cpu")
    labels = model.model.config.id2label.values()
    rows = [
        {"pair": pair, "logits": {name: round(x, 5) for name, x in zip(labels, row, strict=True)}}
        for pair, row in zip(PAIRS, model.predict(PAIRS).tolist(), strict=True)
    ]
    recorded = {"sentence-transformers": sentence_transformers.__version__, "rows": rows}
    RECORDED.write_text(json.dumps(recorded, indent=1, ensure_ascii=False) + "\n", encoding="utf-8")
