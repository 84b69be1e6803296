"""The entries as plain Keras models."""

import keras
import numpy as np
import pytest
import tensorflow as tf
from conftest import bars
from keras import layers

import zoo
from zoo.training.watch import all_finite, state_variables


def small(**settings):
    return zoo.ProjectionGAN(3, (16, 16, 1), width=4, **settings)


def own_generator(extra=lambda x: x):
    noise, label = keras.Input((8,)), keras.Input((1,), dtype="int32")
    x = layers.Concatenate()([noise, layers.Flatten()(layers.Embedding(3, 4)(label))])
    x = extra(layers.BatchNormalization()(layers.Dense(32)(x)))
    return keras.Model([noise, label], layers.Reshape((16, 16, 1))(layers.Dense(256, "tanh")(x)))


def own_discriminator():
    image, label = keras.Input((16, 16, 1)), keras.Input((), dtype="int32")
    x = layers.Concatenate()([layers.Flatten()(image), layers.Embedding(3, 4)(label)])
    x = layers.Dropout(0.3)(layers.BatchNormalization()(layers.Dense(16, "relu")(x)))
    return keras.Model([image, label], layers.Dense(1, kernel_initializer="zeros")(x))


@pytest.mark.parametrize(
    ("kind", "classes", "shape"),
    [
        ("ProjectionGAN", 1, (17, 45, 3)),
        ("ConcatGAN", 1000, (30, 16, 1)),
        ("ACGAN", 2, (320, 200, 1)),
    ],
)
def test_any_size_and_number_of_classes(kind, classes, shape, tmp_path):
    gan = getattr(zoo, kind)(classes, shape, width=2, augment="color,translation,cutout")
    gan.fit(np.zeros((5, *shape), np.uint8), np.full(5, classes - 1), batch_size=4, verbose=0)
    assert gan.generate([classes - 1]).shape == (1, *shape)
    assert gan.export(tmp_path)["files"]["tflite"]["gpu_delegate_refuses"] == []


def test_datasets_callbacks_and_history(tmp_path):
    gan = small()
    gan.compile(generator_optimizer=keras.optimizers.RMSprop(1e-4))
    steps = []
    callbacks = [
        keras.callbacks.ModelCheckpoint(tmp_path / "model.keras"),
        keras.callbacks.LambdaCallback(on_train_batch_end=lambda _, logs: steps.append(logs)),
    ]
    images, labels = bars(40)
    data = tf.data.Dataset.from_tensor_slices((images[..., 0], labels[:, None])).batch(16)
    history = gan.fit(data, callbacks=callbacks, verbose=0, shuffle=False).history
    assert history["d_loss"] == pytest.approx([np.mean([logs["d_loss"] for logs in steps])])
    saved = keras.models.load_model(tmp_path / "model.keras")
    assert (saved.record.steps, saved.record.images_seen) == (3, 40)
    assert isinstance(saved.optimizer.of.generator, keras.optimizers.RMSprop)
    np.testing.assert_array_equal(saved.generate([0, 1], seed=0), gan.generate([0, 1], seed=0))


def test_own_networks_train_resume_and_export(tmp_path):
    gan = zoo.ProjectionGAN(3, generator=own_generator(), discriminator=own_discriminator())
    assert (gan.noise_dim, gan.image_shape) == (8, (16, 16, 1))
    gan.fit(*bars(64), verbose=0)
    gan.save(tmp_path / "own.keras")
    loaded = zoo.load(tmp_path / "own.keras")
    for model in (gan, loaded):
        model.train_on_batch(*bars(16))  # with the same dropout
    for one, other in zip(gan.get_weights(), loaded.get_weights(), strict=True):
        np.testing.assert_allclose(one, other, atol=1e-6)
    refused = loaded.export(tmp_path)["files"]["tflite"]["gpu_delegate_refuses"]
    assert "GATHER from a constant table" in refused


def test_a_subclassed_generator(tmp_path):
    class Generator(keras.Model):
        def __init__(self, **kwargs):
            super().__init__(**kwargs)
            self.embed, self.dense = layers.Embedding(3, 8), layers.Dense(256, "tanh")

        def call(self, inputs):
            noise, label = inputs
            return keras.ops.reshape(self.dense(noise + self.embed(label)), (-1, 16, 16, 1))

    gan = zoo.ACGAN(3, generator=Generator(), noise_dim=8, width=4)
    before = gan.generate([0], seed=0)
    gan.fit(*bars(64), verbose=0)
    gan.export(tmp_path, "onnx")
    assert np.abs(zoo.load(tmp_path).generate([0], seed=0) - before.astype(int)).max() > 1


def test_the_average_follows_its_half_life():
    gan = small(ema=0.5)
    gan.compile()
    slow, fast = (net.get_layer("dense").kernel for net in (gan.ema_generator, gan.generator))
    wanted = slow.numpy()
    for step in range(1, 5):
        gan.train_on_batch(*bars(8))
        keep = 0.5 ** (1 / (0.5 * step))
        wanted = keep * wanted + (1 - keep) * fast.numpy()
    np.testing.assert_allclose(slow.numpy(), wanted, atol=1e-6)
    assert np.abs(slow.numpy() - fast.numpy()).max() > 1e-4


