from autograder.checks import Mistake

GRAM = "tuple(sentence[i : i + n])"
MATCHED = "(found & allowed).total()"
PENALTY = "min(1.0, math.exp(1 - ref_len / hyp_len))"
CLOSEST = "min(lengths, key=lambda length: (abs(length - len(hypothesis)), length))"
PAIRS = "pairs = list(zip(hypotheses, references, strict=True))"
SENTENCES = "sentences = zip(hypotheses, references, strict=True)"
NO_MATCH = "if matched == 0:\n            return 0.0"
LOG = "math.log(matched / total)"
MEAN = "math.exp(sum(log_precisions) / max_n)"
PENALIZE = "brevity_penalty(hyp_len, ref_len) *"
AVERAGE = "sum(scores) / len(scores) if scores else 0.0"
GUARD = "if not pairs:\n            return 0.0"
REF_LEN = "sum(closest_length(hypothesis, refs) for hypothesis, refs in pairs)"
COUNTS = "[clipped_counts(hypothesis, refs, n) for hypothesis, refs in pairs]"

MISTAKES = [
    Mistake(
        "library_bleu",
        "corpus",
        "A library's BLEU, or a part of it, runs inside your function. The exercise is to count "
        "and combine the n-grams yourself.",
        {PAIRS: f"import sacrebleu; sacrebleu.corpus_bleu(hypotheses, references); {PAIRS}"},
        {PAIRS: f"from nltk.translate import bleu_score; bleu_score.corpus_bleu(); {PAIRS}"},
        {PAIRS: f"from torchmetrics.text import BLEUScore; BLEUScore(); {PAIRS}"},
        {PAIRS: f"from torchtext.data.metrics import bleu_score; bleu_score(); {PAIRS}"},
        cost=0.8,
    ),
    Mistake(
        "no_clipping",
        "clipping",
        "Every n-gram that occurs in a reference counts, however often it is repeated, so `the "
        "the the` would be perfect. It counts at most as often as one reference has it.",
        {MATCHED: "sum(count for gram, count in found.items() if gram in allowed)"},
        cost=0.4,
    ),
    Mistake(
        "clipped_by_the_sum",
        "clipping",
        "Your cap on an n-gram is its count in all the references together. The cap is its "
        "highest count in any one of them: `a a` against `a x` and `a y` matches once.",
        {"allowed |=": "allowed +="},
        {MATCHED: "sum((found & ngrams(r, n)).total() for r in references)"},
        cost=0.3,
    ),
    Mistake(
        "one_reference_only",
        "clipping",
        "Your matches are those of a single reference: the first, the last or the best. Each "
        "n-gram takes its cap from whichever reference has it most often.",
        {"for reference in references:\n": "for reference in references[:1]:\n"},
        {"allowed |=": "allowed ="},
        {MATCHED: "max((found & ngrams(r, n)).total() for r in references)"},
        cost=0.3,
    ),
    Mistake(
        "clipped_by_the_least",
        "clipping",
        "An n-gram matches only as often as every reference has it. Its cap is the highest count "
        "in any one reference.",
        {
            "allowed |= ngrams(reference, n)": "found_too = ngrams(reference, n)\n"
            "        allowed = found_too if reference is references[0] else allowed & found_too"
        },
        cost=0.25,
    ),
    Mistake(
        "matches_exceed_the_hypothesis",
        "clipping",
        "An n-gram can match more often than the hypothesis has it. The references' count is only "
        "an upper limit.",
        {MATCHED: "sum(allowed[gram] for gram in found)"},
        {MATCHED: "sum(max(count, allowed[gram]) for gram, count in found.items())"},
        cost=0.25,
    ),
    Mistake(
        "distinct_ngrams",
        "clipping",
        "A repeated n-gram counts only once. Repeats count, both in the total and, up to the cap, "
        "in the matches.",
        {MATCHED: "len(found & allowed)"},
        {MATCHED: "len(found & allowed)", "found.total()": "len(found)"},
        {"found.total()": "len(found)"},
        cost=0.3,
    ),
    Mistake(
        "last_ngram_missed",
        "clipping",
        "The last n-gram of each sentence is missing. Five tokens hold four bigrams.",
        {"len(sentence) - n + 1": "len(sentence) - n"},
        cost=0.25,
    ),
    Mistake(
        "short_ngrams_counted",
        "clipping",
        "Your counts include runs of fewer than n tokens at the end of a sentence. Five tokens "
        "hold four bigrams.",
        {"len(sentence) - n + 1": "len(sentence)"},
        {"len(sentence) - n + 1": "len(sentence) - n + 2"},
        cost=0.25,
    ),
    Mistake(
        "wrong_total",
        "clipping",
        "Your total is the number of the hypothesis's tokens, or of a reference's n-grams. It is "
        "the number of the hypothesis's n-grams.",
        {"found.total()": "len(hypothesis)"},
        {"found.total()": "allowed.total()"},
        cost=0.25,
    ),
    Mistake(
        "short_hypothesis_total",
        "clipping",
        "A hypothesis shorter than n has no n-grams, so its total is 0: not negative, and not 1.",
        {"found.total()": "len(hypothesis) - n + 1"},
        {"found.total()": "max(1, found.total())"},
        cost=0.15,
    ),
    Mistake(
        "tokens_altered",
        "clipping",
        "Different tokens match each other, such as `A` and `a`, or the pairs `ab`, `c` and `a`, "
        "`bc`. Tokens are compared exactly as they are. One way this happens is n-grams that are "
        "joined with nothing between their tokens.",
        {GRAM: "''.join(sentence[i : i + n])"},
        {GRAM: "tuple(word.lower() for word in sentence[i : i + n])"},
        cost=0.1,
    ),
    Mistake(
        "brevity_upside_down",
        "lengths",
        "Your penalty is what swapping the two lengths in its ratio gives. A short output must "
        "make the exponent negative.",
        {"ref_len / hyp_len": "hyp_len / ref_len"},
        {PENALTY: "1.0 if hyp_len >= ref_len else math.exp(1 - hyp_len / ref_len)"},
        {PENALIZE: "brevity_penalty(ref_len, hyp_len) *"},
        cost=0.2,
    ),
    Mistake(
        "brevity_for_long_outputs",
        "brevity",
        "Your penalty is 1 for a short output and something else for a long one, or lowers both. "
        "Only an output shorter than its reference pays.",
        {PENALTY: "1.0 if hyp_len < ref_len else math.exp(1 - ref_len / hyp_len)"},
        {PENALTY: "math.exp(-abs(1 - ref_len / hyp_len))"},
        cost=0.2,
    ),
    Mistake(
        "brevity_formula",
        "brevity",
        "Your penalty for a short output is the plain ratio of the lengths, or follows a ratio "
        "rounded down. It is exp(1 - `ref_len` / `hyp_len`).",
        {PENALTY: "min(1.0, hyp_len / ref_len) if ref_len else 1.0"},
        {"ref_len / hyp_len": "ref_len // hyp_len"},
        cost=0.2,
    ),
    Mistake(
        "brevity_above_one",
        "brevity",
        "A long output gets a bonus. The penalty never exceeds 1; extra words already cost "
        "precision.",
        {PENALTY: "math.exp(1 - ref_len / hyp_len)"},
        cost=0.2,
    ),
    Mistake(
        "empty_output_penalty",
        "brevity",
        "With a hypothesis length of 0, your penalty is 1 or an error. It is 0, whatever the "
        "reference length.",
        {"if hyp_len == 0:": "if False:"},
        {"if hyp_len == 0:": "if hyp_len == 0 < ref_len:", PENALTY: f"{PENALTY} if ref_len else 1"},
        {"hyp_len == 0:\n        return 0.0": "hyp_len == 0:\n        return 1.0"},
        cost=0.1,
    ),
    Mistake(
        "brevity_missing",
        "lengths",
        "Your corpus score has no brevity penalty in it, so a few safe words would score 1.",
        {PENALIZE: ""},
        cost=0.3,
    ),
    Mistake(
        "brevity_per_sentence",
        "lengths",
        "Your penalty follows each sentence's own shortfall. There is one penalty, on the "
        "corpus's summed lengths, so a long sentence can make up for a short one.",
        {
            PENALIZE: "sum(brevity_penalty(len(h), closest_length(h, r)) for h, r in pairs) "
            "/ len(pairs) *"
        },
        {REF_LEN: "sum(max(len(h), closest_length(h, r)) for h, r in pairs)"},
        {PENALIZE: "math.prod(brevity_penalty(len(h), closest_length(h, r)) for h, r in pairs) *"},
        cost=0.3,
    ),
    Mistake(
        "last_length_only",
        "lengths",
        "Your penalty follows the last sentence's lengths alone. Both lengths are sums over the "
        "corpus.",
        {PENALIZE: "brevity_penalty(len(pairs[-1][0]), closest_length(*pairs[-1])) *"},
        {REF_LEN: "closest_length(*pairs[-1])"},
        cost=0.25,
    ),
    Mistake(
        "shortest_reference",
        "lengths",
        "Your reference length is that of the shortest reference, as in older NIST scoring. Here "
        "each sentence adds the length that is closest to its own.",
        {CLOSEST: "min(lengths)"},
        cost=0.2,
        variant=True,
    ),
    Mistake(
        "not_the_closest_reference",
        "lengths",
        "Your reference length is the longest, the first, the mean or the number of references. "
        "Each sentence adds the length of the reference that is closest to its own.",
        {CLOSEST: "max(lengths)"},
        {CLOSEST: "lengths[0]"},
        {CLOSEST: "sum(lengths) / len(lengths)"},
        {CLOSEST: "len(lengths)"},
        cost=0.2,
    ),
    Mistake(
        "length_tie",
        "lengths",
        "When two references are equally close in length, your score sometimes follows the "
        "longer. The shorter counts, whichever comes first.",
        {"len(hypothesis)), length)": "len(hypothesis)),)"},
        {"len(hypothesis)), length)": "len(hypothesis)), -length)"},
        cost=0.15,
    ),
    Mistake(
        "empty_hypothesis_skipped",
        "lengths",
        "An empty hypothesis adds nothing to your reference length. Its closest reference still "
        "counts; otherwise saying nothing would be free.",
        {"refs in pairs)": "refs in pairs if hypothesis)"},
        cost=0.15,
    ),
    Mistake(
        "averages_sentences",
        "corpus",
        "Your corpus score follows a mean over sentences, of their scores or their precisions. "
        "Each precision is the whole corpus's matches over its total.",
        {
            "log_precisions = []": "if len(pairs) > 1:\n"
            "        return mean_sentence_bleu(hypotheses, references, max_n)\n"
            "    log_precisions = []"
        },
        {LOG: "math.log(sum(m / t for m, t in counts if t) / len(counts))"},
        {LOG: "math.log(sum(m / t for m, t in counts if t) / sum(t > 0 for _, t in counts))"},
        cost=0.45,
    ),
    Mistake(
        "clipped_over_the_corpus",
        "corpus",
        "An n-gram can match the references of another sentence. Each hypothesis is clipped by "
        "its own references alone.",
        {COUNTS: "[clipped_counts(h, sum(references, []), n) for h, _ in pairs]"},
        cost=0.3,
    ),
    Mistake(
        "counts_carried_over",
        "corpus",
        "Your precision of each order includes the counts of the lower orders. Each order has its "
        "own matches and its own total.",
        {COUNTS: "[clipped_counts(h, r, k + 1) for h, r in pairs for k in range(n)]"},
        cost=0.25,
    ),
    Mistake(
        "arithmetic_mean",
        "corpus",
        "Your score follows the ordinary mean of the precisions. BLEU takes the geometric mean, "
        "so that one poor order pulls the whole score down.",
        {MEAN: "sum(map(math.exp, log_precisions)) / max_n"},
        {
            NO_MATCH: GUARD,
            LOG: "matched / max(total, 1)",
            MEAN: "sum(log_precisions) / max_n",
        },
        cost=0.35,
    ),
    Mistake(
        "root_not_taken",
        "corpus",
        "The precisions are combined with the wrong weights. Each of the `max_n` orders has the "
        "weight 1 / max_n, whatever `max_n` is.",
        {MEAN: "math.exp(sum(log_precisions))"},
        {MEAN: "math.exp(sum(log_precisions) / 4)"},
        cost=0.25,
    ),
    Mistake(
        "halving_weights",
        "corpus",
        "The precision of order n has the weight 1 / 2 ** n in your score, as in some textbooks. "
        "Here every order has the weight 1 / max_n.",
        {MEAN: "math.exp(sum(p / 2**n for n, p in enumerate(log_precisions, 1)))"},
        cost=0.3,
        variant=True,
    ),
    Mistake(
        "wrong_orders",
        "corpus",
        "Your score follows the wrong n-gram orders. They run from 1 to `max_n`, both included.",
        {"range(1, max_n + 1)": "range(1, max_n)"},
        {"range(1, max_n + 1)": "range(1, 5)", MEAN: "math.exp(sum(log_precisions) / 4)"},
        cost=0.25,
    ),
    Mistake(
        "smoothing",
        "zeros",
        "An order with no match leaves your score above 0, as in smoothed BLEU. Here there is no "
        "smoothing, and that score is exactly 0.",
        {NO_MATCH: GUARD, LOG: "math.log((matched + 1) / (total + 1))"},
        {NO_MATCH: GUARD, LOG: "math.log(max(matched / max(total, 1), 1e-9))"},
        {
            NO_MATCH: GUARD,
            LOG: "math.log((matched + (n > 1)) / (total + (n > 1)) or 1e-300)",
            MEAN: f"round({MEAN}, 12)",
        },
        {NO_MATCH: GUARD, LOG: "math.log((matched or 0.1) / max(total, 1))"},
        {NO_MATCH: GUARD, LOG: "math.log(max(matched / max(total, 1), 1e-12))"},
        {
            "log_precisions = []": "log_precisions, share = [], 1.0",
            NO_MATCH: "if total == 0:\n            return 0.0\n"
            "        share /= 1 if matched else 2",
            LOG: "math.log((matched or share) / total)",
        },
        cost=0.3,
        variant=True,
    ),
    Mistake(
        "effective_order",
        "zeros",
        "An order with no n-grams or no match drops out of your score, much as with sacreBLEU's "
        "effective order. Here any such order makes the score 0.",
        {NO_MATCH: "if matched == 0:\n            continue"},
        {NO_MATCH: f"if total == 0:\n            continue\n        {NO_MATCH}"},
        {
            NO_MATCH: f"if total == 0:\n            continue\n        {NO_MATCH}",
            MEAN: "math.exp(sum(log_precisions) / max(1, len(log_precisions)))",
        },
        {
            NO_MATCH: "if matched == 0:\n            continue",
            MEAN: "(math.exp(sum(log_precisions) / len(log_precisions))"
            " if log_precisions else 0.0)",
        },
        cost=0.25,
        variant=True,
    ),
    Mistake(
        "nearly_zero",
        "zeros",
        "An order with no match gives you a tiny score, as it does in NLTK. Here that score is "
        "exactly 0.",
        {NO_MATCH: GUARD, LOG: "math.log(matched / total if matched else 1e-308)"},
        cost=0.1,
        variant=True,
    ),
    Mistake(
        "zero_not_handled",
        "zeros",
        "An order with no match, or with no n-grams at all, ends in an error where the score is "
        "0. One way this happens is a log of 0 or a division by 0.",
        {NO_MATCH: "pass"},
        {"if matched == 0:": "if total == 0:"},
        {"if matched == 0:": "if matched / total == 0:"},
        cost=0.2,
    ),
    Mistake(
        "empty_corpus",
        "zeros",
        "An empty corpus raises ValueError. Two empty lists are equally long, and give 0.",
        {PAIRS: f"{PAIRS}; max(hypotheses)"},
        cost=0.1,
    ),
    Mistake(
        "mean_is_the_corpus_score",
        "sentence_mean",
        "`mean_sentence_bleu` gives the corpus's score. It is the mean of the scores that the "
        "sentences get alone.",
        {AVERAGE: "corpus_bleu(hypotheses, references, max_n)"},
        cost=0.2,
    ),
    Mistake(
        "mean_skips_zeros",
        "sentence_mean",
        "Sentences that score 0, or are empty, are left out of your mean. They count like any "
        "other.",
        {AVERAGE: "sum(scores) / max(1, sum(score > 0 for score in scores))"},
        {AVERAGE: "sum(scores) / max(1, sum(map(bool, hypotheses)))"},
        cost=0.15,
    ),
    Mistake(
        "mean_ignores_max_n",
        "sentence_mean",
        "`mean_sentence_bleu` scores four orders whatever `max_n` is.",
        {"[refs], max_n)": "[refs])"},
        cost=0.15,
    ),
    Mistake(
        "mean_of_one_reference",
        "sentence_mean",
        "`mean_sentence_bleu` is right only for sentences with one reference. Each sentence is "
        "scored against all of its references together.",
        {"[refs], max_n)": "[refs[:1]], max_n)"},
        {"[refs], max_n)": "[[r] for r in refs], max_n)"},
        cost=0.15,
    ),
    Mistake(
        "mean_of_nothing",
        "sentence_mean",
        "The mean of an empty corpus is an error or NaN. Two empty lists give 0.",
        {AVERAGE: "sum(scores) / len(scores)"},
        {"scores else 0.0": "scores else math.nan"},
        cost=0.1,
    ),
    Mistake(
        "lengths_not_checked",
        "errors",
        "Lists of different length do not always raise ValueError. They must in both corpus "
        "functions, also when one of them is empty.",
        {PAIRS: "pairs = list(zip(hypotheses, references))"},
        {SENTENCES: "sentences = zip(hypotheses, references)"},
        {
            PAIRS: "pairs = list(zip(hypotheses, references))",
            SENTENCES: "sentences = zip(hypotheses, references)",
        },
        {PAIRS: f"{PAIRS} if hypotheses else []", SENTENCES: f"{SENTENCES} if hypotheses else []"},
        {
            PAIRS: f"assert len(hypotheses) == len(references); {PAIRS}",
            SENTENCES: f"assert len(hypotheses) == len(references); {SENTENCES}",
        },
        cost=0.1,
    ),
    Mistake(
        "changes_arguments",
        "arguments",
        "A list that you were given is different after the call. The caller will score against it "
        "again. One way this happens is a sort in place, or crossing off matched words.",
        {"lengths = [len": "references.sort(key=len); lengths = [len"},
        cost=0.1,
    ),
]
