"""The reference beam search on t5-small, against the transformers library's own decoding.

pip install transformers, then: python -m bench.pretrained
"""

import runpy
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

from autograder.course.layout import Course

NAME, MAX_LEN = "google-t5/t5-small", 30
SUBJECTS = ("The old man", "A child", "Nobody in the village", "My sister")
ENDINGS = ("is reading.", "wanted to buy a red bicycle.", "could not find the way home at night.")

course = Course.find(Path(__file__).parent)
course.make_importable()
beam_search = runpy.run_path(str(course.exercises["beam_search"].reference))["beam_search"]
tokenizer, model = AutoTokenizer.from_pretrained(NAME), AutoModelForSeq2SeqLM.from_pretrained(NAME)
# T5 starts with 0 and ends with 1, where we have BOS = 1 and EOS = 2. theirs[our id] is its id.
theirs = torch.cat([torch.tensor([2, 0, 1]), torch.arange(3, model.config.vocab_size)])


def step(tokens: Tensor, state: tuple[Tensor, ...]) -> tuple[Tensor, tuple[Tensor, ...]]:
    memory, prefix = state[0], torch.cat([state[1], theirs[tokens, None]], dim=1)
    logits = model(encoder_outputs=(memory,), decoder_input_ids=prefix, use_cache=False).logits
    return logits[:, -1].log_softmax(-1)[:, theirs], (memory, prefix)


def compare(sentence: str, k: int, alpha: float) -> bool:
    inputs = tokenizer(f"translate English to German: {sentence}", return_tensors="pt")
    start = model.encoder(**inputs).last_hidden_state, torch.zeros(1, 0, dtype=torch.int64)
    ours = beam_search(step, start, k, MAX_LEN, lambda logp, length: logp / length**alpha)
    options: dict[str, Any] = {"length_penalty": alpha, "early_stopping": "never"} if k > 1 else {}
    library = model.generate(**inputs, num_beams=k, max_new_tokens=MAX_LEN, **options)[0, 1:]
    outputs = [theirs[ours[0][0]].tolist(), library.tolist()]
    for who, output in zip(("ours", "library"), outputs, strict=True):
        if outputs[0] != outputs[1]:
            mean = -float(model(**inputs, labels=torch.tensor([output])).loss)
            score = mean * len(output) ** (1 - alpha)
            print(f"  {who}: {len(output)} tokens, score {score:.4f}: {tokenizer.decode(output)}")
    return outputs[0] == outputs[1]


with torch.no_grad():
    sentences = [f"{subject} {ending}" for subject in SUBJECTS for ending in ENDINGS]
    for k, alpha in ((1, 0.0), (4, 0.0), (4, 1.0)):
        same = sum(compare(sentence, k, alpha) for sentence in sentences)
        print(f"width {k}, alpha {alpha}: {same} of {len(sentences)} the same", flush=True)
