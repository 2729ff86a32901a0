"""The Markdown's relative links lead somewhere, and the README lists every page."""

import re
from collections import Counter
from functools import cache
from pathlib import Path
from urllib.parse import unquote, urlsplit

from markdown_it import MarkdownIt

ROOT = Path(__file__).resolve().parents[1]
FOLDERS = ("benchmarks", "charts", "docs", "hack", "packages", "samples", "tests", "tools", ".github")
PAGES = sorted([*ROOT.glob("*.md"), *(page for folder in FOLDERS for page in (ROOT / folder).rglob("*.md"))])


@cache
def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text())


def links(page):
    inline = (child for token in tokens(page) for child in token.children or ())
    return [target for child in inline if (target := child.attrs.get("href") or child.attrs.get("src"))]


def anchors(page):
    """As GitHub makes them from the headings."""
    seen = Counter()
    for index, token in enumerate(tokens(page)):
        if token.type == "heading_open":
            text = "".join(child.content for child in tokens(page)[index + 1].children)
            slug = re.sub(r"[^\w\- ]", "", text.lower()).replace(" ", "-")
            yield f"{slug}-{seen[slug]}" if seen[slug] else slug
            seen[slug] += 1


def broken_links(page):
    for link in links(page):
        url = urlsplit(link)
        if url.scheme:
            continue
        target = page.parent / unquote(url.path) if url.path else page
        if not target.exists() or (
            url.fragment and target.suffix == ".md" and unquote(url.fragment) not in anchors(target)
        ):
            yield link


def test_every_link_leads_to_a_file_and_a_heading():
    broken = [f"{page.relative_to(ROOT)}: {link}" for page in PAGES for link in broken_links(page)]
    assert not broken, "\n".join(broken)


def test_the_check_finds_what_is_broken(tmp_path):
    page = tmp_path / "a.md"
    page.write_text(
        "# `grove x`, y\n# Z\n# Z\n```\n# code\n[a](unread.md)\n```\n"
        "[a](#grove-x-y) [a](a.md#z-1) [a](a.md#code) ![a](gone.svg)\n\n| h |\n|---|\n| [a](gone.md) |\n"
    )
    assert list(broken_links(page)) == ["a.md#code", "gone.svg", "gone.md"]


def test_the_readme_lists_every_page():
    pages = {str(page.relative_to(ROOT)) for page in (ROOT / "docs").rglob("*.md")}
    assert pages - set(links(ROOT / "README.md")) == set()
