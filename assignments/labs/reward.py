# %% [markdown]
# # Lab: train on the reward
#
# We start from the teacher-forced model, let it sample dates, and reward it with 1 for an exact
# match and 0 for anything else. Your three REINFORCE functions do the rest.

# %%
import sys

sys.path[:0] = [".", ".."]
from selfcheck import open_lab

lab = open_lab("reward", quick=False, device="cpu", seed=6050)
yours = lab.yours

# %%
import matplotlib.pyplot as plt
import torch
from torch import Tensor

from seq2seq import BOS
from seq2seq.dates import Pair, date_task
from seq2seq.training import BATCH, MAX_LEN, USES, ambiguous, trained, unambiguous

task = date_task()
model = trained(lab, task)
updates = 2 if lab.settings.quick else 600


def sample(pairs: list[Pair]) -> tuple[Tensor, Tensor]:
    """One sampled output for each pair: its log-probability, and its reward."""
    state = model.start([source for source, _ in pairs])
    drawn, rows = [torch.full((len(pairs),), BOS)], []
    for _ in range(MAX_LEN):
        row, state = model.step(drawn[-1], state)
        drawn.append(torch.multinomial(row.exp(), 1)[:, 0])
        rows.append(row)
    samples = torch.stack(drawn[1:], 1)
    said = zip(samples.tolist(), pairs, strict=True)
    rewards = torch.tensor([float(model.text(tokens) == pair[1]) for tokens, pair in said])
    return yours.sequence_log_prob(torch.stack(rows, 1), samples), rewards


@torch.no_grad()
def measure() -> dict[str, float]:
    clear, doubtful = unambiguous(task.validation), ambiguous(task.validation)
    return {
        "greedy_exact_match": model.exact_match(clear),
        "sampled_exact_match": 100 * float(sample(clear)[1].mean()),
        "loss_on_ambiguous": float(model.loss(doubtful)),
    }


def fine_tune() -> dict[int, dict[str, float]]:
    torch.manual_seed(lab.settings.seed)
    optimizer = torch.optim.Adam(model.net.parameters(), lr=2e-4)
    baseline, history = 0.0, {0: measure()}
    for update in range(1, updates + 1):
        rows = torch.randint(len(task.train), (BATCH,)).tolist()
        logp, rewards = sample([task.train[row] for row in rows])
        optimizer.zero_grad()
        yours.reinforce_loss(logp, rewards, baseline).backward()
        torch.nn.utils.clip_grad_norm_(model.net.parameters(), 5.0)
        optimizer.step()
        baseline = yours.update_baseline(baseline, rewards, 0.9)
        lab.progress(f"update {update}/{updates}, baseline {baseline:.3f}")
        if update % 50 == 0 or update == updates:
            history[update] = measure()
    return history


history = lab.cached("reward", fine_tune, [*USES, "reinforce"], lab.settings.seed, updates)

# %% [markdown]
# ## What it fixes, and what it costs
#
# The first two plots are for unambiguous validation dates. The third is the ordinary cross-entropy
# on ambiguous ones, where both readings do occur.

# %%
lab.log("before", **history[0])
lab.log("after", **history[updates])
figure, panels = plt.subplots(1, 3, figsize=(10, 3), layout="constrained")
for axes, key in zip(panels, history[0], strict=True):
    axes.plot(list(history), [row[key] for row in history.values()], marker="o")
    axes.set(xlabel="updates", title=key.replace("_", " "))
lab.save(figure, "reward")

# %% [markdown] question="gradient" points=3
# The expected reward is $J(\theta) = \sum_y p_\theta(y) R(y)$. Write its gradient as an
# expectation that can be estimated from samples.

# %% [markdown] question="baseline" points=2
# Show that subtracting a baseline $b$ from the reward leaves that gradient unchanged. What must
# $b$ not depend on, and why use one at all?

# %% [markdown] question="cost" points=2
# What happened to the loss on ambiguous dates? Which policy earns the most expected reward on a
# date whose two readings occur 70% and 30% of the time?
