from autograder.checks import Mistake

KEEP = "torch.where(earlier_eos == 0, picked, 0.0)"
ADVANTAGE = "(rewards - baseline).detach()"

MISTAKES = [
    Mistake(
        "eos_left_out",
        "log_prob",
        "The first EOS is not in your sum. Stopping was a sampled choice, and it must get credit "
        "or blame like the others.",
        {"cumsum(dim=1) - is_eos": "cumsum(dim=1)"},
    ),
    Mistake(
        "mean_per_token",
        "log_prob",
        "You average over the tokens. The log-probability of a sequence is their sum.",
        {".sum(dim=1)": ".sum(dim=1) / (earlier_eos == 0).sum(1)"},
    ),
    Mistake(
        "counts_after_eos",
        "after_eos",
        "Tokens after the first EOS are in your sum. They are not part of the output, whether "
        "they are PAD, a second EOS or anything else.",
        {KEEP: "picked"},
        {"earlier_eos == 0": "(earlier_eos == 0) | (samples != 0)"},
        {"earlier_eos == 0": "(earlier_eos == 0) | (samples == EOS)"},
    ),
    Mistake(
        "infinity_times_zero",
        "after_eos",
        "You mask by multiplying, and -inf times 0 is NaN. Select with torch.where instead.",
        {KEEP: "(picked * (earlier_eos == 0))"},
    ),
    Mistake(
        "decay_reversed",
        "baseline",
        "`decay` is the share that the old baseline keeps. The batch's mean gets the rest.",
        {"decay * baseline + (1 - decay) *": "(1 - decay) * baseline + decay *"},
    ),
    Mistake(
        "baseline_keeps_history",
        "baseline",
        "Your baseline still carries a gradient, so it holds on to every batch's graph. Return a "
        "plain number.",
        {".mean().item()": ".mean()"},
    ),
    Mistake(
        "wrong_sign",
        "loss",
        "Your loss rises with the probability of good outputs. The optimizer minimizes, so negate.",
        {"return -(": "return ("},
    ),
    Mistake(
        "advantage_broadcasts",
        "loss",
        "A (B,) tensor meets a (B, 1) one and makes a (B, B) table, so every output gets every "
        "reward. Keep both as (B,).",
        {"(advantage *": "(advantage[:, None] *"},
    ),
    Mistake(
        "baseline_unused",
        "loss",
        "You do not subtract the baseline that is passed in.",
        {ADVANTAGE: "rewards.detach()"},
        {ADVANTAGE: "(rewards - rewards.mean()).detach()"},
    ),
    Mistake(
        "gradient_through_advantage",
        "gradients",
        "A gradient flows into the reward or the baseline. The advantage is only a weight on "
        "the log-probability: detach it.",
        {ADVANTAGE: "rewards - baseline"},
        {ADVANTAGE: "rewards.detach() - baseline"},
        {ADVANTAGE: "rewards - torch.as_tensor(baseline).detach()"},
    ),
]

EQUIVALENT_MUTANTS = {
    "sequence_log_prob: (..., 0) -> (..., -1)": "that axis has size 1",
}
