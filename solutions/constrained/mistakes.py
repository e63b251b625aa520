from autograder.checks import Mistake

DEAD_END = "masked.isinf().all(dim=1).any()"
REFUSE = 'raise ValueError("a row has no token that is both allowed and possible")'
CONDITION = "torch.tensor(totals).softmax(dim=0).tolist()"
NORMALIZE = "masked.log_softmax(dim=1)"
OPTIONS = "{other[t] for other in outputs if other[:t] == output[:t]}"
READ = "[BOS, *output[:-1]]"
ADVANCE = "log_probs, state = step(torch.tensor([previous]), state)"

MISTAKES = [
    Mistake(
        "not_renormalized",
        "renormalize",
        "The forbidden tokens are gone, but those that remain no longer sum to 1. They share all "
        "of the row's probability.",
        {"masked.log_softmax(dim=1)": "masked"},
        cost=0.4,
    ),
    Mistake(
        "forbidden_stays_possible",
        "renormalize",
        "Forbidden tokens count as if their log-probability were 0. In log space 0 means certain. "
        "Impossible is -inf.",
        {"~allowed, -math.inf": "~allowed, 0.0"},
        cost=0.35,
    ),
    Mistake(
        "forbidden_only_unlikely",
        "renormalize",
        "Forbidden tokens get a large negative number, as in many libraries. That is only "
        "unlikely. Here they get -inf.",
        {"~allowed, -math.inf": "~allowed, -1e9"},
        {NORMALIZE: "log_probs.masked_fill(~allowed, -1e9).log_softmax(1)"},
        cost=0.15,
        variant=True,
    ),
    Mistake(
        "mask_inverted",
        "renormalize",
        "The allowed tokens get -inf, and the forbidden ones share the probability. True means "
        "allowed.",
        {"(~allowed,": "(allowed,"},
        cost=0.25,
    ),
    Mistake(
        "normalized_on_wrong_axis",
        "renormalize",
        "Your probabilities sum to 1 down the batch, or over all of it, or a row is scaled by "
        "another's total. Each row must sum to 1 by itself.",
        {NORMALIZE: "masked.log_softmax(dim=0)"},
        {NORMALIZE: "masked - masked.logsumexp((0, 1))"},
        {NORMALIZE: "masked - masked.logsumexp(1)"},
        cost=0.2,
    ),
    Mistake(
        "returns_probabilities",
        "renormalize",
        "`mask_and_renormalize` returns probabilities. It must return their logs, with -inf for a "
        "forbidden token.",
        {
            NORMALIZE: "masked.softmax(dim=1)",
            "masked[output[t]].item()": "masked[output[t]].log().item()",
        },
        cost=0.25,
    ),
    Mistake(
        "unlikely_tokens_lost",
        "renormalize",
        "Very unlikely allowed tokens give -inf, NaN or an error, though they must keep their "
        "ratios. One way this happens is a probability that rounds to 0 outside log space.",
        {NORMALIZE: "masked.softmax(dim=1).log()"},
        {NORMALIZE: "masked - masked.exp().sum(1, keepdim=True).log()"},
        {NORMALIZE: "((p := masked.exp()) / p.sum(1, keepdim=True)).log()"},
        {
            NORMALIZE: "((p := masked.exp()) / p.sum(1, keepdim=True)).log()",
            DEAD_END: "(masked.exp().sum(1) == 0).any()",
        },
        cost=0.2,
    ),
    Mistake(
        "dead_end_missed",
        "dead_ends",
        "A row has no token that is both allowed and possible, and no ValueError is raised. An "
        "argmax of that row would pick a forbidden token. One such row is enough.",
        {DEAD_END: "False"},
        {DEAD_END: "not allowed.any(dim=1).all()"},
        {DEAD_END: "masked.isinf().all()"},
        {REFUSE: "masked = log_probs"},
        {DEAD_END: "not allowed.any()"},
        {REFUSE: "raise AssertionError"},
        cost=0.1,
    ),
    Mistake(
        "false_dead_end",
        "dead_ends",
        "ValueError is raised though every row has a token that is allowed and possible. Other "
        "allowed tokens at -inf just stay there.",
        {DEAD_END: f"{DEAD_END} or (allowed & log_probs.isinf()).any()"},
        cost=0.15,
    ),
    Mistake(
        "mask_ignores_the_prefix",
        "masked",
        "Your chances are those of a mask that allows tokens from outputs with another beginning. "
        "Only outputs that begin with all the tokens so far count.",
        {"other[:t] == output[:t]": "len(other) > t"},
        {"other[:t] == output[:t]": "len(other) > t and other[:t][-1:] == output[:t][-1:]"},
        {OPTIONS: "{token for other in outputs for token in other}"},
        cost=0.3,
    ),
    Mistake(
        "mask_allows_one_token",
        "masked",
        "Every output gets the chance 1, as if each step allowed only that output's own token. "
        "The tokens of all outputs with the same prefix are allowed.",
        {OPTIONS: "{output[t]}"},
        cost=0.3,
    ),
    Mistake(
        "masked_eos_not_scored",
        "masked",
        "Your masked chances leave out the step that says EOS. Where one output stops and another "
        "goes on, that step is a choice too.",
        {
            "enumerate(rows_along(step, state, output)):": (
                "enumerate(rows_along(step, state, output)[:-1]):"
            )
        },
        cost=0.2,
    ),
    Mistake(
        "masking_taken_for_conditioning",
        "masked",
        "`masked_distribution` gives the conditioned distribution. Masking normalizes at every "
        "step, without looking ahead.",
        {"return chances": "return conditioned_distribution(step, state, outputs)"},
        cost=0.4,
    ),
    Mistake(
        "steps_not_renormalized",
        "masked",
        "`masked_distribution` gives the model's own probabilities. At each step the allowed "
        "tokens share all of the probability.",
        {"masked[output[t]].item()": "row[output[t]].item()"},
        cost=0.35,
    ),
    Mistake(
        "returns_logs",
        "masked",
        "A distribution comes back as log-probabilities. Both functions return probabilities.",
        {"math.exp(logp)": "logp"},
        {"math.exp(logp)": "logp", ".softmax(dim=0)": ".log_softmax(dim=0)"},
        cost=0.2,
    ),
    Mistake(
        "state_not_advanced",
        "masked",
        "Your chances are those of a model that reads every token from the first state. Each step "
        "goes on from the state that the one before returned.",
        {ADVANCE: "log_probs, _ = step(torch.tensor([previous]), state)"},
        cost=0.35,
    ),
    Mistake(
        "wrong_tokens_read",
        "masked",
        "Your chances are those of a model that reads the wrong tokens. It reads BOS, and then "
        "each token of the output after that token has been scored.",
        {READ: "output"},
        {READ: "[BOS] * len(output)"},
        {READ: "[0, *output[:-1]]"},
        cost=0.3,
    ),
    Mistake(
        "not_conditioned",
        "conditioned",
        "`conditioned_distribution` gives the model's own probabilities, or the masked ones. Each "
        "output's own probability is divided by the total over the allowed outputs.",
        {CONDITION: "[math.exp(total) for total in totals]"},
        {CONDITION: "masked_distribution(step, state, outputs)"},
        cost=0.3,
    ),
    Mistake(
        "logs_divided",
        "conditioned",
        "Your chances are each output's log-probability over the sum of those logs. It is the "
        "probabilities that are divided by their total.",
        {CONDITION: "[total / sum(totals) for total in totals]"},
        cost=0.3,
    ),
    Mistake(
        "eos_not_scored",
        "conditioned",
        "Your conditioned chances leave out the probability of EOS. Stopping is a choice like any "
        "other.",
        {"rows_along(step, state, output)))\n": "rows_along(step, state, output)[:-1])) + 0.0\n"},
        cost=0.25,
    ),
    Mistake(
        "state_carried_over",
        "conditioned",
        "Each output is scored as if it went on from the one before. Every output starts from the "
        "given state.",
        """
        def conditioned_distribution(step, state, outputs):
            totals = [0.0] * len(outputs)
            for i, output in enumerate(outputs):
                for read, said in zip([BOS, *output], output):
                    scores, state = step(torch.tensor([read]), state)
                    totals[i] += scores[0, said].item()
            return torch.tensor(totals).softmax(0).tolist()
        """,
        cost=0.25,
    ),
    Mistake(
        "underflows",
        "conditioned",
        "The chances are NaN, 0 or an error when all the outputs are very unlikely. One way this "
        "happens is a probability that rounds to 0 in float32 before the division.",
        {CONDITION: "((p := torch.tensor(totals).exp()) / p.sum()).tolist()"},
        {CONDITION: "[p / sum(ps) for ps in [torch.tensor(totals).exp().tolist()] for p in ps]"},
        {CONDITION: "[math.exp(t) / (sum(map(math.exp, totals)) + 1e-12) for t in totals]"},
        cost=0.15,
    ),
    Mistake(
        "changes_arguments",
        "arguments",
        "An argument is different after the call. The caller still needs it as it was. One way "
        "this happens is a mask that is written in place.",
        {"log_probs.masked_fill(": "log_probs.masked_fill_("},
        {"    masked = log_probs": "    allowed &= log_probs.isfinite()\n    masked = log_probs"},
        cost=0.1,
    ),
]

SCALARS = "0-d tensors are allowed as numbers"
EQUIVALENT_MUTANTS = {
    "masked_distribution: masked[output[t]].item() -> masked[output[t]]": SCALARS,
    "conditioned_distribution: row[output[t]].item() -> row[output[t]]": SCALARS,
    "conditioned_distribution: dim=0 -> dim=-1": "there is only one axis",
    "rows_along: log_probs[0] -> log_probs[-1]": "that axis has size 1",
}
