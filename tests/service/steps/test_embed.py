"""Projects of photos."""

from sqlalchemy import func, select

from perc.images import DEFAULT_MODEL, ImageEmbedder
from service.models import ImageEmbedding
from service.resolution import engine_cache
from tests.support.harness import start_harness
from tests.support.images import draw_scene, requires_images_extra
from tests.tables.file_builders import build_zip

FILES = {f"{scene}-{view}.png": draw_scene(scene, view) for scene in range(3) for view in range(2)}


def create_photo_project(harness, files=FILES):
    records = [{"id": name, "photo": name} for name in [*FILES, "https://example.com/a.png"]]
    project = harness.api.create_project(records, crowd="team")
    project.upload("media", build_zip(files), "photos.zip")
    project.post("start")
    return project


@requires_images_extra
def test_images_are_embedded_once_before_any_question(database_url, tmp_path, monkeypatch):
    with start_harness(database_url, tmp_path, image_model=DEFAULT_MODEL) as harness:
        project = create_photo_project(harness, FILES | {"corrupt.png": b"text", "video.mp4": b"video"})
        harness.run_due_steps(without=["embed"])
        assert (project.get()["photos"]["is_pending"], project.list_items("questions")) == (True, [])

        harness.run_due_steps()
        expected = {"total": 7, "embedded": 6, "failed": 1, "is_pending": False, "message": None}
        assert project.get()["photos"] == expected
        engine = engine_cache.acquire_engine(harness.context, harness.context.get_project(project.id))
        vectors = engine.resolver.inputs.embeddings["photo"]
        assert (vectors[0] @ vectors[1:].T).argmax() == 0
        assert not vectors[6].any()

        # Replacing a file by known content runs no model, and deletes the old content's vector.
        monkeypatch.delattr(ImageEmbedder, "embed")
        project.upload("media", build_zip({"0-0.png": FILES["0-1.png"]}), "photos.zip")
        harness.run_due_steps()
        assert project.get()["photos"] == expected
        with harness.context.read() as session:
            assert session.scalar(select(func.count(ImageEmbedding.vector))) == 5

        harness.api.call("DELETE", f"{project.path}/records/2-0.png")
        with harness.context.read() as session:
            assert session.scalar(select(func.count(ImageEmbedding.vector))) == 4

        project.patch(columns={"photo": "ignore"})
        engine = engine_cache.acquire_engine(harness.context, harness.context.get_project(project.id))
        assert not engine.resolver.inputs.embeddings


def test_without_the_extra_the_project_says_what_it_would_save(tmp_path, monkeypatch):
    monkeypatch.setattr("perc.images.is_extra_installed", lambda: False)
    with start_harness(f"sqlite:///{tmp_path}/perc.db", tmp_path, image_model=DEFAULT_MODEL) as harness:
        project = create_photo_project(harness)
        harness.run_due_steps()
        assert "images extra is not installed" in project.get()["photos"]["message"]
        assert project.list_items("questions")


@requires_images_extra
def test_a_model_that_cannot_be_loaded_pauses_the_project(tmp_path):
    (tmp_path / "empty").mkdir()
    with start_harness(f"sqlite:///{tmp_path}/perc.db", tmp_path, image_model=f"{tmp_path}/empty") as harness:
        project = create_photo_project(harness)
        assert "cannot load the image model" in harness.run_until_state(project, "paused")["reason"]
        assert project.list_items("questions") == []
