import pytest

from foreshock.evaluation.scott_knott import compute_scott_knott_ranks

# Samples in thousandths, and the ranks that `sk_esd` of the R package ScottKnottESD 3.0.0 gave them.
R_REFERENCE_RANKS = [
    (
        [
            [786, 304, 766],
            [640, 497, 661],
            [585, 648, 570],
            [616, 592, 597],
            [545, 596, 552],
            [879, 315, 631],
            [764, 938, 82],
        ],
        [1, 1, 1, 1, 2, 1, 1],
    ),
    (
        [
            [558, 518, 618, 642],
            [603, 628, 612, 569],
            [567, 623, 618, 524],
            [545, 550, 655, 671],
            [622, 574, 570, 604],
            [569, 589, 654, 551],
            [606, 549, 625, 623],
        ],
        [3, 1, 3, 1, 2, 2, 1],
    ),
    (
        [
            [597, 597, 597],
            [959, 655, 160],
            [673, 536, 594],
            [620, 649, 503],
            [559, 524, 658],
            [623, 614, 618],
            [544, 558, 658],
        ],
        [2, 3, 2, 3, 3, 1, 3],
    ),
    ([[611, 647, 627], [676, 643, 558], [295, 822, 676], [533, 787, 721], [651, 562, 564]], [2, 2, 3, 1, 3]),
    (
        [
            [622, 705, 561, 531],
            [612, 602, 554, 596],
            [561, 610, 540, 580],
            [609, 576, 610, 591],
            [582, 575, 609, 537],
            [610, 573, 606, 604],
        ],
        [1, 3, 4, 2, 4, 2],
    ),
    (
        [
            [610, 610, 610, 610],
            [357, 1050, 606, 357],
            [658, 631, 611, 548],
            [662, 501, 712, 629],
            [656, 594, 612, 595],
            [568, 210, 848, 719],
        ],
        [1, 1, 1, 1, 1, 1],
    ),
    ([[660, 284, 831], [764, 466, 596], [493, 493, 874], [635, 657, 506]], [1, 1, 1, 1]),
]


@pytest.mark.parametrize(("samples", "expected"), R_REFERENCE_RANKS)
def test_ranks_match_r_package(samples, expected):
    ranks = compute_scott_knott_ranks(
        {index: [value / 1000 for value in sample] for index, sample in enumerate(samples)}
    )
    assert [ranks[index] for index in range(len(samples))] == expected


def test_constant_samples_are_ranked_by_value():
    assert compute_scott_knott_ranks({"a": [0.3] * 3, "b": [0.1 + 0.2] * 3, "c": [0.4] * 3}) == {
        "c": 1,
        "a": 2,
        "b": 2,
    }


def test_single_value_samples_have_no_ranks():
    assert compute_scott_knott_ranks({"a": [0.7], "b": [0.6]}) == compute_scott_knott_ranks({}) == {}
