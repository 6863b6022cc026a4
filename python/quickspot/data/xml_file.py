"""XML, within limits."""

from io import BytesIO
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError, iterparse

from .paths import within_limit
from .text import to_number

MAX_BYTES = 256 << 20
MAX_DEPTH = 100


def read_xml(path: Path) -> Element:
    """The root, with tags and attribute names in lower case and without namespaces."""
    data = within_limit(path, MAX_BYTES).read_bytes().lstrip()
    depth = 0
    try:
        if b"<!ENTITY" in data:
            raise ValueError("it defines entities, which can expand to any size")
        for event, element in iterparse(BytesIO(data), ("start", "end")):
            depth += 1 if event == "start" else -1
            if depth > MAX_DEPTH:
                raise ValueError(f"it is nested more than {MAX_DEPTH} deep")
            if event == "end":
                element.tag = element.tag.rpartition("}")[2].lower()
                element.attrib = {key.lower(): value for key, value in element.items()}
    except (ParseError, ValueError, LookupError) as error:
        raise ValueError(f"{path} cannot be read as XML: {error}") from None
    root: Element = element
    return root


def text_in(element: Element, tag: str) -> str:
    return (element.findtext(tag) or "").strip()


def numbers_in(path: Path, element: Element, *names: str) -> list[float]:
    """The values of attributes, or else of children."""
    numbers = []
    for name in names:
        text = element.get(name) or text_in(element, name)
        if (number := to_number(text.replace(",", "."))) is None:
            raise ValueError(f"{path}: {name} in <{element.tag}> must be a number, not {text!r:.40}")
        numbers.append(number)
    return numbers
