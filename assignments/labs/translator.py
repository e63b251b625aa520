# %% [markdown]
# # Lab: a real translator
#
# Four models translate German into English, decoded by your searches and scored by your BLEU.
#
# Set `corpus` in the first cell:
#
# - `"generated"` is a made-up language pair. It needs no network, and takes a few minutes.
# - `"multi30k"` downloads 29,000 pairs of image captions, made by Elliott, Frank, Sima'an and
#   Specia (2016) for non-commercial research and education. Each model then takes about a quarter
#   of an hour on a CPU, so you may want to begin with `models="context"`.
# - A folder of line-aligned files: `train.de` and `train.en`, and the same for `val` and `test`.
#   `languages` gives their endings.

# %%
import sys

sys.path[:0] = [".", ".."]
from selfcheck import open_lab

lab = open_lab(
    "translator",
    quick=False,
    device="cpu",
    seed=6050,
    corpus="generated",
    languages="de,en",
    epochs=8,
    models="independent,handoff,context,attention",
)
yours = lab.yours

# %%
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import torch
from torch import Tensor

from seq2seq import BOS, PAD, State, pad
from seq2seq.corpora import Pairs, download_multi30k, generated_corpus, read_corpus, vocabulary_of
from seq2seq.tokens import UNKNOWN
from seq2seq.translator import Translator, fit

settings = lab.settings
if settings.corpus == "generated":
    corpus = generated_corpus(128 if settings.quick else 6000)
elif settings.corpus == "multi30k":
    corpus = read_corpus(download_multi30k(lab.out / "multi30k"))
else:
    corpus = read_corpus(Path(settings.corpus), *settings.languages.split(","))
train, validation, test = (
    split[: 128 if settings.quick else None]
    for split in (corpus.train, corpus.validation, corpus.test)
)
source_words, target_words = (vocabulary_of(side) for side in zip(*train, strict=True))
examples = [(source_words.encode(s), target_words.encode(t)) for s, t in train]
print(f"{len(train)} pairs, with vocabularies of {len(source_words)} and {len(target_words)}")

# %% [markdown]
# ## Four ways to reach the decoder
#
# | model | at each position, the decoder has |
# |---|---|
# | independent | the source's summary and the position, but not what it has said |
# | handoff | only its own state, which began as the encoder's |
# | context | also the summary again, through your `context_step` |
# | attention | also a summary made for this position, by your `additive_scores` and `attend` |


# %%
def trained(kind: str) -> Translator:
    torch.manual_seed(settings.seed)
    model = Translator(kind, len(source_words), len(target_words), yours).to(settings.device)
    epochs = 1 if settings.quick else settings.epochs

    def make() -> dict[str, Any]:
        seconds = fit(model, examples, epochs, lambda text: lab.progress(f"{kind}: {text}"))
        return {"weights": model.state_dict(), "seconds": seconds}

    saved = lab.cached(
        kind, make, ["context_decoder", "attention"], settings.seed, epochs, examples
    )
    model.load_state_dict(saved["weights"])
    lab.log(f"{kind}, training", minutes=saved["seconds"] / 60)
    return model.eval()


torch.set_flush_denormal(True)  # tiny gradients are very slow on some processors
models = {kind: trained(kind) for kind in settings.models.split(",")}

# %% [markdown]
# ## Decoding
#
# The beam's alpha is chosen on the validation set. BLEU is on lower-cased, tokenized text.

# %%
banned = torch.tensor([PAD, BOS, target_words.ids[UNKNOWN]])


@torch.no_grad()
def decode(model: Translator, pairs: Pairs, k: int) -> list[Any]:
    """Token lists if k is 1, and otherwise beams."""

    def step(tokens: Tensor, state: State) -> tuple[Tensor, State]:
        log_probs, state = model.step(tokens, state)
        return log_probs.cpu().index_fill(1, banned, -torch.inf), state

    # Sources of a like length go together, since a batch runs until its last one ends.
    order = sorted(range(len(pairs)), key=lambda i: len(pairs[i][0]))
    found: dict[int, Any] = {}
    for at in range(0, len(order), 32):
        chosen = order[at : at + 32]
        rows, lengths = pad([source_words.encode(pairs[i][0]) for i in chosen])
        state, longest = model.start(rows, lengths), rows.shape[1] * 3 // 2 + 5
        if k == 1:
            found.update(zip(chosen, yours.greedy_decode(step, state, longest), strict=True))
        else:
            found.update(zip(chosen, yours.batched_beam(step, state, k, longest), strict=True))
        lab.progress(f"{model.kind}: decoded {at} of {len(order)} at width {k}")
    return [found[i] for i in range(len(pairs))]


def best(beams: list[Any], alpha: float) -> list[list[int]]:
    return [yours.rerank(beam, alpha)[0][0] for beam in beams]


def bleu(outputs: list[list[int]], pairs: Pairs) -> float:
    said = [target_words.decode(tokens) for tokens in outputs]
    return 100 * yours.corpus_bleu(said, [[target] for _, target in pairs])


outputs = {}
for kind, model in models.items():
    beams = decode(model, validation, 5)
    scores = {alpha: bleu(best(beams, alpha), validation) for alpha in (0.0, 0.7, 1.0)}
    alpha = max(scores, key=scores.__getitem__)
    outputs[kind], greedy = best(decode(model, test, 5), alpha), decode(model, test, 1)
    print()
    figures = {"greedy": bleu(greedy, test), "beam_5": bleu(outputs[kind], test), "alpha": alpha}
    lab.log(f"{kind}, test BLEU on {corpus.name}", **figures, validation=scores[alpha])
    lines = [" ".join(target_words.decode(tokens)) + "\n" for tokens in outputs[kind]]
    (lab.out / f"translations-{kind}.txt").write_text("".join(lines), encoding="utf-8")

# %%
for index in range(min(3, len(test))):
    print(f"\n{'source':<12}", *test[index][0], f"\n{'reference':<12}", *test[index][1])
    for kind, own in outputs.items():
        print(f"{kind:<12}", *target_words.decode(own[index]))

# %% [markdown]
# ## BLEU by source length
#
# The test set is cut into five equal groups, from the shortest sources to the longest.

# %%
by_length = torch.tensor([len(source) for source, _ in test]).argsort(stable=True)
groups = [group.tolist() for group in by_length.chunk(5)]
centres = [sum(len(test[i][0]) for i in group) / len(group) for group in groups]
figure, axes = plt.subplots(figsize=(6.5, 4))
for kind, own in outputs.items():
    heights = [bleu([own[i] for i in group], [test[i] for i in group]) for group in groups]
    axes.plot(centres, heights, marker="o", label=kind)
axes.set(xlabel="mean source length (tokens)", ylabel="test BLEU, beam 5", ylim=(0, None))
axes.legend(loc="center left", bbox_to_anchor=(1, 0.5))
lab.save(figure, "translator")

# %% [markdown] question="independent" points=2
# Read the independent model's translations. What goes wrong in them, and why could no amount of
# training fully mend it?

# %% [markdown] question="bottleneck" points=2
# How does each of the other three change with the source's length? Explain the differences by
# what has to pass through a vector of fixed size.

# %% [markdown] question="protocol" points=1
# Why is alpha chosen on the validation set? Name one reason why these scores cannot be compared
# directly with a BLEU score from a paper.
