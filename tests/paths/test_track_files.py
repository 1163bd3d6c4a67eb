import gzip

import numpy as np
import pandas as pd
import pytest
from helpers import cli

from steadyhand.errors import InputError
from steadyhand.paths import read_tracks

CLEAN = pd.DataFrame(
    {
        "id": ["007"] * 6 + ["Ana"] * 6,
        "time": pd.date_range("2024-06-12 21:30", periods=12, freq="50min", tz="UTC"),
        "lon": -109.5 + np.arange(12) / 8,
        "lat": -27.25 + np.arange(12) / 16,
    }
)


def written(frame=CLEAN, time="%Y-%m-%d %H:%M:%S", **options):
    return frame.to_csv(index=False, date_format=time, lineterminator="\n", **options)


def split(date, time):
    return CLEAN.assign(Date=CLEAN["time"].dt.strftime(date), time=CLEAN["time"].dt.strftime(time))


def read(tmp_path, text, **options):
    path = tmp_path / "tracks.csv"
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_tracks(path, **options)


MOVEBANK = {
    "id": "individual-local-identifier",
    "time": "timestamp",
    "lon": "location-long",
    "lat": "location-lat",
}
SAME = {
    "clean": written(),
    "movebank": written(CLEAN.rename(columns=MOVEBANK)),
    "european": written(time="%d.%m.%Y %H:%M", sep=";", decimal=","),
    "american": written(time="%m/%d/%y %I:%M %p"),
    "month names": written(time="%d-%b-%Y %H:%M:%S", sep="\t"),
    "zone": written(CLEAN.assign(time=CLEAN["time"].dt.tz_convert("Asia/Tokyo")), time=None),
    "some zones": written().replace("21:30:00", "23:30:00+02:00").replace("\nAna", ",,\nAna"),
    "epoch": written(CLEAN.assign(time=CLEAN["time"].astype("int64") // 10**6)),
    "spreadsheet days": written(CLEAN.assign(time=CLEAN["time"].astype("int64") / 86400e9 + 25569)),
    "two columns": written(split("%d/%m/%Y", "%H:%M:%S")),
    "six columns": written(
        CLEAN.drop(columns="time").assign(
            **{p: getattr(CLEAN["time"].dt, p) for p in ("year", "month", "day", "hour", "minute")}
        )
    ),
    "title and blanks": "\ufeffBoobies, 2024\n\n" + written().replace("\nAna", "\n\n,,,\nAna", 1) + "\n\n",
    "logger": written().replace(",", ", ").replace("\n", "\r").replace("lat", "Latitude (°)"),
    "shuffled and repeated": written(pd.concat([CLEAN, CLEAN[:3]]).sample(frac=1, random_state=0)),
    "hemispheres": written(CLEAN.assign(lat=[f"{-v}° S" for v in CLEAN["lat"]], lon=CLEAN["lon"] + 360)),
    "hemisphere columns": written(CLEAN.assign(lat=-CLEAN["lat"], **{"N/S": "S"})),
}


@pytest.mark.parametrize("name", SAME)
def test_a_file_as_people_save_it_reads_as_the_clean_one(tmp_path, name):
    frame = read(tmp_path, SAME[name]).to_frame()[list(CLEAN)]
    pd.testing.assert_frame_equal(frame.astype({"id": str}), CLEAN)


def test_frames_folders_gzip_gpx_and_files_without_a_header(tmp_path):
    pd.testing.assert_frame_equal(read_tracks(CLEAN).to_frame().astype({"id": str}), CLEAN)
    (tmp_path / "007.csv.gz").write_bytes(gzip.compress(written(CLEAN[:6].drop(columns="id")).encode()))
    points = "".join(
        f'<trkpt lat="{row.lat}" lon="{row.lon}"><time>{row.time.isoformat()}</time></trkpt>'
        for row in CLEAN[6:].itertuples()
    )
    untimed = '<trkpt lat="1" lon="2"/>'
    (tmp_path / "Ana.GPX").write_text(
        f'<gpx version="1.1"><trk><trkseg>{points}{untimed}</trkseg></trk></gpx>'
    )
    pd.testing.assert_frame_equal(read_tracks(tmp_path).to_frame()[list(CLEAN)].astype({"id": str}), CLEAN)
    facts = cli("paths", "inspect", tmp_path, "--json")
    assert (facts["tracks"], facts["fixes"], facts["skipped"]) == (2, 12, 1)
    for columns in ("id,time,lon,lat", "lat=4,lon=3,time=2,id=1"):
        assert read(tmp_path, written(header=False), columns=columns).facts()["fixes"] == 12
    planar = read(tmp_path, "  1.0e+00  7  2.5  3\n  2.0e+00  7  2.75  3\n", columns="time,id,x,y")
    assert planar.to_frame()[["time", "x"]].to_numpy().tolist() == [[1, 2.5], [2, 2.75]]


def test_unreadable_rows_are_counted(tmp_path):
    bad = [
        "Ana,noon,1,2",
        "Ana,2024-06-14,x,2",
        "Ana,2024-06-15,1,91",
        "Ana,2024-06-16,0,0",
        "Ana,2024-06-17,1,5,2",
    ]
    tracks = read(tmp_path, written() + "Ana,2024-06-18,1,5,2,5\n" + "\n".join(bad))
    assert len(tracks.fixes) == 12 and tracks.skipped.total() == 6
    assert tracks.skipped["more cells than the header"] == 2


def test_a_late_row_settles_the_order_of_early_dates(tmp_path, monkeypatch):
    monkeypatch.setattr("steadyhand.paths.sheets.CHUNK", 3)
    monkeypatch.setattr("logging.Logger.warning", lambda _, text, *values: warned.append(text % values))
    warned, lines = [], SAME["two columns"].splitlines()
    frame = read(tmp_path, "\n".join([*lines[:5], "1," * 12, *lines[5:], "Ana,x,1,2,x"])).to_frame()
    assert (frame["time"] == CLEAN["time"]).all()
    assert "the header, first on line 6" in warned[0] and "time, first on line 15" in warned[0]


def test_an_open_day_and_month_are_asked_for(tmp_path):
    text = written(CLEAN[:3], time="%d/%m/%Y %H:%M")
    with pytest.raises(InputError, match=r"'12/06/2024' on line 2, which may be dmy or mdy.*--date-order"):
        read(tmp_path, text)
    assert [read(tmp_path, text, date_order=o).to_frame()["time"][0].month for o in ("dmy", "MDY")] == [6, 12]


TWO_BIRDS = CLEAN.drop(columns="id").assign(
    time=CLEAN["time"].iloc[[*range(0, 12, 2), *range(1, 12, 2)]].array
)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("lon,lat,time\n", "holds no fixes"),
        (written(header=False), "--columns"),
        (written().encode("utf-16"), "CSV UTF-8"),
        (written(CLEAN.rename(columns={"lon": "lat", "lat": "lon"})), "off the globe"),
        (written(time="%H:%M:%S"), "time of day with no date"),
        (written(time="%d/%m/%Y %H:%M") + "Ana,06/14/2024 10:00,1,1", "one order"),
        (written(TWO_BIRDS), "tells individuals apart"),
        (written(CLEAN.assign(id=range(12))), "another id in every row"),
        ('time;x;y\n1;"1,234";5\n2;"1,236";5\n', "decimals or thousands"),
    ],
)
def test_a_file_that_cannot_be_read_names_the_cause(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)


@pytest.mark.parametrize(
    ("name", "columns", "counts"),
    [
        ("chagos_logger.csv", None, (1, 1646, 0)),
        ("contest_shearwaters", "lon=1,lat=2,time=7,day=8", (50, 140589, 0)),
        ("eth_walkers/obsmat.txt", "time=1,id=2,x=3,y=5", (360, 8908, 0)),
        ("hike.gpx", None, (2, 513, 358)),
        ("movebank_oystercatchers.csv.gz", None, (3, 14893, 0)),
        ("paper_shearwaters", None, (20, 7236, 0)),
        ("rapanui_boobies.csv", None, (10, 10440, 0)),
    ],
)
def test_real_tracks_load(real_data, name, columns, counts):
    facts = read_tracks(real_data / "tracks" / name, columns).facts()
    assert (facts["tracks"], facts["fixes"], facts["skipped"]) == counts
