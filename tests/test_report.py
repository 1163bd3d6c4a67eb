"""The report says whether to ship, and its figures are those of what was planted."""

import json
import re
from dataclasses import replace

import numpy as np
import planted
import pytest
from planted import Driver, Planted, Road

from steadyhand.assist.check import Check
from steadyhand.assist.evidence import GameStats
from steadyhand.assist.trial import Arm
from steadyhand.core.action_names import name_controls
from steadyhand.core.stream import Stream
from steadyhand.errors import InputError
from steadyhand.people.struggling import Struggling
from steadyhand.views.assistant_report import assistant_report
from steadyhand.views.verdict import verdict_summary


def sliding(x, steer, gas, assistance):
    """Takes the wheel nearer the middle the higher the slider is."""
    share = (x[:, 0].abs() * (4 * assistance) ** 2 - 0.5).clamp(0, 1)
    return steer + share * (planted.centred(x) - steer), gas


def facts_on(rule, names=("steer", "gas"), **options):
    """The road reports each episode's length as it ends, and a gust at other times."""
    spec, road = replace(Road.spec, action_names=names), Road(64)
    people, arms = (Struggling(Driver(), spec), Driver()), [Arm("planted", Planted(rule))]
    check = Check(spec, [0, 1], *people, arms, 5000, 0, **{"smooth_blocks": True} | options)
    stream, steps = Stream(spec, check), road.reset(0)
    while not check.finished:
        steps = road.step(stream.step(steps))
        check.note_stats({"length": [length for _, length in stream.ended], "gust": [1.0]})
        stream.ended.clear()
    return json.loads(json.dumps(verdict_summary(check.verdict), allow_nan=False))


def text_of(facts):
    page = assistant_report("Road", None, facts)
    return " ".join(re.sub(r"(?s)<(svg|style).*?</\1>|<.*?>", " ", page).split())


def test_a_good_model_is_shown_with_what_it_does():
    facts = facts_on(sliding)
    changed = [row["inputs_changed"] for row in facts["slider"]]
    assert [row["assistance"] for row in facts["slider"]] == [0.25, 0.5, 0.75, 1] and changed == sorted(
        changed
    )
    steer, gas = facts["actions"]
    assert steer["changed"] == pytest.approx(changed[1]) and gas["changed"] == 0
    steer, gas = facts["rescue"]["actions"]
    assert steer["input"] != steer["executed"] and gas["input"] == gas["executed"]
    for arm in ("alone", "assisted"):
        assert facts["stats"]["length"][arm] == pytest.approx(facts["length"][arm])
    assert list(facts["stats"]) == ["length"] and facts["stray_stats"] == ["gust"]

    text = text_of(facts)
    parts = "Ready to ship", "Does it help", "slider does", "gas 0% 0% Left alone", "Stepping in", "Method"
    assert (places := [text.index(part) for part in parts]) == sorted(places)
    assert "keep the slider" not in text
    facts["candidates"].append(facts["candidates"][0] | {"exported": False, "failed": ["smooth"]})
    assert "keep the slider at 0.5 or below" in text_of(facts)


def test_a_bad_model_is_refused_with_its_fault_by_name():
    text = text_of(facts_on(planted.deaf_to_the_brake))
    assert "Do not ship" in text and "Ready" not in text
    assert all(part in text for part in ("with gas held at -1", "assisted_actions", "It was not exported"))


def test_a_failure_that_does_not_block_is_still_a_warning():
    assert "only with care" in text_of(facts_on(planted.jitterer, smooth_blocks=False))


def test_names_stay_text():
    page = assistant_report("<b>", None, facts_on(sliding, ("<script>", r"$\wrong$-->")))
    assert "<script>" not in page and "<b>" not in page and "&lt;script&gt;" in page


def test_a_stat_that_does_not_apply_to_an_episode_is_left_out_of_its_mean():
    stats = GameStats()
    stats.add(["alone"] * 3 + ["assisted"] * 2 + [None], {"hits": [4, 6, np.nan, 0, 1, 99]})
    assert stats.means() == {"hits": {"alone": 5, "assisted": 0.5, "error": pytest.approx(1.25**0.5)}}


@pytest.mark.parametrize(
    ("names", "fault"),
    [(["gas"], "one name for each"), (["gas", "steer=left/right"], "has 3"), (["a=b", "c"], "continuous")],
)
def test_names_that_do_not_fit_the_actions_are_refused(names, fault):
    with pytest.raises(InputError, match=fault):
        name_controls(1, [3], names)
