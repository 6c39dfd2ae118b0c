import json
import re
from pathlib import Path

import pyarrow.parquet
import pytest

from painter_core.attribution import report
from painter_core.attribution.rows import Attribution
from painter_core.attribution.runs import plan_attribution
from painter_core.catalog.ingest import ingest
from painter_core.database import attributions
from painter_core.errors import PainterError
from painter_core.identity import sha256
from painter_core.images.sources import Folder
from tests.support.studio import artist_folders, attribute, painting, query, read_csv, train, write


def report_rows(out):
    page = (out / "report.html").read_text(encoding="utf-8")
    return json.loads(re.search(r'id="rows">(.*?)</script>', page, re.DOTALL)[1])


def test_every_image_gets_the_same_row_in_every_output(trained, tmp_path):
    folder, out = tmp_path / "new", tmp_path / "out"
    artist_folders(folder, range(4), range(50, 53))
    write(folder / "broken.jpg", painting()[:2000])
    write(folder / "notes.txt", "not an image")
    result = attribute(trained, folder, out)
    *good, broken = rows = read_csv(out / "attributions.csv")

    assert (result.images, result.unreadable, result.embedded) == (13, 1, 12)
    assert (broken["path"], broken["verdict"]) == ("broken.jpg", "unreadable")
    assert "damaged" in broken["error"] and not broken["candidate_1"]
    assert sum(row["path"].startswith(row["candidate_1"]) for row in good) >= 10
    for row in good:
        chances = [float(row[f"probability_{rank}"]) for rank in range(1, 5)]
        assert chances == sorted(chances, reverse=True)
        assert sum(chances) + float(row["probability_other"]) == pytest.approx(1, abs=1e-5)
        assert row["artist"] == (row["candidate_1"] if row["verdict"] == "attributed" else "")
        assert row["sha256"] == sha256((folder / row["path"]).read_bytes())

    assert all(row["reason"] for row in rows)
    expected = [(row["path"], row["verdict"], "v1") for row in rows]
    for other in (
        pyarrow.parquet.read_table(out / "attributions.parquet").to_pylist(),
        report_rows(out),
    ):
        assert [(row["path"], row["verdict"], row["model"]) for row in other] == expected
    assert sorted(query(trained, "SELECT path, verdict, model FROM suggestions")) == expected
    kept = trained.store.read(f"runs/{result.run}/attributions.csv")
    assert kept == (out / "attributions.csv").read_bytes()


def test_a_second_run_embeds_only_what_is_new(trained, tmp_path):
    folder = artist_folders(tmp_path / "new", [0], range(50, 53))
    first, second = (attribute(trained, folder, tmp_path / "out") for _ in range(2))
    assert (second.embedded, second.run, second.out) == (0, first.run, first.out)
    assert query(trained, "SELECT count(*) FROM attributions") == [(3,)]
    write(next(Path(folder).rglob("50.jpg")), painting(1, 50))
    third = attribute(trained, folder, tmp_path / "out")
    assert (third.embedded, third.out) == (1, first.out)
    assert read_csv(f"{third.out}/attributions.csv")[0]["sha256"] == sha256(painting(1, 50))


def test_a_second_run_reads_only_the_files_that_were_unreadable(trained, tmp_path, monkeypatch):
    folder = artist_folders(tmp_path / "new", [0], range(50, 53))
    write(tmp_path / "new" / "raw.cr2", b"II*")
    before = read_csv(f"{attribute(trained, folder, tmp_path / 'out').out}/attributions.csv")
    opened, open_file = [], Folder.open
    monkeypatch.setattr(Folder, "open", lambda *call: opened.append(call[1]) or open_file(*call))
    assert (
        read_csv(f"{attribute(trained, folder, tmp_path / 'again').out}/attributions.csv") == before
    )
    assert opened == ["raw.cr2"]


def test_an_edited_result_is_never_overwritten(trained, tmp_path):
    folder = artist_folders(tmp_path / "new", [0], [50])
    edited = write(tmp_path / "out" / "attributions.csv", "my notes")
    result = attribute(trained, folder, tmp_path / "out")
    assert edited.read_text() == "my notes"
    assert len(read_csv(f"{result.out}/attributions.csv")) == 1
    assert result.out in result.notes[0]


def test_a_large_report_has_a_folder_of_thumbnails_that_later_runs_pass_over(
    trained, tmp_path, monkeypatch
):
    monkeypatch.setattr(report, "INLINE_IMAGES", 1)
    folder = Path(artist_folders(tmp_path / "new", [0], range(50, 53)))
    assert [attribute(trained, folder, folder).images for _ in range(2)] == [3, 3]
    assert all((folder / row["thumbnail"]).is_file() for row in report_rows(folder))


def test_names_stay_text(trained, tmp_path):
    names = ["=1+1.jpg", "<script>alert(1)<.jpg", "Cézanne 🎨.jpg", "%27'; DROP.jpg", "\udce9.jpg"]
    for name in names:
        write(tmp_path / "new" / name, painting(0, 50))
    attribute(trained, tmp_path / "new", tmp_path / "out")
    shown = {*names[:4], r"\xe9.jpg"}
    assert {row["path"] for row in report_rows(tmp_path / "out")} == shown
    assert {path for (path,) in query(trained, "SELECT path FROM attributions")} == shown
    in_csv = {row["path"] for row in read_csv(tmp_path / "out" / "attributions.csv")}
    assert in_csv == shown - {"=1+1.jpg"} | {"'=1+1.jpg"}
    assert "<script>alert" not in (tmp_path / "out" / "report.html").read_text(encoding="utf-8")


def test_a_folder_without_images_is_explained(embedded, tmp_path):
    write(tmp_path / "new" / "notes.txt", "words")
    with pytest.raises(PainterError, match="no images"):
        attribute(embedded, tmp_path / "new", tmp_path / "out")


def test_known_share_is_estimated_recorded_and_can_be_set(trained, tmp_path):
    known = artist_folders(tmp_path / "known-new", range(4), range(50, 55))
    others = artist_folders(tmp_path / "others", range(4, 7), range(50, 55))
    shares = [attribute(trained, f, tmp_path / "out").known_share for f in (known, others)]
    assert shares[0] > 0.6 and shares[1] < 0.2

    result = attribute(trained, known, tmp_path / "out", known_share=0)
    assert (result.known_share, result.unknown) == (0, 20)
    assert set(query(trained, "SELECT known_share FROM suggestions")) == {
        (s,) for s in [*shares, 0]
    }


@pytest.mark.parametrize("known_share", [-0.1, 40, float("nan")])
def test_a_known_share_out_of_range_is_refused(embedded, tmp_path, known_share):
    ingest(embedded, source := artist_folders(tmp_path / "known", range(2)))
    with pytest.raises(PainterError, match="between 0 and 1"):
        plan_attribution(embedded, source, train(embedded).name, known_share)


def test_a_late_worker_does_not_overwrite_a_decided_row(trained, tmp_path):
    result = attribute(trained, artist_folders(tmp_path / "new", [0], [50]), tmp_path / "out")
    expected = query(trained, "SELECT * FROM suggestions")
    with trained.database.write() as db:
        attributions.save_rows(db, result.run, {0: Attribution("late.jpg", verdict="uncertain")})
    assert query(trained, "SELECT * FROM suggestions") == expected
