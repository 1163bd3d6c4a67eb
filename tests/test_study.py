"""`evaluate --recordings`, on made-up studies whose answers are known."""

import csv
from pathlib import Path

import numpy as np
import pytest
from helpers import cli
from scipy import stats

from steadyhand.bridge.demo import read_demo
from steadyhand.bridge.recorder import write_demo
from steadyhand.bridge.recording import Recording
from steadyhand.core.spec import Sensor, Spec
from steadyhand.errors import InputError
from steadyhand.training.study import Scoring, read_study
from steadyhand.training.study_statistics import signed_rank_p

SPEC = Spec("<i>Own</i>", (Sensor("VectorSensor_size1", (1,)),), continuous=1).with_pilot()
MODEL = Path(__file__).parents[1] / "unity/com.steadyhand.assist/Samples~/Lander/Lander.onnx"
NAMES = ["=HYPERLINK(1)", "<b>$x^$", "-2+3", "007"]


def write_play(path, episodes, late=0):
    """Episodes of four decisions, as (assistance, last reward). An assistant changes one of the four."""
    n, step = 5 * len(episodes), np.tile(np.arange(5), len(episodes))
    assistance = np.concatenate([np.broadcast_to(slider, 5) for slider, _ in episodes])
    observations = np.c_[step, np.full(n, 0.5) * (assistance >= 0), assistance, step == 0]
    actions = np.where(step == 4, np.nan, 0.5 - (assistance > 0) * (step == 1))[:, None]
    rewards = np.repeat([reward for _, reward in episodes], 5) * (step == 4)
    columns = (
        observations,
        actions,
        rewards.astype(float),
        step == 4,
        np.zeros(n, bool),
        np.ones((n, 0), bool),
    )
    write_demo(path, Recording("", SPEC, *(column[late:] for column in columns)))


def evaluate(folder, *flags):
    return cli("evaluate", "--recordings", folder, "--out", folder.with_name("out"), *flags)


def test_people_are_paired_and_names_stay_text(tmp_path):
    folder, alone, assisted = tmp_path / "study", np.array([-1, -2, 3, 1]), np.array([2, 4, 5, 6])
    for name, before, after in zip(NAMES, alone, assisted, strict=True):
        write_play(folder / name / "@alone.demo", [(-1, 99), (-1, before), (0, before)], late=2)
        write_play(folder / name / "day 2" / "with.demo", [(0.5, after), ([0, 0, 1, 1, 1], -99)])
    write_play(folder / "dropped out" / "a.demo", [(-1, -50)] * 9)
    facts, test = evaluate(folder, "--json"), stats.ttest_rel(assisted, alone)
    assert facts["alone"] == {"success": 0.5, "crash": 0.5, "return": 0.25, "duration": 4, "penalties": 0.75}
    assert facts["assisted"] == facts["alone"] | {
        "success": 1,
        "crash": 0,
        "return": 4.25,
        "penalties": 0,
        "override": 0.25,
    }
    assert facts["levels"] is None
    wanted = 4, *test.confidence_interval(), test.statistic / 2, test.statistic, test.pvalue, 2 / 16
    assert list(facts["paired"]["return"].values()) == pytest.approx(wanted)
    assert (facts["participants"], facts["unpaired"]) == (4, ["dropped out"])
    assert sorted(facts["episodes"].values()) == [4, 4, 4, 17]
    for name in ("participants.csv", "episodes.csv"):
        with (tmp_path / "out" / name).open() as file:
            rows = list(csv.DictReader(file))
        assert {row["participant"] for row in rows} == {
            "'=HYPERLINK(1)",
            "<b>$x^$",
            "'-2+3",
            "007",
            "dropped out",
        }
    assert "'-2+3/@alone.demo" in {row["file"] for row in rows}
    page = (tmp_path / "out" / "report.html").read_text()
    assert "&lt;b&gt;$x^$" in page and "<b>" not in page and "<i>" not in page
    with pytest.raises(InputError, match="already exists"):
        evaluate(folder)
    assert evaluate(folder, "--force", "--success-above=4.5", "--json")["assisted"]["success"] == 0.5


def test_each_level_is_a_condition_and_its_pairs_are_corrected(tmp_path):
    """Everyone does better at 0.3 than alone, and 0.7 adds only noise."""
    folder, rng = tmp_path / "study", np.random.default_rng(0)
    rewards = (rng.normal(0, 5, (8, 1)) + rng.normal([0, 3, 3], 0.5, (8, 3))).round(2)
    for n, theirs in enumerate(rewards):
        moved, own_choice = ([0.3, 0.3, 0.7, 0.7, 0.7], 99), (0.8 + n / 100, 99)
        write_play(
            folder / f"p{n}" / "a.demo", [*zip((-1, 0.3, 0.7), theirs, strict=True), moved, own_choice]
        )
    write_play(folder / "p8" / "a.demo", [(-1, 99), (0.3, -99)])
    levels = evaluate(folder, "--json")["levels"]
    assert (levels["participants"], levels["incomplete"]) == (8, ["p8"])
    assert levels["override"] == {"alone": 0, "0.3": 0.25, "0.7": 0.25}

    found = levels["measures"]["return"]
    assert list(found["means"].values()) == pytest.approx(rewards.mean(0))
    rank_sums = stats.rankdata(rewards, axis=1).sum(0)
    assert found["friedman"]["chi_square"] == pytest.approx((rank_sums**2).sum() / 8 - 96)
    assert [pair["conditions"] for pair in found["pairs"]] == [
        ["alone", "0.3"],
        ["alone", "0.7"],
        ["0.3", "0.7"],
    ]
    low, high, between = (pair["figures"] for pair in found["pairs"])
    assert low["holm_wilcoxon_p"] == high["holm_wilcoxon_p"] == 3 * 2 / 2**8
    assert between["holm_p"] == pytest.approx(stats.ttest_rel(*rewards.T[1:]).pvalue, rel=1e-3)
    assert between["holm_p"] > 0.05 > found["friedman"]["p"]
    assert levels["measures"]["duration"]["friedman"]["p"] is None  # every episode is as long
    assert "alone to 0.3" in (tmp_path / "out" / "report.html").read_text()


