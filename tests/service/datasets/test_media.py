"""Uploading a zip of media, finding the file that a cell names, and serving it."""

import io
import random
import unicodedata
import zipfile

import requests
from sqlalchemy import func, select

from perc.tables import limits
from service.datasets import media, media_upload
from service.models.media import MediaChunk
from service.web import answering


def build_zip(files, method=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", method) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return buffer.getvalue()


def create_project_with_cells(harness, *cells):
    return harness.api.create_project(
        [{"id": n, "photo": cell} for n, cell in enumerate(cells)], crowd="team"
    )


def get_media_url(harness, project, cell):
    return harness.url + media.resolve_media_links(harness.context, project.id, [cell])[cell]["url"]


def download_media(harness, project, cells):
    found = media.resolve_media_links(harness.context, project.id, cells)
    return {cell: requests.get(harness.url + link["url"]).text for cell, link in found.items()}


def count_chunks(harness):
    with harness.context.read() as session:
        return session.scalar(select(func.count()).select_from(MediaChunk))


def test_cells_resolve_to_files_across_path_spellings(harness):
    found = {
        "s1/1.png": "first",
        "s1/2.png": "in its folder",
        "s2\\1.png": "second",
        " ./café.jpg": "accent",
        "SHOUT.jpg": "any case",
        "aB.gif": "one",
        "Ab.gif": "other",
        "C:\\photos\\bare.webp": "packed from inside its folder",
    }
    missing = ["1.png", "ab.gif", "gone.mp3", "x/twin.png", "y/twin.png"]
    project = create_project_with_cells(harness, *found, *missing, "logo.svg", "plain text")
    files = {
        "top/": "",
        "top/s1/1.png": "first",
        "top\\s2\\1.png": "second",
        unicodedata.normalize("NFD", "top/café.jpg"): "accent",
        "top/shout.JPG": "any case",
        "top/aB.gif": "one",
        "top/Ab.gif": "other",
        "bare.webp": "packed from inside its folder",
        "twin.png": "either",
        "2.png": "a namesake",
        "top/s1/2.png": "in its folder",
        "__MACOSX/top/s1/._1.png": "attributes",
        "top/.DS_Store": "layout",
        "top/logo.svg": "<svg/>",
        "top/index.html": "<script/>",
        "top/empty.png": "",
    }
    assert project.upload("media", build_zip(files)) == {
        "stored": 10,
        "skipped": ["top/logo.svg", "top/index.html", "top/empty.png"],
        "skipped_count": 3,
        "missing": missing,
        "missing_count": 5,
    }
    assert download_media(harness, project, [*found, *missing, "logo.svg", "nul\0.png"]) == found
    assert download_media(harness, create_project_with_cells(harness, *found), found) == {}


def test_a_url_is_media_by_its_extension_and_is_not_fetched(sqlite_harness):
    host = f"{sqlite_harness.url}/marketplace/none"
    kinds = {f"{host}/a.JPG?w=2#top": "image", f"{host}/b.webm": "video", f"{host}/c.mp3": "audio"}
    others = [f"{host}/a.svg", f"{host}/page?of=a.png", "javascript:alert(1)//a.png", "ftp://127.0.0.1/a.png"]
    found = media.resolve_media_links(sqlite_harness.context, "any", [*kinds, *others])
    assert found == {url: {"kind": kind, "url": url} for url, kind in kinds.items()}


def test_a_link_serves_byte_ranges_until_it_expires_or_its_file_is_replaced(harness, monkeypatch):
    video = random.Random(0).randbytes(2 * media.CHUNK_BYTES + 100)
    project = create_project_with_cells(harness, "film.mp4")
    project.upload("media", build_zip({"film.mp4": video}))
    url = get_media_url(harness, project, "film.mp4")
    response = requests.get(url)
    assert (response.content, response.headers["Content-Type"]) == (video, "video/mp4")
    assert "max-age" in response.headers["Cache-Control"]
    assert response.headers["Content-Security-Policy"].startswith("sandbox")

    monkeypatch.setattr(answering, "MAX_OPEN_RANGE_BYTES", 300_000)
    end = len(video)
    spans = {"0-0": (0, 1), "262000-524300": (262_000, 524_301), "-9": (end - 9, end), "5-": (5, 300_005)}
    for byte_range, (start, stop) in (spans | {f"7-{10**30}": (7, end)}).items():
        partial = requests.get(url, headers={"Range": f"bytes={byte_range}"})
        assert (partial.status_code, partial.content) == (206, video[start:stop])
        assert partial.headers["Content-Range"] == f"bytes {start}-{stop - 1}/{end}"
    assert requests.get(url, headers={"Range": f"bytes={end}-"}).status_code == 416
    assert requests.get(url.replace("/media/", "/media/x")).status_code == 404

    harness.advance_clock(2 * media.SECONDS_PER_DAY)
    assert "expired" in requests.get(url).text
    url = get_media_url(harness, project, "film.mp4")
    project.upload("media", build_zip({"film.mp4": "recut"}))
    assert (requests.get(url).status_code, count_chunks(harness)) == (404, 1)

    url = get_media_url(harness, project, "film.mp4")
    assert requests.get(url).text == "recut"
    harness.api.call("DELETE", project.path)
    assert requests.get(url).status_code == 404
    harness.run_due_steps()
    assert count_chunks(harness) == 0


def patch_last_entry(data, offset, value):
    """Return the zip with `value` written at `offset` in the last entry of its central directory."""
    start = data.rindex(media_upload.ENTRY_SIGNATURE) + offset
    return data[:start] + value + data[start + len(value) :]


def test_a_bad_zip_is_refused_with_its_cause_and_stores_nothing(sqlite_harness, monkeypatch):
    monkeypatch.setattr(media_upload, "MAX_ENTRIES", 5)
    valid = build_zip({"a.png": "sound", "b.png": "intact"}, zipfile.ZIP_STORED)
    cases = [
        (b"id,photo", 422, "not a zip"),
        (valid[:-30], 422, "cut short"),
        (valid.replace(b"intact", b"broken"), 422, "'b.png' is damaged"),
        (valid.replace(b"b.png", b"\xe9.png"), 422, "not UTF-8"),
        (patch_last_entry(valid, 8, b"\x01"), 422, "password"),
        (patch_last_entry(valid, 24, (limits.MAX_UNPACKED_BYTES + 1).to_bytes(4, "little")), 413, "unpacked"),
        (build_zip({"a.png": "x"}, zipfile.ZIP_BZIP2), 422, "unusual method"),
        (build_zip({"a.svg": "<svg/>"}), 422, "no file of these types"),
        (build_zip({"x/a.png": "1", "x\\a.png": "2"}), 422, "twice"),
        (build_zip({f"{n}.png": "x" for n in range(6)}), 413, "5 entries"),
    ]
    project = create_project_with_cells(sqlite_harness, "a.png")
    for data, status, cause in cases:
        response = sqlite_harness.api.request(
            "POST", f"{project.path}/media", files={"file": ("m.zip", data)}
        )
        assert response.status_code == status, cause
        assert cause in response.json()["fields"]["file"]
    assert count_chunks(sqlite_harness) == 0