def test_the_average_has_its_own_batch_statistics_at_the_real_class_frequencies():
    gan, (images, _) = small(ema=1.0), bars(320)
    labels = (np.arange(320) % 10 == 0).astype(int)
    gan.fit(images, labels, epochs=3, verbose=0)
    net = gan.ema_generator
    net.get_layer("embedding").table.assign(np.arange(3)[:, None] * np.ones((3, 32)))
    gan.calibrate()
    probe = keras.Model(net.input, net.get_layer("flat_norm").input)
    noise = np.random.RandomState(1).randn(16000, 64)
    values = probe({"noise": noise, "label": np.tile(labels, 50)}).numpy()
    norm = net.get_layer("flat_norm")
    assert np.abs((norm.moving_mean.numpy() - values.mean(0)) / values.std(0)).max() < 0.08
    np.testing.assert_allclose(norm.moving_variance.numpy(), values.var(0), rtol=0.15)


@pytest.mark.parametrize("kind", ["ConcatGAN", "ACGAN", "ProjectionGAN"])
def test_fake_labels_follow_the_real_frequencies(kind):
    asked = []

    class Spy(getattr(zoo, kind)):
        def make_fakes(self, label):
            asked.extend(label.numpy())
            return super().make_fakes(label=label)

    gan, labels = Spy(4, (16, 16, 1), width=2), np.repeat([0, 1, 2], [1000, 50, 1])
    gan.compile(run_eagerly=True)
    gan.fit(bars(1051)[0], labels, batch_size=600, verbose=0)
    assert np.bincount(asked, minlength=4).tolist() == [1000, 50, 1, 0]


def test_augmentation_grows_only_while_the_discriminator_wins():
    gan, (images, labels) = small(augment="translation", learning_rate=0), bars(16)
    gan.compile()
    chances = [0.0]
    for _ in range(60):
        wins = gan.train_on_batch(images, labels, return_dict=True)["d_loss"] < 0.8 * 1.386
        chances.append(float(gan.augment_chance.numpy()))
        assert chances[-1] == pytest.approx(
            max(0, chances[-2] + (0.002 if wins else -0.002)), abs=1e-6
        )
    assert chances[1] == 0 and chances[-1] > 0.05
    many = np.float32(bars(200)[0])
    assert not np.array_equal(gan.augment(many, "real"), many)


def test_a_nan_stops_fit_and_keeps_the_last_good_state():
    class Unlucky(zoo.ProjectionGAN):
        def generator_loss(self, logits):
            return super().generator_loss(logits) * keras.ops.where(self.step == 5, np.nan, 1.0)

    gan = Unlucky(3, (16, 16, 1), width=4)
    with pytest.raises(zoo.TrainingDiverged, match="back at step 4"):
        gan.fit(*bars(64), batch_size=16, epochs=3, verbose=0)
    assert all_finite(variable.numpy() for variable in state_variables(gan))


def test_the_step_zero_check_catches_a_confident_discriminator():
    gan = small()
    gan.discriminator.get_layer("psi").bias.assign([5.0])
    with pytest.warns(UserWarning, match="about 1.386"):
        gan.fit(*bars(16), verbose=0)


IMAGES, LABELS = bars(8)


@pytest.mark.parametrize(
    ("x", "y", "message"),
    [
        (IMAGES / 255, LABELS, "uint8.*not float64"),
        (IMAGES[:, :8], LABELS, r"\(16, 16, 1\), not uint8 of shape \(8, 16, 1\)"),
        (IMAGES, LABELS - 1, "Label -1 is out of range"),
        (IMAGES, LABELS + 1, "Label 3 is out of range"),
        (IMAGES, np.eye(3)[LABELS], "integers from 0 to 2"),
        (IMAGES, LABELS[:5], "8 images and 5 conditions"),
        (IMAGES, None, "only images"),
        (tf.data.Dataset.from_tensors((IMAGES / 255, LABELS)), None, "uint8"),
        (tf.data.Dataset.from_tensors((IMAGES, LABELS - 1)), None, "out of range"),
    ],
)
def test_fit_refuses_bad_data_and_keeps_its_weights(x, y, message):
    gan = small()
    before = gan.generator.get_weights() + gan.discriminator.get_weights()
    with pytest.raises(zoo.InputError, match=message):
        gan.fit(x, y, verbose=0)
    after = gan.generator.get_weights() + gan.discriminator.get_weights()
    assert all(map(np.array_equal, before, after, strict=True))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"image_shape": (8, 8, 1)}, "from 16 to 320"),
        ({"image_shape": (32, 32, 2)}, "1 or 3 channels"),
        ({"num_classes": 0}, "from 1 to 10,000 classes"),
        ({"class_names": ["a", "a", "b"]}, "must differ"),
        ({"widht": 3}, "Unknown setting 'widht'.*width"),
        ({"loss": "wgan"}, "non_saturating, hinge"),
        ({"width": 2.5}, "an integer from 1 to 256"),
        ({"augment": "flip"}, "color, translation, cutout"),
    ],
)
def test_bad_settings_are_named(arguments, message):
    with pytest.raises(zoo.InputError, match=message):
        zoo.ProjectionGAN(**{"num_classes": 3} | arguments)


def test_one_optimizer_for_both_networks_is_refused():
    gan, adam = small(), keras.optimizers.Adam()
    with pytest.raises(zoo.InputError, match="cannot share"):
        gan.compile(generator_optimizer=adam, discriminator_optimizer=adam)
    with pytest.raises(zoo.InputError, match="cannot share"):
        gan.compile(adam)


def test_loading_runs_no_code_from_the_file(tmp_path):
    marker = tmp_path / "ran"

    layer = layers.Lambda(lambda x, path=str(marker): (open(path, "w").close(), x)[1])
    zoo.ProjectionGAN(3, generator=own_generator(layer), width=4).save(tmp_path / "code.keras")
    marker.unlink()
    with pytest.raises(zoo.InputError, match="holds code"):
        zoo.load(tmp_path / "code.keras")
    assert not marker.exists()
