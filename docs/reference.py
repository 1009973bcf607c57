"""Prints the API reference, made from the public headers, as one page of HTML."""

import re
from html import escape
from pathlib import Path

HEADERS = sorted((Path(__file__).parents[1] / "include/kiln").glob("*.h"))
STYLE = """
body { font: 16px/1.5 sans-serif; max-width: 62em; margin: auto; padding: 1em }
pre { background: #f3f3f3; padding: .4em .6em; margin: 1em 0 .2em; overflow-x: auto }
p { margin: .3em 0 } pre + p { margin-left: 2em } a { text-decoration: none } h2 { margin-top: 2em }
"""
# A comment at the margin, and the lines of code that follow it; either may be missing.
ENTRY = re.compile(r"^(?=.)(?:/\*((?s:.*?))\*/\n)?((?:(?!/\*).+\n)*)", re.M)
# What a reader does not need, and what a definition's name follows.
PLUMBING = re.compile(
    r"^#(?:ifndef|define) KILN_.*\n|^#include.*\n|^.*clang-format.*\n|KN_API |\s+KN_ZERO(?=;)"
    r"|^#if(?:def __cplusplus| defined)(?s:.*?)^#endif\n|^#endif\n|^/\* Under the macros(?s:.*)",
    re.M,
)
DEFINED = re.compile(
    r"^(?:#define |typedef (?:struct|enum) |\w[\w *]*?[ *](?=\w+\()| +(?=KN_\w+ =))((?:kn|KN)_\w+)", re.M
)


def linked(text: str, names: set[str]) -> str:
    return re.sub(r"\w+", lambda m: f'<a href="#{m[0]}">{m[0]}</a>' if m[0] in names else m[0], escape(text))


def prose(comment: str, names: set[str]) -> str:
    paragraphs = re.sub(r"^ \* ?", "", comment.strip(), flags=re.M).split("\n\n")
    html = "".join(
        f"<pre>{linked(text, names)}</pre>" if text.startswith("  ") else f"<p>{linked(text, names)}</p>"
        for text in paragraphs
    )
    return re.sub(r"`(.*?)`", r"<code>\1</code>", html).replace("\n- ", "<br>- ")


def main() -> None:
    texts = {header.name: PLUMBING.sub("", header.read_text()) for header in HEADERS}
    names = {name for text in texts.values() for name in DEFINED.findall(text)}
    print(f'<!doctype html><meta charset="utf-8"><title>Kiln</title><style>{STYLE}</style>')
    print("<h1>Kiln: the C API</h1>", " · ".join(f'<a href="#{file}">{file}</a>' for file in texts))
    for file, text in texts.items():
        print(f'<h2 id="{file}">kiln/{file}</h2>')
        for comment, code in ENTRY.findall(text):
            print(*(f'<a id="{name}"></a>' for name in DEFINED.findall(code)))
            print(f"<pre>{linked(code, names)}</pre>" if code else "", prose(comment, names))


if __name__ == "__main__":
    main()