def test_penalties_tell_conditions_apart_where_every_episode_succeeds(tmp_path):
    for name, hits in {"p1": 2, "p2": 3}.items():
        write_play(path := tmp_path / "study" / name / "a.demo", [(-1, 1), (0.5, 1)])
        recording = read_demo(path)
        recording.rewards[[1, 2, 3, 6, 7, 8]] = -0.01
        recording.rewards[1 : 1 + hits] = -1
        write_demo(path, recording)
    summed = evaluate(tmp_path / "study", "--json")
    assert summed["alone"]["success"] == summed["assisted"]["success"] == 1
    assert (summed["alone"]["penalties"], summed["assisted"]["penalties"]) == pytest.approx((2.505, 0.03))
    counted = evaluate(tmp_path / "study", "--json", "--force", "--penalty-below=-0.5")
    assert counted["paired"]["penalties"]["difference"] == -2.5


def test_a_bundled_scenes_study_agrees_with_evaluating_the_model(tmp_path):
    flags = "--person=misguided", "--episodes=12", "--seed=4"
    cli("record", "lander", *flags, "--out", tmp_path / "study" / "p1" / "a.demo")
    cli("record", "lander", *flags, "--model", MODEL, "--out", tmp_path / "study" / "p1" / "b.demo")
    direct, study = (
        cli("evaluate", MODEL, "--scene=lander", *flags, "--json"),
        evaluate(tmp_path / "study", "--json"),
    )
    for condition in ("alone", "assisted"):
        wanted = direct[condition] | {
            "duration": direct[condition]["length"],
            "penalties": study[condition]["penalties"],
        }
        assert study[condition] == pytest.approx({name: wanted[name] for name in study[condition]}, abs=1e-3)
    assert study["paired"]["success"]["p"] is None and "n/a" in evaluate(tmp_path / "study", "--force")


@pytest.mark.parametrize(
    ("file", "cause"),
    [("a.demo", "belongs to nobody"), ("p/a.demo", r"Nobody .* alone \(1\)"), ("a.txt", "no folders")],
)
def test_a_study_that_cannot_be_paired_says_why(tmp_path, file, cause):
    write_play(tmp_path / "study" / file, [(-1, 1)])
    with pytest.raises(InputError, match=cause):
        evaluate(tmp_path / "study")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("layout", "people"),
    [
        ("novices/p1 novices/p2 experts/p4", "p1 p2 p4"),
        ("all/novices/Ana all/novices/Ben all/experts/Cy all/experts/Di", "Ana Ben Cy Di"),
        ("june/Ana june/Ben", "Ana Ben"),
        ("novices/p1 experts/p1", "novices/p1 experts/p1"),
        ("day1/p1 day1/p2 day2/p1", "p1 p2"),
        ("Ana/2024-06-01 Ana/2024-06-02 Ben/easy Ben/hard Cy/easy Cy/hard", "Ana Ben Cy"),
        ("p1/Monday p1/headset p2/desk", "p1 p2"),
    ],
)
def test_groups_and_sessions_are_not_participants(tmp_path, layout, people):
    for folder in layout.split():
        write_play(tmp_path / folder / "play.demo", [(-1, -1), (0.5, 1)])
    assert set(read_study(tmp_path, Scoring()).pairs("return").index) == set(people.split())


@pytest.mark.parametrize(
    ("layout", "cause"), [("a/1/x a/2/x b/1/x b/2/x", "as p1 or as session1"), ("all/p1 all/p2", "p1 and p2")]
)
def test_a_layout_that_leaves_the_participants_open_is_refused(tmp_path, layout, cause):
    for file in layout.split():
        write_play(tmp_path / f"{file}.demo", [(-1, -1), (0.5, 1)])
    with pytest.raises(InputError, match=cause):
        read_study(tmp_path, Scoring())


def test_the_signed_rank_test_is_scipys_with_ties():
    gains = np.array([0.1, 0.1, -0.1, 0.3, 0.3, -0.2, 0.5])
    assert signed_rank_p(gains) == pytest.approx(
        stats.wilcoxon(gains, method=stats.PermutationMethod()).pvalue
    )
