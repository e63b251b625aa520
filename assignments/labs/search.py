# %% [markdown]
# # Lab: searching for the output
#
# Your `beam_search` goes to work, first on a table and then on the trained date model. At the end,
# your `mask_and_renormalize` keeps the decoder to real dates.

# %%
import sys

sys.path[:0] = [".", ".."]
from selfcheck import open_lab

lab = open_lab("search", quick=False, device="cpu", seed=6050)
yours = lab.yours

# %%
import datetime
import math

import matplotlib.pyplot as plt
import torch
from torch import Tensor

from seq2seq import BOS, EOS, State, Step, garden_path
from seq2seq.dates import date_task
from seq2seq.table import GARDEN_PATH_SYMBOLS
from seq2seq.training import MAX_LEN, ambiguous, trained, unambiguous

# %% [markdown]
# ## The garden path, as a tree
#
# A beam that is wide enough lists every output. Each node shows its whole prefix's probability.

# %%
decoder = garden_path()
chances = {(): 1.0}
for rounds in (1, 2, 3):
    everything = yours.beam_search(decoder, decoder.start(), 99, rounds)
    chances |= {tuple(tokens): math.exp(logp) for tokens, logp in everything}
leaves = sorted(prefix for prefix in chances if len(prefix) == 3)
heights = {}
for prefix in chances:
    below = [row for row, leaf in enumerate(leaves) if leaf[: len(prefix)] == prefix]
    heights[prefix] = -sum(below) / len(below)

figure, axes = plt.subplots(figsize=(7, 4))
for prefix, chance in chances.items():
    label = f"{GARDEN_PATH_SYMBOLS[prefix[-1] if prefix else BOS]} {chance:.3g}"
    box = {"boxstyle": "round", "facecolor": "white", "edgecolor": "gray"}
    axes.text(len(prefix), heights[prefix], label, ha="center", va="center", bbox=box)
    if prefix:
        axes.plot([len(prefix) - 1, len(prefix)], [heights[prefix[:-1]], heights[prefix]], "silver")
for k in (1, 2):
    best, logp = yours.beam_search(decoder, decoder.start(), k, 3)[0]
    path = [heights[tuple(best[:length])] for length in range(4)]
    axes.plot(path, linewidth=3, label=f"width {k}: {math.exp(logp):.3f}")
axes.legend(loc="upper left")
axes.axis("off")
lab.save(figure, "search")

# %% [markdown]
# ## Ambiguous dates
#
# In the training data, 70% of dates with slashes have the month first. Greedy decoding shows one
# reading, and a beam shows the doubt.

# %%
task = date_task()
model = trained(lab, task)
torch.set_grad_enabled(False)
for source, right in ambiguous(task.validation)[:5]:
    beam = yours.beam_search(model.step, model.start([source]), 5, MAX_LEN)
    readings = ", ".join(f"{model.text(tokens)} {math.exp(logp):.2f}" for tokens, logp in beam[:3])
    print(f"{source} (meant {right}): {readings}")

# %% [markdown]
# ## How often does the beam change the answer?

# %%
sources = [source for source, _ in task.validation[: 5 if lab.settings.quick else 200]]
beams = [yours.beam_search(model.step, model.start([source]), 5, MAX_LEN) for source in sources]
pairs = zip(beams, model.translate(sources), strict=True)
changed = sum(model.text(beam[0][0]) != greedy for beam, greedy in pairs)
lab.log("beam 5 against greedy", changed=changed, of=len(sources))

# %% [markdown]
# ## Only real dates
#
# We put every real date in a tree of prefixes, and let the state carry each row's place in it.
# The result is a step like any other, so your greedy decoder needs no change.

# %%
first, last = (datetime.date(year, 1, 1).toordinal() for year in (1950, 2026))
real_dates = {datetime.date.fromordinal(day).isoformat() for day in range(first, last)}
size = len(task.target_vocabulary)
tree = [[-1] * size]
for date in sorted(real_dates):
    node = 0
    for token in [BOS, *model.tokens(date)]:
        if tree[node][token] < 0:
            tree[node][token] = len(tree)
            tree.append([-1] * size)
        node = tree[node][token]
    tree[node][EOS] = node  # a row that has ended may go on saying EOS
moves = torch.tensor(tree)


def only_real_dates(inner: Step) -> Step:
    def step(tokens: Tensor, state: State) -> tuple[Tensor, State]:
        place = moves[state[0], tokens]
        log_probs, rest = inner(tokens, state[1:])
        return yours.mask_and_renormalize(log_probs, moves[place] >= 0), (place, *rest)

    return step


validation = unambiguous(task.validation)
sources = [source for source, _ in validation]
for name, own in (("after 6 epochs", model.early()), ("trained", model)):
    step = only_real_dates(own.step)
    start = (torch.zeros(len(sources), dtype=torch.int64), *own.start(sources))
    constrained = [own.text(tokens) for tokens in yours.greedy_decode(step, start, MAX_LEN)]
    for how, said in (("free", own.translate(sources)), ("constrained", constrained)):
        hits = sum(text == pair[1] for text, pair in zip(said, validation, strict=True))
        unreal = sum(text not in real_dates for text in said)
        lab.log(f"{name}, {how}", exact_match=100 * hits / len(said), not_a_date=unreal)

# %% [markdown] question="rarely" points=2
# The beam finds a better output on the table, yet it seldom changes a date. Why?

# %% [markdown] question="constraint" points=2
# Which errors can the constraint fix, and which not? Does it always return the real date that
# the model finds most likely?
