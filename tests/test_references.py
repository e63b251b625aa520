"""The core references and the given code, against independent oracles."""

import itertools
import math
import random

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from sacrebleu.metrics import BLEU

from tests.support import solved

from seq2seq import BOS, EOS, LengthScore, TableDecoder, TinyRNN, garden_path, lstm_with  # isort: skip
from seq2seq.dates import date_task, is_unambiguous  # isort: skip
from seq2seq.model import EncoderDecoder, packed_encode  # isort: skip

bleu, length_norm = solved("bleu"), solved("length_norm")
beam_search = solved("beam_search").beam_search


@pytest.mark.parametrize("seed", range(10))
def test_masked_encode_equals_packing_in_values_and_gradients(seed):
    torch.manual_seed(seed)
    lstm, e = torch.nn.LSTM(3, 5, batch_first=True), torch.randn(6, 9, 3, requires_grad=True)
    lengths, seen = torch.randint(1, 9, (6,)), []
    for encode in (solved("masked_encode").masked_encode, packed_encode):
        h, c = encode(lstm, e, lengths)
        seen.append([h, c, *torch.autograd.grad((h * c).sum(), [e, *lstm.parameters()])])
    torch.testing.assert_close(*seen, atol=1e-5, rtol=1e-4)


def test_unroll_with_epsilon_one_equals_one_lstm_call():
    torch.manual_seed(0)
    model, inputs = EncoderDecoder(9, 7), torch.randint(7, (3, 5))
    h, c = model.start(torch.randint(3, 9, (3, 4)), torch.tensor([4, 2, 3]))
    lstm = lstm_with(*model.decoder.parameters())
    outputs = lstm(model.target_embedding(inputs), (h[None], c[None]))[0]
    unroll = solved("scheduled_sampling").scheduled_unroll
    got = unroll(model.step, (h, c), inputs, 1.0, torch.rand(3, 5))
    torch.testing.assert_close(got, model.output(outputs).log_softmax(-1))


sentences = st.lists(st.sampled_from("abc"), max_size=9)


@given(
    st.lists(
        st.tuples(sentences, st.lists(sentences.filter(bool), min_size=1, max_size=3)),
        min_size=1,
        max_size=5,
    ),
    st.integers(1, 4),
)
def test_bleu_equals_sacrebleu(corpus, max_n):
    hypotheses, references = map(list, zip(*corpus, strict=True))
    streams = itertools.zip_longest(*([" ".join(r) for r in own] for own in references))
    oracle = BLEU(tokenize="none", smooth_method="none", max_ngram_order=max_n)
    expected = oracle.corpus_score([" ".join(h) for h in hypotheses], list(streams)).score / 100
    assert bleu.corpus_bleu(hypotheses, references, max_n) == pytest.approx(expected, abs=1e-9)


def test_bleu_on_the_worked_examples():
    def score(hypothesis, *references, n=4):
        return bleu.corpus_bleu([hypothesis.split()], [[r.split() for r in references]], n)

    assert bleu.clipped_counts(["a", "a"], [["a", "x"], ["a", "y"]], 1) == (1, 2)
    assert score("a b c d", "a b c d e") == pytest.approx(0.7788, abs=1e-4)
    assert score("a b c d", "a", "a b c d e") == pytest.approx(0.7788, abs=1e-4)
    assert score("a", "b") == score("", "b") == 0
    cats = score("the cat the cat sat", "the cat sat on a mat", "a cat sat", n=2)
    assert cats == pytest.approx(0.4484, abs=1e-4)
    corpus = [list("abcd"), ["x"]], [[list("abcd")], [["y"]]]
    assert bleu.corpus_bleu(*corpus) == pytest.approx(0.9457, abs=1e-4)
    assert bleu.mean_sentence_bleu(*corpus) == 0.5


@pytest.mark.parametrize(
    ("k", "tokens", "chance"), [(1, [3, 5, EOS], 0.264), (2, [4, 6, EOS], 0.361)]
)
def test_beam_search_on_the_table_decoder(k, tokens, chance):
    best, logp = beam_search(garden_path(), TableDecoder.start(), k, 9)[0]
    assert (best, math.exp(logp)) == (tokens, pytest.approx(chance))


@pytest.mark.parametrize("seed", range(8))
def test_a_wide_beam_equals_exhaustive_enumeration(seed):
    torch.manual_seed(seed)
    step, start = (
        TinyRNN(*(2 * torch.randn(s) for s in [(4, 3), (3, 3), (3, 4)])),
        (torch.randn(1, 3),),
    )
    score = random.Random(seed).choice([None, LengthScore(1.0), LengthScore(0.0, 0.5)])
    outputs = {
        s[: s.index(EOS) + 1] if EOS in s else s for s in itertools.product(range(4), repeat=3)
    }

    def logp(output):
        state, total = start, 0.0
        for read, token in zip((BOS, *output), output, strict=False):
            row, state = step(torch.tensor([read]), state)
            total += row[0, token].item()
        return total

    everything = [(list(output), logp(output)) for output in outputs]
    everything.sort(key=lambda h: -(score(h[1], len(h[0])) if score else h[1]))
    assert beam_search(step, start, 64, 3, score) == everything


def test_beam_search_goes_on_after_the_top_hypothesis_ends():
    step = TableDecoder({(): {EOS: 0.6, 3: 0.4}}, 4)
    beam = beam_search(step, step.start(), 2, 5, LengthScore(1.0))
    assert [(t, round(p / len(t), 3)) for t, p in beam] == [([3, EOS], -0.458), ([EOS], -0.511)]
    assert len(beam_search(TableDecoder({}, 3), step.start(), 3, 5)) == 1


@pytest.mark.parametrize(("logp", "winner"), [(-1.8, 4), (-2.4, 2)])
def test_length_norm_on_the_worked_example(logp, winner):
    ranked = length_norm.rerank([([3, EOS], -1.0), ([4, 5, 6, EOS], logp)], 1.0)
    assert len(ranked[0][0]) == winner


def test_the_date_task_has_the_published_counts():
    task = date_task()
    assert [len(split) for split in (task.train, task.validation, task.test)] == [8000, 500, 500]
    assert [s for s, _ in task.train[:3]] == ["26 september 2024", "april 7, 1962", "12/15/1950"]
    assert (len(task.source_vocabulary), len(task.target_vocabulary)) == (37, 14)
    assert sum(is_unambiguous(source) for source, _ in task.test) == 437
    assert sum(p.numel() for p in EncoderDecoder(37, 14).parameters()) == 169_326
