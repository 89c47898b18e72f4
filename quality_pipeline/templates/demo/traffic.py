"""Seeded log records for the demo. The words come from `help_centre.toml` and `orders.toml`."""

import json
import tomllib
from collections import Counter
from datetime import UTC, date, datetime, timedelta
from importlib.resources import files
from random import Random
from string import Template
from typing import TypeVar

from quality_pipeline.records import Json
from quality_pipeline.templates.demo.planner import manifest

Choice = TypeVar("Choice")

DAYS = 14
ROLLOUT_DAY = 11  # counted from 1
ROLLOUT_HOUR = 8

# Monday first.
ANSWERS_BY_WEEKDAY = (174, 167, 161, 158, 152, 136, 143)
HOUR_WEIGHTS = (2, 1, 1, 1, 1, 2, 3, 5, 8, 10, 11, 11, 13, 12, 10, 9, 9, 10, 12, 14, 13, 10, 6, 3)
CHANNEL_WEIGHTS = {
    ("support", "web"): 49,
    ("support", "mobile"): 29,
    ("support", "staging"): 3,
    ("orders", "web"): 19,
}
SUPPORT_WEIGHTS = {"covered": 880, "uncovered": 75, "vague": 25, "guessed": 13, "outage": 7}
# Everyday mistakes are evenly spaced: by chance a few would bunch up and trip a rule.
SLIP_EVERY = 33
OUTDATED_EVERY = 26
USD_PER_MILLION = {"gpt-4.1-mini": (0.40, 1.60), "gpt-4.1-nano": (0.10, 0.40)}
ANSWER_MODEL, PLANNING_MODEL = USD_PER_MILLION


