# %% [markdown]
# # Lab: teacher, no teacher, or a bit of both
#
# One model is trained in three ways that differ only in the epsilon given to your
# `scheduled_unroll`. A fourth run is teacher-forced on sources that your `reverse_source` turns
# round. It takes a few minutes on a CPU the first time.

# %%
import sys

sys.path[:0] = [".", ".."]
from selfcheck import open_lab

lab = open_lab("training", quick=False, device="cpu", seed=6050)
yours = lab.yours

# %%
import matplotlib.pyplot as plt

from seq2seq.dates import date_task
from seq2seq.training import EARLY_EPOCH, trained, unambiguous

task = date_task()
models = {
    "teacher-forced": trained(lab, task),
    "free-running": trained(lab, task, "free-running", lambda epoch, epochs: 0.0),
    "scheduled": trained(lab, task, "scheduled", yours.linear_epsilon),
    "reversed": trained(
        lab, task, "reversed", prepare=yours.reverse_source, uses=["reverse_source"]
    ),
}

# %% [markdown]
# ## Learning curves
#
# All four are scored alike: greedy decoding with no teacher, on 400 unambiguous validation dates.

# %%
figure, axes = plt.subplots(figsize=(6.5, 4))
for name, model in models.items():
    axes.plot(list(model.curve), list(model.curve.values()), marker="o", label=name)
axes.set(xlabel="epoch", ylabel="validation exact match (%)")
axes.legend()
lab.save(figure, "training")

# %% [markdown]
# ## The errors that remain

# %%
for name, model in models.items():
    errors = model.errors(unambiguous(task.validation))
    fields = {"year": slice(0, 4), "month": slice(5, 7), "day": slice(8, None)}
    counts = {
        key: sum(right[at] != said[at] for _, right, said in errors) for key, at in fields.items()
    }
    print(f"{name}: {len(errors)} wrong, by field {counts}")
    for source, right, said in errors[:3]:
        print(f"    {source:<20} is {right}, but it said {said}")

# %% [markdown]
# ## The test set
#
# We open it once, now that nothing is left to choose.

# %%
for name, model in models.items():
    test = model.exact_match(unambiguous(task.test))
    lab.log(f"{name}, exact match", test=test, validation_at_epoch_6=model.curve[EARLY_EPOCH])

# %% [markdown] question="curves" points=2
# Which of teacher forcing and free running leads early, and which ends higher? Explain both.

# %% [markdown] question="reversal" points=2
# What did reversing the source do here? Explain it from where the year stands in a source and in
# a target.

# %% [markdown] question="evidence" points=1
# Do these runs show that one mode is best for translation? What would you run first?
