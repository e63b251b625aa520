from autograder.checks import Mistake

SCALE = " / math.sqrt(q.shape[3])"
WEIGHTS = "scores.masked_fill(~allowed[:, None], -torch.inf).softmax(dim=3)"
SPLIT = "x.unflatten(2, (heads, x.shape[2] // heads)).transpose(1, 2)"
JOIN = ".transpose(1, 2).flatten(2)"
FIRST = "x = x + self.self_output(mixed)"
SECOND = "x = x + self.cross_output("
FEED = "self.contract(self.expand(self.feed_norm(x)).relu())"
GROWN = "return output[:, 0], (keys, values, *source, lengths)"
STEP = "        keys, values, *source, lengths = cache\n"
START = "return nothing, nothing, self.cross_key(memory), self.cross_value(memory), lengths"

MISTAKES = [
    Mistake(
        "wrong_scale",
        "multi_head",
        "Your scores are not scaled, or by another number. They are divided by the square root "
        "of d, the width of one head.",
        {SCALE: ""},
        {SCALE: " / math.sqrt(queries.shape[2])"},
        {SCALE: " / q.shape[3]"},
        {SCALE: " * math.sqrt(q.shape[3])"},
        cost=0.2,
    ),
    Mistake(
        "heads_reshaped",
        "multi_head",
        "One head is right, but several mix up positions and columns. One way this happens is a "
        "reshape to or from (B, heads, T, d) with no swap of axes.",
        {SPLIT: "x.reshape(len(x), heads, x.shape[1], -1)"},
        {JOIN: ".reshape(queries.shape)"},
        {SPLIT: "x.reshape(len(x), heads, x.shape[1], -1)", JOIN: ".reshape(queries.shape)"},
        cost=0.25,
    ),
    Mistake(
        "one_big_head",
        "multi_head",
        "All the columns share one set of weights. Each head has its own softmax.",
        {"split_heads(part, heads)": "split_heads(part, 1)"},
        cost=0.35,
    ),
    Mistake(
        "softmax_over_the_queries",
        "multi_head",
        "Your weights sum to 1 over the queries or the heads. Each query's sum to 1 over the keys.",
        {".softmax(dim=3)": ".softmax(dim=2)"},
        {".softmax(dim=3)": ".softmax(dim=1)"},
        cost=0.25,
    ),
    Mistake(
        "mask_inverted",
        "multi_head",
        "The allowed keys are the ones that you hide, and a query that may see all gets NaN.",
        {"~allowed": "allowed"},
        cost=0.2,
    ),
    Mistake(
        "mask_leaks",
        "multi_head",
        "A key that is not allowed still takes a share of the weight. Its score must be -inf "
        "before the softmax: a score of 0, or a mask after the softmax, is not enough.",
        {"-torch.inf": "0.0"},
        {WEIGHTS: "scores.softmax(dim=3) * allowed[:, None]"},
        {WEIGHTS: "scores.softmax(dim=3)"},
        cost=0.3,
    ),
    Mistake(
        "unstable",
        "multi_head",
        "Small scores are right, but large ones are not. One way this happens is a stand-in for "
        "-inf that is not low enough; another is an exponential that overflows.",
        {"-torch.inf": "-1000.0"},
        {WEIGHTS: "(e := scores.exp() * allowed[:, None]) / e.sum(3, keepdim=True)"},
        cost=0.1,
    ),
    Mistake(
        "mask_on_the_heads",
        "multi_head",
        "One row is right alone, but in a batch the rows' masks go to the heads. `allowed` needs "
        "an axis for the heads.",
        {"~allowed[:, None]": "~allowed"},
        cost=0.2,
    ),
    Mistake(
        "norm_after",
        "block",
        "You normalize after each sum, as the first Transformer did. Here each part reads a "
        "normalized copy, and the sum itself is never normalized.",
        {
            "normed = self.self_norm(x)": "normed = x",
            "seen = self.self_norm(latest)": "seen = latest",
            FIRST: "x = self.self_norm(x + self.self_output(mixed))",
            "self.cross_query(self.cross_norm(x))": "self.cross_query(x)",
            f"return x + {FEED}": "x = self.cross_norm(x)\n        "
            "return self.feed_norm(x + self.contract(self.expand(x).relu()))",
        },
        cost=0.25,
        variant=True,
    ),
    Mistake(
        "residual_lost",
        "block",
        "A part replaces `x`, or is added to the normalized `x`. Each is added to `x` as it was "
        "before the norm.",
        {FIRST: "x = self.self_output(mixed)"},
        {SECOND: "x = self.cross_output("},
        {f"x + {FEED}": FEED},
        {FIRST: "x = normed + self.self_output(mixed)"},
        {
            FIRST: "x = normed + self.self_output(mixed)",
            SECOND: "x = self.cross_norm(x) + self.cross_output(",
            f"x + {FEED}": f"self.feed_norm(x) + {FEED}",
        },
        cost=0.25,
    ),
    Mistake(
        "wrong_norm",
        "block",
        "A part uses another part's norm or none, or the memory is normalized. Each part has its "
        "own norm, for `x` alone.",
        {"self.cross_norm(x)": "self.self_norm(x)"},
        {"self.cross_norm(x)": "x"},
        {"self.cross_norm(x)": "normed"},
        {"self.feed_norm(x)": "x"},
        {"        order =": "        memory = self.cross_norm(memory)\n        order ="},
        cost=0.2,
    ),
    Mistake(
        "output_projection_skipped",
        "block",
        "An attention's result is added as it is. It goes through `self_output` or `cross_output`.",
        {"self.self_output(mixed)": "mixed"},
        {SECOND: "x = x + ("},
        {"self.self_output(mixed)": "mixed", SECOND: "x = x + ("},
        cost=0.2,
    ),
    Mistake(
        "other_activation",
        "block",
        "The feed-forward part has a GELU, or no activation. Here it has a ReLU.",
        {".relu()": ""},
        {FEED: "self.contract(nn.functional.gelu(self.expand(self.feed_norm(x))))"},
        cost=0.15,
    ),
    Mistake(
        "sees_the_future",
        "masks",
        "In `forward`, a position sees later ones. Training would then copy the answer, and a "
        "search would fail.",
        {"order[None, :, None] >= order": "order[None, :, None] >= order * 0"},
        {">= order\n": "<= order\n"},
        {">= order\n": ">= order - 1\n"},
        cost=0.3,
    ),
    Mistake(
        "does_not_see_itself",
        "masks",
        "The first position has nothing to attend to, and gets NaN. A position sees itself too.",
        {">= order\n": "> order\n"},
        cost=0.2,
    ),
    Mistake(
        "memory_mask",
        "masks",
        "Cross-attention sees padding, or misses the last real position. The real ones are 0 to "
        "`length` - 1.",
        {"< lengths[:, None, None]": "< 1000 + lengths[:, None, None]"},
        {"< lengths[:, None, None]": "<= lengths[:, None, None]"},
        {"< lengths[:, None, None]": "< lengths[:, None, None] - 1"},
        cost=0.25,
    ),
    Mistake(
        "cache_does_not_grow",
        "step",
        "The first step is right, but later ones see only themselves, or one position back. "
        "`step` returns a cache with every key and value so far.",
        {GROWN: "return output[:, 0], cache"},
        {GROWN: "return output[:, 0], (keys[:, -1:], values[:, -1:], *source, lengths)"},
        cost=0.3,
    ),
    Mistake(
        "cache_starts_with_zeros",
        "step",
        "Each step also attends to a key and a value of zeros. An empty cache has no positions.",
        {"memory[:, :0]": "memory[:, :1] * 0"},
        cost=0.2,
    ),
    Mistake(
        "causal_mask_in_step",
        "step",
        "Each step sees only the first position. One way this happens is `tril` on a mask with "
        "one row. The new position is the last, and sees all.",
        {"x.new_ones(1, 1, 1).bool()": "x.new_ones(1, 1, keys.shape[1]).tril().bool()"},
        cost=0.25,
    ),
    Mistake(
        "cache_before_the_norm",
        "step",
        "In `step`, the keys and values are projections of the raw `x`. As in `forward`, they "
        "are of the normalized one.",
        {"self_key(seen)": "self_key(latest)", "self_value(seen)": "self_value(latest)"},
        cost=0.2,
    ),
    Mistake(
        "step_sees_padding",
        "step",
        "`forward` masks the memory's padding, but `step` does not. The cache must carry the "
        "lengths, or the mask.",
        {"tuple(source), lengths)": "tuple(source), lengths + 1000)"},
        cost=0.2,
    ),
    Mistake(
        "nothing_cached",
        "cache",
        "The results are right, but `step` works out old keys and values again, its own or the "
        "memory's. The cache is there to save that work.",
        {
            START: "return nothing, memory, lengths",
            STEP: "        past = torch.cat([cache[0], x[:, None]], 1)\n"
            "        return self(past, *cache[1:])[:, -1], (past, *cache[1:])\n",
        },
        {
            START: "return nothing, nothing, memory, lengths",
            "tuple(source)": "(self.cross_key(*source), self.cross_value(*source))",
        },
        cost=0.15,
    ),
    Mistake(
        "cache_on_the_module",
        "cache",
        "Part of the state is kept on `self`, where a search cannot reorder it. All that a row "
        "needs must be in the cache.",
        {START: f"self.kept = lengths; {START}", STEP: STEP + "        lengths = self.kept\n"},
        {
            START: f"self.kept = (self.cross_key(memory), self.cross_value(memory)); {START}",
            STEP: STEP + "        source = self.kept\n",
        },
        cost=0.2,
    ),
    Mistake(
        "wrong_position",
        "decoder",
        "`Decoder.step` adds no position, the first one every time, or one too far on. The first "
        "token is at 0, and the count goes up by one.",
        {" + self.position(count)": ""},
        {"count + 1": "count"},
        {"self.position(count)": "self.position(count + 1)"},
        cost=0.15,
    ),
    Mistake(
        "decoder_keeps_the_old_cache",
        "decoder",
        "`Decoder.step` returns the cache that it was given. It passes on the block's new one.",
        {"*after)": "*cache)"},
        cost=0.15,
    ),
    Mistake(
        "not_log_probabilities",
        "decoder",
        "`Decoder.step` returns raw scores or probabilities. A `Step` gives log-probabilities.",
        {".log_softmax(dim=1)": ""},
        {".log_softmax(dim=1)": ".softmax(dim=1)"},
        cost=0.1,
    ),
    Mistake(
        "detached",
        "gradients",
        "The values are right, but a gradient is missing. One way this happens is `detach`, "
        "`.data` or `no_grad`.",
        {"(weights @ v)": "(weights.detach() @ v)"},
        {"        order =": "        memory = memory.detach()\n        order ="},
        cost=0.15,
    ),
    Mistake(
        "adds_in_place",
        "arguments",
        "An argument is different after the call. One way this happens is `x += ...`.",
        {FIRST: "x += self.self_output(mixed)"},
        cost=0.1,
    ),
]

EQUIVALENT_MUTANTS = {
    "multi_head: (weights @ v).transpose(1, 2) -> "
    "(weights @ v).transpose(2, 1)": "It swaps the same two axes.",
    f"split_heads: {SPLIT} -> {SPLIT.replace('(1, 2)', '(2, 1)')}": "It swaps the same two axes.",
    "step: x.new_ones(1, 1, 1) -> x.new_ones(1, 2, 1)": "It gives a second, equal position.",
    "step: tuple(source) -> source": "A list unpacks as well.",
    "step: (:, 0) -> (:, -1)": "There is one position.",
    "step: tuple(cache) -> cache": "A list unpacks as well.",
}
