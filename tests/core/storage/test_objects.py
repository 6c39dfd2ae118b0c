import numpy as np
import pytest
import safetensors.numpy

from painter_core.errors import DamagedError, PainterError, UnavailableError, UsageError
from painter_core.storage.objects import open_store
from painter_core.storage.shards import Shelf
from painter_core.workspace import open_workspace
from tests.support.servers import free_port
from tests.support.studio import query


def test_an_object_reads_back_whole_and_in_part(workspace):
    stored = workspace.store.put("things", b"0123456789", ".bin")
    assert workspace.store.get(stored) == b"0123456789"
    assert workspace.store.read(stored.key, range(2, 5)) == b"234"
    assert workspace.store.read("things/absent") is None


def test_a_changed_or_lost_object_is_refused(workspace):
    stored = workspace.store.put("things", b"original", "")
    workspace.store.write(stored.key, b"altered")
    with pytest.raises(DamagedError, match="damaged"):
        workspace.store.get(stored)
    workspace.store.delete(stored.key)
    with pytest.raises(DamagedError, match="missing"):
        workspace.store.get(stored)


def test_a_shelf_gives_back_any_subset_from_ordinary_safetensors_files(workspace):
    shelf = Shelf(workspace, "values")
    values = {f"image{n}": np.full(200_000, n, np.float16) for n in range(5)}
    shelf.put(values)
    found = shelf.get(["image4", "image0", "other"])
    assert found == {name: values[name].tobytes() for name in ("image0", "image4")}
    assert shelf.missing(["other", "image1"]) == ["other"]
    [(key,)] = query(workspace, "SELECT key FROM shards")
    assert safetensors.numpy.load(workspace.store.read(key)).keys() == values.keys()


def test_a_damaged_shard_is_forgotten_so_that_it_is_rebuilt(workspace):
    shelf = Shelf(workspace, "values")
    shelf.put({"image": b"value"})
    [(key,)] = query(workspace, "SELECT key FROM shards")
    workspace.store.write(key, b"x")
    with pytest.raises(DamagedError):
        shelf.get(["image"])
    assert shelf.missing(["image"]) == ["image"]
    shelf.put({"image": b"value"})
    assert shelf.get(["image"]) == {"image": b"value"}


def test_a_database_refuses_another_store(embedded, tmp_path, monkeypatch):
    monkeypatch.setenv("PAINTER_STORAGE_URL", str(tmp_path / "elsewhere"))
    with pytest.raises(PainterError, match=f"Set PAINTER_STORAGE_URL to {embedded.store.url}"):
        open_workspace()


def test_a_new_bucket_is_created(s3):
    store = open_store("s3://not-yet-there/prefix")
    store.write("key", b"value")
    assert store.read("key") == b"value"


def test_wrong_keys_are_explained_and_not_retried(s3, monkeypatch):
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "wrong")
    with pytest.raises(PainterError, match="AWS_SECRET_ACCESS_KEY") as caught:
        open_store(s3.new_prefix()).write("key", b"value")
    assert not isinstance(caught.value, UnavailableError)


def test_an_unreachable_store_can_be_retried(s3, monkeypatch):
    monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{free_port()}")
    with pytest.raises(UnavailableError, match="AWS_ENDPOINT_URL"):
        open_store(s3.new_prefix()).read("key")


def test_an_unknown_scheme_does_not_become_a_folder():
    with pytest.raises(UsageError):
        open_store("gs://bucket")
