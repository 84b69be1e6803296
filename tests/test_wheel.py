import zipfile

from conftest import ROOT, python


def test_the_wheel_generates_trains_and_exports_away_from_the_checkout(bars_file, tmp_path):
    python("-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path, cwd=ROOT)
    (wheel,) = tmp_path.glob("*.whl")
    assert wheel.stat().st_size < 60e6
    with zipfile.ZipFile(wheel) as archive:
        assert {n.split("/")[0] for n in archive.namelist() if "dist-info" not in n} == {"zoo"}
        archive.extractall(tmp_path / "site")

    def run(*arguments):
        return python(*arguments, cwd=tmp_path, env={"PYTHONPATH": str(tmp_path / "site")})

    assert str(tmp_path) in run("-c", "import zoo; print(zoo.__file__)").stdout
    run("-m", "zoo", "grid", "projection-mnist", "--out", "digits.png")
    words = ["--from", "cgan-mnist", "--size", 16, "--steps", 2]
    run("-m", "zoo", "train", "cgan", "--data", bars_file, "--out", "run", *words)
    run("-m", "zoo", "export", "run", "--format", "onnx", "--out", "export")
    assert (tmp_path / "digits.png").exists() and (tmp_path / "export" / "model.onnx").exists()