class Traffic:
    """Ask for the days in order: each continues the same random sequence."""

    def __init__(self, last_day: date) -> None:
        self.random = Random(last_day.toordinal())
        self.rollout = _midnight(last_day) + timedelta(days=ROLLOUT_DAY - DAYS, hours=ROLLOUT_HOUR)
        self.support = load_words("help_centre.toml")
        self.orders = load_words("orders.toml")
        self.answered: Counter[tuple[str, str, int]] = Counter()

    def day(self, day: date) -> list[Json]:
        """The day's records, in order of time."""
        total = ANSWERS_BY_WEEKDAY[day.weekday()] + self.random.randint(-5, 5)
        records: list[Json] = []
        number = 0
        while number < total:
            app, surface = self._draw(CHANNEL_WEIGHTS)
            (hour,) = self.random.choices(range(24), HOUR_WEIGHTS)
            time = _midnight(day) + timedelta(hours=hour, seconds=self.random.randrange(3400))
            session = {
                "app": app,
                "surface": surface,
                "user_id": f"u-{self.random.randint(1000, 2400)}",
                "session_id": f"s-{self.random.getrandbits(32):08x}",
            }
            for _ in range(min(self._draw({1: 7, 2: 2, 3: 1}), total - number)):
                number += 1
                changed = (app, surface) == ("support", "web") and time >= self.rollout
                common = {
                    "time": time.isoformat(),
                    **session,
                    "prompt_version": "v2" if changed else "v1",
                }
                write = self._support_events if app == "support" else self._order_turns
                records += write(f"{app}-{day}-{number:03}", common)
                time += timedelta(seconds=self.random.randint(20, 90))
        return sorted(records, key=lambda record: record["time"])

    def _support_events(self, turn_id: str, common: Json) -> list[Json]:
        kind = self._draw(SUPPORT_WEIGHTS)
        topic = self._topic(self.support[kind if kind in ("uncovered", "vague") else "article"])
        if kind == "covered" and self._is_due(common, OUTDATED_EVERY):
            kind, outdated = "outdated", self.support["outdated"]
            topic = next(a for a in self.support["article"] if a["source"] == outdated["replaced"])
            topic = topic | {"questions": outdated["questions"], "outranked_by": outdated}
        is_usual = self.random.random() < topic.get("usual", 0)
        question = topic["questions"][0] if is_usual else self.random.choice(topic["questions"])
        chunks = [] if kind == "guessed" else self._retrieve(topic)
        answer, good = self._support_answer(kind, topic, common)
        prompts = self.support["prompts"]
        system = Template(prompts[common["prompt_version"]]).substitute(context="\n\n".join(chunks))
        common = common | {"trace_id": f"{self.random.getrandbits(128):032x}"}
        event = self._call(turn_id, common, ANSWER_MODEL, system, question, answer)
        event["tags"] = [topic["source"].split("/")[0]] if "source" in topic else []
        if planned := manifest(turn_id, system, question, chunks, topic.get("source")):
            event["context_manifest"] = planned
        if kind == "outage":
            event |= {"status": 503, "response": {"error": self.support["outage"]}, "cost_usd": 0}
        else:
            event |= self._rating(good)
        if kind != "covered" or self.random.random() > 0.25:
            return [event]
        query = topic["source"].removesuffix(".md").replace("/", " ").replace("-", " ")
        plan = self._call(
            f"{turn_id}-plan", common, PLANNING_MODEL, prompts["rewrite"], question, query
        )
        return [plan, event]

    def _support_answer(self, kind: str, topic: Json, common: Json) -> tuple[str, bool]:
        """The answer, and whether the customer has reason to like it."""
        pick = self.random.choice
        if kind == "uncovered":
            return pick(self.support["refusals"]), False
        if kind == "vague":
            return topic["reply"], True
        if kind == "guessed":
            return pick(topic["invented"]), False
        if kind == "outdated" and self.random.random() < 0.85:
            return pick(self.support["outdated"]["garbled"]), False
        is_changed = common["prompt_version"] == "v2"
        if is_changed and self.random.random() < 0.42:
            return pick(topic["invented"]), False
        if self._is_due(common, SLIP_EVERY) or (is_changed and self.random.random() < 0.2):
            return f"{pick(topic['faithful'])} {topic['embellishment']}", False
        return pick(topic["faithful"]), True

    def _retrieve(self, topic: Json) -> list[str]:
        """Chunks, best first: the topic's own article, if it has one, among near misses."""
        articles = self.support["article"]
        uniform = self.random.uniform
        found = [(uniform(0.28, 0.46), a) for a in articles if a["source"] in topic.get("near", ())]
        if "source" in topic:
            section = topic["source"].split("/")[0]
            others = [a for a in articles if a["source"].startswith(section)]
            others = [a for a in others if a["source"] != topic["source"]]
            found = [(uniform(0.45, 0.76), other) for other in self.random.sample(others, 2)]
            found.append((uniform(0.70, 0.93), topic))
        if "outranked_by" in topic:
            found[0] = (uniform(0.94, 0.97), topic["outranked_by"])
        found.sort(key=lambda hit: -hit[0])
        return [f"[{a['source']}] score={score:.2f}\n{a['text']}" for score, a in found]

    def _call(
        self, event_id: str, common: Json, model: str, system: str, question: str, answer: str
    ) -> Json:
        used = self._usage(model, system + question, answer)
        tokens = {
            "prompt_tokens": used.pop("input_tokens"),
            "completion_tokens": used.pop("output_tokens"),
        }
        messages = [{"role": "system", "content": system}, {"role": "user", "content": question}]
        reply = {"role": "assistant", "content": answer}
        return {
            "event_id": event_id,
            **common,
            **used,
            "url": "https://llm.fernhollow.example/v1/chat/completions",
            "status": 200,
            "request": {"model": model, "messages": messages},
            "response": {
                "object": "chat.completion",
                "model": model,
                "choices": [{"index": 0, "message": reply, "finish_reason": "stop"}],
                "usage": tokens | {"total_tokens": sum(tokens.values())},
            },
        }

    def _order_turns(self, turn_id: str, common: Json) -> list[Json]:
        task = self._topic(self.orders["task"])
        day = date.fromisoformat(common["time"][:10])
        facts = order_facts(self.orders["facts"], day, self.random)
        call = {"name": task["tool"], "arguments": task["arguments"], "result": task["result"]}
        answer, good = self.random.choice(task["faithful"]), True
        if self.random.random() < 0.04:
            call |= {"result": None, "error": self.random.choice(self.orders["tool_errors"])}
            answer, good = self.orders["apology"], False
        elif self._is_due(common, SLIP_EVERY):
            answer, good = task["invented"], False
        question = self.random.choice(task["questions"])
        draft = json.dumps({"question": question, "tool_calls": [call], "answer": answer})
        filled = Template(draft).substitute(facts)
        used = self._usage(ANSWER_MODEL, filled, answer)
        used["latency_ms"] += self.random.randint(400, 1500)  # the tool's own time
        turn = {"id": turn_id, **common, "model": ANSWER_MODEL, **json.loads(filled), **used}
        return [turn | self._rating(good)]

    def _usage(self, model: str, prompt: str, answer: str) -> Json:
        read, written = len(prompt) // 4, len(answer) // 4
        read_price, written_price = USD_PER_MILLION[model]
        return {
            "input_tokens": read,
            "output_tokens": written,
            "cost_usd": round((read * read_price + written * written_price) / 1e6, 7),
            "latency_ms": round((350 + 18 * written) * self.random.lognormvariate(0, 0.3)),
        }

    def _rating(self, good: bool) -> Json:
        if self.random.random() > 0.14:
            return {}
        return {"rating": "up" if self.random.random() < (0.9 if good else 0.3) else "down"}

    def _is_due(self, common: Json, every: int) -> bool:
        counted = common["app"], common["surface"], every
        self.answered[counted] += 1
        return self.answered[counted] % every == 0

    def _topic(self, topics: list[Json]) -> Json:
        return self.random.choices(topics, [topic.get("weight", 1) for topic in topics])[0]

    def _draw(self, weights: dict[Choice, int]) -> Choice:
        return self.random.choices(list(weights), list(weights.values()))[0]


def order_facts(choices: Json, day: date, random: Random) -> Json:
    """A value for each $name in the orders agent's words."""
    facts = {name: random.choice(values) for name, values in choices.items()}
    return facts | {"order": f"FH-{random.randint(20000, 89999)}", "date": day + timedelta(days=3)}


def _midnight(day: date) -> datetime:
    return datetime(day.year, day.month, day.day, tzinfo=UTC)


def load_words(name: str) -> Json:
    return tomllib.loads((files(__package__) / name).read_text(encoding="utf-8"))
