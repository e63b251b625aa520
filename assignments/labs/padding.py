# %% [markdown]
# # Lab: what padding does to an encoder
#
# We train the date model twice. One encoder reads the padding, and the other is your
# `masked_encode`. Then we watch a state as it passes through the padding. It takes a few minutes
# on a CPU the first time; after that the models are cached.

# %%
import sys

sys.path[:0] = [".", ".."]
from selfcheck import open_lab

lab = open_lab("padding", quick=False, device="cpu", seed=6050)
yours = lab.yours

# %%
import matplotlib.pyplot as plt
import torch

from seq2seq import PAD
from seq2seq.dates import date_task
from seq2seq.model import naive_encode
from seq2seq.training import trained, unambiguous

task = date_task()
models = {
    "naive": trained(lab, task, "naive", encode=naive_encode),
    "masked": trained(lab, task, "masked", encode=yours.masked_encode, uses=["masked_encode"]),
}

# %% [markdown]
# ## The same dates, in a batch and alone
#
# In a batch, a short date is followed by padding. Alone, as a user would send it, it has none.
# We score only the dates that can be read in one way.

# %%
test = unambiguous(task.test)[: 20 if lab.settings.quick else None]
for name, model in models.items():
    alone = sum(model.exact_match([pair]) for pair in test) / len(test)
    lab.log(f"{name}, test exact match", alone=alone, in_one_batch=model.exact_match(test))

# %% [markdown]
# ## The drift
#
# Take one short date, add more and more padding, and measure how far the encoder's `h` moves.

# %%
source = "may 5, 1987"
tokens = task.source_vocabulary.encode(source)
figure, (curves, drift) = plt.subplots(1, 2, figsize=(10, 3.5))
for name, model in models.items():
    states, device = [], lab.settings.device
    for extra in range(9):
        row = torch.tensor([tokens + [PAD] * extra], device=device)
        with torch.no_grad():
            states.append(model.net.start(row, torch.tensor([len(tokens)], device=device))[0])
    drift.plot([float((h - states[0]).norm()) for h in states], marker="o", label=name)
    curves.plot(list(model.curve), list(model.curve.values()), marker="o", label=name)
curves.set(xlabel="epoch", ylabel="exact match (%)", title="Validation, in one batch")
drift.set(xlabel="padding tokens added", ylabel="distance from the unpadded h", title=repr(source))
curves.legend()
lab.save(figure, "padding")

# %% [markdown] question="drift" points=2
# The embedding of PAD is all zeros. Why does the naive encoder's state move all the same?

# %% [markdown] question="alone" points=2
# Compare each model's score in one batch with its score on dates alone. Explain any gap, and say
# what it would mean for a model in service.
