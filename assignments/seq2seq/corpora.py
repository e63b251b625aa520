"""Parallel text for the translator: Multi30k, your own files, or a generated stand-in."""

import gzip
import hashlib
import random
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from selfcheck import find_kit
from torch.hub import download_url_to_file

from seq2seq.tokens import UNKNOWN, Vocabulary

Sentence = list[str]
Pairs = list[tuple[Sentence, Sentence]]

MULTI30K_URL = "https://raw.githubusercontent.com/multi30k/dataset/master/data/task1/raw"
# SHA-256 of each file's text, once it is decompressed.
MULTI30K_FILES = {
    "test_2016_flickr.de": "4be6b5b3236b79c25475c6bb829800a7ce559e9ba7a1f6c2394fe4d40be46d16",
    "test_2016_flickr.en": "399a4382932c1aadd3ceb9bef1008d388a64c76d4ae4e9d4728c6f4301cac182",
    "train.de": "2c2b73fd2b548fbcde3a875e0a78d6ee94d498bfdee6bd3eae3945779e9ddf72",
    "train.en": "460a15fbd157e34a7a9957ee388c1ca247fe47af3ef25fb50442af6c274e0fc6",
    "val.de": "660e09eb7e1da2f856ea13ee5ad3cf6d36b3d5b0b733c857e94c5747a3dfc660",
    "val.en": "1f2a23d992769b5b3d209b0a10dd0b77c08cceb1f20dfb97ed0aafa49d107227",
}
MAX_TEXT_BYTES = 20 * 2**20
_SPLITS = {
    "train": ["train"],
    "validation": ["val", "valid", "dev"],
    "test": ["test", "test_2016_flickr"],
}


class CorpusError(ValueError):
    """The message says what is wrong with the files."""


@dataclass(frozen=True)
class Corpus:
    name: str
    train: Pairs
    validation: Pairs
    test: Pairs


def tokenize(line: str) -> Sentence:
    """Lower-cased words, with hyphens and apostrophes inside them, and single punctuation marks."""
    return re.findall(r"\w+(?:[-']\w+)*|[^\w\s]", line.lower())


def vocabulary_of(sentences: Iterable[Sentence]) -> Vocabulary:
    """A word that is seen only once becomes UNKNOWN, so that the model learns what that means."""
    counts = Counter(word for sentence in sentences for word in sentence)
    return Vocabulary([UNKNOWN, *(word for word, count in counts.items() if count > 1)])


def download_multi30k(
    folder: Path, url: str = MULTI30K_URL, files: Mapping[str, str] = MULTI30K_FILES
) -> Path:
    """Multi30k (Elliott, Frank, Sima'an and Specia, 2016) is for non-commercial use."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, checksum in files.items():
        path, zipped = folder / name, folder / f"{name}.download"
        if path.is_file() and hashlib.sha256(path.read_bytes()).hexdigest() == checksum:
            continue
        try:
            download_url_to_file(f"{url}/{name}.gz", str(zipped), progress=False)
            with gzip.open(zipped) as stream:
                text = stream.read(MAX_TEXT_BYTES)
        except (OSError, EOFError) as error:
            raise CorpusError(f"Could not download {url}/{name}.gz: {error}") from None
        finally:
            zipped.unlink(missing_ok=True)
        if hashlib.sha256(text).hexdigest() != checksum:
            raise CorpusError(f"{url}/{name}.gz has the wrong checksum, and was not kept.")
        path.write_bytes(text)
    return folder


def read_corpus(folder: Path, source: str = "de", target: str = "en") -> Corpus:
    """Line-aligned train, val and test files, such as train.de and train.en, plain or gzipped."""
    splits = []
    for stems in _SPLITS.values():
        (left, sources), (right, targets) = (
            _lines(folder, stems, side) for side in (source, target)
        )
        if len(sources) != len(targets):
            raise CorpusError(f"{left} has {len(sources)} lines, but {right} has {len(targets)}.")
        pairs = [(tokenize(s), tokenize(t)) for s, t in zip(sources, targets, strict=True)]
        splits.append([pair for pair in pairs if all(pair)])
        if not splits[-1]:
            raise CorpusError(f"{left} and {right} hold no pair of sentences.")
    return Corpus(folder.resolve().name, *splits)


def _lines(folder: Path, stems: list[str], language: str) -> tuple[Path, list[str]]:
    names = [f"{stem}.{language}{suffix}" for stem in stems for suffix in ("", ".gz", ".txt")]
    path = next((folder / name for name in names if (folder / name).is_file()), None)
    if path is None:
        raise CorpusError(f"{folder} has no {names[0]}.")
    data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    find_kit()
    from autograder import api

    try:
        text = api.decode_text(data, str(path))
    except api.KitError as error:
        raise CorpusError(str(error)) from None
    # Not splitlines(), which also breaks at characters that occur inside sentences.
    return path, text.rstrip().split("\n")


def generated_corpus(size: int = 6000) -> Corpus:
    """A made-up language pair in which verbs move, and sentences run to several clauses."""
    draw = random.Random(0)
    nouns = {"hund": "dog", "mann": "man", "vogel": "bird", "koch": "cook", "fuchs": "fox"}
    kinds = {"rote": "red", "alte": "old", "kleine": "small", "nasse": "wet"}
    verbs = {"gesehen": "saw", "gefunden": "found", "gerufen": "called", "gemalt": "painted"}

    def phrase() -> list[tuple[str, str]]:
        described = draw.sample(sorted(kinds.items()), draw.randint(0, 2))
        return [("der", "the"), *described, draw.choice(sorted(nouns.items()))]

    def pair() -> tuple[Sentence, Sentence]:
        source: Sentence = []
        target: Sentence = []
        for _ in range(draw.randint(1, 3)):
            who, whom, verb = phrase(), phrase(), draw.choice(sorted(verbs.items()))
            source += [word for word, _ in (*who, ("hat", ""), *whom, verb)] + ["und"]
            target += [word for _, word in (*who, verb, *whom)] + ["and"]
        return [*source[:-1], "."], [*target[:-1], "."]

    held_out = max(40, size // 20)
    return Corpus("generated", *([pair() for _ in range(n)] for n in (size, held_out, held_out)))
