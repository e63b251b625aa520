"""Training on dates. The unrolling, the loss and the decoding are yours, passed in as `yours`."""

import copy
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor

from seq2seq.dates import DateTask, Pair, is_unambiguous
from seq2seq.interface import State
from seq2seq.model import Encode, EncoderDecoder, packed_encode
from seq2seq.tokens import BOS, EOS, pad

CURVE_EPOCHS = (2, 4, 6, 8, 12, 16, 20, 25)
EARLY_EPOCH = 6
BATCH, MAX_LEN = 128, 12
USES = ("teacher_forcing", "scheduled_sampling", "greedy_decode")


@dataclass
class DateModel:
    """A model with its task, so that it takes and gives text."""

    task: DateTask
    net: EncoderDecoder
    yours: Any
    prepare: Callable[[Tensor, Tensor], Tensor] | None = None
    # Exact match on the validation dates, by epoch, and the weights after EARLY_EPOCH.
    curve: dict[int, float] = field(default_factory=dict)
    early_weights: dict[str, Tensor] = field(default_factory=dict)

    def start(self, sources: Sequence[str]) -> State:
        rows, lengths = pad([self.task.source_vocabulary.encode(source) for source in sources])
        rows = self.prepare(rows, lengths) if self.prepare else rows
        device = self.net.output.weight.device
        return self.net.start(rows.to(device), lengths.to(device))

    def step(self, tokens: Tensor, state: State) -> tuple[Tensor, State]:
        """The log-probabilities come back on the CPU, where your functions make their tensors."""
        log_probs, state = self.net.step(tokens, state)
        return log_probs.cpu(), state

    def tokens(self, target: str) -> list[int]:
        return [*self.task.target_vocabulary.encode(target), EOS]

    def text(self, tokens: Sequence[int]) -> str:
        return "".join(self.task.target_vocabulary.decode(tokens))

    def loss(self, pairs: Sequence[Pair], epsilon: float = 1.0) -> Tensor:
        inputs, labels = self.yours.shift_targets(
            pad([[BOS, *self.tokens(t)] for _, t in pairs])[0]
        )
        state, coins = self.start([source for source, _ in pairs]), torch.rand(inputs.shape)
        log_probs = self.yours.scheduled_unroll(self.step, state, inputs, epsilon, coins)
        return self.yours.token_cross_entropy(log_probs, labels)

    @torch.no_grad()
    def translate(self, sources: Sequence[str]) -> list[str]:
        return list(
            map(self.text, self.yours.greedy_decode(self.step, self.start(sources), MAX_LEN))
        )

    def errors(self, pairs: Sequence[Pair]) -> list[tuple[str, str, str]]:
        """(source, right, said) for each one that greedy decoding gets wrong."""
        said = self.translate([source for source, _ in pairs])
        return [(*pair, own) for pair, own in zip(pairs, said, strict=True) if own != pair[1]]

    def exact_match(self, pairs: Sequence[Pair]) -> float:
        return 100 * (1 - len(self.errors(pairs)) / len(pairs))

    def early(self) -> "DateModel":
        """The same model as it was after EARLY_EPOCH."""
        net = copy.deepcopy(self.net)
        net.load_state_dict(self.early_weights)
        return DateModel(self.task, net, self.yours, self.prepare)


def unambiguous(pairs: Sequence[Pair]) -> list[Pair]:
    return [pair for pair in pairs if is_unambiguous(pair[0])]


def ambiguous(pairs: Sequence[Pair]) -> list[Pair]:
    return [pair for pair in pairs if not is_unambiguous(pair[0])]


def trained(
    lab: Any,
    task: DateTask,
    name: str = "teacher-forced",
    epsilon: Callable[[int, int], float] = lambda epoch, epochs: 1.0,
    encode: Encode = packed_encode,
    prepare: Callable[[Tensor, Tensor], Tensor] | None = None,
    uses: Sequence[str] = (),
) -> DateModel:
    """Train a model, or fetch it from the lab's cache. `uses` names any further exercises."""
    settings = lab.settings
    epochs, pairs = (EARLY_EPOCH, task.train[:BATCH]) if settings.quick else (25, task.train)
    schedule = [epsilon(epoch, epochs) for epoch in range(1, epochs + 1)]
    torch.manual_seed(settings.seed)
    net = EncoderDecoder(len(task.source_vocabulary), len(task.target_vocabulary), encode)
    model = DateModel(task, net.to(settings.device), lab.yours, prepare)

    def fit() -> dict[str, Any]:
        optimizer = torch.optim.Adam(net.parameters(), lr=1e-3)
        for epoch, chance in enumerate(schedule, 1):
            for rows in torch.randperm(len(pairs)).split(BATCH):
                loss = model.loss([pairs[row] for row in rows.tolist()], chance)
                optimizer.zero_grad()
                loss.backward()
                torch.nn.utils.clip_grad_norm_(net.parameters(), 5.0)
                optimizer.step()
                lab.progress(f"{name}: epoch {epoch}/{epochs}, loss {loss.item():.3f}")
            if epoch in CURVE_EPOCHS:
                model.curve[epoch] = model.exact_match(unambiguous(task.validation)[:400])
            if epoch == EARLY_EPOCH:
                model.early_weights = copy.deepcopy(net.state_dict())
        return {"weights": net.state_dict(), "curve": model.curve, "early": model.early_weights}

    saved = lab.cached(name, fit, [*USES, *uses], settings.seed, schedule, pairs)
    net.load_state_dict(saved["weights"])
    model.curve, model.early_weights = saved["curve"], saved["early"]
    return model
