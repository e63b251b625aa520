from autograder.checks import Mistake

SHIFT = "targets[:, :-1], targets[:, 1:]"
NORMALIZE = "torch.log_softmax(logits, dim=2)"
MEAN = "-picked[labels != PAD].mean()"
KEPT = "picked.masked_fill(labels == PAD, 0)"

MISTAKES = [
    Mistake(
        "no_shift",
        "shift",
        "Your inputs and labels are the same tokens, so the decoder would learn to copy. The "
        "label at each position is the token after the input.",
        {SHIFT: "targets[:, 1:], targets[:, 1:]"},
        {SHIFT: "targets[:, :-1], targets[:, :-1]"},
        {SHIFT: "targets, targets"},
    ),
    Mistake(
        "wrong_shift",
        "shift",
        "Your labels are two ahead of the inputs, or behind them. They must be exactly one ahead.",
        {SHIFT: "targets[:, :-2], targets[:, 2:]"},
        {SHIFT: "targets[:, 1:], targets[:, :-1]"},
    ),
    Mistake(
        "softmax_twice",
        "loss",
        "The logits go through softmax twice, so even a certain, right prediction has a loss. "
        "Normalize them once.",
        {NORMALIZE: "torch.log_softmax(logits.softmax(2), dim=2)"},
    ),
    Mistake(
        "not_normalized",
        "loss",
        "You read the logits as if they were log-probabilities, or normalize the wrong axis. "
        "Normalize over the vocabulary, which is the last one.",
        {NORMALIZE: "logits"},
        {NORMALIZE: "torch.log_softmax(logits, dim=1)"},
    ),
    Mistake(
        "sum_not_mean",
        "loss",
        "You add up the tokens' losses, or divide by the number of rows. Divide by the tokens.",
        {MEAN: f"-{KEPT}.sum()"},
        {MEAN: f"-{KEPT}.sum() / len(labels)"},
    ),
    Mistake(
        "mask_broadcasts",
        "loss",
        "A loss of shape (N, 1) times a mask of shape (N,) gives an (N, N) table. Drop the axis "
        "that gather leaves before you apply the mask.",
        {MEAN: "-(picked.view(-1, 1) * (labels != PAD).view(-1)).sum() / (labels != PAD).sum()"},
    ),
    Mistake(
        "padding_in_denominator",
        "padding",
        "Padding is out of your sum but still in the count, so the loss shrinks when a batch has "
        "more padding. Divide by the number of real labels.",
        {MEAN: f"-{KEPT}.mean()"},
    ),
    Mistake(
        "padding_in_sum",
        "padding",
        "Positions whose label is PAD add to your loss, so the model would learn to say PAD.",
        {MEAN: "-picked.mean()"},
        {MEAN: "-picked.sum() / (labels != PAD).sum()"},
    ),
    Mistake(
        "mean_of_row_means",
        "padding",
        "You average each row and then the rows, so tokens in short rows count for more. Take "
        "one mean over all real tokens.",
        {MEAN: f"-({KEPT}.sum(1) / (labels != PAD).sum(1).clamp(min=1)).mean()"},
    ),
    Mistake(
        "overflows",
        "extremes",
        "exp() overflows on a large logit, or a tiny probability rounds to 0 before its log. "
        "Stay in log space, with log_softmax or logsumexp.",
        {NORMALIZE: "(logits.exp() / logits.exp().sum(2, keepdim=True)).log()"},
        {NORMALIZE: "logits.softmax(2).log()"},
        {NORMALIZE: "(logits.softmax(2) + 1e-12).log()"},
    ),
    Mistake(
        "infinity_times_zero",
        "extremes",
        "You mask by multiplying, and -inf times 0 is NaN. Select the real positions instead.",
        {MEAN: "-(picked * (labels != PAD)).sum() / (labels != PAD).sum()"},
    ),
    Mistake(
        "loss_detached",
        "gradients",
        "No gradient reaches the logits. Look for .item(), detach() or torch.tensor(...).",
        {MEAN: f"{MEAN}.detach()"},
    ),
]

EQUIVALENT_MUTANTS = {
    "token_cross_entropy: (..., 0) -> (..., -1)": "that axis has size 1",
}
