"""The references outside the core, against outside oracles and the figures on their pages."""

import math

import pytest
import torch
from torch import nn

from tests.support import solved

from seq2seq import BOS, EOS, PAD, LengthScore, TinyRNN, garden_path  # isort: skip
from seq2seq.toys import Counted  # isort: skip

beam_search = solved("beam_search").beam_search


def random_decoder(seed, banned=()):
    torch.manual_seed(seed)
    step = TinyRNN(*(2 * torch.randn(shape) for shape in [(5, 3), (3, 3), (3, 5)]), banned)
    return step, (torch.randn(4, 3), torch.randn(4, 2, 2))


def rows_of(state):
    return [tuple(part[row : row + 1] for part in state) for row in range(len(state[0]))]


def test_counting_agrees_with_torch_and_with_a_real_search():
    counting = solved("counting")
    assert counting.lstm_parameters(7, 5) == sum(p.numel() for p in nn.LSTM(7, 5).parameters())
    assert counting.model_parameters(37, 14, 32, 128) == 169_326
    step, state = random_decoder(0, [EOS])
    beam_search(counted := Counted(step), rows_of(state)[0], 7, 4)
    assert counting.beam_expansions(4, 4, 7) == 4 * counted.calls


def test_the_loss_agrees_with_torch():
    loss = solved("teacher_forcing").token_cross_entropy
    torch.manual_seed(0)
    logits, labels = torch.randn(3, 6, 5), torch.randint(5, (3, 6))
    expected = nn.functional.cross_entropy(logits.transpose(1, 2), labels, ignore_index=PAD)
    torch.testing.assert_close(loss(logits, labels), expected)
    uniform = loss(torch.zeros(2, 2, 4), torch.tensor([[3, EOS], [EOS, PAD]]))
    assert uniform.item() == pytest.approx(1.3863, abs=1e-4)
    assert loss(torch.tensor([[[0.0, 20.0]]]), torch.tensor([[1]])) < 1e-6


@pytest.mark.parametrize("seed", range(8))
def test_greedy_and_batched_search_equal_solo_searches(seed):
    step, state = random_decoder(seed)
    solo = [beam_search(step, own, 1, 6)[0][0] for own in rows_of(state)]
    assert solved("greedy_decode").greedy_decode(step, state, 6) == solo
    rest = (2 + seed, 5, LengthScore(1.0) if seed % 2 else None)
    batched = solved("batched_beam").batched_beam(step, state, *rest)
    for own, beam in zip(rows_of(state), batched, strict=True):
        assert beam == [(t, pytest.approx(p, abs=1e-4)) for t, p in beam_search(step, own, *rest)]


def test_masking_and_conditioning_on_the_table_decoder():
    constrained, table = solved("constrained"), garden_path()
    arguments = table, table.start(), [[3, 5, EOS], [4, 6, EOS]]
    assert constrained.masked_distribution(*arguments) == pytest.approx([0.6, 0.4])
    assert constrained.conditioned_distribution(*arguments) == pytest.approx([0.4224, 0.5776])
    with pytest.raises(ValueError, match="allowed and possible"):
        constrained.mask_and_renormalize(
            torch.tensor([[0, -math.inf]]), torch.tensor([[False, True]])
        )


@pytest.mark.parametrize("baseline", [0.0, 0.7])
def test_reinforce_is_in_expectation_the_gradient_of_the_reward(baseline):
    logits, rewards = (
        torch.tensor([0.1, 1.0, -0.5], requires_grad=True),
        torch.tensor([1.0, 0, 0.3]),
    )
    reinforce, chances = solved("reinforce"), logits.softmax(0)
    logp = reinforce.sequence_log_prob(chances.log().expand(3, 1, 3), torch.arange(3)[:, None])
    losses = [reinforce.reinforce_loss(logp[y, None], rewards[y, None], baseline) for y in range(3)]
    estimate = torch.autograd.grad(
        chances.detach() @ torch.stack(losses), logits, retain_graph=True
    )
    torch.testing.assert_close(estimate, torch.autograd.grad(-chances @ rewards, logits))


def test_attention_on_the_worked_example():
    scores, states = torch.tensor([[0, math.log(3), 5]]), torch.tensor([[[1.0, 0], [0, 4], [9, 9]]])
    context, weights = solved("attention").attend(scores, states, torch.tensor([2]))
    assert [*context[0], *weights[0]] == pytest.approx([0.25, 3, 0.25, 0.75, 0])


def test_the_encoder_decoder_has_the_chapters_size():
    model = solved("encoder_decoder").EncoderDecoder(37, 14, 32, 128, 1)
    assert sum(part.numel() for part in model.parameters()) == 169_326


def test_the_searches_run_the_transformer_and_its_cache_changes_no_score():
    torch.manual_seed(0)
    model = solved("transformer_decoder").Decoder(7, 8, 2, 16, 6)
    memory, lengths = torch.randn(3, 4, 8), torch.tensor([4, 2, 3])
    with torch.no_grad():
        state = model.start(memory, lengths)
        beams = solved("batched_beam").batched_beam(model.step, state, 3, 5)
        for row, (own, beam) in enumerate(zip(rows_of(state), beams, strict=True)):
            assert [t for t, _ in beam] == [t for t, _ in beam_search(model.step, own, 3, 5)]
            for tokens, logp in beam:
                inputs = torch.tensor([[BOS, *tokens[:-1]]])
                at_once = model(inputs, memory[[row]], lengths[[row]])[0]
                assert at_once[range(len(tokens)), tokens].sum() == pytest.approx(logp, abs=1e-4)
