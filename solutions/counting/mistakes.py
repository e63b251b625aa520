from autograder.checks import Mistake

LSTMS = "2 * lstm_parameters(embedding, hidden)"
ENCODER = "lstm_parameters(embedding, hidden)"
TABLES = "(source_size + target_size) * embedding"
POWER = "vocabulary**length"
GREEDY = "vocabulary * length"
GROW = "min(k, alive * vocabulary)"

MISTAKES = [
    Mistake(
        "one_bias",
        "lstm",
        "Your count has one bias vector for each block, as in most textbooks. PyTorch has two, "
        "one for the input and one for the state.",
        {"+ 2 * hidden": "+ hidden"},
        cost=0.2,
        variant=True,
    ),
    Mistake(
        "biases_miscounted",
        "lstm",
        "Your count has the weights right, but not the biases. Each of the four blocks has two "
        "bias vectors, with one number for each unit.",
        {" + 2 * hidden": ""},
        {" + 2 * hidden": "", "4 * one_gate": "4 * one_gate + 2 * hidden"},
        {"+ 2 * hidden": "+ inputs + hidden"},
        {"+ 2 * hidden": "+ 2"},
        cost=0.25,
    ),
    Mistake(
        "gates_miscounted",
        "lstm",
        "Your count is that of one block or of three. An LSTM has four: three gates, and the "
        "candidate for the cell.",
        {"4 * one_gate": "3 * one_gate"},
        {"4 * one_gate": "one_gate"},
        cost=0.25,
    ),
    Mistake(
        "weights_miscounted",
        "lstm",
        "Your count has the biases right, but not the weights. Each block has one for every input "
        "and unit, and one for every pair of units.",
        {"(inputs + hidden) * hidden": "inputs * hidden"},
        {"(inputs + hidden) * hidden": "2 * inputs * hidden"},
        {"(inputs + hidden) * hidden": "(inputs + hidden) * inputs"},
        cost=0.3,
    ),
    Mistake(
        "one_lstm",
        "model",
        "Your total is short by one LSTM. The encoder and the decoder each have their own.",
        {"2 * lstm_parameters": "lstm_parameters"},
        cost=0.2,
    ),
    Mistake(
        "lstm_input_size",
        "model",
        "Your total is that of a model whose LSTMs have other sizes. Both read one embedding at a "
        "time, and have `hidden` units.",
        {LSTMS: f"{ENCODER} + lstm_parameters(hidden, hidden)"},
        {LSTMS: f"{ENCODER} + lstm_parameters(embedding + hidden, hidden)"},
        {LSTMS: "lstm_parameters(source_size, hidden) + lstm_parameters(target_size, hidden)"},
        {LSTMS: "2 * lstm_parameters(hidden, embedding)"},
        cost=0.2,
    ),
    Mistake(
        "embeddings_miscounted",
        "model",
        "Your total is off in the embedding tables. There is one for each vocabulary, with "
        "`embedding` numbers for each token and no bias.",
        {TABLES: "source_size * embedding"},
        {TABLES: "target_size * embedding"},
        {TABLES: "2 * source_size * embedding"},
        {TABLES: "(source_size + target_size) * hidden"},
        {TABLES: "(source_size + target_size + 2) * embedding"},
        cost=0.2,
    ),
    Mistake(
        "output_bias_missing",
        "model",
        "Your total is short by one number for each target token. The output layer has a bias of "
        "that size.",
        {"target_size + target_size": "target_size"},
        cost=0.15,
    ),
    Mistake(
        "output_layer_wrong",
        "model",
        "Your total is off in the output layer. It maps the hidden state to the target "
        "vocabulary, with a bias for each target token.",
        {"hidden * target_size + target_size": "hidden * source_size + source_size"},
        {"target_size + target_size": "target_size + hidden"},
        {"hidden * target_size": "embedding * target_size"},
        {" + output\n": "\n"},
        cost=0.2,
    ),
    Mistake(
        "padding_row_left_out",
        "model",
        "Your total is short by two embedding rows. Every row is counted, even PAD's, which never "
        "changes.",
        {"source_size + target_size)": "source_size + target_size - 2)"},
        cost=0.15,
    ),
    Mistake(
        "power_upside_down",
        "exhaustive",
        "Your count is the length to the power of the vocabulary's size. Each position multiplies "
        "the count by that size, so the length is the exponent.",
        {"vocabulary**length": "length**vocabulary"},
        cost=0.15,
    ),
    Mistake(
        "not_a_power",
        "exhaustive",
        "Your count does not grow as a power of the vocabulary's size. Each position multiplies "
        "the count by that size.",
        {POWER: "length * vocabulary"},
        {POWER: "vocabulary ^ length"},
        cost=0.15,
    ),
    Mistake(
        "shorter_outputs_counted",
        "exhaustive",
        "Your count includes the shorter outputs. Only those with exactly `length` tokens count.",
        {POWER: "sum(vocabulary**t for t in range(1, length + 1))"},
        {POWER: "sum(vocabulary**t for t in range(length + 1))"},
        cost=0.15,
    ),
    Mistake(
        "rounded_by_floats",
        "exhaustive",
        "Small counts are right, but large ones lose digits or overflow. One way this happens is "
        "a float or a 64-bit integer on the way. The count must be exact at any size.",
        {"vocabulary**length": "float(vocabulary) ** length"},
        {POWER: "(vocabulary**length + 2**63) % 2**64 - 2**63"},
        cost=0.1,
    ),
    Mistake(
        "greedy_miscounted",
        "greedy",
        "Your count is not that of `length` rounds. Greedy decoding has one prefix in each, and "
        "scores every token for it.",
        {GREEDY: "length"},
        {GREEDY: "vocabulary * (length - 1)"},
        {GREEDY: "vocabulary * (length + 1)"},
        {GREEDY: "vocabulary + length"},
        cost=0.15,
    ),
    Mistake(
        "beam_full_from_the_start",
        "beam",
        "Your count is k * vocabulary * length, the usual upper bound. The exact count starts "
        "from one hypothesis, and the beam fills only as prefixes appear.",
        {"alive = 0, 1": "alive = 0, k", "min(k, alive * vocabulary)": "k"},
        cost=0.3,
        variant=True,
    ),
    Mistake(
        "beam_full_in_round_two",
        "beam",
        "Your count has k hypotheses from the second round on, even when there are fewer "
        "prefixes. The beam grows at most by a factor of the vocabulary's size in each round.",
        {"min(k, alive * vocabulary)": "k"},
        cost=0.2,
    ),
    Mistake(
        "beam_capped_at_vocabulary",
        "beam",
        "Your count never has more hypotheses than tokens. After two rounds there are vocabulary "
        "* vocabulary prefixes, and only k limits the beam.",
        {GROW: "min(k, vocabulary)"},
        cost=0.2,
    ),
    Mistake(
        "beam_grows_too_early",
        "beam",
        "Your first round counts the hypotheses that it produces. It expands only the one empty "
        "hypothesis.",
        {"alive = 0, 1": "alive = 0, min(k, vocabulary)"},
        cost=0.25,
    ),
    Mistake(
        "beam_growth_wrong",
        "beam",
        "Your first round is right, but later ones have the wrong number of hypotheses. Each "
        "round keeps k of the pairs that it scored, or all if there are fewer.",
        {GROW: "alive * vocabulary"},
        {GROW: "max(k, alive * vocabulary)"},
        {GROW: "min(k, total)"},
        cost=0.25,
    ),
    Mistake(
        "beam_rounds_miscounted",
        "beam",
        "Your count has one round too few or too many. An output of `length` tokens takes "
        "`length` rounds.",
        {"range(length)": "range(length - 1)"},
        {"range(length)": "range(length + 1)"},
        cost=0.25,
    ),
    Mistake(
        "beam_counts_hypotheses",
        "beam",
        "Your count is that of the hypotheses, or of the last round alone. Every round adds one "
        "pair for each hypothesis and token.",
        {"total += alive * vocabulary": "total += alive"},
        {
            "total += alive * vocabulary": f"total += {GROW}",
            f"alive = {GROW}": "alive = min(alive * vocabulary, k)",
        },
        {"total += alive": "total = alive"},
        cost=0.25,
    ),
]
