"""Train on a reward for the whole output. README.md has the rules."""

import torch
from torch import Tensor

from seq2seq import EOS


def sequence_log_prob(log_probs: Tensor, samples: Tensor) -> Tensor:
    """The log-probability of each sampled output, through its first EOS.

    log_probs: float32 (B, T, V), from which samples[:, t] was drawn at each t
    samples:   int64 (B, T)
    returns:   float32 (B,)
    """
    # YOUR CODE HERE
    raise NotImplementedError()


def update_baseline(baseline: float, rewards: Tensor, decay: float) -> float:
    """The running average of the reward, after one more batch of rewards (B,)."""
    # YOUR CODE HERE
    raise NotImplementedError()


def reinforce_loss(sequence_logp: Tensor, rewards: Tensor, baseline: Tensor | float) -> Tensor:
    """A loss of shape () whose gradient is the score-function estimate, negated.

    sequence_logp, rewards: float32 (B,);  baseline: a float, or a tensor of shape ()
    """
    # YOUR CODE HERE
    raise NotImplementedError()
