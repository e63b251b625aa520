# %% [markdown]
# # Lab: a real translator
#
# One translator from German into English grows through five versions, and a ledger records what
# each change buys. Your searches decode it, and your BLEU scores it.
#
# Set `corpus` in the first cell:
#
# - `"generated"` is a made-up language pair. It needs no network, and takes a few minutes.
# - `"multi30k"` downloads 29,000 pairs of image captions, made by Elliott, Frank, Sima'an and
#   Specia (2016) for non-commercial research and education. Each version then takes up to a quarter
#   of an hour on a CPU, so you may want to begin with `models="attention"`.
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
    epochs=6,
    models="flat,independent,handoff,context,attention,transformer",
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
from seq2seq.ledger import SOURCE_SLOTS, Attention, Flat, Version
from seq2seq.tokens import UNKNOWN
from seq2seq.translator import Translator, fit, token_scores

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
# ## The versions
#
# Each is a small class in `seq2seq/ledger.py`.
#
# | version | model | the change |
# |---|---|---|
# | 0 | flat | Fixed source slots go through one layer, to a softmax for each target slot. |
# | 1 | independent | A recurrent encoder reads the source, however long. |
# | 2 | handoff | A recurrent decoder starts from that last state, and reads what it has said. |
# | 2 | context | It gets that state again at every position, through your `context_step`. |
# | 3 | attention | The context is made for each position, by your `additive_scores` and `attend`. |
# | 4 | transformer | Attention alone, with a stack of your `DecoderBlock` as the decoder. |


# %%
def trained(kind: str) -> Version:
    torch.manual_seed(settings.seed)
    model = Translator(kind, len(source_words), len(target_words), yours).to(settings.device)
    epochs = 1 if settings.quick else settings.epochs

    def make() -> dict[str, Any]:
        seconds = fit(model, examples, epochs, lambda text: lab.progress(f"{kind}: {text}"))
        return {"weights": model.state_dict(), "seconds": seconds}

    saved = lab.cached(kind, make, uses.get(kind, []), settings.seed)
    model.load_state_dict(saved["weights"])
    lab.log(f"{kind}, training", minutes=saved["seconds"] / 60)
    return model.eval()


uses = {
    "context": ["context_decoder"],
    "attention": ["context_decoder", "attention"],
    "transformer": ["transformer_decoder"],
}
kinds = settings.models.split(",")
if "transformer" in kinds and not hasattr(yours, "DecoderBlock"):
    print("Version 4 is left out, as this course has no transformer_decoder exercise.")
    kinds.remove("transformer")
torch.set_flush_denormal(True)  # tiny gradients are very slow on some processors
models = {kind: trained(kind) for kind in kinds}

# %% [markdown]
# ## The ledger
#
# Everything here is measured on the validation set, and so is the choice of the beam's alpha.
# BLEU is on lower-cased, tokenized text.

# %%
banned = torch.tensor([PAD, BOS, target_words.ids[UNKNOWN]])


@torch.no_grad()
def decode(model: Version, pairs: Pairs, k: int) -> list[Any]:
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
        lab.progress(f"{model.kind}: decoded {at + len(chosen)} of {len(order)} at width {k}")
    return [found[i] for i in range(len(pairs))]


def best(beams: list[Any], alpha: float) -> list[list[int]]:
    return [yours.rerank(beam, alpha)[0][0] for beam in beams]


def bleu(outputs: list[list[int]], pairs: Pairs) -> float:
    said = [target_words.decode(tokens) for tokens in outputs]
    return 100 * yours.corpus_bleu(said, [[target] for _, target in pairs])


def encoded(pairs: Pairs) -> list[tuple[list[int], list[int]]]:
    return [(source_words.encode(s), target_words.encode(t)) for s, t in pairs]


outputs, alphas, ledger = {}, {}, {}
for kind, model in models.items():
    beams = decode(model, validation, 5)
    scores = {alpha: bleu(best(beams, alpha), validation) for alpha in (0.0, 0.7, 1.0)}
    alphas[kind] = max(scores, key=scores.__getitem__)
    outputs[kind] = best(beams, alphas[kind])
    loss, accuracy = token_scores(model, encoded(validation))
    greedy = bleu(decode(model, validation, 1), validation)
    ledger[kind] = {"loss": loss, "accuracy": accuracy, "greedy": greedy}
    ledger[kind] |= {"beam_5": scores[alphas[kind]], "alpha": alphas[kind]}
    lab.log(f"{kind}, validation", **ledger[kind])

