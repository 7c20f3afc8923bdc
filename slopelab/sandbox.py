"""Runs a PyTorch model on copies of its state, so that the model itself is left exactly as it was."""

import copy
import random
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np
import torch


def map_tensors(value: Any, change: Callable[[torch.Tensor, str], torch.Tensor], code: str = "") -> Any:
    """Changes each tensor in nested tuples, lists and dicts. `change` also gets the code that leads to the tensor."""
    if isinstance(value, torch.Tensor):
        return change(value, code)
    if not isinstance(value, tuple | list | Mapping):
        return value
    items = list(value.items() if isinstance(value, Mapping) else enumerate(value))
    changed = {key: new for key, old in items if (new := map_tensors(old, change, f"{code}[{key!r}]")) is not old}
    if not changed:
        return value
    if isinstance(value, tuple):
        parts = [changed.get(key, old) for key, old in items]
        return type(value)(*parts) if hasattr(value, "_fields") else type(value)(parts)
    result: Any = copy.copy(value)
    for key, new in changed.items():
        result[key] = new
    return result


def float_tensors(value: Any) -> list[torch.Tensor]:
    found: list[torch.Tensor] = []

    def note(tensor: torch.Tensor, _code: str) -> torch.Tensor:
        found.extend([tensor] if tensor.is_floating_point() and tensor.numel() else [])
        return tensor

    map_tensors(value, note)
    return found


@contextmanager
def borrowed(model: torch.nn.Module) -> Iterator[None]:
    """Gives every module copies of its parameters and buffers, with gradients on. Afterwards it puts everything back.

    A forward pass can change a buffer, a parameter, a plain attribute or the random state, and none of that must last.
    """
    copies: dict[int, torch.Tensor] = {}

    def copied(tensor: torch.Tensor | None) -> torch.Tensor | None:
        if tensor is None:
            return None
        if id(tensor) not in copies:  # Tied weights stay tied.
            twin = tensor.detach().clone()
            is_parameter = isinstance(tensor, torch.nn.Parameter)
            copies[id(tensor)] = torch.nn.Parameter(twin, tensor.requires_grad) if is_parameter else twin
        return copies[id(tensor)]

    def restore(module: torch.nn.Module, attributes: dict[str, Any]) -> None:
        vars(module).clear()
        vars(module).update(attributes)

    device = next((each.device for each in model.parameters() if each.device.type != "cpu"), None)
    accelerators = {"devices": [device], "device_type": device.type} if device else {"devices": []}
    with ExitStack() as stack:
        stack.callback(random.setstate, random.getstate())
        stack.callback(np.random.set_state, np.random.get_state())  # noqa: NPY002
        for context in (torch.random.fork_rng(**accelerators), torch.inference_mode(False), torch.enable_grad()):
            stack.enter_context(context)
        for module in model.modules():
            own = vars(module)
            stack.callback(restore, module, dict(own))
            for kind in ("_parameters", "_buffers"):
                own[kind] = {name: copied(tensor) for name, tensor in own[kind].items()}
        yield
