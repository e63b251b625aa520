"""What a student put in a notebook, as HTML in which nothing of theirs can run or load."""

import base64
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache
from html import escape, unescape
from typing import Any
from urllib.parse import unquote
from xml.etree.ElementTree import Element

from markdown_it import MarkdownIt
from mdit_py_plugins.amsmath import amsmath_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin

MAX_TEXT = 20_000
MAX_OUTPUTS = 50
_CUT = "\n[More was printed. It is in the notebook that was handed in.]"
_MATHS = re.compile(r"\$(?![\s\d])[^$\n]{1,300}(?<!\s)\$")
_PICTURES = ("image/png", "image/jpeg", "image/gif")
_LAYOUT = re.compile(
    r"display|mathvariant|stretchy|fence|form|accent|column(align|spacing)|linethickness"
)


def markdown_html(source: str, attachments: Any = None) -> str:
    """Maths becomes MathML, which a browser shows with no script and no network."""
    # Parsing can be slow on odd text, so the rest of a long one is shown as it was typed.
    start, rest = _MATHS.sub(_without_bars, source[:MAX_TEXT]), source[MAX_TEXT:]
    parser = _markdown(tables=not _has_overfull_row(start))
    html = parser.render(start, {"attachments": attachments})
    return html + _as_typed(rest) if rest else html


def answer_html(source: str, attachments: Any = None) -> str:
    """Markdown and LaTeX can both swallow text, so a marker can see what was typed too."""
    html = markdown_html(source, attachments)
    if not re.search(r"[$|`\\]|!\[", source):
        return html
    typed = _as_typed(re.sub(r"base64,[\w+/=]+", "...", source))
    return f"{html}<details><summary>As it was typed</summary>{typed}</details>"


def _as_typed(text: str) -> str:
    return f'<pre style="white-space: pre-wrap">{escape(text)}</pre>'


def _without_bars(maths: re.Match[str]) -> str:
    """In a table, the bar of $P(y|x)$ would end the cell."""
    return maths[0] if "\\begin" in maths[0] else re.sub(r"(?<!\\)\|", r"\\vert ", maths[0])


def _has_overfull_row(source: str) -> bool:
    """Markdown drops the cells of a row that are past the last heading."""
    lines = source.split("\n")
    for token in _markdown(tables=True).parse(source) if "|" in source else ():
        if token.type == "table_open" and token.map:
            rows = [line.strip().strip("|") for line in lines[slice(*token.map)]]
            bars = [len(re.findall(r"(?<!\\)\|", row)) for row in rows]
            if bars and max(bars) > bars[0]:
                return True
    return False


def picture(bundle: Any) -> tuple[str, str] | None:
    """The type and the base64 of the picture in an output or an attachment."""
    with suppress(TypeError, AttributeError, ValueError):
        for kind in _PICTURES:
            if data := "".join(bundle.get(kind, "")).replace("\n", ""):
                base64.b64decode(data, validate=True)
                return kind, data
    return None


def plain_outputs(cell: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    """Text and pictures only."""
    with suppress(LookupError, TypeError, AttributeError):
        for output in cell["outputs"][:MAX_OUTPUTS]:
            text = "".join(output.get("text") or output.get("data", {}).get("text/plain", ""))
            if output.get("output_type") == "error":
                text = f"{output['ename']}: {output['evalue']}"
            if found := picture(output.get("data")):
                yield {"output_type": "display_data", "metadata": {}, "data": dict([found])}
            elif text:
                yield _stream(text[:MAX_TEXT] + _CUT if text[MAX_TEXT:] else text)
        if cell["outputs"][MAX_OUTPUTS:]:
            yield _stream(_CUT)


def _stream(text: str) -> dict[str, Any]:
    """nbconvert puts a stream's text in the page escaped."""
    return {"output_type": "stream", "name": "stdout", "text": text}


@cache
def _markdown(tables: bool) -> MarkdownIt:
    parser = MarkdownIt("js-default").disable(["link", "autolink", "reference"])
    if not tables:
        parser.disable("table")
    parser.use(dollarmath_plugin, allow_labels=False, allow_digits=False, double_inline=True)
    parser.use(amsmath_plugin)
    for kind in ("math_inline", "math_inline_double", "math_block", "amsmath"):
        parser.add_render_rule(kind, _maths)
    parser.add_render_rule("image", _image)
    for kind in ("th_open", "td_open"):
        parser.add_render_rule(kind, _table_cell)
    return parser


def _table_cell(_: Any, tokens: Any, index: int, *rest: Any) -> str:
    """Formgrader has no style for tables, and would run the cells together."""
    style = "padding: .2em .7em; border: 1px solid #ccc; " + (tokens[index].attrGet("style") or "")
    return f'<{tokens[index].tag} style="{escape(style)}">'


def _image(_: Any, tokens: Any, index: int, options: Any, context: Any) -> str:
    address = unquote(tokens[index].attrGet("src") or "")
    attachments = context["attachments"] if isinstance(context["attachments"], dict) else {}
    inline = re.fullmatch(r"data:(image/\w+);base64,(.*)", address)
    bundle = (
        {inline[1]: inline[2]} if inline else attachments.get(address.removeprefix("attachment:"))
    )
    if found := picture(bundle):
        return (
            '<img alt="A pasted picture" style="max-width: 100%" src="data:{};base64,{}">'.format(
                *found
            )
        )
    return f"[a picture that is not in the notebook: {escape(address[:200])}]"


def _maths(_: Any, tokens: Any, index: int, *rest: Any) -> str:
    from latex2mathml.converter import convert_to_element  # slow, and most runs have no maths

    latex, inline = tokens[index].content, tokens[index].type == "math_inline"
    rows = re.sub(r"(\\(?:begin|end))\{(?:aligned|align|gather(?:ed)?)\*?\}", r"\1{align*}", latex)
    with suppress(Exception):  # the converter has no one class for LaTeX that it cannot read
        written = _written(convert_to_element(rows, display="inline" if inline else "block"))
        if "&amp;" not in written:  # else it has run the rows of some other table together
            return written
    return f"<code>{escape(latex)}</code>"


def _written(element: Element) -> str:
    """The converter's own writer lets the text of \\text{...} through as markup."""
    tag = element.tag if re.fullmatch("m[a-z]+", element.tag) else "mrow"
    attributes = "".join(f' {k}="{escape(v)}"' for k, v in element.items() if _LAYOUT.fullmatch(k))
    text = escape(unescape(element.text or ""))
    return f"<{tag}{attributes}>{text}{''.join(map(_written, element))}</{tag}>"