print(f"\n{'':<12}", *(f"{heading:>9}" for heading in ledger[kinds[0]]))
for kind, row in ledger.items():
    print(f"{kind:<12}", *(f"{number:>9.2f}" for number in row.values()))

# %%
for index in range(min(3, len(validation))):
    print(f"\n{'source':<12}", *validation[index][0], f"\n{'reference':<12}", *validation[index][1])
    for kind, own in outputs.items():
        print(f"{kind:<12}", *target_words.decode(own[index]))

# %% [markdown]
# ## Audits
#
# A score hides what a model cannot do. How many sources does version 0 cut short? And do versions 0
# and 1 notice the order of the words? We reverse each source, and compare the codes.

# %%
cut = sum(len(source) > SOURCE_SLOTS for source, _ in validation)
lab.log(f"sources longer than {SOURCE_SLOTS}", percent=100 * cut / len(validation))
backwards = [(source[::-1], target) for source, target in validation]
for kind, model in models.items():
    if isinstance(model, Flat):
        with torch.no_grad():
            codes = [model.code(*pad([s for s, _ in encoded(p)])) for p in (validation, backwards)]
        likeness = torch.cosine_similarity(codes[0], codes[1]).mean().item()
        accuracy = token_scores(model, encoded(backwards))[1]
        lab.log(f"{kind}, reversed sources", cosine_of_codes=likeness, accuracy=accuracy)

# %% [markdown]
# ## By source length
#
# The validation set is cut into five equal groups, from the shortest sources to the longest.

# %%
by_length = torch.tensor([len(source) for source, _ in validation]).argsort(stable=True)
groups = [group.tolist() for group in by_length.chunk(5)]
parts = [[validation[i] for i in group] for group in groups]
centres = [sum(len(source) for source, _ in part) / len(part) for part in parts]
figure, (left, right) = plt.subplots(1, 2, figsize=(10, 4))
for kind, own in outputs.items():
    accuracies = [token_scores(models[kind], encoded(part))[1] for part in parts]
    left.plot(centres, accuracies, marker="o")
    heights = [bleu([own[i] for i in group], [validation[i] for i in group]) for group in groups]
    right.plot(centres, heights, marker="o", label=kind)
for axes, label in ((left, "token accuracy (%)"), (right, "BLEU, beam 5")):
    axes.set(xlabel="mean source length (tokens)", ylabel=f"validation {label}", ylim=(0, None))
right.legend(loc="center left", bbox_to_anchor=(1, 0.5))
lab.save(figure, "translator")

# %% [markdown]
# ## Attention maps
#
# Each row shows where version 3 looked as it said that word. Darker is more weight.

# %%
if isinstance(looker := models.get("attention"), Attention):
    figure, panels = plt.subplots(1, 2, figsize=(11, 5), layout="constrained")
    for axes, index in zip(panels, (groups[1][0], groups[-2][0]), strict=True):
        source, said = validation[index][0], outputs["attention"][index]
        state, rows = looker.start(*pad([source_words.encode(source)])), []
        for token in [BOS, *said[:-1]]:
            state = looker.step(torch.tensor([token]), state)[1]
            rows.append(looker.look(state[0], state[3], state[4])[1][0].detach().cpu())
        axes.imshow(torch.stack(rows), cmap="Blues", vmin=0, vmax=1)
        axes.set_xticks(range(len(source)), source, rotation=60, ha="right", rotation_mode="anchor")
        axes.set_yticks(range(len(said)), [target_words.symbols[token] for token in said])
    lab.save(figure, "attention")

# %% [markdown]
# ## The test set, once
#
# Every choice has been made. Run this last, and change nothing because of it.

# %%
for kind, model in models.items():
    final = best(decode(model, test, 5), alphas[kind])
    figures = {"greedy": bleu(decode(model, test, 1), test), "beam_5": bleu(final, test)}
    figures |= {"alpha": alphas[kind], "validation": ledger[kind]["beam_5"]}
    lab.log(f"{kind}, test BLEU on {corpus.name}", **figures)
    lines = [" ".join(target_words.decode(tokens)) + "\n" for tokens in final]
    (lab.out / f"translations-{kind}.txt").write_text("".join(lines), encoding="utf-8")

# %% [markdown] question="independent" points=2
# Read the independent model's translations. What goes wrong in them, and why could no amount of
# training fully fix it?

# %% [markdown] question="bottleneck" points=2
# How do handoff, context and attention each change with the source's length? Explain the
# differences by what has to pass through a vector of fixed size.

# %% [markdown] question="protocol" points=1
# Why is alpha chosen on the validation set? Name one reason why these scores cannot be compared
# directly with a BLEU score from a paper.
