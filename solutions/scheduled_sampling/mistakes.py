from autograder.checks import Mistake

SLOPE = "1 - (epoch - 1) / (epochs - 1)"
HEADS = "coins[:, t] < epsilon"
GUESS = "outputs[-1].argmax(dim=1)"
ADVANCE = "log_probs, state = step(tokens, state)"
RECORD = "outputs.append(log_probs)"
RESULT = "return torch.stack(outputs, dim=1)"
NEXT_LINE = "\n        "
START = "outputs: list[Tensor] = []"
TEACHER = "tokens = inputs[:, t]"
TWO_PASSES = """
    def scheduled_unroll(step, state, inputs, epsilon, coins):
        def read(tokens, state):
            outputs = []
            for column in tokens.T:
                log_probs, state = step(column, state)
                outputs.append(log_probs)
            return torch.stack(outputs, dim=1)

        guesses = torch.cat([inputs[:, :1], read(inputs, state).argmax(2)[:, :-1]], dim=1)
        return read(torch.where(coins < epsilon, inputs, guesses), state)
    """


MISTAKES = [
    Mistake(
        "never_reaches_zero",
        "schedule",
        "Your epsilon is still above 0 in the last epoch. From epoch 1 to epoch 5 there are four "
        "drops, not five.",
        {SLOPE: "1 - (epoch - 1) / epochs"},
        {SLOPE: f"max(0.1, {SLOPE})"},
        {SLOPE: f"max(0.05, {SLOPE})"},
        cost=0.15,
    ),
    Mistake(
        "does_not_start_at_one",
        "schedule",
        "Your epsilon is already below 1 in the first epoch. Epochs count from 1 here, and epoch "
        "1 has an epsilon of 1.",
        {SLOPE: "1 - epoch / epochs"},
        {SLOPE: "1 - epoch / (epochs - 1)"},
        {SLOPE: "max(0.0, 1 - epoch / (epochs - 1))"},
        {SLOPE: "1 - epoch / epochs", "epochs == 1": "False"},
        cost=0.15,
    ),
    Mistake(
        "schedule_rises",
        "schedule",
        "Your epsilon rises. It is the chance of reading the teacher, so it falls from 1 to 0.",
        {SLOPE: "(epoch - 1) / (epochs - 1)"},
        cost=0.15,
    ),
    Mistake(
        "schedule_not_linear",
        "schedule",
        "Your epsilon does not fall by the same amount in every epoch. It follows a straight line "
        "from 1 to 0, without rounding.",
        {SLOPE: "1 - (epoch - 1) // (epochs - 1)"},
        {SLOPE: "(epochs - epoch) // (epochs - 1)"},
        {SLOPE: f"round({SLOPE}, 2)"},
        {SLOPE: "1 / epoch"},
        cost=0.15,
    ),
    Mistake(
        "single_epoch",
        "schedule",
        "With only one epoch there is no slope to follow, and epsilon must be 1.",
        {"epochs == 1": "False"},
        {"return 1.0": "return 0.0"},
        cost=0.1,
    ),
    Mistake(
        "epsilon_inverted",
        "coins",
        "Epsilon works backwards. A coin below epsilon means the teacher's token, so epsilon = 1 "
        "is teacher forcing and epsilon = 0 is free running.",
        {HEADS: "coins[:, t] >= epsilon"},
        {HEADS: "coins[:, t] > epsilon"},
        {HEADS: "coins[:, t] < 1 - epsilon"},
        cost=0.3,
    ),
    Mistake(
        "coin_mirrored",
        "coins",
        "The teacher is read when the coin is high. The odds are the same, but the rule is that a "
        "coin below epsilon means the teacher.",
        {HEADS: "coins[:, t] >= 1 - epsilon"},
        {HEADS: "coins[:, t] > 1 - epsilon"},
        cost=0.2,
    ),
    Mistake(
        "one_coin_per_row",
        "coins",
        "A row makes the same choice at every position. Each position has a coin of its own.",
        {HEADS: "coins[:, 0] < epsilon"},
        {HEADS: "coins[:, 1] < epsilon"},
        {HEADS: "coins.mean(1) < epsilon"},
        cost=0.35,
    ),
    Mistake(
        "one_coin_per_batch",
        "coins",
        "All rows make the same choice at a position. Each row has a coin of its own.",
        {HEADS: "coins[0, t] < epsilon"},
        {HEADS: "coins[0, 0] < epsilon"},
        {HEADS: f"({HEADS}).all()"},
        {HEADS: f"({HEADS}).any()"},
        {HEADS: "coins[:, t].mean() < epsilon"},
        {HEADS: "coins[-1, t] < epsilon"},
        cost=0.4,
    ),
    Mistake(
        "coins_ignored",
        "coins",
        "Every choice is the same, and depends only on whether epsilon is above one half. Each "
        "row's coin decides at each position.",
        {HEADS: "torch.tensor(epsilon > 0.5)"},
        {HEADS: "torch.tensor(epsilon >= 0.5)"},
        cost=0.45,
    ),
    Mistake(
        "coin_from_wrong_position",
        "coins",
        "The choices follow the coins of a neighbouring column. What position t reads is decided "
        "by the coin in column t, and column 0 is never used.",
        {HEADS: "coins[:, t - 1] < epsilon"},
        {HEADS: "coins.roll(-1, 1)[:, t] < epsilon"},
        cost=0.25,
    ),
    Mistake(
        "equal_coin_counts",
        "coins",
        "A coin equal to epsilon takes the teacher's token. It must be strictly below, or a coin "
        "of 0 would call the teacher even when epsilon is 0.",
        {HEADS: "coins[:, t] <= epsilon"},
        cost=0.15,
    ),
    Mistake(
        "own_random_numbers",
        "coins",
        "Your result changes from call to call. All the randomness is in `coins`, and a row's own "
        "guess is the argmax of its last output.",
        {HEADS: "torch.rand(len(coins)) < epsilon"},
        {GUESS: "torch.multinomial(outputs[-1].exp(), 1)[:, 0]"},
        cost=0.4,
    ),
    Mistake(
        "guesses_from_another_pass",
        "free_running",
        "The guesses are those of a separate, fully teacher-forced pass, as in two-pass scheduled "
        "sampling. Here a guess comes from the output just before, in the same run that is "
        "returned.",
        TWO_PASSES,
        cost=0.5,
        variant=True,
    ),
    Mistake(
        "always_teacher",
        "free_running",
        "The outputs are those of a decoder that reads the teacher's token whatever the coin "
        "says. Where the coin is not below epsilon, it reads its own guess.",
        {"if t > 0": "if False"},
        cost=0.6,
    ),
    Mistake(
        "never_teacher",
        "teacher_forced",
        "After position 0 the decoder always reads its own guess, whatever the coin says.",
        {HEADS: "coins[:, t] < 0"},
        cost=0.5,
    ),
    Mistake(
        "feeds_the_label",
        "teacher_forced",
        "Position t reads the token that it should be predicting. `inputs` is already shifted, so "
        "position t reads column t.",
        {"tokens = inputs[:, t]": "tokens = inputs[:, min(t + 1, inputs.shape[1] - 1)]"},
        {"epsilon, tokens,": "epsilon, inputs[:, min(t + 1, inputs.shape[1] - 1)],"},
        cost=0.25,
    ),
    Mistake(
        "teacher_lags",
        "teacher_forced",
        "The teacher's tokens arrive one position late, so the first one is read twice. Position "
        "t reads column t of `inputs`.",
        {"tokens = inputs[:, t]": "tokens = inputs[:, max(t - 1, 0)]"},
        cost=0.25,
    ),
    Mistake(
        "assumes_bos",
        "teacher_forced",
        "Position 0 always reads BOS. It must read the first column of `inputs`, whatever it is.",
        {"tokens = inputs[:, t]": "tokens = inputs[:, t] if t else torch.ones_like(inputs[:, 0])"},
        cost=0.2,
    ),
    Mistake(
        "coin_at_position_zero",
        "free_running",
        "Position 0 reads PAD or BOS when its coin is not below epsilon. There is no guess yet, "
        "so it always reads the first column of `inputs`.",
        {TEACHER: f"{TEACHER} if t else inputs[:, 0].where(coins[:, 0] < epsilon, 0)"},
        {TEACHER: f"{TEACHER} if t else inputs[:, 0].where(coins[:, 0] < epsilon, 1)"},
        cost=0.2,
    ),
    Mistake(
        "state_not_carried",
        "teacher_forced",
        "The outputs are those of a decoder that starts every step from the first state. Each "
        "step goes on from the state that the one before returned.",
        {"log_probs, state =": "log_probs, _ ="},
        cost=0.35,
    ),
    Mistake(
        "first_state_ignored",
        "teacher_forced",
        "The outputs are those of a decoder that starts from zeros. It starts from the state that "
        "you are given.",
        {START: f"{START}; state = tuple(map(torch.zeros_like, state))"},
        cost=0.25,
    ),
    Mistake(
        "time_first",
        "teacher_forced",
        "Your result is laid out as (T, B, V). The batch comes first.",
        {RESULT: "return torch.stack(outputs)"},
        cost=0.2,
    ),
    Mistake(
        "one_step_short",
        "teacher_forced",
        "One position is missing. There is an output for each of the T columns of `inputs`.",
        {"range(inputs.shape[1])": "range(inputs.shape[1] - 1)"},
        {RESULT: f"{RESULT}[:, 1:]"},
        cost=0.25,
    ),
    Mistake(
        "returns_probabilities",
        "teacher_forced",
        "Your result holds probabilities. It must hold the log-probabilities that `step` gives.",
        {RECORD: "outputs.append(log_probs.exp())"},
        cost=0.2,
    ),
    Mistake(
        "returns_tokens",
        "teacher_forced",
        "Your result holds each position's most likely token. It must hold all V "
        "log-probabilities, which the loss needs.",
        {RESULT: f"{RESULT}.argmax(2)"},
        cost=0.35,
    ),
    Mistake(
        "squeezes_everything",
        "teacher_forced",
        "The result loses an axis when B or T is 1. It is always (B, T, V).",
        {RESULT: f"{RESULT}.squeeze()"},
        cost=0.15,
    ),
    Mistake(
        "stale_guess",
        "free_running",
        "The guess that is fed back is an old one. It must be the argmax of the output just "
        "before.",
        {GUESS: "outputs[0].argmax(dim=1)"},
        {GUESS: "outputs[max(t - 2, 0)].argmax(dim=1)"},
        cost=0.3,
    ),
    Mistake(
        "guess_from_one_row",
        "free_running",
        "Every row is fed the first row's guess. Each row reads the argmax of its own output.",
        {GUESS: f"{GUESS}[0]"},
        cost=0.3,
    ),
    Mistake(
        "guess_is_least_likely",
        "free_running",
        "The token that is fed back is the least likely one. Log-probabilities are negative, and "
        "higher is better.",
        {"argmax": "argmin"},
        cost=0.25,
    ),
    Mistake(
        "fails_on_slices",
        "coins",
        "Your function raises an error when `inputs` and `coins` are slices of wider tensors, as "
        "they may be after shifting. They need not be contiguous.",
        {START: f"{START}; inputs.view(-1)"},
        cost=0.1,
    ),
    Mistake(
        "stops_at_eos",
        "all_steps",
        "The run changes once EOS is guessed. EOS ends a row when decoding, but in training every "
        "position has a label, so all T steps run and a guessed EOS is fed back like any token.",
        {RECORD: f"{RECORD}{NEXT_LINE}if (log_probs.argmax(1) == 2).all(): break"},
        {RECORD: f"{RECORD}{NEXT_LINE}if (log_probs.argmax(1) == 2).any(): break"},
        {GUESS: f"{GUESS} * (torch.stack(outputs).argmax(2) != 2).all(0)"},
        {HEADS: f"({HEADS}) | (own_guess == 2)"},
        cost=0.3,
    ),
    Mistake(
        "guess_skips_special_tokens",
        "all_steps",
        "PAD, BOS or EOS is passed over when it is the best guess. The argmax is over the whole "
        "vocabulary.",
        {GUESS: "outputs[-1][:, 2:].argmax(dim=1) + 2"},
        {GUESS: "outputs[-1][:, 3:].argmax(dim=1) + 3"},
        {GUESS: "outputs[-1][:, 1:].argmax(dim=1) + 1"},
        cost=0.2,
    ),
    Mistake(
        "padding_treated_specially",
        "all_steps",
        "Positions where `inputs` holds PAD are treated differently. The unroll runs them like "
        "any other: the loss leaves them out later.",
        {HEADS: f"({HEADS}) | (tokens == 0)"},
        {HEADS: f"({HEADS}) & (tokens != 0)"},
        {RECORD: "outputs.append(log_probs.masked_fill((inputs[:, t] == 0)[:, None], 0.0))"},
        {RESULT: f"{RESULT}[:, : int(inputs.ne(0).any(0).nonzero().max()) + 1]"},
        cost=0.25,
    ),
    Mistake(
        "state_detached",
        "gradients",
        "The values are right, but the gradient does not flow back through all the steps to the "
        "first state. One way this happens is a state or an output that is detached. The argmax "
        "needs no such care: it has no gradient anyway.",
        {RECORD: f"{RECORD}; state = tuple(part.detach() for part in state)"},
        {ADVANCE: "log_probs, state = step(tokens, tuple(part.detach() for part in state))"},
        {RESULT: f"{RESULT}.detach()"},
        {START: f"{START}; state = tuple(part.detach() for part in state)"},
        cost=0.3,
    ),
    Mistake(
        "changes_arguments",
        "arguments",
        "An argument is different after the call, and the caller still needs it. One way this "
        "happens is writing into a column of a tensor, which shares that tensor's memory.",
        {ADVANCE: f"tokens = tokens.clone(); inputs.data[:, t] = tokens; {ADVANCE}"},
        {RESULT: f"coins.lt_(epsilon); {RESULT}"},
        {RESULT: f"first.data.zero_(); {RESULT}", START: f"{START}; first = state[0]"},
        cost=0.2,
    ),
]
