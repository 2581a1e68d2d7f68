import pytest
import torch

from figcls.learners.calibration import Platt, Temperature


def test_temperature_recovers_the_true_probabilities():
    generator = torch.Generator().manual_seed(0)
    logits = 2 * torch.randn(5000, 4, generator=generator)
    y = torch.multinomial(logits.softmax(1), 1, generator=generator)[:, 0]
    calibration = Temperature()
    calibration.fit(logits / 30, y)
    torch.testing.assert_close(calibration(logits / 30), logits.softmax(1), atol=0.03, rtol=0)


def test_ten_flawless_answers_do_not_justify_certainty():
    y = torch.arange(10) % 2
    calibration = Temperature()
    calibration.fit(torch.eye(2)[y], y)
    assert calibration(torch.eye(2))[0, 0] == pytest.approx(11 / 12, abs=1e-3)


def test_a_class_unknown_in_its_fold_does_not_wreck_the_fit():
    y = torch.arange(200) % 2
    scores = torch.cat([torch.eye(2)[y], torch.full((200, 1), -torch.inf)], 1)
    y[0] = 2
    calibration = Temperature()
    calibration.fit(scores, y)
    assert 0.97 < calibration(torch.tensor([[1.0, 0, 0]]))[0, 0] < 1


def test_platt_recovers_each_sigmoid():
    generator = torch.Generator().manual_seed(0)
    scores = torch.randn(8000, generator=generator)
    truth = (3 * scores - 1).sigmoid()
    X, sigmoids = torch.stack([-5 * scores, scores], 1), Platt()
    sigmoids.fit(X, torch.bernoulli(truth, generator=generator).long())
    torch.testing.assert_close(sigmoids(X), torch.stack([1 - truth, truth], 1), atol=0.03, rtol=0)


def test_balanced_sigmoids_ignore_how_common_a_class_is():
    y = (torch.arange(1000) % 10 == 0).long()
    for balance, expected in ((0, [0.9, 0.1]), (1, [0.5, 0.5])):
        sigmoids = Platt(balance)
        sigmoids.fit(torch.zeros(1000, 2), y)
        assert sigmoids(torch.zeros(1, 2))[0].tolist() == pytest.approx(expected, abs=0.01)
