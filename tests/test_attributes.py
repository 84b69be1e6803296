import json

import numpy as np
import pytest
from conftest import bars
from PIL import Image

import zoo
from zoo.conditions.attributes import AttributeCondition
from zoo.data import load_data
from zoo.data.attribute_cells import column_values
from zoo.evaluation.scorer import describe

SPECS = {"Bold": bool, "slant": (-2, 6), "ink_colour": ["red", "green", "blue"]}
CONDITION = AttributeCondition.of(SPECS)


def test_a_request_becomes_the_vector_that_the_card_describes():
    asked = [{"bold": True, "SLANT": 4, "ink colour": "Blue"}, {}, "bold=no,slant=-1,5"]
    wanted = [[1, 0.5, 0, 0, 1], [-1, 0, 1, 0, 0], [-1, -0.875, 1, 0, 0]]
    np.testing.assert_array_equal(CONDITION.encode(asked)["label"], wanted)
    assert AttributeCondition.from_card(json.loads(json.dumps(CONDITION.card()))) == CONDITION
    edited = CONDITION.changed(CONDITION.encode(asked[0]), {"slant": -2})
    assert edited["label"].tolist() == [[1, -1, 0, 0, 1]]
    words = ["bold=yes", "slant=1", "bold=no,slant=2"]
    assert [list(one.values()) for one in CONDITION.parse(words)] == [["yes", "1"], ["no", "2"]]


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({"bald": True}, "Unknown attribute 'bald'. Choose from: Bold, slant"),
        ({"slant": 6.01}, "from -2 to 6"),
        ({"slant": float("nan")}, "from -2 to 6"),
        ({"slant": None}, "from -2 to 6"),
        ({"bold": 0.5}, "yes or no"),
        ({"ink_colour": "pink"}, "one of red, green, blue"),
        ({"bold": 1, "BOLD": 0}, "twice"),
        (7, "by name"),
    ],
)
def test_bad_requests_are_named(asked, message):
    with pytest.raises(zoo.InputError, match=message):
        CONDITION.encode([asked])


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["Yes", "FALSE", "", "1", "-1"], [True, False, None, True, False]),
        (["0,25", "1,250", "−3", "1e2"], [0.25, 1.25, -3, 100]),
        (["1,250", "0.5", "25%"], [1250, 0.5, 0.25]),
        (["1.250,5", "2.000", "1 000"], [1250.5, 2000, 1000]),
        (["red", "7", "blue"], ["red", "7", "blue"]),
        (["1,250", "2,500"], "row 0: .* decimal mark"),
        (["N", "N", "S"], ["N", "N", "S"]),
        (["01.03.2021"], ["01.03.2021"]),
        (["1", "2", "tree"], "row 2: .*'tree' is not a number"),
        (["yes", "no", "2"], "row 2: .* not yes or no"),
    ],
)
def test_cells_as_people_type_them(cells, values):
    if isinstance(values, str):
        with pytest.raises(zoo.InputError, match=values):
            column_values("row {}".format, "x", cells, None)
    else:
        assert column_values("row {}".format, "x", cells, None) == values


def folder_with(root, name, text, images="."):
    (root / images).mkdir(exist_ok=True)
    for i, image in enumerate(bars(3)[0]):
        Image.fromarray(image[..., 0]).save(root / images / f"{i}.png")
    (root / name).write_text(text, encoding="utf-8")
    return root


def read(data, **settings):
    return load_data(data, condition=zoo.registry.kinds_for("cgan", settings), settings=settings)


LINES = '{"file_name": "0.png", "bold": true, "size": 0.5}\n{"file_name": "1.png", "Bold": false'
TABLES = {
    "metadata.csv": "Sizes\nid;File Name;bold;size;note\n1;0.png;Yes;0,5;x\n\n2;1.png;no;2;\n"
    "3;2.png;no;;y\n",
    "metadata.jsonl": LINES + ', "size": 2}\n',
    "list_attr_celeba.txt": "2\nbold size \n0.png  1 0.5\n1.png -1  2\n",
    "list_attr_celeba.csv": "image_id,bold,size\n0.png,1,0.5\n1.png,-1,2\n",
}


@pytest.mark.parametrize("name", TABLES)
def test_each_table_gives_the_same_rows(tmp_path, name):
    data = read(folder_with(tmp_path, name, TABLES[name], "img" if "celeba" in name else "."))
    assert [one.kind for one in data.condition.attributes] == ["yes_no", "number"]
    assert data.rows.tolist() == [[1, 0.5], [0, 2]]
    np.testing.assert_array_equal(data.images(np.arange(2)), bars(2)[0])


def test_only_chosen_columns_show_how_to_read_anothers_numbers(tmp_path):
    folder = folder_with(tmp_path, "metadata.csv", "file_name;a;b\n0.png;0,5;1.250\n1.png;1;30\n")
    with pytest.raises(zoo.InputError, match="line 2: in the column b, 1.250 may have"):
        read(folder)
    assert read(folder, attributes="b").rows.tolist() == [[1.25], [30]]


def test_a_number_is_never_taken_for_a_choices_position():
    condition = AttributeCondition.of({"size": ["1", "2", "3"], "price": (0, 2000)})
    assert condition.training_rows([{"size": 2, "price": "0,125"}]).tolist() == [[1, 0.125]]
    for wrong in ({"size": 0}, {"price": "1,250"}):
        with pytest.raises(zoo.InputError, match="must be"):
            condition.encode(wrong)


