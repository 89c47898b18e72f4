"""Whole files on a disk and on S3."""

import os
from datetime import UTC, datetime, timedelta

import pytest

from quality_pipeline.warehouse.files import Files
from quality_pipeline.warehouse.outages import StorageError
from quality_pipeline_tests.proxy import Proxy
from quality_pipeline_tests.s3 import BUCKET


@pytest.fixture
def on_s3(s3, monkeypatch, tmp_path):
    for name, value in s3.items():
        monkeypatch.setenv(name, value)
    return f"s3://{BUCKET}/{tmp_path.name}"


@pytest.mark.parametrize("place", ["disk", pytest.param("s3", marks=pytest.mark.slow)])
def test_files_are_written_listed_read_and_removed(place, request, tmp_path):
    files = Files(request.getfixturevalue("on_s3") if place == "s3" else str(tmp_path / "né w"))
    assert files.sizes() == files.sizes("absent") == {}
    files.remove("absent")
    contents = {"a/day=2026-03-02/é 1.parquet": b"x" * 6_000_000, "a/empty": b"", "ab/c": b"c"}
    for path, content in contents.items():
        files.write(path, content)
    assert files.sizes() == {path: len(content) for path, content in contents.items()}
    assert {path: files.read(path) for path in contents} == contents
    assert abs(files.times("ab")["ab/c"] - datetime.now(UTC)) < timedelta(hours=1)
    files.remove("a")
    assert [*files.sizes()] == ["ab/c"]
    files.delete("ab/c")
    assert files.sizes() == {}
    with pytest.raises(StorageError, match="cannot read"):
        files.read("ab/c")


def test_keys_and_the_region_may_come_from_a_profile(on_s3, s3, monkeypatch, tmp_path):
    names = ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY")
    keys = "".join(f"{name.lower()} = {s3[name]}\n" for name in names)
    (tmp_path / "config").write_text(f"[profile team]\nregion = eu-north-1\n{keys}")
    for name in (*names, "AWS_REGION", "AWS_DEFAULT_REGION"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("AWS_CONFIG_FILE", str(tmp_path / "config"))
    monkeypatch.setenv("AWS_SHARED_CREDENTIALS_FILE", os.devnull)
    monkeypatch.setenv("AWS_PROFILE", "team")
    with Proxy(s3["AWS_ENDPOINT_URL"]) as proxy:
        monkeypatch.setenv("AWS_ENDPOINT_URL", proxy.url)
        proxy.on_request = (sent := []).append
        Files(on_s3).write("a", b"a")
    assert b"/eu-north-1/s3/" in b"".join(sent)
    monkeypatch.setenv("AWS_PROFILE", "other")
    with pytest.raises(StorageError, match=r"profile \(other\) could not be found"):
        Files(on_s3).sizes()


def test_a_refusal_is_told_by_its_code_alone(on_s3, monkeypatch):
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "wrong")
    for action in (Files(on_s3).sizes, lambda: Files(on_s3).write("a", b"a")):
        with pytest.raises(StorageError, match=rf"{on_s3}: SignatureDoesNotMatch\. Nothing"):
            action()
