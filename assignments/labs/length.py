# %% [markdown]
# # Lab: length, and what BLEU sees
#
# When does length normalization matter? And how do the two ways of totalling BLEU differ?
# On dates, BLEU's tokens are characters.

# %%
import sys

sys.path[:0] = [".", ".."]
from selfcheck import open_lab

lab = open_lab("length", quick=False, device="cpu", seed=6050)
yours = lab.yours

# %%
import random

import matplotlib.pyplot as plt
import torch

from seq2seq import Hypothesis
from seq2seq.dates import DateTask, Pair, date_task
from seq2seq.training import MAX_LEN, DateModel, ambiguous, trained, unambiguous

ALPHAS = [0.0, 0.7, 1.0]


@torch.no_grad()
def beams_for(model: DateModel, pairs: list[Pair]) -> list[list[Hypothesis]]:
    return yours.batched_beam(model.step, model.start([source for source, _ in pairs]), 5, MAX_LEN)


def best_texts(model: DateModel, beams: list[list[Hypothesis]], alpha: float) -> list[str]:
    return [model.text(yours.rerank(beam, alpha)[0][0]) for beam in beams]


def as_corpus(said: list[str], pairs: list[Pair]) -> tuple[list[list[str]], list[list[list[str]]]]:
    return [list(text) for text in said], [[list(target)] for _, target in pairs]


# %% [markdown]
# ## Ordinary dates
#
# Every right answer has ten characters.

# %%
task = date_task()
model, pairs = trained(lab, task), unambiguous(task.validation)
beams = beams_for(model, pairs)
raw = best_texts(model, beams, 0.0)
for alpha in ALPHAS:
    rows = zip(raw, best_texts(model, beams, alpha), pairs, strict=True)
    spoiled = sum(before == pair[1] != after for before, after, pair in rows)
    lab.log(f"ordinary dates, alpha {alpha}", right_dates_changed=spoiled)

# %% [markdown]
# ## Dates of varying length
#
# Now the targets come from a careless clerk. In 35% of them only the year is written. The rest are
# whole dates, with `-`, `/` or `.` between the fields. So a whole date is more likely than a year
# alone, but each single way to write it is less likely. Translations are like that too.

# %%
draw = random.Random(0)
careless = DateTask.of(
    [
        (source, iso[:4] if draw.random() < 0.35 else iso.replace("-", draw.choice("-/.")))
        for source, iso in (*task.train, *task.validation, *task.test)
    ]
)
clerk, pairs = trained(lab, careless, "careless"), unambiguous(careless.validation)
beams = beams_for(clerk, pairs)
sweep = {}
for alpha in [step / 10 for step in range(11)]:
    said = best_texts(clerk, beams, alpha)
    sweep[alpha] = {
        "mean_length": sum(map(len, said)) / len(said),
        "bleu": 100 * yours.corpus_bleu(*as_corpus(said, pairs)),
        "exact_match": 100 * sum(s == t for s, (_, t) in zip(said, pairs, strict=True)) / len(said),
    }
for alpha in ALPHAS:
    lab.log(f"varying length, alpha {alpha}", **sweep[alpha])
chosen = yours.choose_alpha(beams, [clerk.tokens(target) for _, target in pairs], ALPHAS)
lab.log("choose_alpha, by exact match", alpha=chosen)

figure, panels = plt.subplots(1, 3, figsize=(10, 3), layout="constrained")
for axes, key in zip(panels, sweep[0.0], strict=True):
    axes.plot(list(sweep), [row[key] for row in sweep.values()], marker="o")
    axes.set(xlabel="alpha", title=key.replace("_", " "), ylim=(0, None))
lab.save(figure, "length")

# %% [markdown]
# ## Corpus BLEU against mean sentence BLEU
#
# On ambiguous dates the model can only back the 70% reading, so some outputs have the day and the
# month swapped.

# %%
pairs = ambiguous(task.validation)
corpus = as_corpus(model.translate([source for source, _ in pairs]), pairs)
for max_n in (4, 8):
    pooled, mean = yours.corpus_bleu(*corpus, max_n), yours.mean_sentence_bleu(*corpus, max_n)
    lab.log(f"ambiguous dates, max_n {max_n}", corpus_bleu=100 * pooled, sentence_mean=100 * mean)
lab.log("ambiguous dates", exact_match=model.exact_match(pairs))

# %% [markdown] question="alpha" points=2
# Why does alpha leave ordinary dates alone, yet change the clerk's? Which alpha would you ship?

# %% [markdown] question="pooling" points=2
# Why is BLEU so far above exact match on ambiguous dates? And why can the corpus score and the
# mean of the sentences' scores differ?
