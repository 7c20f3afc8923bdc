"""The engine and PyTorch, on the same weights and the same batches."""

import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose

from app.lessons.shared.recipes import block_recipe
from engine.activations import ACTIVATIONS
from engine.blocks import SKIPS, Design
from engine.classifier import Classifier
from engine.initializers import INITIALIZERS
from engine.network import Network
from engine.norms import NORMS
from engine.optimizers import momentum

torch = pytest.importorskip("torch", reason="PyTorch is not installed, so the engine is not compared with it")

WIDTH, CLASSES = 6, 3


def twin_of(model, hidden):
    """The same classifier, with hidden layers made by the PyTorch lines that the lesson prints."""
    exec(block_recipe(hidden), names := {"torch": torch})
    blocks, skip = [names["Block"](WIDTH) for _ in range(hidden.depth + 1)], hidden.design.skip.name
    first = blocks[0] if skip == "none" else blocks[0].linear
    blocks[-1].linear = torch.nn.Linear(WIDTH, CLASSES)
    last = [getattr(blocks[-1], "norm", torch.nn.Identity()), blocks[-1].g] if skip == "pre" else []
    twin = torch.nn.Sequential(first, *blocks[1:-1], *last, blocks[-1].linear).double()
    pairs = []
    for block, layer, norm in zip(blocks, model.layers, model.norms, strict=True):
        block.linear.weight.data, block.linear.bias.data = torch.tensor(layer.weights.T), torch.tensor(layer.bias)
        pairs += [(block.linear.weight, layer.weights.T), (block.linear.bias, layer.bias)]
        if norm:
            pairs += zip(block.norm.parameters(), norm.parameters, strict=True)
        if norm and norm.running is not None:
            pairs += zip((block.norm.running_mean, block.norm.running_var), norm.running, strict=True)
    return twin, pairs


@pytest.mark.parametrize(
    ("design", "activation"),
    [
        (Design(NORMS.get(norm), SKIPS[skip], 0.5), activation)
        for (skip, norm), activation in zip(
            itertools.product(SKIPS, [None, *NORMS]), itertools.cycle(ACTIVATIONS), strict=False
        )
    ],
    ids=lambda each: each if isinstance(each, str) else f"{each.skip.name}-{each.norm and each.norm.name}",
)
def test_ten_steps_of_training_match(design, activation):
    hidden = Network((WIDTH,) * 5, ACTIVATIONS[activation], INITIALIZERS["he_normal"], bias_std=0.1, design=design)
    rng, model = np.random.default_rng(0), Classifier(hidden, CLASSES, 0, np.float64)
    twin, pairs = twin_of(model, hidden)
    assert sum(each.numel() for each in twin.parameters()) == model.parameters.size
    theirs, state = torch.optim.SGD(twin.parameters(), lr=0.05, momentum=0.9), (np.zeros_like(model.parameters),)

    for step in range(1, 11):
        inputs, labels = rng.normal(size=(8, WIDTH)), rng.integers(CLASSES, size=8)
        theirs.zero_grad()
        logits = twin(torch.tensor(inputs))
        cost = torch.nn.functional.cross_entropy(logits, torch.tensor(labels))
        cost.backward()
        assert_allclose(model.batch_logits(inputs), logits.detach(), atol=1e-10)
        assert model.backpropagate(inputs, labels) == pytest.approx(cost.item(), abs=1e-10)
        assert_allclose(model.layer_gradients[0][0].T, pairs[0][0].grad, atol=1e-10)
        theirs.step()
        direction, state = momentum().step(model.gradient, state, step)
        model.parameters -= 0.05 * direction

    for tensor, array in pairs:
        assert_allclose(array, tensor.detach(), atol=1e-10)
    assert_allclose(model.logits(inputs), twin.eval()(torch.tensor(inputs)).detach(), atol=1e-10)
