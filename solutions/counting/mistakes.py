from autograder.checks import Mistake

MISTAKES = [
    Mistake(
        "one_bias",
        "lstm",
        "You count too few biases. PyTorch gives each gate two bias vectors, one for the input "
        "and one for the state.",
        {"+ 2 * hidden": "+ hidden"},
        {" + 2 * hidden": ""},
    ),
    Mistake(
        "gates_miscounted",
        "lstm",
        "An LSTM has four blocks of weights: three gates, and the candidate for the cell.",
        {"4 * one_gate": "3 * one_gate"},
        {"4 * one_gate": "one_gate"},
    ),
    Mistake(
        "one_lstm",
        "model",
        "The encoder and the decoder each have an LSTM of their own.",
        {"2 * lstm_parameters": "lstm_parameters"},
    ),
    Mistake(
        "output_layer_wrong",
        "model",
        "The output layer maps the hidden state to the target vocabulary, and has a bias.",
        {"target_size + target_size": "target_size"},
        {"hidden * target_size + target_size": "hidden * source_size + source_size"},
    ),
    Mistake(
        "padding_row_left_out",
        "model",
        "You leave out the embeddings' PAD rows. They never change, but they are stored and "
        "counted.",
        {"source_size + target_size)": "source_size + target_size - 2)"},
    ),
    Mistake(
        "power_upside_down",
        "exhaustive",
        "Each position multiplies the count by the vocabulary's size, so the length is the "
        "exponent.",
        {"vocabulary**length": "length**vocabulary"},
    ),
    Mistake(
        "rounded_by_floats",
        "exhaustive",
        "Your count went through a float, and lost digits. Python's ints and ** are exact at any "
        "size.",
        {"vocabulary**length": "float(vocabulary) ** length"},
    ),
    Mistake(
        "beam_full_from_the_start",
        "beam",
        "You count k hypotheses before that many exist. The first round has one, and the beam "
        "can only grow by a factor of the vocabulary's size in each round.",
        {"alive = 0, 1": "alive = 0, k", "min(k, alive * vocabulary)": "k"},
        {"min(k, alive * vocabulary)": "k"},
    ),
]
