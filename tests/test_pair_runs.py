"""Whole runs on pairs: recipes, channels, resuming, and what happens with no network."""

import json
import shutil

import numpy as np
import pytest
from conftest import PLAIN, bars, column_maps, contents, sketches

import zoo
from zoo.loading import stored_record
from zoo.runs import loop
from zoo.runs.journal import Journal

SETTINGS = PLAIN | {"batch_size": 4}


def pairs_file(folder, inputs=1, targets=1):
    """With no channels, the inputs are label maps."""
    images, labels = bars(20)
    given = sketches(labels).repeat(inputs, 3) if inputs else column_maps(labels)
    np.savez(folder / "pairs.npz", images=images.repeat(targets, 3), conditions=given)
    return folder / "pairs.npz"


@pytest.mark.parametrize(
    ("entry", "inputs", "targets"), [("pix2pix", 1, 3), ("pix2pix", 3, 1), ("spade", 0, 3)]
)
def test_offline_a_recipe_trains_scores_and_exports(
    entry, inputs, targets, offline, capfd, tmp_path, recipe
):
    data, out = pairs_file(tmp_path, inputs, targets), tmp_path / "run"
    recipe(entry, "--data", data, "--out", out, "--steps", 2, "--set", "width=2")
    said = capfd.readouterr().err
    assert "Training goes on without" in said and "the scores are L1 and SSIM" in said
    exported = zoo.load(out / "export")
    assert exported.card["data"].keys() == {"name", "fingerprint"}
    assert exported.generate(np.load(data)["conditions"][:2]).shape == (2, 16, 16, targets)
    report, own = zoo.evaluate(exported, data), json.loads((out / "report.json").read_bytes())
    assert report["l1"] == pytest.approx(own["l1"], abs=0.1)
    assert "2 held-out pairs" in report["protocol"] and not any("kid" in key for key in report)


def test_a_run_on_imagenet_features_resumes_exactly(online, tmp_path, request, monkeypatch):
    data = pairs_file(tmp_path, 0)
    settings = SETTINGS | {"critic": 1, "perceptual": 4}
    save = Journal.save

    def save_and_copy(journal, quickly):
        """The copy is what a kill after the second step would leave."""
        save(journal, quickly)
        if journal.saved_step == 2 and not (tmp_path / "broken").exists():
            shutil.copytree(tmp_path / "whole", tmp_path / "broken")

    monkeypatch.setattr(Journal, "save", save_and_copy)
    monkeypatch.setattr(loop, "SAVE_SECONDS", 0)
    zoo.train("spade", data, tmp_path / "whole", steps=4, settings=settings)
    assert stored_record(tmp_path / "broken" / "last.keras").steps == 2
    zoo.train("spade", data, tmp_path / "broken", steps=4, settings=settings)
    broken, whole = (zoo.load(tmp_path / run / "last.keras") for run in ("broken", "whole"))
    assert all(map(np.array_equal, broken.get_weights(), whole.get_weights(), strict=True))
    last = json.loads((tmp_path / "whole" / "log.jsonl").read_text().splitlines()[-1])
    names = ["d_critic_loss", "perceptual_loss", "matching_loss", "kid_resnet18_100"]
    assert all(last[name] > 0 for name in names)

    request.getfixturevalue("offline")
    before = contents(tmp_path / "whole")
    with pytest.raises(zoo.InputError, match="training needs it"):
        zoo.train("spade", data, tmp_path / "whole", steps=6)
    assert contents(tmp_path / "whole") == before


def test_fine_tuning_to_other_classes_keeps_what_was_learned(tmp_path):
    from zoo.runs.fine_tuning import inherit

    parent = zoo.SPADE(image_shape=(16, 16, 3), class_names=["sky", "wall", "door"], **PLAIN)
    child = zoo.SPADE(image_shape=(16, 16, 3), class_names=["door", "new", "tree", "sky"], **PLAIN)
    inherit(child, parent)
    doors = column_maps([0, 1])
    old, new = parent.generate(2 * doors, seed=0), child.generate(3 - 3 * doors, seed=0)
    assert old.std() > 1 and np.abs(old - new.astype(int)).max() <= 1
    inherit(unnamed := zoo.SPADE(3, (16, 16, 3), **PLAIN), parent)
    np.testing.assert_array_equal(unnamed.generate(2 * doors, seed=0), old)


def test_every_batch_for_calibration_spans_sorted_pairs():
    gan = zoo.Pix2Pix((160, 160, 1), source_channels=1, **PLAIN)
    dark_then_bright = np.repeat(np.uint8([0, 255]), 16)[:, None, None, None]
    gan.condition = gan.condition.with_samples(np.tile(dark_then_bright, (1, 160, 160, 1)))
    batches = [inputs["source"] for inputs in gan.typical_inputs()]
    assert len(batches) == 8 and all(x.min() == -1 and x.max() == 1 for x in batches)
