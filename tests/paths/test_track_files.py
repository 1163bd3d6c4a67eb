import gzip
import zipfile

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


def ahead(hours):
    return CLEAN.assign(time=CLEAN["time"] + pd.Timedelta(hours=hours))


def on_two_clocks(local, date, **names):
    """The hours by which the local time and the date are ahead of GMT."""
    clocks = {"Date": (date, "%Y/%m/%d"), "Local Time": (local, "%H:%M"), "GMT Time": (0, "%H:%M")}
    columns = {name: ahead(hours)["time"].dt.strftime(form) for name, (hours, form) in clocks.items()}
    return CLEAN.drop(columns="time").assign(**columns).rename(columns=names)


def in_parts(**patterns):
    return CLEAN.drop(columns="time").assign(**{n: CLEAN["time"].dt.strftime(p) for n, p in patterns.items()})


def sexagesimal(pattern):
    def spelled(value, letter):
        minutes = -value % 1 * 60
        return pattern.format(d=int(-value), m=int(minutes), s=minutes % 1 * 60, dm=minutes, h=letter)

    return CLEAN.assign(
        lon=[spelled(v, "W") for v in CLEAN["lon"]], lat=[spelled(v, "S") for v in CLEAN["lat"]]
    )


WALK = pd.DataFrame({"time": np.arange(9) / 10, "x": np.arange(9) / 4, "y": 1.7, "z": np.arange(9) / 2})
WALK["y"] += np.sin(WALK["time"]) / 50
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
    "hemisphere in the header": written(CLEAN.assign(lon=-CLEAN["lon"])).replace("lon", "Longitude (°W)"),
    "minutes and seconds": written(sexagesimal("{d}°{m}'{s:g}\"{h}")),
    "typeset minutes": written(sexagesimal("{h} {d}º {m:02}′ {s:g}″")),
    "decimal minutes": written(sexagesimal("-{d} {dm:.3f}")),
    "lettered minutes": written(sexagesimal("-{d}d{m}m{s:g}s")),
    "nmea": written(sexagesimal("{d}{dm:06.3f}").assign(NS="S", EW="W")),
    "minutes apart": written(
        sexagesimal("-{d}").assign(LonMin=-CLEAN["lon"] % 1 * 60, LatMin=-CLEAN["lat"] % 1 * 60)
    ),
    "unicode text": written(sep="\t").encode("utf-16"),
    "javascript": written(ahead(2), "%a %b %d %Y %H:%M:%S GMT+0200 (Central European Summer Time)"),
    "offset from utc": written(ahead(-3.5), "%Y-%m-%d %H:%M:%S UTC-03:30"),
    "short offset": written(ahead(9), "%d %b %Y %H:%M GMT+9"),
    "named zone": written(ahead(9), "%Y-%m-%d %H:%M:%S JST"),
    "unix date": written(ahead(2), "%a %b %d %H:%M:%S CEST %Y"),
    "zone last": written(ahead(-7), "%I:%M %p, %B %d, %Y PDT"),
    "zone in the header": written(ahead(2)).replace("time", "Time (UTC+2)"),
    "zone in brackets": written(ahead(-8), "%Y-%m-%d %H:%M (PST)"),
    "short compact": written(time="%y%m%d%H%M"),
    "compact time of day": written(split("%Y-%m-%dT00:00+09:00", "%H%M%S")),
    "spreadsheet's day 0": written(split("%Y-%m-%d", "1/0/1900 %H:%M")),
    "compact": written(time="%Y%m%d%H%M"),
    "file name": written(time="%Y%m%d_%H%M%S"),
    "dotted": written(time="%Y.%m.%d %H.%M.%S"),
    "camera": written(time="%Y:%m:%d %H:%M:%S"),
    "sas": written(time="%d%b%Y:%H:%M:%S").upper().replace("ANA", "Ana"),
    "time first": written(time="%H:%M:%S %d-%b-%y"),
    "japanese": written(time="%Y年%m月%d日 %H時%M分"),
    "french": written(time="mar. %d juin %Y %Hh%M"),
    "title of words": "Latitude and longitude over time\n" + written(),
    "time under hour": written(in_parts(Date="%Y-%m-%d", Hour="%H:%M:%S")),
    "hour beside a whole time": written(in_parts(Date="%Y-%m-%d %H:%M", Hour="%H")),
    "min and sec": written(in_parts(Year="%Y", Month="%b", Day="%d", Hour="%H", Min="%M", Sec="%S")),
    "day of the year": written(in_parts(Year="%y", Julianday="%j", Hour="%H", Minutes="%M", Seconds="%S")),
    "spreadsheet's made-up date": written(split("%Y-%m-%d", "1899-12-31 %H:%M:%S")),
    "R's made-up date": written(split("%Y-%m-%d", "2025-01-05 %H:%M:%S")),
    "share of a day": written(split("%Y%m%d", "").assign(time=CLEAN["time"].astype("int64") / 86400e9 % 1)),
    "local date": written(on_two_clocks(9, 9)),
    "western date": written(on_two_clocks(-5, -5)),
    "gmt date": written(on_two_clocks(9, 0)),
    "two dates": written(on_two_clocks(9, 9).assign(GMT_Date=CLEAN["time"].dt.strftime("%F"))),
    "long names": written().replace(
        "time,lon,lat", "ais_timestamp,longitude_decimal_degrees,GPSLatitudeWGS84"
    ),
    "argos": written(CLEAN.assign(Lat2=1, Long2=2)).replace("lon,lat", "Long1(E),Lat1(N)"),
    "gis": written(CLEAN.rename(columns={"lon": "X", "lat": "Y", "id": "tracker"}).assign(id=range(12), Z=5)),
    "no fix in most rows": written() + "Ana,2024-06-14,NA,NA\nAna,2024-06-15,0,0\nAna,,999,999\n" * 99,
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


