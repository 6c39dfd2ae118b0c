import re

from painter_core.catalog.ingest import ingest
from painter_core.evaluation.scoring import evaluate
from tests.support.studio import painting, train, write, write_table

NAMES = ["葛飾北斎", "歌川広重", "Master of the Legend of Saint Lucy", "A <i>B</i> & C"]


def ingest_with_wrong_labels(workspace, folder, wrong):
    rows = [["path", "artist", "split"]]
    for painter, name in enumerate(NAMES):
        for number in range(16):
            path = write(folder / f"{painter}-{number}.jpg", painting(painter, number))
            label = NAMES[0] if path.name in wrong else name
            rows.append([path.name, label, "train" if number < 12 else "test"])
    ingest(workspace, write_table(folder / "catalog.csv", rows))


def report(workspace):
    page = workspace.store.root / evaluate(workspace, "v1", report=True).report
    return page.read_text("utf-8")


def test_a_corrected_label_is_doubted_no_more(embedded, tmp_path):
    ingest_with_wrong_labels(embedded, tmp_path, {"2-0.jpg"})
    train(embedded)
    assert "2-0.jpg" in report(embedded)
    ingest_with_wrong_labels(embedded, tmp_path, set())
    assert "2-0.jpg" not in report(embedded)


def test_the_confusion_matrix_has_every_name_whole_and_every_work(embedded, tmp_path):
    ingest_with_wrong_labels(embedded, tmp_path, set())
    train(embedded)
    rows = re.findall(r'<th scope="row">(.*) \d</th>(.*)', report(embedded))
    assert {name for name, _ in rows} == {*NAMES[:3], "A &lt;i&gt;B&lt;/i&gt; &amp; C"}
    assert [sum(map(int, re.findall(r">(\d+)<", cells))) for _, cells in rows] == [4] * 4
