import time

import pytest


@pytest.fixture
def sleep_durations(monkeypatch):
    """The arguments of all calls to `time.sleep`, which is replaced so that it does not block."""
    durations = []
    monkeypatch.setattr(time, "sleep", durations.append)
    return durations
