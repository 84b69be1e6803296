import numpy as np
import pytest
from conftest import NAMES, bar_position, bars
from scipy import stats

import zoo


def test_the_losses_are_the_negative_lower_bound():
    vae, source = zoo.ConditionalVAE(3, (16, 16, 1), width=2, beta=2), np.random.RandomState(0)
    x, p = source.randint(0, 2, (5, 4, 4, 1)), source.uniform(0.05, 0.95, (5, 4, 4, 1))
    found = vae.reconstruction_loss(np.float32(2 * x - 1), np.float32(2 * p - 1))
    assert float(found) == pytest.approx(-stats.bernoulli(p).logpmf(x).sum() / 5, rel=1e-3)
    q, z = stats.norm(0.7, 0.4), np.linspace(-4, 4, 8001)
    kl = np.trapezoid(q.pdf(z) * (q.logpdf(z) - stats.norm.logpdf(z)), z)
    found = vae.kl_loss(*np.float32([0.7, np.log(0.16)])[:, None, None] * np.ones((5, 3), "f"))
    assert float(found) == pytest.approx(2 * 3 * kl, rel=1e-3)
    saturated = np.ones((1, 2, 2, 1), np.float32)
    assert np.isfinite(vae.reconstruction_loss(-saturated, saturated))


def test_a_run_encodes_what_the_label_does_not_say(bars_file, tmp_path):
    vae = zoo.train("cvae", bars_file, tmp_path, steps=400, settings={"width": 8, "beta": 1})
    images, labels = bars(60, seed=1)
    assert (bar_position(vae.redraw(images, labels, to="right")) == NAMES.index("right")).all()
    redrawn = vae.redraw(images, labels, to=labels)
    rows = [x.sum((2, 3), dtype=float).ravel() for x in (images, redrawn)]  # where the ink is
    assert np.corrcoef(rows)[0, 1] > 0.9
    assert np.corrcoef(rows[0], np.roll(rows[1], 16))[0, 1] < 0.7  # unlike the next image's
    with pytest.raises(zoo.InputError, match="Unknown setting 'augment'"):
        zoo.train("cvae", bars_file, tmp_path, settings={"augment": "color"})
    tuned = zoo.train("cvae", bars_file, tmp_path / "on", steps=1, from_model=tmp_path)
    assert np.abs(tuned.project(images, labels) - vae.project(images, labels)).mean() < 0.3


def test_the_preset_redraws_a_digit_in_its_own_style():
    vae, gan = zoo.load("cvae-mnist"), zoo.load("projection-mnist", "tflite")
    threes = gan.generate([3] * 100, seed=0)
    eights = vae.redraw(threes, 3, to=8)
    assert np.corrcoef(threes.mean((1, 2, 3)), eights.mean((1, 2, 3)))[0, 1] > 0.7  # thickness
    means = [gan.generate([digit] * 100, seed=1).mean(0) for digit in range(10)]
    assert np.abs(eights.mean(0) - means).mean((1, 2, 3)).argmin() == 8
