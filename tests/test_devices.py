"""Replicas, workers, mixed precision and JAX. A process takes only one strategy."""

import json
import os
import platform
import socket
import subprocess
import sys

import keras
import numpy as np
import pytest
from conftest import NAMES, SMALL, THREADS, bar_position, bars, python

import zoo

MIRRORED = """
import sys
import tensorflow as tf
cpu, = tf.config.list_physical_devices("CPU")
tf.config.set_logical_device_configuration(cpu, [tf.config.LogicalDeviceConfiguration()] * 2)
import keras, numpy as np, zoo
from zoo.training import draws

folder, data = sys.argv[1:]
images, labels = (np.load(data)[name][:25] for name in ("images", "labels"))
strategy = tf.distribute.MirroredStrategy(["CPU:0", "CPU:1"])

def build(**settings):
    gan = zoo.ProjectionGAN(3, (16, 16, 1), width=4, augment="color,translation,cutout", **settings)
    sgd = keras.optimizers.SGD
    gan.compile(generator_optimizer=sgd(0.1), discriminator_optimizer=sgd(0.1))
    return gan

alone = build()
alone.augment_chance.assign(0.5)
with strategy.scope():
    shared, mixed = build(), build(dtype="mixed_float16")
shared.set_weights(alone.get_weights())
for name, gan in {"alone": alone, "shared": shared}.items():
    # The second batch, of 9, does not divide evenly.
    history = gan.fit(images, labels, batch_size=16, shuffle=False, verbose=0).history
    np.savez(f"{folder}/{name}.npz", *gan.get_weights(), **history)
noise = tf.function(lambda: strategy.run(lambda: draws.normal(0, 0, "noise", 4, 8)))()
np.save(f"{folder}/noise.npy", strategy.experimental_local_results(noise))
zoo.train(mixed, data, f"{folder}/run", steps=3).export(f"{folder}/export")
"""


def test_a_step_on_two_replicas_equals_one_on_the_whole_batch(bars_file, tmp_path):
    python("-c", MIRRORED, tmp_path, bars_file, env=THREADS)
    with np.load(tmp_path / "alone.npz") as alone, np.load(tmp_path / "shared.npz") as shared:
        for name in alone:
            np.testing.assert_allclose(shared[name], alone[name], atol=1e-4, err_msg=name)
    first, second = np.load(tmp_path / "noise.npy")
    assert not np.isin(first, second).any()
    assert zoo.load(tmp_path / "export").generate(["left"]).shape == (1, 16, 16, 1)


def train_on_two_workers(data, folder, steps):
    with socket.socket() as one, socket.socket() as other:
        for listener in (one, other):
            listener.bind(("127.0.0.1", 0))
        cluster = {"worker": [f"127.0.0.1:{s.getsockname()[1]}" for s in (one, other)]}
    workers = []
    for index in range(2):
        config = json.dumps({"cluster": cluster, "task": {"type": "worker", "index": index}})
        words = ["train", "projection", "--data", data, "--out", folder / f"run{index}", *SMALL]
        workers.append(
            subprocess.Popen(
                [sys.executable, "-m", "zoo", *map(str, words), "--steps", str(steps)],
                env=os.environ | THREADS | {"TF_CONFIG": config},
            )
        )
    try:
        assert [worker.wait(300) for worker in workers] == [0, 0]
    finally:
        for worker in workers:
            worker.kill()


def test_two_workers_train_and_resume_like_one(bars_file, tmp_path, command):
    train_on_two_workers(bars_file, tmp_path, steps=2)
    train_on_two_workers(bars_file, tmp_path, steps=4)
    assert not (tmp_path / "run1").exists()
    words = ["train", "projection", "--data", bars_file, "--out", tmp_path / "alone", *SMALL]
    assert command(*words, "--steps", 4)[0] == 0
    shared, alone = (zoo.load(tmp_path / run / "last.keras") for run in ("run0", "alone"))
    for one, other in zip(shared.get_weights(), alone.get_weights(), strict=True):
        np.testing.assert_allclose(one, other, atol=2e-4)


