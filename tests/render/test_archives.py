import io
from zipfile import ZIP_DEFLATED, ZipFile

import pytest
from PIL import Image

from render.job import render_folder
from render.orientation import Orientation, advice
from render.settings import RenderSettings
from render.sources import find_cad_files, open_archives

WEDGE = (
    "mtllib a.mtl\nusemtl a\nv 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nvt 0 0\nf 1/1 2/1 3/1\nf 1/1 2/1 4/1\nf 2/1 3/1 4/1\n"
)


def zipped(files):
    with ZipFile(data := io.BytesIO(), "w", ZIP_DEFLATED) as archive:
        for name, contents in files.items():
            archive.writestr(name, contents)
    return data.getvalue()


@pytest.fixture
def cad(tmp_path):
    (tmp_path / "cad").mkdir()
    return tmp_path / "cad"


def test_a_download_is_rendered_as_it_came(cad, tmp_path):
    Image.new("RGB", (4, 4), "green").save(paint := io.BytesIO(), "PNG")
    inner = zipped({"car\\a.obj": WEDGE, "car\\a.mtl": "newmtl a\nmap_Kd C:/paint.png\n", "__MACOSX/._a.obj": ""})
    (cad / "car.ZIP").write_bytes(zipped({"source/model.zip": inner, "textures/paint.png": paint.getvalue()}))
    (cad / "cut.zip").write_bytes(inner[:100])
    (cad / "orientation.csv").write_text("model,up,front\ncar.zip,Y,X\n")
    before, settings = set(cad.rglob("*")), RenderSettings(180, (10,), (48, 48), colour=True)
    reports = [render_folder(cad, tmp_path / "renders", settings) for _ in range(2)]
    [shard] = reports[1].shards
    assert [report.views_rendered for report in reports] == [2, 0]
    assert (shard.header.cad, shard.header.findings["up"]) == ("car.ZIP/source/model.zip/car/a", "Y")
    assert next(shard.layers([0]))[0].sum(axis=(0, 1)).argmax() == 1
    assert list(reports[0].failures) == [cad / "cut.zip"]
    assert set(cad.rglob("*")) == before
    assert not list(tmp_path.rglob("*.obj"))
    assert advice(reports[0].sources[shard.header.cad], Orientation()).endswith(f" in {cad / 'orientation.csv'}")


def test_no_path_leads_out_of_the_scratch_folder(cad, tmp_path):
    (cad / "a.zip").write_bytes(zipped({"../../../up.obj": "", "..\\..\\..\\back.obj": "", f"{cad}/absolute.obj": ""}))
    files, _ = open_archives(find_cad_files(cad), tmp_path / "scratch")
    assert len(files) == 3
    assert set(tmp_path.rglob("*.obj")) == set(tmp_path.glob("scratch/0/a.zip/**/*.obj"))


def test_archives_past_the_limits_are_refused_and_the_rest_are_opened(cad, tmp_path, monkeypatch):
    monkeypatch.setattr("render.archives.MOST_BYTES", 5000)
    good = deep = zipped({"a.obj": " " * 3000})
    for _ in range(3):
        deep = zipped({"inner.zip": deep})
    for name, contents in {"good": good, "deep": deep, "large": zipped({"a.zip": good, "b.zip": good})}.items():
        (cad / f"{name}.zip").write_bytes(contents)
    files, failures = open_archives(find_cad_files(cad), tmp_path / "scratch")
    assert [file.name for file in files] == ["good.zip/a", "large.zip/a.zip/a"]
    refused = {path for path, cause in failures.items() if "holds over" in cause}
    assert refused == {cad / "deep.zip/inner.zip/inner.zip/inner.zip", cad / "large.zip/b.zip"}


def test_what_is_unpacked_already_or_holds_no_model_is_passed_over(cad, tmp_path, caplog):
    (cad / "a.obj").write_text(WEDGE)
    (cad / "a.zip").write_bytes(zipped({"a.obj": WEDGE, "b.obj": WEDGE}))
    (cad / "photos.zip").write_bytes(zipped({"a.jpg": ""}))
    files, failures = open_archives(find_cad_files(cad), tmp_path / "scratch")
    assert ([file.name for file in files], failures) == (["a", "a.zip/b"], {})
    assert "photos.zip, which holds no CAD file" in caplog.text