def test_fine_tuning_keeps_the_attributes_order(tmp_path, offline):
    specs = {"b": bool, "a": bool}
    zoo.ConcatGAN(image_shape=(16, 16, 1), attributes=specs, width=2).save(tmp_path / "x.keras")
    (folder := tmp_path / "data").mkdir()
    folder_with(folder, "metadata.csv", "file_name,label,a,b\n0.png,x,1,0\n1.png,y,0,1\n")
    tuned = zoo.train("cgan", folder, tmp_path / "run", steps=1, from_model=tmp_path / "x.keras")
    assert tuned.condition.names == ["b", "a"]


def test_a_label_is_the_condition_unless_attributes_are_named(tmp_path):
    text = "file_name,label,size,same\n0.png,cat,1,4\n1.png,dog,2,4\n2.png,Dog,3,4\n"
    folder = folder_with(tmp_path, "metadata.csv", text)
    assert read(folder).condition.kind == "class"
    assert read(folder, attributes="all").condition.names == ["label", "size"]
    assert read(folder, attributes=["size", "label"]).rows.tolist() == [[1, 0], [2, 1], [3, 1]]
    for wanted, message in {"sise": "Choose from: label, size", "same": "the same same"}.items():
        with pytest.raises(zoo.InputError, match=message):
            read(folder, attributes=wanted)


def test_a_tfds_set_with_celebas_features(tmp_path, monkeypatch):
    import tensorflow_datasets as tfds

    class Faces(tfds.core.GeneratorBasedBuilder):
        VERSION = "1.0.0"

        def _info(self):
            groups = {"attributes": {"Bald": np.bool_, "Young": np.bool_}, "marks": {"x": np.int64}}
            features = {"image": tfds.features.Image(shape=(16, 16, 1)), **groups}
            return tfds.core.DatasetInfo(
                builder=self, features=tfds.features.FeaturesDict(features)
            )

        def _split_generators(self, manager):
            return {"train": self._generate_examples()}

        def _generate_examples(self):
            for i, (image, label) in enumerate(zip(*bars(9), strict=True)):
                flags = {"Bald": label == 0, "Young": label == 2}
                yield i, {"image": image, "attributes": flags, "marks": {"x": i}}

    monkeypatch.setenv("TFDS_DATA_DIR", str(tmp_path))
    data = read("tfds:faces")
    assert data.condition.names == ["Bald", "Young"]
    ink = data.images(np.arange(9)).any(1)[:, [1, 11], 0]
    np.testing.assert_array_equal(data.rows, ink)
    assert sorted(read("tfds:faces", attributes="x").rows.ravel()) == list(range(9))


def test_fit_checks_its_rows_and_calibrates_on_real_ones():
    import tensorflow as tf

    gan, images = zoo.ConcatGAN(image_shape=(16, 16, 1), attributes=SPECS, width=2), bars(4)[0]
    with pytest.raises(zoo.InputError, match="Image 0 has no ink_colour"):
        gan.fit(images, {"bold": [0, 1, 0, 1], "slant": [0, 1, 2, 3]})
    rows = np.float32([[-1, 6, 2], [1, -2, 0]] * 2)
    gan.fit(tf.data.Dataset.from_tensors((images, rows)), verbose=0)
    typical = np.concatenate([batch["label"] for batch in gan.typical_inputs()])
    assert np.unique(typical, axis=0).tolist() == [[-1, 1, 0, 0, 1], [1, -1, 1, 0, 0]]
    with pytest.raises(zoo.InputError, match="slant is a number from -2 to 6"):
        gan.fit(tf.data.Dataset.from_tensors((images, rows * 2)), verbose=0)
    with pytest.raises(zoo.InputError, match="no attributes"):
        zoo.ACGAN(attributes=SPECS)


def test_a_run_moves_one_attribute_and_leaves_the_other(command, tmp_path, offline):
    images, labels = bars(1200)
    images, left = images[labels < 2], labels[labels < 2] == 0
    rows = np.stack([np.where(left, 1, -1), images.max((1, 2, 3))], axis=1)
    np.savez(data := tmp_path / "a.npz", images=images, attributes=rows, attribute_names=["l", "v"])
    settings = {"width": 8, "augment": "none", "mismatched": True}
    zoo.train("cgan", data, run := tmp_path / "run", steps=1000, settings=settings)

    words = ["l=yes", "v=150", "l=yes,v=250", "l=no,v=250", "--count", 30]
    assert command("generate", run, *words, "--out", tmp_path / "b.npz")[0] == 0
    made = np.load(tmp_path / "b.npz")["images"].reshape(3, 30, 16, 16)[:, :, 7:10].mean((1, 2))
    on_left, in_middle = made[:, 1:5].mean(1), made[:, 6:10].mean(1)
    assert on_left == pytest.approx([150, 250, 0], abs=25)
    assert in_middle == pytest.approx([0, 0, 250], abs=25)
    report = zoo.evaluate(zoo.load(run), data)
    assert [row["match"] > 0.6 for row in report["attributes"]] == [True, True]
    assert "for v" in describe(report)
    assert "finished" in command("train", "cgan", "--data", data, "--steps", 9, "--out", run)[2]