def test_a_name_in_a_windows_code_page_is_kept_however_late_it_comes(tmp_path, monkeypatch):
    monkeypatch.setattr("steadyhand.text.BLOCK_BYTES", 64)
    for encoding in ("cp1252", "utf-8"):
        tracks = read(tmp_path, written().replace("Ana", "Möwe").encode(encoding))
        assert [track.id for track in tracks] == ["007", "Möwe"]


def test_round_day_numbers_are_dates_unless_they_could_be_seconds(tmp_path):
    frame = CLEAN.assign(time=45091 + np.arange(12) / 4)
    assert read(tmp_path, written(frame)).to_frame()["time"][1] == pd.Timestamp("2023-06-14 06:00Z")
    walked = frame.assign(lon=frame["lon"] / 1e5, lat=frame["lat"] / 1e5)
    assert read(tmp_path, written(walked)).to_frame()["time"][1] == 45091.25


@pytest.mark.parametrize(
    ("track", "count"),
    [
        (np.arange(12) * 7.5, 2),
        ([90, 90, 91, 91, 90, 90] * 2, 2),
        ([45, 45, 45, 90, 90, 90] * 2, 2),
        ([1, 1, 1, 2, 2, 2] * 2, 4),
    ],
)
def test_a_column_named_track_is_a_heading_or_a_trip(tmp_path, track, count):
    assert read(tmp_path, written(CLEAN.assign(track=track))).facts()["tracks"] == count


def test_tracks_that_take_turns_stay_apart(tmp_path):
    assert read(tmp_path, written(TWO_BIRDS.assign(track=[1] * 6 + [2] * 6))).facts()["tracks"] == 2


def test_the_height_is_not_a_map_axis(tmp_path):
    for names in ({}, {"y": "z", "z": "y"}, {axis: f"position.{axis}" for axis in "xyz"}):
        assert read(tmp_path, written(WALK.rename(columns=names))).to_frame()["y"].tolist() == [*WALK["z"]]
    assert read(tmp_path, written(WALK), columns="y=y").to_frame()["y"].max() < 2


def test_metres_with_dates_stay_planar(tmp_path):
    frame = WALK.drop(columns="z").assign(x=WALK["x"] + 20, time=pd.date_range("2024", periods=9, freq="s"))
    assert not read(tmp_path, written(frame)).geographic
    assert not read(tmp_path, SAME["gis"], columns="x=X,y=Y").geographic


def each(pattern, frame=CLEAN):
    return "".join(pattern.format(row, row.time.isoformat()) for row in frame.itertuples())


def kml(bird):
    birds = "".join(bird(f"<name>{name}</name>", rows) for name, rows in CLEAN.groupby("id"))
    return f'<kml xmlns="http://www.opengis.net/kml/2.2" xmlns:gx="gx"><Document>{birds}</Document></kml>'


