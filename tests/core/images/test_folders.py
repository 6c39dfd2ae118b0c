import zipfile
from pathlib import Path

import pytest
from botocore.client import BaseClient
from botocore.exceptions import ClientError

from painter_core.errors import PainterError
from painter_core.identity import sha256
from painter_core.images.folders import list_files, only_images, read_files
from painter_core.settings import Settings
from painter_core.storage import s3 as storage
from tests.support.studio import painting, write, zipped

IMAGES = ["A.JPG", "no extension", "really a jpeg.txt", "sub/Cézanne 🎨.png"]
OTHERS = [".DS_Store", "._A.JPG", "Thumbs.db", "A.xmp", "__MACOSX/b.jpg", "BMW.txt", ".git/c.jpg"]


@pytest.fixture(params=["folder", "zip", "prefix", "zip on s3"])
def location(request, tmp_path):
    for name in IMAGES:
        write(tmp_path / "in" / name, painting())
    for name in OTHERS:
        write(tmp_path / "in" / name, "BMW and other words")
    if "zip" in request.param:
        zipped(tmp_path / "packed" / "in.zip", tmp_path / "in")
    return {
        "folder": lambda: str(tmp_path / "in"),
        "zip": lambda: str(tmp_path / "packed" / "in.zip"),
        "prefix": lambda: request.getfixturevalue("s3").copy_of(tmp_path / "in"),
        "zip on s3": lambda: request.getfixturevalue("s3").copy_of(tmp_path / "packed") + "/in.zip",
    }[request.param]()


def test_every_source_gives_the_same_images(location):
    files = only_images(list_files(location))
    assert [file.path for file in files] == IMAGES
    readings = read_files(files, Settings(), [])
    assert len(set(readings)) == 1 and readings[0].reduced


def test_a_file_over_the_limit_is_refused_unopened(location):
    [reading] = read_files(list_files(location)[:1], Settings(max_file_bytes=100), [])
    assert "PAINTER_MAX_FILE_BYTES" in reading.error and reading.sha256 is None


def test_links_are_followed_but_not_in_circles(tmp_path):
    write(tmp_path / "in" / "sub" / "a.jpg", painting())
    write(tmp_path / "elsewhere" / "b.jpg", painting())
    links = {"sub/loop": "..", "up": "..", "self": "self", "out": "../elsewhere", "gone.jpg": "x"}
    for name, target in links.items():
        (tmp_path / "in" / name).symlink_to(target)
    files = only_images(list_files(str(tmp_path / "in")))
    assert [file.path for file in files] == ["gone.jpg", "out/b.jpg", "sub/a.jpg"]
    assert "No such file" in read_files(files, Settings(), [])[0].error


def test_member_names_are_only_names(tmp_path):
    with zipfile.ZipFile(tmp_path / "in.zip", "w") as archive:
        for name in ("../../out.jpg", "/etc/abs.jpg", "win\\dows.jpg", "CXXzanne.jpg"):
            archive.writestr(name, painting())
    # As macOS writes it: UTF-8, without the flag that says so.
    write(tmp_path / "in.zip", (tmp_path / "in.zip").read_bytes().replace(b"CXXz", "Céz".encode()))
    files = list_files(str(tmp_path / "in.zip"))
    assert [f.path for f in files] == [
        "../../out.jpg",
        "/etc/abs.jpg",
        "Cézanne.jpg",
        "win/dows.jpg",
    ]
    assert all(reading.reduced for reading in read_files(files, Settings(), []))
    assert [path.name for path in tmp_path.iterdir()] == ["in.zip"]


def test_a_zip_on_s3_is_fetched_once_over(s3, tmp_path, monkeypatch):
    members = {f"{n}.jpg": painting(n % 7, n) + bytes(300_000) for n in range(16)}
    size = Path(zipped(tmp_path / "packed" / "in.zip", members)).stat().st_size
    files = list_files(s3.copy_of(tmp_path / "packed") + "/in.zip")
    spans, download = [], storage.download
    monkeypatch.setattr(
        storage, "download", lambda url, file, span: spans.append(span) or download(url, file, span)
    )
    assert all(reading.reduced for reading in read_files(files, Settings(), []))
    assert len(spans) == len(members)
    assert sum(map(len, spans)) < 1.05 * size


@pytest.mark.parametrize("method", [zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
def test_packed_members_are_read_and_damaged_or_locked_ones_explained(tmp_path, method):
    with zipfile.ZipFile(tmp_path / "in.zip", "w") as archive:
        for name in ("damaged.jpg", "good.jpg", "locked.jpg"):
            member = zipfile.ZipInfo(name)
            member.extra = b"UT\x05\x00\x01\0\0\0\0"  # a time stamp, as Info-ZIP writes it
            archive.writestr(member, painting(), method)
        archive.getinfo("damaged.jpg").CRC ^= 1
        archive.getinfo("locked.jpg").flag_bits |= 1
    damaged, good, locked = read_files(list_files(str(tmp_path / "in.zip")), Settings(), [])
    assert good.sha256 == sha256(painting())
    assert "CRC" in damaged.error
    assert "password" in locked.error


@pytest.mark.parametrize("code", ["InvalidObjectState", "AccessDenied", "ExpiredToken"])
def test_one_withheld_object_stops_nothing_but_bad_keys_do(s3, tmp_path, monkeypatch, code):
    for name in ("archived.jpg", "good.jpg"):
        write(tmp_path / "in" / name, painting())
    files, call = list_files(s3.copy_of(tmp_path / "in")), BaseClient._make_api_call

    def refusing(client, operation, arguments):
        if "archived" in arguments["Key"]:
            answer = {"Error": {"Code": code}, "ResponseMetadata": {"HTTPStatusCode": 403}}
            raise ClientError(answer, operation)
        return call(client, operation, arguments)

    monkeypatch.setattr(BaseClient, "_make_api_call", refusing)
    if code == "ExpiredToken":
        with pytest.raises(PainterError, match=code):
            read_files(files, Settings(), [])
    else:
        archived, good = read_files(files, Settings(), [])
        assert code in archived.error
        assert good.reduced
