"""Follows the links of Markdown pages, as GitHub renders them."""
import collections
import functools
import html
import re
from urllib.parse import unquote, urlsplit

from support import run


@functools.cache
def rendered(page):
    return run("cmark-gfm", "-e", "table", page).stdout


def anchors_of(page):
    """A heading's anchor is its words in lower case, joined by hyphens. A repeat is numbered."""
    seen = collections.Counter()
    for heading in re.findall(r"<h\d>(.*?)</h\d>", rendered(page)):
        text = html.unescape(re.sub(r"<.*?>", "", heading))
        anchor = re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-")
        yield f"{anchor}-{seen[anchor]}" if seen[anchor] else anchor
        seen[anchor] += 1


def broken_links(pages):
    """Each relative link or image whose file or heading is missing, as "PAGE: LINK"."""
    broken = []
    for page in pages:
        for link in re.findall(r'<(?:a href|img src)="(.*?)"', rendered(page)):
            url = urlsplit(html.unescape(link))
            target = (page.parent / unquote(url.path)).resolve() if url.path else page
            is_found = url.scheme or target.exists() and (
                not url.fragment or unquote(url.fragment) in anchors_of(target))
            if not is_found:
                broken.append(f"{page.name}: {link}")
    return broken
