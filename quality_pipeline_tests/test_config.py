import pytest

from quality_pipeline.config import JudgeSettings, Settings, load_settings
from quality_pipeline.errors import UsageError
from quality_pipeline.templates.starter import start_project

LLM = '[judge]\nprovider = "openai"\nmodel = "m"\n'


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("[rules]\nmin_graded = 0", "rules.min_graded"),
        ("[rules]\nfaithfulness_warn = 1.5", "rules.faithfulness_warn"),
        ("[rules]\nfaithfulness_warn = nan", "rules.faithfulness_warn"),
        ("[rules]\nungrounded_floor = -0.1", "rules.ungrounded_floor"),
        ("[rules]\nfaithfulness_critical = 0.9", "faithfulness_critical"),
        ("[rules]\nmin_gradd = 3", "rules.min_gradd. Did you mean min_graded?"),
        ("[rule]", "rule. Did you mean rules?"),
        ('[judge]\nprovider = "magic"', "judge.provider: must be one of"),
        ('[judge]\nprovider = "openai"', "needs model"),
        (f"{LLM}daily_budget_usd = 5", "needs input_usd_per_million"),
        (f'{LLM}base_url = "localhost:8000"', "base_url must look like"),
        (f'{LLM}api_key_env = "sk-abc"', "not hold the key"),
        (f"{LLM}parameters = {{ stream = true }}", "must not set stream"),
        ('[judge]\nenabled = "no"', "judge.enabled"),
        ('[markers]\nchunk = "("', "chunk is not a regular expression"),
        ('[markers]\nsynthesis = " "', "markers.synthesis: must not be blank"),
        ('[select]\ninclude = { apps = ["a"] }', "select.include.apps"),
        ('[input]\ntimezone = "Mars/Olympus"', "timezone"),
        ("[rules", "cannot be read as TOML"),
    ],
)
def test_a_bad_setting_fails_at_load_and_is_named(tmp_path, text, named):
    (tmp_path / "quality.toml").write_text(text)
    with pytest.raises(UsageError) as raised:
        load_settings(tmp_path)
    assert named in str(raised.value)


def test_settings_saved_on_windows_are_read(tmp_path):
    (tmp_path / "quality.toml").write_bytes(b"\xef\xbb\xbf[rules]\r\nfaithfulness_warn = 1\r\n")
    assert load_settings(tmp_path).rules.faithfulness_warn == 1


def test_a_new_project_states_the_defaults(tmp_path):
    start_project(tmp_path)
    assert load_settings(tmp_path) == Settings(judge=JudgeSettings(send_instructions=True))
