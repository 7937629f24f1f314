import pytest

from assessments import make_assessment
from foreshock.config.settings import GateSettings
from foreshock.errors import ForeshockError
from foreshock.scoring.gate import check_gate
from foreshock.scoring.records import Gate


def run_gate(assessment=None, option=None, labels=(), messages=(), **settings):
    assessment = assessment or make_assessment(percentile=93)
    return check_gate(assessment, GateSettings(**settings), option, labels, messages)


def test_there_is_no_gate_without_a_threshold():
    assert run_gate() is None
    assert run_gate(paths={"elsewhere/": 10}) is None


@pytest.mark.parametrize(("threshold", "failed"), [(0, True), (92.9, True), (93, False), (100, False)])
def test_only_a_percentile_above_the_threshold_fails(threshold, failed):
    assert run_gate(fail_above=threshold).failed is failed
    assert run_gate(option=threshold, fail_above=50).failed is failed


def test_an_unassessed_change_passes():
    assert run_gate(make_assessment("not-assessed", None, files=()), fail_above=0) == Gate(0, False, None)


@pytest.mark.parametrize(
    ("files", "threshold"),
    [
        (["app/run.py"], 90),
        (["prod/net/main.tf"], 70),
        (["prod/sandbox/main.tf"], 100),
        (["prod/sandbox/main.tf", "app/run.py"], 90),
        (["prod/sandbox/main.tf", "prod/main.tf"], 70),
    ],
)
def test_the_last_pattern_wins_for_a_file_and_the_strictest_file_for_a_change(files, threshold):
    paths = {"prod/": 70, "prod/sandbox/": 100}
    assert run_gate(make_assessment(files=files), fail_above=90, paths=paths).threshold == threshold


def test_a_waiver_label_passes_the_gate():
    assert run_gate(option=50, labels=["docs", "Risk-Accepted"]) == Gate(
        50, False, "the label risk-accepted", exceeds_threshold=True
    )
    assert run_gate(option=50, labels=["risk-accepted-not"]).failed


@pytest.mark.parametrize(
    ("message", "waives"),
    [
        ("Add\n\nRisk-Accepted: tried in staging\nSigned-off-by: A\n", True),
        ("Add\r\n\r\nBody\r\n\r\nrisk-accepted: yes\r\n", True),
        ("Risk-Accepted: in the subject", False),
        ("Add\n\nRisk-Accepted:\nSigned-off-by: A", False),
        ("Add\n\nWrite Risk-Accepted: why to pass", False),
        ("Add\n\nRisk-Accepted: quoted\n\nMore text", False),
    ],
)
def test_a_waiver_trailer_requires_a_reason(message, waives):
    assert run_gate(option=50, messages=["First", message]).failed is not waives


def test_a_failed_gate_lists_only_enabled_waivers():
    gate = run_gate(option=50, messages=["Add\n\nRisk-Accepted: x\n: x"], waiver_trailer="")
    assert gate == Gate(50, True, None, "the label risk-accepted", exceeds_threshold=True)
    assert run_gate(option=50, labels=[""], waiver_label="").failed


@pytest.mark.parametrize("option", [-1, 101, float("nan")])
def test_a_threshold_must_be_a_percentile(option):
    with pytest.raises(ForeshockError, match="not a percentile"):
        run_gate(option=option)


@pytest.mark.parametrize("pattern", ["", "!prod/", "# prod", "prod\\"])
def test_a_pattern_that_cannot_match_is_rejected(pattern):
    with pytest.raises(ForeshockError, match=r"gate\.paths"):
        run_gate(paths={pattern: 50})
