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

MISTAKES = [
    Mistake(
        "no_clipping",
        "clipping",
        "Every n-gram that occurs in a reference counts, however often it is repeated, so `the "
        "the the` would be perfect. Count it at most as often as one reference has it.",
        {MATCHED: "sum(count for gram, count in found.items() if gram in allowed)"},
    ),
    Mistake(
        "clipped_by_the_sum",
        "clipping",
        "You add up an n-gram's counts over the references. The cap is its highest count in any "
        "one of them: `a a` against `a x` and `a y` matches once.",
        {"allowed |=": "allowed +="},
    ),
    Mistake(
        "one_reference_only",
        "clipping",
        "You match against a single reference: the first, the last or the best. Each n-gram "
        "takes its cap from whichever reference has it most often.",
        {"for reference in references:\n": "for reference in references[:1]:\n"},
        {"allowed |=": "allowed ="},
        {MATCHED: "max((found & ngrams(r, n)).total() for r in references)"},
    ),
    Mistake(
        "distinct_ngrams",
        "clipping",
        "You count each different n-gram once, as a set does. Repeats count, both in the total "
        "and, up to the cap, in the matches.",
        {MATCHED: "len(found & allowed)"},
        {MATCHED: "len(found & allowed)", "found.total()": "len(found)"},
        {"found.total()": "len(found)"},
    ),
    Mistake(
        "last_ngram_missed",
        "clipping",
        "The last n-gram of each sentence is missing. Five tokens hold four bigrams: L - n + 1.",
        {"len(sentence) - n + 1": "len(sentence) - n"},
    ),
    Mistake(
        "short_hypothesis_total",
        "clipping",
        "A hypothesis shorter than n has no n-grams, so its total is 0: not negative, and not 1.",
        {"found.total()": "len(hypothesis) - n + 1"},
        {"found.total()": "max(1, found.total())"},
    ),
    Mistake(
        "tokens_altered",
        "clipping",
        "You change the tokens before you compare them. Joined into one string, `ab c` equals "
        "`a bc`; lower-cased, `A` equals `a`. Use tuples of the tokens as they are.",
        {GRAM: "''.join(sentence[i : i + n])"},
        {GRAM: "tuple(word.lower() for word in sentence[i : i + n])"},
    ),
    Mistake(
        "brevity_upside_down",
        "lengths",
        "The ratio in the brevity penalty is upside down. Use the reference length over the "
        "hypothesis length, so that a short output makes the exponent negative.",
        {"ref_len / hyp_len": "hyp_len / ref_len"},
        {PENALTY: "1.0 if hyp_len >= ref_len else math.exp(1 - hyp_len / ref_len)"},
        {PENALIZE: "brevity_penalty(ref_len, hyp_len) *"},
    ),
    Mistake(
        "brevity_above_one",
        "brevity",
        "A long output gets a bonus. The penalty never exceeds 1; extra words already cost "
        "precision.",
        {PENALTY: "math.exp(1 - ref_len / hyp_len)"},
    ),
    Mistake(
        "empty_output_penalty",
        "brevity",
        "With a hypothesis length of 0 the penalty is 0, whatever the reference length. Deal "
        "with that first, before you divide or compare.",
        {"if hyp_len == 0:": "if False:"},
        {"if hyp_len == 0:": "if hyp_len == 0 < ref_len:", PENALTY: f"{PENALTY} if ref_len else 1"},
        {"hyp_len == 0:\n        return 0.0": "hyp_len == 0:\n        return 1.0"},
    ),
    Mistake(
        "brevity_missing",
        "lengths",
        "`corpus_bleu` never applies the brevity penalty, so a few safe words would score 1.",
        {PENALIZE: ""},
    ),
    Mistake(
        "brevity_per_sentence",
        "lengths",
        "You work out a penalty for each sentence. Sum the lengths over the corpus first and "
        "take one penalty, so that a long sentence can make up for a short one.",
        {
            PENALIZE: "sum(brevity_penalty(len(h), closest_length(h, r)) for h, r in pairs) "
            "/ len(pairs) *"
        },
    ),
    Mistake(
        "not_the_closest_reference",
        "lengths",
        "You take the shortest, longest, first or mean reference length. Each sentence adds the "
        "length of the reference that is closest to its own.",
        {CLOSEST: "min(lengths)"},
        {CLOSEST: "max(lengths)"},
        {CLOSEST: "lengths[0]"},
        {CLOSEST: "sum(lengths) / len(lengths)"},
    ),
    Mistake(
        "length_tie",
        "lengths",
        "When two references are equally close in length, take the shorter, whichever comes first.",
        {"len(hypothesis)), length)": "len(hypothesis)),)"},
        {"len(hypothesis)), length)": "len(hypothesis)), -length)"},
    ),
    Mistake(
        "empty_hypothesis_skipped",
        "lengths",
        "You skip empty hypotheses. Their references still add to the reference length; "
        "otherwise saying nothing would be free.",
        {"refs in pairs)": "refs in pairs if hypothesis)"},
    ),
    Mistake(
        "averages_sentences",
        "corpus",
        "`corpus_bleu` averages over sentences. Add up the matches and the totals of the whole "
        "corpus first, and divide once for each order.",
        {
            "log_precisions = []": "if len(pairs) > 1:\n"
            "        return mean_sentence_bleu(hypotheses, references, max_n)\n"
            "    log_precisions = []"
        },
        {LOG: "math.log(sum(m / t for m, t in counts if t) / len(counts))"},
    ),
    Mistake(
        "arithmetic_mean",
        "corpus",
        "You take the ordinary mean of the precisions. BLEU takes the geometric mean, so that "
        "one poor order pulls the whole score down.",
        {MEAN: "sum(map(math.exp, log_precisions)) / max_n"},
        {
            NO_MATCH: GUARD,
            LOG: "matched / max(total, 1)",
            MEAN: "sum(log_precisions) / max_n",
        },
    ),
    Mistake(
        "root_not_taken",
        "corpus",
        "The precisions are combined with the wrong weights. Each of the `max_n` orders has the "
        "weight 1 / max_n, whatever `max_n` is.",
        {MEAN: "math.exp(sum(log_precisions))"},
        {MEAN: "math.exp(sum(log_precisions) / 4)"},
    ),
    Mistake(
        "wrong_orders",
        "corpus",
        "You use the wrong n-gram orders. They run from 1 to `max_n`, both included.",
        {"range(1, max_n + 1)": "range(1, max_n)"},
        {"range(1, max_n + 1)": "range(1, 5)", MEAN: "math.exp(sum(log_precisions) / 4)"},
    ),
    Mistake(
        "percent_scale",
        "corpus",
        "Your score runs from 0 to 100, as papers print it. Here it runs from 0 to 1.",
        {PENALIZE: f"100 * {PENALIZE}"},
    ),
    Mistake(
        "smoothing",
        "zeros",
        "An order with no match does not bring your score to 0: you smooth it or skip it. Plain "
        "BLEU does neither.",
        {NO_MATCH: GUARD, LOG: "math.log((matched + 1) / (total + 1))"},
        {NO_MATCH: GUARD, LOG: "math.log(max(matched / max(total, 1), 1e-9))"},
        {NO_MATCH: "if matched == 0:\n            continue"},
        {NO_MATCH: f"if total == 0:\n            continue\n        {NO_MATCH}"},
    ),
    Mistake(
        "zero_not_handled",
        "zeros",
        "An order with no match, or with no n-grams at all, ends in log(0) or a division by "
        "zero. Return 0 before you get there.",
        {NO_MATCH: "pass"},
        {"if matched == 0:": "if total == 0:"},
        {"if matched == 0:": "if matched / total == 0:"},
    ),
    Mistake(
        "mean_is_the_corpus_score",
        "sentence_mean",
        "`mean_sentence_bleu` pools the counts, as `corpus_bleu` does. Score each sentence alone.",
        {AVERAGE: "corpus_bleu(hypotheses, references, max_n)"},
    ),
    Mistake(
        "mean_skips_zeros",
        "sentence_mean",
        "Sentences that score 0 are left out of your mean. They count like any other.",
        {AVERAGE: "sum(scores) / max(1, sum(score > 0 for score in scores))"},
    ),
    Mistake(
        "mean_ignores_max_n",
        "sentence_mean",
        "`mean_sentence_bleu` always uses four orders. Pass `max_n` on.",
        {"[refs], max_n)": "[refs])"},
    ),
    Mistake(
        "mean_of_nothing",
        "sentence_mean",
        "The mean of an empty corpus divides by zero. Two empty lists give 0.",
        {AVERAGE: "sum(scores) / len(scores)"},
    ),
    Mistake(
        "lengths_not_checked",
        "errors",
        "Lists of different length must raise ValueError in both corpus functions, also when "
        "one of them is empty. A plain zip() drops the extra sentences in silence.",
        {PAIRS: "pairs = list(zip(hypotheses, references))"},
        {SENTENCES: "sentences = zip(hypotheses, references)"},
        {
            PAIRS: "pairs = list(zip(hypotheses, references))",
            SENTENCES: "sentences = zip(hypotheses, references)",
        },
        {PAIRS: f"{PAIRS} if hypotheses else []", SENTENCES: f"{SENTENCES} if hypotheses else []"},
    ),
    Mistake(
        "changes_arguments",
        "arguments",
        "You change a list that you were given, perhaps by sorting the references or crossing "
        "off matched words. The caller will score against them again.",
        {"lengths = [len": "references.sort(key=len); lengths = [len"},
    ),
]