def test_kml_tcx_and_workbooks(tmp_path):
    point = (
        "<TimeStamp><when>{1}</when></TimeStamp><Point><coordinates>{0.lon},{0.lat},0</coordinates></Point>"
    )
    points = kml(lambda name, rows: f"<Folder>{name}{each(f'<Placemark>{point}</Placemark>', rows)}</Folder>")
    fix = "<when>{1}</when><gx:coord>{0.lon} {0.lat} 9</gx:coord>"
    tracks = kml(lambda name, rows: f"<Placemark>{name}<gx:Track>{each(fix, rows)}</gx:Track></Placemark>")
    (tmp_path / "points.kml").write_text(points)
    with zipfile.ZipFile(tmp_path / "tracks.kmz", "w") as archive:
        archive.writestr("doc.kml", tracks)
    birds = {name: rows.drop(columns="id") for name, rows in CLEAN.groupby("id")}
    with pd.ExcelWriter(tmp_path / "birds.xlsx") as workbook:
        pd.DataFrame(["Tagged in June"]).to_excel(workbook, sheet_name="Notes")
        for name, rows in birds.items():
            rows.assign(time=rows["time"].dt.tz_localize(None)).to_excel(
                workbook, sheet_name=name, startrow=2
            )
    (folder := tmp_path / "mixed").mkdir()
    position = "<LatitudeDegrees>{0.lat}</LatitudeDegrees><LongitudeDegrees>{0.lon}</LongitudeDegrees>"
    laps = each(f"<Trackpoint><Time>{{1}}</Time><Position>{position}</Position></Trackpoint>", birds["007"])
    (folder / "007.tcx").write_text(f'  <?xml version="1.0"?><T xmlns="t"><Activity>{laps}</Activity></T>')
    (folder / "Ana.csv").write_text(written(birds["Ana"]))
    (folder / "README.txt").write_text("Two birds.")
    for name in ("points.kml", "tracks.kmz", "birds.xlsx", "mixed"):
        frame = read_tracks(tmp_path / name).to_frame()[list(CLEAN)]
        pd.testing.assert_frame_equal(frame.astype({"id": str}), CLEAN)
    (tmp_path / "route.kml").write_text(kml(lambda name, _: f"<Placemark>{name}<LineString/></Placemark>"))
    with pytest.raises(InputError, match="no point with a time"):
        read_tracks(tmp_path / "route.kml")


def test_too_many_rows_are_refused_before_any_is_parsed(tmp_path, monkeypatch):
    monkeypatch.setattr("steadyhand.paths.sheets.MOST_ROWS", 10)
    monkeypatch.delattr("pandas.read_csv")
    for line_end in ("\n", "\r"):
        with pytest.raises(InputError, match="over 10 rows"):
            read(tmp_path, written().replace("\n", line_end))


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
    monkeypatch.setattr("steadyhand.tables.CHUNK_ROWS", 3)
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
        (b"\x89PNG\0\0\0" * 9, "not text"),
        (written(time="%Y-%m-%d %H:%M IST"), "line 2, and IST names no single offset"),
        (written(time="%Y-%m-%d %H:%M CST"), "CST names no single offset"),
        (written(time="%d %b %Y %H:%M Eastern Time"), "Eastern names no single offset"),
        (written(time="%Y-%m-%d %H:%M Europe/Berlin"), "Europe/Berlin names no single offset"),
        (written(on_two_clocks(9, 9, Date="Local Date").drop(columns="Local Time")), "different clocks"),
        (written(on_two_clocks(9, 9).drop(columns="Local Time")), "line 5, but its date does not change"),
        (written(WALK.assign(y=WALK["x"] ** 2)), "y=z for Unity"),
        (written(CLEAN.rename(columns={"lon": "x", "lat": "y"}).assign(time=range(12))), "lon=x,lat=y"),
        (written(CLEAN.rename(columns={"lon": "lat", "lat": "lon"})), "off the globe"),
        (written(time="%H:%M:%S"), "time of day with no date"),
        (written(time="%d/%m/%Y %H:%M") + "Ana,06/14/2024 10:00,1,1", "one order"),
        (written(TWO_BIRDS), "tells individuals apart"),
        (written(CLEAN.assign(id=list("abcdefghijkl"))), "another id in every row"),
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
        ("more/ais_boats_bom.csv", None, (256, 21832, 455)),
        ("more/argos_booby.txt", None, (1, 191, 0)),
        ("more/dashcam.xlsx", None, (1, 2131, 342)),
        ("more/geolife_semicolon.csv", None, (5, 5908, 0)),
        ("more/vectronic_collar.csv", None, (1, 36, 609)),
        ("paper_shearwaters", None, (20, 7236, 0)),
        ("rapanui_boobies.csv", None, (10, 10440, 0)),
    ],
)
def test_real_tracks_load(real_data, name, columns, counts):
    facts = read_tracks(real_data / "tracks" / name, columns).facts()
    assert (facts["tracks"], facts["fixes"], facts["skipped"]) == counts
