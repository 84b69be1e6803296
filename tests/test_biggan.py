"""What BigGAN does beyond the contract."""

import math

import keras
import numpy as np
import pytest
from conftest import bars
from scipy import stats

import zoo
from zoo.data import load_data
from zoo.runs.folder import RunFolder
from zoo.runs.session import Session
from zoo.sampling import truncated

SLIM = {"critic": 0, "width": 4, "discriminator_width": 8}


def test_the_papers_networks_for_cifar_10():
    gan = zoo.BigGAN(10, (32, 32, 3), paper=True)
    conv, skip, norm = 9 * 256 * 256 + 256, 256 * 256 + 256, 2 * (128 + 32 + 1) * 256
    generator = 10 * 128 + 33 * 4096 + 3 * (2 * conv + skip + 2 * norm) + 512 + 9 * 256 * 3 + 3
    discriminator = (9 * 3 + 1 + 3 + 1) * 256 + 7 * conv + skip + 257 + 10 * 256
    counts = [
        sum(math.prod(weight.shape) for weight in network.trainable_weights)
        for network in (gan.generator, gan.discriminator)
    ]
    assert counts == [generator, discriminator]


def test_the_papers_settings_outrank_those_for_scarce_data(tmp_path):
    np.savez(tmp_path / "a.npz", **dict(zip(("images", "labels"), bars(30), strict=True)))
    asked = {"paper": True, "width": 4, "discriminator_width": 4}
    session = Session("biggan", load_data(tmp_path / "a.npz"), RunFolder(tmp_path), asked, None)
    settings = session.plan.settings
    assert [settings[x] for x in ("noise_dim", "learning_rate", "batch_size")] == [128, 5e-5, 16]


@pytest.mark.parametrize("paper", [False, True])
def test_attention_and_odd_sizes_reach_a_phone(paper, tmp_path):
    gan = zoo.BigGAN(3, (30, 21, 3), attention=True, paper=paper, **SLIM)
    plain = gan.generate([0, 2], seed=0)
    gan.ema_generator.get_layer("g_attention_gate").gain.assign([2.0])
    assert plain.shape == (2, 30, 21, 3) and (gan.generate([0, 2], seed=0) != plain).any()
    assert gan.export(tmp_path)["files"]["tflite"]["gpu_delegate_refuses"] == []


def test_the_critic_sees_the_class(online):
    keras.utils.set_random_seed(0)
    gan = zoo.BigGAN(3, (16, 16, 1), **SLIM | {"critic": 1})
    real = gan.read_batch(bars(2))[0]
    assert real.features[0].shape[1:3] == (16, 16)  # of the images, enlarged to 64
    one, other = (gan.fooling_terms(real, keras.ops.one_hot([[y]] * 2, 3)) for y in (0, 1))
    assert abs(one["g_critic_loss"] - other["g_critic_loss"]) > 1e-3


@pytest.mark.parametrize("bound", [0.04, 0.5, 2, 50])
def test_truncation_keeps_each_numbers_quantile(bound):
    noise = np.random.RandomState(0).randn(1000)
    wanted = stats.truncnorm(-bound, bound).ppf(stats.norm.cdf(noise))
    np.testing.assert_allclose(truncated(noise, bound), wanted, atol=1e-4)


def test_truncation_trades_variety_in_any_runtime(command, tmp_path):
    model = zoo.load("projection-mnist", "tflite")
    spreads = [model.generate([7] * 50, 0, truncation=t).std(0).mean() for t in (0, 0.5, None)]
    assert 0 == spreads[0] < spreads[1] < 0.7 * spreads[2]
    words = ["projection-mnist", 7, "--out", tmp_path / "a.npz", "--truncation"]
    assert command("generate", *words, 0.5)[0] == 0
    wanted = model.generate([7], seed=0, truncation=0.5)
    np.testing.assert_array_equal(np.load(tmp_path / "a.npz")["images"], wanted)
    assert "from 0 up" in command("generate", *words, -1)[2]
    with pytest.raises(zoo.InputError, match="takes no truncate"):
        model.generate([7], truncate=0.5)
