import pytest


@pytest.fixture(params=["local", pytest.param("hosted", marks=pytest.mark.slow)])
def storage(request):
    """The settings for a disk and SQLite, or for S3 and Postgres."""
    return request.getfixturevalue("hosted") if request.param == "hosted" else ""
