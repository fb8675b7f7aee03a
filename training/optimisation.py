"""Fits one network to the examples, through the same forward functions that serve it."""

import numpy as np
import torch

from perc.auto.parameters import PARAMETERS
from perc.auto.scoring.network import Weights, embed_fields, read_pairs
from perc.model.arrays import expand_runs
from training.examples import Examples

FIELD_UNITS, EMBEDDING_UNITS, PAIR_UNITS, HIDDEN_UNITS = 48, 32, 96, 32
EPOCH_COUNT, BATCH_SIZE, LEARNING_RATE, WEIGHT_DECAY = 8, 1024, 0.006, 0.25
# In standard deviations of each input. A whole table is one example of its statistics, so they get most.
NOISE = {"value": 0.06, "pair": 0.12, "field": 0.25, "table": 0.5}


class Dataset:
    """All examples as arrays, cut to the inputs of one network."""

    def __init__(self, examples: list[Examples], *, is_second: bool) -> None:
        def join(name: str) -> np.ndarray:
            return np.concatenate([getattr(part, name) for part in examples])

        pair_width, field_width, table_width = (None,) * 3 if is_second else examples[0].first_widths
        self.inputs = {
            "value": join("values"),
            "pair": join("pairs")[:, :pair_width],
            "field": join("fields")[:, :field_width],
            "table": join("table")[:, :table_width],
        }
        field_starts = np.cumsum([0, *(len(part.fields) for part in examples[:-1])])
        self._field_index = join("field_index") + field_starts.repeat([len(part.values) for part in examples])
        self._table_index = np.arange(len(examples)).repeat([len(part.labels) for part in examples])
        self._field_counts = join("field_counts")
        self._value_starts = self._field_counts.cumsum() - self._field_counts
        self._labels, self._weights = join("labels"), join("weights")
        # The ensemble trains on a wider range than it serves, so that its edge is not extrapolated.
        self.pairs = np.flatnonzero(abs(join("first_log_odds")) * is_second < PARAMETERS.max_log_odds)
        self._weights /= self._weights[self.pairs].mean()
        self._noise = {}
        for name, array in self.inputs.items():
            sample = array[:: 1 + len(array) // 100_000].astype(np.float32)
            is_continuous = ((sample != 0) & (sample != 1)).any(axis=0)
            scale = torch.from_numpy(NOISE[name] * sample.std(axis=0) * is_continuous)
            self._noise[name] = scale * torch.randn(50_000, len(scale))  # drawing it afresh would dominate

    def compute_loss(self, weights: Weights, pairs: np.ndarray, rng: np.random.Generator) -> torch.Tensor:
        """Return the weighted cross-entropy of `weights` on a noisy copy of these `pairs`."""

        def gather(name: str, rows: np.ndarray) -> torch.Tensor:
            noise = self._noise[name][rng.integers(50_000 - len(rows)) :][: len(rows)]
            return torch.from_numpy(self.inputs[name][rows]).float() + noise

        owner, offset = expand_runs(self._field_counts[pairs])
        rows, table = self._value_starts[pairs][owner] + offset, gather("table", self._table_index[pairs])
        owner = torch.from_numpy(owner)
        field = gather("field", self._field_index[rows])
        embeddings = embed_fields(weights, gather("value", rows), field, table[owner])
        pooled = torch.zeros(len(pairs), EMBEDDING_UNITS).index_add(0, owner, embeddings)
        log_odds = read_pairs(weights, pooled, gather("pair", pairs), table)
        labels, importance = (torch.from_numpy(array[pairs]) for array in (self._labels, self._weights))
        return torch.nn.functional.binary_cross_entropy_with_logits(log_odds, labels, importance)


def fit_network(examples: list[Examples], *, is_second: bool, seed: int = 0) -> dict[str, np.ndarray]:
    torch.manual_seed(seed)
    dataset, rng = Dataset(examples, is_second=is_second), np.random.default_rng(seed)
    weights = _initialise_weights({name: array.shape[1] for name, array in dataset.inputs.items()})
    batch_count = len(dataset.pairs) // BATCH_SIZE + 1
    optimiser = torch.optim.AdamW(weights.values(), weight_decay=WEIGHT_DECAY, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, LEARNING_RATE, EPOCH_COUNT * batch_count, pct_start=0.1
    )
    for _ in range(EPOCH_COUNT):
        mean_loss = 0.0
        for batch in np.array_split(rng.permutation(dataset.pairs), batch_count):
            loss = dataset.compute_loss(weights, batch, rng)
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            schedule.step()
            mean_loss += loss.item() / batch_count
    print(f"{len(dataset.pairs):,} pairs, loss {mean_loss:.4f}", flush=True)
    return {name: tensor.detach().numpy() for name, tensor in weights.items()}


def _initialise_weights(widths: dict[str, int]) -> dict[str, torch.Tensor]:
    matrices = {
        "value": (widths["value"], FIELD_UNITS),
        "field": (widths["field"], FIELD_UNITS),
        "field_table": (widths["table"], FIELD_UNITS),
        "embedding": (FIELD_UNITS, EMBEDDING_UNITS),
        "pooled": (EMBEDDING_UNITS, PAIR_UNITS),
        "pair": (widths["pair"], PAIR_UNITS),
        "pair_table": (widths["table"], PAIR_UNITS),
        "hidden": (PAIR_UNITS, HIDDEN_UNITS),
        "output": (HIDDEN_UNITS,),
    }
    weights = {name: torch.randn(shape) * 0.8 / shape[0] ** 0.5 for name, shape in matrices.items()}
    for name in ("field", "embedding", "pair", "hidden", "output"):
        weights[f"{name}_bias"] = torch.zeros(matrices[name][1:])
    for name in ("field_table", "pair_table"):
        weights[name] *= 0.1
    return {name: tensor.requires_grad_() for name, tensor in weights.items()}
