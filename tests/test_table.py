import io
import re
import tracemalloc

import pandas as pd
import pytest
from helpers import assert_same, cli, random_recording

from steadyhand.bridge.demo import read_demo
from steadyhand.bridge.demonstrations import load_recordings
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
        lambda text: re.sub(r"(?<=,)-([^,]+)", r"(\1)", text),
        lines(lambda rows: ["```", rows[0], "-,-,m,m/s", *rows[1:], "```"]),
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


def test_unicode_text_and_a_missing_action(table):
    text = table.read_text()
    table.write_text(text.replace(",", "\t"), "utf-16")
    assert_same(read_csv(table, HINTS), random_recording())
    pd.read_csv(io.StringIO(text)).assign(**{"action.0": None}).to_csv(table, index=False)
    with pytest.raises(InputError, match="lacks an action on line 2"):
        read_csv(table, HINTS)


def test_a_table_given_as_a_recording_points_to_convert(table):
    for path in (table, table.parent):
        with pytest.raises(InputError, match="steadyhand convert"):
            load_recordings(path)


def test_converting_in_parts_gives_the_same_bytes(table, monkeypatch):
    def converted(suffix):
        cli("convert", table, table, out := table.with_name(f"both{suffix}"), "--branches=3,2", "--force")
        return out.read_bytes()

    whole = [converted(".demo"), converted(".csv")]
    monkeypatch.setattr("steadyhand.tables.CHUNK_ROWS", 7)
    monkeypatch.setattr("steadyhand.bridge.recording.PART_ROWS", 5)
    assert [converted(".demo"), converted(".csv")] == whole


def test_converting_holds_less_than_the_file(tmp_path, monkeypatch):
    monkeypatch.setattr("steadyhand.tables.CHUNK_ROWS", 2000)
    monkeypatch.setattr("steadyhand.bridge.recording.PART_ROWS", 2000)
    header = ",".join(["episode", "step", *(f"obs.rays.{i}" for i in range(40)), "action.0"])
    (table := tmp_path / "long.csv").write_text(
        "\n".join([header, *(f"0,{step}," + "0.5," * 40 + "0.25" for step in range(60_000))])
    )
    tracemalloc.start()
    cli("convert", table, tmp_path / "long.demo")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < table.stat().st_size and len(read_demo(tmp_path / "long.demo")) == 60_000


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
