from autograder.checks import Mistake

SHIFT = "targets[:, :-1], targets[:, 1:]"
NORMALIZE = "torch.log_softmax(logits, dim=2)"
MEAN = "-picked[labels != PAD].mean()"
KEPT = "picked.masked_fill(labels == PAD, 0)"
PICK = "log_probs.gather(2, labels[..., None])[..., 0]"
REAL = "(labels != PAD)"
ONE_HOT = "(log_probs * torch.nn.functional.one_hot(labels, logits.shape[2])).sum(2)"

MISTAKES = [
    Mistake(
        "no_shift",
        "shift",
        "Your inputs and labels are the same tokens, so the decoder would learn to copy. The "
        "label at each position is the token after the input.",
        {SHIFT: "targets[:, 1:], targets[:, 1:]"},
        {SHIFT: "targets[:, :-1], targets[:, :-1]"},
        {SHIFT: "targets, targets"},
        cost=0.25,
    ),
    Mistake(
        "wrong_shift",
        "shift",
        "Your labels are two ahead of the inputs, or behind them. They must be exactly one ahead.",
        {SHIFT: "targets[:, :-2], targets[:, 2:]"},
        {SHIFT: "targets[:, 1:], targets[:, :-1]"},
        cost=0.2,
    ),
    Mistake(
        "shift_drops_rows",
        "shift",
        "The inputs and labels each lack a row, and keep every column. It is a column that each "
        "must lose.",
        {SHIFT: "targets[:-1], targets[1:]"},
        cost=0.2,
    ),
    Mistake(
        "shift_keeps_width",
        "shift",
        "The inputs or the labels are as wide as the targets. Each has one column fewer, with "
        "nothing added.",
        {SHIFT: "targets, targets.roll(-1, 1)"},
        {SHIFT: "targets, torch.nn.functional.pad(targets[:, 1:], (0, 1))"},
        {SHIFT: "targets, targets[:, 1:]"},
        {SHIFT: "targets[:, :-1], targets"},
        cost=0.2,
    ),
    Mistake(
        "eos_not_read",
        "shift",
        "In padded rows, your inputs have PAD where the target has EOS. Here only the last column "
        "goes, so a shorter row keeps its EOS.",
        {SHIFT: "targets[:, :-1].masked_fill(targets[:, :-1] == 2, PAD), targets[:, 1:]"},
        cost=0.15,
        variant=True,
    ),
    Mistake(
        "shift_trims_padding",
        "shift",
        "When every row ends in PAD, your results are too narrow. They always have T - 1 columns.",
        {SHIFT: "(cut := targets[:, targets.any(0)])[:, :-1], cut[:, 1:]"},
        cost=0.1,
    ),
    Mistake(
        "library_loss",
        "loss",
        "PyTorch's own cross-entropy runs inside your function. The exercise is to write that "
        "loss by hand.",
        {MEAN: "torch.nn.functional.cross_entropy(logits.mT, labels, ignore_index=PAD)"},
        {MEAN: "torch.nn.CrossEntropyLoss(ignore_index=PAD)(logits.mT, labels)"},
        cost=0.7,
    ),
    Mistake(
        "loss_sign",
        "loss",
        "Your loss has the right size and the wrong sign. It is minus the log-probability, so it "
        "is never negative.",
        {MEAN: MEAN[1:]},
        cost=0.25,
    ),
    Mistake(
        "softmax_twice",
        "loss",
        "Your loss is what two softmaxes in a row would give, so even a certain, right prediction "
        "has a loss. The logits are normalized once.",
        {NORMALIZE: "torch.log_softmax(logits.softmax(2), dim=2)"},
        cost=0.3,
    ),
    Mistake(
        "not_normalized",
        "loss",
        "Your loss is minus the mean of the labels' raw logits. Logits become log-probabilities "
        "only when they are normalized over the vocabulary.",
        {NORMALIZE: "logits"},
        cost=0.45,
    ),
    Mistake(
        "normalized_on_wrong_axis",
        "loss",
        "Your probabilities sum to 1 over the positions or the rows. At each position they must "
        "sum to 1 over the vocabulary.",
        {NORMALIZE: "torch.log_softmax(logits, dim=1)"},
        {NORMALIZE: "torch.log_softmax(logits, dim=0)"},
        cost=0.3,
    ),
    Mistake(
        "log_missing",
        "loss",
        "Your loss follows the mean of the labels' probabilities. It is the mean of minus their "
        "logs, with the log of each taken first.",
        {NORMALIZE: "logits.softmax(2)"},
        {MEAN: "-picked[labels != PAD].exp().mean().log()"},
        cost=0.4,
    ),
    Mistake(
        "other_unit",
        "loss",
        "Your result is the loss in bits, or the perplexity. Here it is the mean itself, in "
        "natural logs.",
        {MEAN: f"{MEAN} / 0.6931471805599453"},
        {MEAN: f"({MEAN}).exp()"},
        cost=0.2,
        variant=True,
    ),
    Mistake(
        "loss_shifts_again",
        "loss",
        "Each position's logits are scored against the next position's label, as in libraries "
        "that shift inside the loss. Here the labels arrive already shifted.",
        {
            f"log_probs = {NORMALIZE}": "log_probs, labels = "
            "logits[:, :-1].log_softmax(2), labels[:, 1:]"
        },
        cost=0.3,
        variant=True,
    ),
    Mistake(
        "sum_not_mean",
        "loss",
        "Your result is the tokens' total loss, or that total per row or per column. The loss is "
        "the mean per real token.",
        {MEAN: f"-{KEPT}.sum()"},
        {MEAN: f"-{KEPT}.sum() / len(labels)"},
        {MEAN: f"-{KEPT}.sum() / labels.shape[1]"},
        cost=0.3,
    ),
    Mistake(
        "mask_broadcasts",
        "loss",
        "Your result is the total loss of all positions, padding included, where the mean over "
        "the real labels is due. One way this happens is a broadcast between shapes (N, 1) and "
        "(N,).",
        {MEAN: "-(picked.view(-1, 1) * (labels != PAD).view(-1)).sum() / (labels != PAD).sum()"},
        cost=0.3,
    ),
    Mistake(
        "fails_on_sliced_labels",
        "loss",
        "The loss raises an error when the labels are a slice of the targets, which is what "
        "shifting gives. One way this happens is an operation that needs its tensor to be "
        "contiguous in memory.",
        {f"log_probs = {NORMALIZE}": f"labels.view(-1); log_probs = {NORMALIZE}"},
        cost=0.15,
    ),
    Mistake(
        "padding_in_denominator",
        "padding",
        "Padding is out of the sum but still in the count, so your loss shrinks when a batch has "
        "more padding. Only real labels are counted.",
        {MEAN: f"-{KEPT}.mean()"},
        cost=0.35,
    ),
    Mistake(
        "padding_in_sum",
        "padding",
        "Positions whose label is PAD add to your loss, so the model would learn to say PAD.",
        {MEAN: "-picked.mean()"},
        {MEAN: "-picked.sum() / (labels != PAD).sum()"},
        cost=0.45,
    ),
    Mistake(
        "mean_of_row_means",
        "padding",
        "Your loss is the mean of the rows' means, so tokens in short rows count for more. Here "
        "every real token counts the same.",
        {MEAN: f"-({KEPT}.sum(1) / (labels != PAD).sum(1).clamp(min=1)).mean()"},
        {MEAN: f"-({KEPT}.sum(1) / {REAL}.sum(1)).mean()"},
        {MEAN: f"-({KEPT}.sum(1) / {REAL}.sum(1)).nanmean()"},
        cost=0.35,
        variant=True,
    ),
    Mistake(
        "mean_of_step_means",
        "padding",
        "Your loss is the mean of the columns' means, so tokens late in a long row count for "
        "more. Here every real token counts the same.",
        {MEAN: f"-({KEPT}.sum(0) / {REAL}.sum(0)).mean()"},
        {MEAN: f"-({KEPT}.sum(0) / {REAL}.sum(0)).nanmean()"},
        {MEAN: f"-({KEPT}.sum(0) / {REAL}.sum(0).clamp(min=1)).mean()"},
        cost=0.35,
        variant=True,
    ),
    Mistake(
        "real_labels_left_out",
        "padding",
        "Positions whose label is EOS or BOS are missing from your loss. Only PAD is left out: "
        "the model must learn to stop.",
        {MEAN: "-picked[(labels != PAD) & (labels != 2)].mean()"},
        {MEAN: "-picked[labels > 2].mean()"},
        {MEAN: "-picked[labels > 1].mean()"},
        cost=0.3,
    ),
    Mistake(
        "padding_only_at_the_end",
        "padding",
        "Your loss goes wrong when a real label follows PAD or EOS. Each position counts or not "
        "by its own label, wherever it is.",
        {MEAN: f"-picked[torch.arange(labels.shape[1]) < {REAL}.sum(1, keepdim=True)].mean()"},
        {MEAN: f"-picked[{REAL}.cumprod(1) == 1].mean()"},
        {MEAN: f"-picked[{REAL} & ((labels == 2).cumsum(1) == (labels == 2))].mean()"},
        cost=0.2,
    ),
    Mistake(
        "mask_inverted",
        "padding",
        "Your loss is taken over the positions whose label is PAD. Those are the ones to leave "
        "out.",
        {MEAN: "-picked[labels == PAD].mean()"},
        cost=0.3,
    ),
    Mistake(
        "overflows",
        "extremes",
        "The loss is wrong for large logits, though right for small ones. One way this happens is "
        "an exponential that overflows, or a tiny probability that is rounded before its log is "
        "taken.",
        {NORMALIZE: "(logits.exp() / logits.exp().sum(2, keepdim=True)).log()"},
        {NORMALIZE: "logits.softmax(2).log()"},
        {NORMALIZE: "(logits.softmax(2) + 1e-12).log()"},
        {NORMALIZE: "(logits.softmax(2) + 1e-9).log()"},
        {NORMALIZE: "(logits.softmax(2) + 1e-8).log()"},
        {NORMALIZE: "logits.softmax(2).clamp(min=1e-12).log()"},
        {NORMALIZE: "logits.double().softmax(2).log().float()"},
        {NORMALIZE: "logits - logits.exp().sum(2, keepdim=True).log()"},
        {NORMALIZE: "(z := logits - logits.max()) - z.exp().sum(2, keepdim=True).log()"},
        cost=0.2,
    ),
    Mistake(
        "infinity_times_zero",
        "extremes",
        "The loss is NaN when a token that is not a real label has a logit of -inf. Such a token "
        "must have no effect. One way this happens is -inf times 0, which is NaN.",
        {MEAN: "-(picked * (labels != PAD)).sum() / (labels != PAD).sum()"},
        {PICK: ONE_HOT},
        cost=0.15,
    ),
    Mistake(
        "loss_detached",
        "gradients",
        "The loss has the right value, but no gradient reaches the logits. One way this happens "
        "is a value that becomes a plain number on the way.",
        {MEAN: f"{MEAN}.detach()"},
        cost=0.3,
    ),
    Mistake(
        "wrong_gradient",
        "gradients",
        "The loss has the right value, but its gradient lacks a part. Both the label's logit and "
        "the normalization over the vocabulary contribute.",
        {NORMALIZE: "logits - logits.logsumexp(2, keepdim=True).detach()"},
        cost=0.2,
    ),
    Mistake(
        "changes_arguments",
        "arguments",
        "An argument is different after the call. The caller still needs it as it was.",
        {
            "    return -picked": "    logits.data -= logits.data.amax(2, keepdim=True)\n"
            "    return -picked"
        },
        {
            MEAN: f"({MEAN}, labels.data.masked_fill_(labels == PAD, 1))[0]",
            "labels[..., None]": "labels.clone()[..., None]",
        },
        cost=0.1,
    ),
]

EQUIVALENT_MUTANTS = {
    "token_cross_entropy: (..., 0) -> (..., -1)": "that axis has size 1",
}
