from autograder.checks import Mistake

SLOPE = "1 - (epoch - 1) / (epochs - 1)"
HEADS = "coins[:, t] < epsilon"
GUESS = "outputs[-1].argmax(dim=1)"
ADVANCE = "log_probs, state = step(tokens, state)"
RECORD = "outputs.append(log_probs)"
RESULT = "return torch.stack(outputs, dim=1)"
NEXT_LINE = "\n        "

MISTAKES = [
    Mistake(
        "never_reaches_zero",
        "schedule",
        "Your epsilon is still above 0 in the last epoch. From epoch 1 to epoch 5 there are four "
        "drops, not five.",
        {SLOPE: "1 - (epoch - 1) / epochs"},
    ),
    Mistake(
        "does_not_start_at_one",
        "schedule",
        "Your epsilon is already below 1 in the first epoch. Epochs count from 1 here, not from 0.",
        {SLOPE: "1 - epoch / epochs"},
        {SLOPE: "1 - epoch / (epochs - 1)"},
        {SLOPE: "max(0.0, 1 - epoch / (epochs - 1))"},
    ),
    Mistake(
        "schedule_rises",
        "schedule",
        "Your epsilon rises. It is the chance of reading the teacher, so it falls from 1 to 0.",
        {SLOPE: "(epoch - 1) / (epochs - 1)"},
    ),
    Mistake(
        "single_epoch",
        "schedule",
        "With only one epoch there is no slope to follow, and epsilon must be 1.",
        {"epochs == 1": "False"},
        {"return 1.0": "return 0.0"},
    ),
    Mistake(
        "epsilon_inverted",
        "coins",
        "Epsilon works backwards. A coin below epsilon means the teacher's token, so epsilon = 1 "
        "is teacher forcing and epsilon = 0 is free running.",
        {HEADS: "coins[:, t] >= epsilon"},
        {HEADS: "coins[:, t] > epsilon"},
        {HEADS: "coins[:, t] < 1 - epsilon"},
    ),
    Mistake(
        "coin_mirrored",
        "coins",
        "You read the teacher when the coin is high. The odds are the same, but the rule is that "
        "a coin below epsilon means the teacher.",
        {HEADS: "coins[:, t] >= 1 - epsilon"},
    ),
    Mistake(
        "one_coin_per_row",
        "coins",
        "A row makes the same choice at every position. Each position has a coin of its own.",
        {HEADS: "coins[:, 0] < epsilon"},
        {HEADS: "coins[:, 1] < epsilon"},
    ),
    Mistake(
        "one_coin_per_batch",
        "coins",
        "All rows make the same choice at a position. An `if` decides for the whole batch; "
        "each row has a coin of its own.",
        {HEADS: "coins[0, t] < epsilon"},
        {HEADS: "coins[0, 0] < epsilon"},
        {HEADS: f"({HEADS}).all()"},
        {HEADS: f"({HEADS}).any()"},
        {HEADS: "coins[:, t].mean() < epsilon"},
    ),
    Mistake(
        "coin_from_wrong_position",
        "coins",
        "The coins are one position late. What position t reads is decided by the coin in "
        "column t, and column 0 is never used.",
        {HEADS: "coins[:, t - 1] < epsilon"},
    ),
    Mistake(
        "equal_coin_counts",
        "coins",
        "A coin equal to epsilon takes the teacher's token. It must be strictly below, or a coin "
        "of 0 would call the teacher even when epsilon is 0.",
        {HEADS: "coins[:, t] <= epsilon"},
    ),
    Mistake(
        "own_random_numbers",
        "coins",
        "Your result changes from call to call. All the randomness is in `coins`: draw none of "
        "your own, and take the argmax of the last output instead of sampling from it.",
        {HEADS: "torch.rand(len(coins)) < epsilon"},
        {GUESS: "torch.multinomial(outputs[-1].exp(), 1)[:, 0]"},
    ),
    Mistake(
        "always_teacher",
        "free_running",
        "The decoder reads the teacher's token whatever the coin says. Its own guess has to "
        "reach the next call of `step`.",
        {"if t > 0": "if False"},
    ),
    Mistake(
        "never_teacher",
        "teacher_forced",
        "After position 0 the decoder always reads its own guess, whatever the coin says.",
        {HEADS: "coins[:, t] < 0"},
    ),
    Mistake(
        "feeds_the_label",
        "teacher_forced",
        "Position t reads the token that it should be predicting. `inputs` is already shifted, "
        "so position t reads column t.",
        {"tokens = inputs[:, t]": "tokens = inputs[:, min(t + 1, inputs.shape[1] - 1)]"},
        {"epsilon, tokens,": "epsilon, inputs[:, min(t + 1, inputs.shape[1] - 1)],"},
    ),
    Mistake(
        "teacher_lags",
        "teacher_forced",
        "The teacher's tokens arrive one position late, so the first one is read twice. "
        "Position t reads column t of `inputs`.",
        {"tokens = inputs[:, t]": "tokens = inputs[:, max(t - 1, 0)]"},
    ),
    Mistake(
        "assumes_bos",
        "teacher_forced",
        "Position 0 always reads BOS. It must read the first column of `inputs`, whatever it is.",
        {"tokens = inputs[:, t]": "tokens = inputs[:, t] if t else torch.ones_like(inputs[:, 0])"},
    ),
    Mistake(
        "state_not_carried",
        "teacher_forced",
        "Every step starts from the first state, so the decoder forgets what it has read. Pass "
        "on the state that `step` returns.",
        {"log_probs, state =": "log_probs, _ ="},
    ),
    Mistake(
        "time_first",
        "teacher_forced",
        "Your result is laid out as (T, B, V). The batch comes first: stack along axis 1.",
        {RESULT: "return torch.stack(outputs)"},
    ),
    Mistake(
        "one_step_short",
        "teacher_forced",
        "One position is missing. There is an output for each of the T columns of `inputs`.",
        {"range(inputs.shape[1])": "range(inputs.shape[1] - 1)"},
    ),
    Mistake(
        "returns_probabilities",
        "teacher_forced",
        "You return probabilities. `step` gives log-probabilities; return them as they are.",
        {RECORD: "outputs.append(log_probs.exp())"},
    ),
    Mistake(
        "stale_guess",
        "free_running",
        "The guess that you feed back is an old one. Use the argmax of the output just before.",
        {GUESS: "outputs[0].argmax(dim=1)"},
        {GUESS: "outputs[max(t - 2, 0)].argmax(dim=1)"},
    ),
    Mistake(
        "stops_at_eos",
        "all_steps",
        "You treat EOS as the end. That is right when decoding, but in training every position "
        "has a label, so all T steps run and a guessed EOS is fed back like any token.",
        {RECORD: f"{RECORD}{NEXT_LINE}if (log_probs.argmax(1) == 2).all(): break"},
        {RECORD: f"{RECORD}{NEXT_LINE}if (log_probs.argmax(1) == 2).any(): break"},
        {GUESS: f"{GUESS} * (torch.stack(outputs).argmax(2) != 2).all(0)"},
    ),
    Mistake(
        "guess_skips_special_tokens",
        "all_steps",
        "Your guess is never PAD, BOS or EOS. Take the argmax over the whole vocabulary.",
        {GUESS: "outputs[-1][:, 2:].argmax(dim=1) + 2"},
        {GUESS: "outputs[-1][:, 3:].argmax(dim=1) + 3"},
        {GUESS: "outputs[-1][:, 1:].argmax(dim=1) + 1"},
    ),
    Mistake(
        "padding_treated_specially",
        "all_steps",
        "You treat PAD in `inputs` specially. The unroll does not: the loss leaves it out later.",
        {HEADS: f"({HEADS}) | (tokens == 0)"},
        {HEADS: f"({HEADS}) & (tokens != 0)"},
        {RECORD: "outputs.append(log_probs.masked_fill((inputs[:, t] == 0)[:, None], 0.0))"},
    ),
    Mistake(
        "state_detached",
        "gradients",
        "The values are right, but the gradient does not flow back through the steps. Look for "
        "detach(), .data or torch.no_grad(). The argmax needs none: it has no gradient anyway.",
        {RECORD: f"{RECORD}; state = tuple(part.detach() for part in state)"},
        {ADVANCE: "log_probs, state = step(tokens, tuple(part.detach() for part in state))"},
        {RESULT: f"{RESULT}.detach()"},
    ),
    Mistake(
        "changes_arguments",
        "arguments",
        "You write into an argument. A column such as `inputs[:, t]` is a view, so assigning "
        "into it changes the caller's tensor, whose labels may share that memory.",
        {ADVANCE: f"tokens = tokens.clone(); inputs.data[:, t] = tokens; {ADVANCE}"},
        {RESULT: f"coins.lt_(epsilon); {RESULT}"},
    ),
]
