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
    ### BEGIN SOLUTION
    picked = log_probs.gather(2, samples[..., None])[..., 0]
    is_eos = (samples == EOS).long()
    earlier_eos = is_eos.cumsum(dim=1) - is_eos
    return torch.where(earlier_eos == 0, picked, 0.0).sum(dim=1)
    ### END SOLUTION


def update_baseline(baseline: float, rewards: Tensor, decay: float) -> float:
    """The running average of the reward, after one more batch of rewards (B,)."""
    ### BEGIN SOLUTION
    return decay * baseline + (1 - decay) * rewards.mean().item()
    ### END SOLUTION


def reinforce_loss(sequence_logp: Tensor, rewards: Tensor, baseline: Tensor | float) -> Tensor:
    """A loss of shape () whose gradient is the score-function estimate, negated.

    sequence_logp, rewards: float32 (B,);  baseline: a float, or a tensor of shape ()
    """
    ### BEGIN SOLUTION
    advantage = (rewards - baseline).detach()
    return -(advantage * sequence_logp).mean()
    ### END SOLUTION
