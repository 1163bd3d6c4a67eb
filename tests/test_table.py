import re

import pytest
from helpers import assert_same, cli, random_recording

from steadyhand.bridge.demo import read_demo
from steadyhand.bridge.recorder import write_demo
from steadyhand.bridge.table import Hints, read_csv, write_csv
from steadyhand.errors import InputError

HINTS = Hints(branches=(3, 2))


@pytest.fixture
def table(tmp_path):
    write_csv(tmp_path / "play.csv", random_recording())
    return tmp_path / "play.csv"


def lines(change):
    return lambda text: "\n".join(change(text.splitlines()))


@pytest.mark.parametrize(
    "resave",
    [
        str,
        str.upper,
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace(",", "\t"),
        lambda text: text.replace(",", ", "),
        lambda text: re.sub(r"(?<![a-zA-Z]{2}\d)(?<=\d)\.(?=\d)", ",", text.replace(",", ";")),
        lambda text: "My flights,,\n\n" + text.replace("\n", "\n\n,,,\n", 3),
        lambda text: re.sub(r"[^,\n]+", r'"\g<0>"', text),
        lines(lambda rows: rows[:1] + rows[:0:-1]),
        lines(lambda rows: [",".join(row.split(",")[::-1]) for row in rows]),
    ],
)
def test_a_file_as_people_save_it(table, resave):
    table.write_bytes(resave(table.read_text()).encode())
    assert_same(read_csv(table, HINTS), random_recording())


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda text: re.sub(r"\n0,1,[^,]+", "\n0,1,abc", text), "'abc' in obs.goal.0 on line 3"),
        (lambda text: re.sub(r"\n0,1,[^,]+", "\n0,1,", text), "nothing in obs.goal.0 on line 3"),
        (lines(lambda rows: rows[:5] + rows[6:]), "line 6, but an episode's steps must count up"),
        (lines(lambda rows: rows[:1]), "is empty"),
        (lines(lambda rows: rows[1:]), "no header"),
        (lambda text: text.replace("action.1", "action.0"), "action.0 twice"),
        (lambda text: text.replace("size3.1", "size3.7"), "lacks the column"),
    ],
)
def test_a_wrong_file_names_the_cause(table, spoil, cause):
    table.write_text(spoil(table.read_text()))
    with pytest.raises(InputError, match=f"play.csv.*{cause}"):
        read_csv(table, HINTS)


def test_branch_sizes_are_asked_for_and_never_guessed(table):
    with pytest.raises(InputError, match="--branches"):
        cli("convert", table, table.with_suffix(".demo"))


def test_merging_keeps_an_open_episode_apart_from_the_next_file(table):
    like, merged = table.with_name("like.demo"), table.with_name("merged.demo")
    write_demo(like, random_recording(seed=1))
    cli("convert", table, like, merged, "--like", like)
    recording = read_demo(merged)
    assert (len(recording), recording.episodes[-1] + 1, recording.spec.behavior) == (136, 8, "Mixed")
    assert recording.truncated[67]
    with pytest.raises(InputError, match="already exists"):
        cli("convert", table, merged, "--like", like)
