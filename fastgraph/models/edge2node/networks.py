"""Three layers of GCN (Kipf and Welling, 2017) or GraphSAGE (Hamilton, Ying and Leskovec, 2017) in PyTorch.

All randomness comes from NumPy generators, so PyTorch's random state is never read or changed. Arithmetic is in
float64: the order of a sum varies with the batch, the thread count and the device, and in float32 that would change
the scores.
"""

import itertools
import math
from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np

from fastgraph.errors import InputError, import_optional
from fastgraph.models.edge2node.batches import DUMMY_INDEX, Edge2NodeBatch

if TYPE_CHECKING:
    import torch
else:
    torch = import_optional("torch", "pip install torch")

_WEIGHT_DECAY = 0.05
_WARM_UP_STEP_COUNT = 20


def check_device(device: str | int | torch.device) -> torch.device:
    """Return `device` as a `torch.device`, or raise an `InputError` unless it is available and supports float64."""
    try:
        torch_device = torch.device(device)
        torch.zeros(1, dtype=torch.float64, device=torch_device).item()
    except (AssertionError, ImportError, RuntimeError, TypeError) as error:
        reason = str(error).partition("\n")[0]
        raise InputError(f'PyTorch cannot use the device {device!r} ({reason}); use device="cpu"') from error
    return torch_device


class Edge2NodeNetwork(torch.nn.Module):
    """Three graph convolutions, and a linear layer that gives a dummy node's log-odds of class 1 against class 2.

    The input width and the number of relations are taken from `example_batch`.
    """

    def __init__(
        self, example_batch: Edge2NodeBatch, hidden_width: int, is_gcn: bool, rng: np.random.Generator
    ) -> None:
        super().__init__()
        self.is_gcn = is_gcn
        input_width = example_batch.local_inputs.shape[2]
        relation_count = example_batch.bag_indices.shape[2]
        # GraphSAGE concatenates a node's activations with the messages of each relation.
        concatenated_width = hidden_width * (relation_count if is_gcn else relation_count + 1)
        shapes = [
            (hidden_width, input_width),
            (hidden_width, concatenated_width),
            (hidden_width, concatenated_width),
            (1, hidden_width),
        ]
        self.weights = torch.nn.ParameterList(
            torch.from_numpy(rng.normal(0, fan_in**-0.5, (fan_out, fan_in))) for fan_out, fan_in in shapes
        )
        self.biases = torch.nn.ParameterList(torch.from_numpy(np.zeros(fan_out)) for fan_out, _ in shapes)

    def forward(self, batch: Edge2NodeBatch) -> torch.Tensor:
        device = self.weights[0].device

        def to_tensor(array: np.ndarray) -> torch.Tensor:
            return torch.from_numpy(array).to(device)

        # Layer 1, whose messages are already aggregated in the batch.
        local_activations = self._apply_linear(0, to_tensor(batch.local_inputs)).relu()
        neighbor_activations = self._apply_linear(0, to_tensor(batch.neighbor_inputs)).relu()

        # Layer 2, at the local nodes.
        bag_sums = torch.nn.functional.embedding_bag(
            to_tensor(batch.bag_members),
            neighbor_activations,
            to_tensor(batch.bag_offsets),
            mode="sum",
            per_sample_weights=to_tensor(batch.member_weights),
        )
        local_adjacency = to_tensor(batch.local_adjacency)
        local_messages = torch.einsum("birj,bjh->birh", local_adjacency, local_activations)
        neighbor_sums = torch.nn.functional.embedding(to_tensor(batch.bag_indices), bag_sums)
        messages = local_messages + to_tensor(batch.bag_scales)[..., None] * neighbor_sums
        local_activations = self._apply_convolution(1, local_activations, messages)

        # Layer 3, at the dummy nodes.
        dummy_activations = local_activations[:, DUMMY_INDEX]
        dummy_messages = local_adjacency[:, DUMMY_INDEX] @ local_activations
        dummy_activations = self._apply_convolution(2, dummy_activations, dummy_messages)
        return self._apply_linear(3, dummy_activations)[:, 0]

    @torch.no_grad()
    def predict_log_odds(self, batch: Edge2NodeBatch) -> np.ndarray:
        return self(batch).cpu().numpy()

    def _apply_linear(self, layer_index: int, inputs: torch.Tensor) -> torch.Tensor:
        return torch.nn.functional.linear(inputs, self.weights[layer_index], self.biases[layer_index])

    def _apply_convolution(self, layer_index: int, activations: torch.Tensor, messages: torch.Tensor) -> torch.Tensor:
        messages = messages.flatten(-2)
        inputs = messages if self.is_gcn else torch.cat([activations, messages], dim=-1)
        return self._apply_linear(layer_index, inputs).relu()


# The decorators make training work inside the caller's `inference_mode` or `no_grad` block.
@torch.inference_mode(False)
@torch.enable_grad()
def train_network(
    batches: Iterable[tuple[Edge2NodeBatch, np.ndarray]],
    step_count: int,
    hidden_width: int,
    is_gcn: bool,
    learning_rate: float,
    device: torch.device,
    rng: np.random.Generator,
) -> tuple[Edge2NodeNetwork, np.ndarray]:
    """Return a trained network and the loss at each step.

    `batches` must yield `step_count` batches, each with a mask of the pairs that are edges. `rng` initializes the
    weights. The learning rate rises linearly for `_WARM_UP_STEP_COUNT` steps, and then falls linearly to 0.
    """
    batches = iter(batches)
    first_batch, first_is_edge = next(batches)
    network = Edge2NodeNetwork(first_batch, hidden_width, is_gcn, rng).to(device)
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=_WEIGHT_DECAY)
    losses = np.empty(step_count)
    for step, (batch, is_edge) in enumerate(itertools.chain([(first_batch, first_is_edge)], batches)):
        warm_up_factor = (step + 1) / _WARM_UP_STEP_COUNT
        decay_factor = 1 - step / step_count
        optimizer.param_groups[0]["lr"] = learning_rate * min(warm_up_factor, decay_factor)
        y_true = torch.from_numpy(is_edge).to(device, torch.float64)
        loss = torch.nn.functional.binary_cross_entropy_with_logits(network(batch), y_true)
        losses[step] = loss.item()
        if not math.isfinite(losses[step]):
            raise InputError(f"training diverged at step {step}; use a learning_rate below {learning_rate}")
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
    return network.eval(), losses