def test_mixed_precision_scales_its_losses_and_learns(tmp_path):
    keras.utils.set_random_seed(0)
    gan = zoo.ProjectionGAN(
        class_names=NAMES, image_shape=(16, 16, 1), width=4, dtype="mixed_float16"
    )
    gan.fit(*bars(1600), batch_size=16, epochs=3, verbose=0)
    assert gan.discriminator.get_layer("down_1").compute_dtype == "float16"
    assert bar_position(gan.generate(NAMES, seed=0)).tolist() == [0, 1, 2]

    scale = gan.optimizer.of.generator.dynamic_scale
    scale.assign(2.0**60)  # overflows: the update must be skipped, and the scale halved
    before = gan.generator.get_layer("dense").kernel.numpy()
    gan.train_on_batch(*bars(16))
    np.testing.assert_array_equal(gan.generator.get_layer("dense").kernel.numpy(), before)
    gan.save(tmp_path / "mixed.keras")
    assert (
        zoo.load(tmp_path / "mixed.keras").optimizer.of.generator.dynamic_scale.numpy() == 2.0**59
    )


ALONE = """
import numpy as np, zoo
from zoo.training.backend import backend
np.show_config = lambda mode: {"SIMD Extensions": {"not found": ["X86_V4"]}}
sizes = []
made = backend.never_alone(lambda x: sizes.append(len(x["a"])) or x["a"] + 1)({"a": np.ones(1)})
assert sizes == [2] and made.tolist() == [2]
one, two = (zoo.load("projection-mnist").generate(x, seed=0) for x in ([7], [7, 3]))
assert one.shape == (1, 28, 28, 1) and np.abs(one - two[:1].astype(int)).max() <= 1
"""


@pytest.mark.skipif(platform.machine() not in ("x86_64", "AMD64"), reason="needs oneDNN")
def test_onednn_gets_no_batch_of_one_on_avx2():
    python("-c", ALONE, env={"TF_ENABLE_ONEDNN_OPTS": "1"})


ON_JAX = """
import sys
import numpy as np, zoo
folder, data = sys.argv[1:]
settings = {"width": 4, "batch_size": 16}
for out, steps in [("broken", 3), ("broken", 6), ("whole", 6)]:
    model = zoo.train("acgan", data, f"{folder}/{out}", steps=steps, settings=settings)
assert "tensorflow" not in sys.modules
model.export(f"{folder}/export")
np.save(f"{folder}/pictures.npy", model.generate([0, 1, 2], seed=0))

gan = zoo.ConcatGAN(3, (16, 16, 1), width=4, dtype="mixed_float16")
gan.fit(np.load(data)["images"], np.load(data)["labels"], batch_size=60, epochs=2, verbose=0)
assert int(gan.step.numpy()) == 20 and 0 < int(gan.optimizer.of.generator.iterations.numpy()) <= 20
"""


def test_jax_trains_and_resumes_without_tensorflow_and_its_run_exports(bars_file, tmp_path):
    python("-c", ON_JAX, tmp_path, bars_file, env={"KERAS_BACKEND": "jax"})
    broken, whole = (zoo.load(tmp_path / run / "last.keras") for run in ("broken", "whole"))
    assert all(map(np.array_equal, broken.get_weights(), whole.get_weights(), strict=True))
    exported = zoo.load(tmp_path / "export").generate([0, 1, 2], seed=0)
    assert np.abs(exported - np.load(tmp_path / "pictures.npy").astype(int)).max() <= 1


FIRST_WEIGHTS = """
import jax, keras, numpy as np, zoo
compiled = []
jax.monitoring.register_event_duration_secs_listener(
    lambda event, seconds, fun_name="", **_: compiled.append(fun_name)
)
kernels = []
for seed in (0, 0, 1):
    keras.utils.set_random_seed(seed)
    gan = zoo.ProjectionGAN(3, (16, 16, 1))
    kernels.append(gan.generator.get_layer("dense").kernel.numpy())
assert np.array_equal(kernels[0], kernels[1]) and not np.array_equal(kernels[0], kernels[2])
assert abs(kernels[0].std() - 0.02) < 0.001
zoo.load("text-flowers")
assert not [name for name in compiled if "normal" in name or "uniform" in name], compiled
keras.layers.Dense(3).build((1, 5))  # one's own layers are left alone
assert "jit(_uniform)" in compiled
"""


def test_jax_compiles_nothing_to_draw_first_weights():
    python("-c", FIRST_WEIGHTS, env={"KERAS_BACKEND": "jax"})
