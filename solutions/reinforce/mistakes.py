from autograder.checks import Mistake

KEEP = "torch.where(earlier_eos == 0, picked, 0.0)"
ADVANTAGE = "(rewards - baseline).detach()"
PICK = "log_probs.gather(2, samples[..., None])[..., 0]"
COUNTED = "earlier_eos == 0"
UPDATE = "decay * baseline + (1 - decay) * rewards.mean().item()"
LOSS = "-(advantage * sequence_logp).mean()"
# The spread of one number is NaN, which std() would also warn about.
SPREAD = "(advantage.std() + 1e-8 if advantage.numel() > 1 else torch.nan)"

MISTAKES = [
    Mistake(
        "eos_left_out",
        "log_prob",
        "The first EOS is not in your sum. Stopping was a sampled choice, and it must get credit "
        "or blame like the others.",
        {"cumsum(dim=1) - is_eos": "cumsum(dim=1)"},
        cost=0.2,
    ),
    Mistake(
        "mean_per_token",
        "log_prob",
        "Your result is a mean over the tokens. The log-probability of a sequence is their sum.",
        {".sum(dim=1)": ".sum(dim=1) / (earlier_eos == 0).sum(1)"},
        {".sum(dim=1)": ".mean(dim=1)"},
        cost=0.25,
    ),
    Mistake(
        "row_without_eos",
        "log_prob",
        "A row with no EOS counts only in part, or not at all. It counts whole.",
        {COUNTED: "torch.arange(samples.shape[1]) <= is_eos.argmax(1, keepdim=True)"},
        {COUNTED: f"({COUNTED}) & (is_eos.sum(1, keepdim=True) > 0)"},
        cost=0.15,
    ),
    Mistake(
        "pad_left_out",
        "log_prob",
        "A PAD before the first EOS is missing from your sum. It was sampled like any other token.",
        {COUNTED: f"({COUNTED}) & (samples != 0)"},
        cost=0.15,
    ),
    Mistake(
        "masks_pad_not_eos",
        "log_prob",
        "Your sum has every token but PAD, as the teacher-forced loss does. A sample is not "
        "padded: all that comes up to its first EOS counts, and nothing after.",
        {COUNTED: "samples != 0"},
        cost=0.4,
        variant=True,
    ),
    Mistake(
        "best_token_scored",
        "log_prob",
        "Your sum has each position's highest log-probability. It must have that of the token "
        "that was sampled.",
        {PICK: "log_probs.amax(2)"},
        cost=0.4,
    ),
    Mistake(
        "counts_after_eos",
        "after_eos",
        "Tokens after the first EOS are in your sum. They are not part of the output, whether "
        "they are PAD, a second EOS or anything else.",
        {KEEP: "picked"},
        {"earlier_eos == 0": "(earlier_eos == 0) | (samples != 0)"},
        cost=0.35,
    ),
    Mistake(
        "later_eos_counts",
        "after_eos",
        "Your sum is wrong when a row has a second EOS, or counts on past the first. The output "
        "ends at the first EOS.",
        {"earlier_eos == 0": "(earlier_eos == 0) | (samples == EOS)"},
        {COUNTED: "is_eos.cumsum(1) <= 1"},
        {COUNTED: "(earlier_eos == 0) | (earlier_eos < is_eos.sum(1, keepdim=True))"},
        {COUNTED: "earlier_eos.cumsum(1) <= 1"},
        {COUNTED: "torch.nn.functional.pad(is_eos, (1, -1)) == 0"},
        cost=0.2,
    ),
    Mistake(
        "infinity_times_zero",
        "after_eos",
        "Your sum is NaN when a log-probability that does not count is -inf. Only the sampled "
        "tokens up to the first EOS may have an effect. One way this happens is -inf times 0, "
        "which is NaN.",
        {KEEP: "(picked * (earlier_eos == 0))"},
        {PICK: "(log_probs * torch.nn.functional.one_hot(samples, log_probs.shape[2])).sum(2)"},
        cost=0.15,
    ),
    Mistake(
        "decay_reversed",
        "baseline",
        "The old baseline and the batch's mean have each other's shares. `decay` is the share "
        "that the old baseline keeps.",
        {"decay * baseline + (1 - decay) *": "(1 - decay) * baseline + decay *"},
        cost=0.15,
    ),
    Mistake(
        "baseline_formula",
        "baseline",
        "Your new baseline gives the rewards the wrong weight. Their mean gets the share 1 - "
        "`decay`, once for the whole batch.",
        {"rewards.mean()": "rewards.sum()"},
        {"(1 - decay) * ": ""},
        {UPDATE: "rewards.mean().item()"},
        {
            f"return {UPDATE}": "for r in rewards.tolist():\n"
            "        baseline += (1 - decay) * (r - baseline)\n    return baseline"
        },
        cost=0.15,
    ),
    Mistake(
        "baseline_starts_at_the_mean",
        "baseline",
        "From a baseline of 0, yours jumps straight to the mean reward, as in code that takes 0 "
        "for a first batch. Here 0 decays like any other value.",
        {UPDATE: f"{UPDATE} if baseline else rewards.mean().item()"},
        cost=0.1,
        variant=True,
    ),
    Mistake(
        "baseline_keeps_history",
        "baseline",
        "Your baseline still carries a gradient, so it holds on to every batch's graph. It must "
        "be a plain number.",
        {".mean().item()": ".mean()"},
        cost=0.1,
    ),
    Mistake(
        "wrong_sign",
        "loss",
        "Your loss has the wrong sign, so minimizing it would make good outputs less likely.",
        {"return -(": "return ("},
        cost=0.25,
    ),
    Mistake(
        "advantage_broadcasts",
        "loss",
        "Your loss is minus the mean advantage times the mean log-probability, so a reward is not "
        "tied to its own output. Each output's log-probability is weighted by its own advantage.",
        {"(advantage *": "(advantage[:, None] *"},
        cost=0.3,
    ),
    Mistake(
        "loss_summed",
        "loss",
        "Your loss is the batch's sum. It is the mean.",
        {LOSS: "-(advantage * sequence_logp).sum()"},
        cost=0.2,
    ),
    Mistake(
        "loss_not_reduced",
        "loss",
        "Your loss has a number for each output. It is their mean, a single number.",
        {LOSS: "-(advantage * sequence_logp)"},
        cost=0.2,
    ),
    Mistake(
        "baseline_unused",
        "loss",
        "Your loss does not depend on the baseline that is passed in. The advantage is the reward "
        "minus that baseline.",
        {ADVANTAGE: "rewards.detach()"},
        {ADVANTAGE: "(rewards - rewards.mean()).detach()"},
        cost=0.3,
    ),
    Mistake(
        "advantage_standardized",
        "loss",
        "Your advantages are scaled by their spread, as in many libraries. Here the advantage is "
        "just the reward minus the baseline.",
        {LOSS: f"-((advantage - advantage.mean()) / {SPREAD} * sequence_logp).mean()"},
        {LOSS: f"-(advantage / {SPREAD} * sequence_logp).mean()"},
        cost=0.25,
        variant=True,
    ),
    Mistake(
        "weights_the_probability",
        "loss",
        "Your loss weights each output's probability. The advantage weights its log-probability.",
        {"* sequence_logp)": "* sequence_logp.exp())"},
        cost=0.35,
    ),
    Mistake(
        "one_kind_of_baseline",
        "loss",
        "The loss raises an error when the baseline is a float. It may be a float or a tensor.",
        {ADVANTAGE: "rewards.detach() - baseline.detach()"},
        cost=0.15,
    ),
    Mistake(
        "gradient_through_advantage",
        "gradients",
        "A gradient flows into the reward or the baseline. The advantage is only a weight on the "
        "log-probability.",
        {ADVANTAGE: "rewards - baseline"},
        {ADVANTAGE: "rewards.detach() - baseline"},
        {ADVANTAGE: "rewards - torch.as_tensor(baseline).detach()"},
        cost=0.2,
    ),
    Mistake(
        "gradient_lost",
        "gradients",
        "The value is right, but no gradient reaches the log-probabilities, so the model would "
        "learn nothing. One way this happens is a value that becomes a plain number on the way.",
        {PICK: f"{PICK}.detach()"},
        {LOSS: f"{LOSS}.detach()"},
        cost=0.3,
    ),
    Mistake(
        "changes_arguments",
        "arguments",
        "An argument is different after the call. The caller still needs it as it was. One way "
        "this happens is a subtraction or a mask in place.",
        {ADVANTAGE: "rewards.detach().sub_(torch.as_tensor(baseline).detach())"},
        {
            "    return torch.where": "    log_probs.data[earlier_eos > 0] = 0\n"
            "    return torch.where"
        },
        cost=0.1,
    ),
]

EQUIVALENT_MUTANTS = {
    "sequence_log_prob: (..., 0) -> (..., -1)": "that axis has size 1",
}
