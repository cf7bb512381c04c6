"""Carrying an edit of one of openpyxl's objects over to the XML that it was read from."""

from copy import deepcopy
from difflib import SequenceMatcher
from typing import Any

from lxml import etree


def merge(before: Any, after: Any, stored: Any) -> None:
    """Change `stored` as `before` was changed into `after`. What openpyxl does not know stays."""
    for name in before.attrib.keys() + after.attrib.keys():
        if name not in after.attrib:
            stored.attrib.pop(name, None)
        elif before.get(name) != after.get(name):
            stored.set(name, after.get(name))
    if before.text != after.text:
        stored.text = after.text
    for tag in dict.fromkeys(each.tag for each in (*after, *before)):
        old, new, kept = (list(parent.iterchildren(tag)) for parent in (before, after, stored))
        if _texts(old) == _texts(new):
            continue
        if len(old) != len(kept):
            # There is no telling which is which, so openpyxl's take the place of them all.
            for each in kept:
                stored.remove(each)
            old, kept = [], []
        _merge_lists(old, new, kept, stored)


def differs(before: Any, after: Any) -> bool:
    return _texts([before]) != _texts([after])


def _texts(elements: list[Any]) -> list[bytes]:
    return [etree.tostring(each) for each in elements]


def _merge_lists(old: list[Any], new: list[Any], kept: list[Any], stored: Any) -> None:
    last = None
    matcher = SequenceMatcher(None, _texts(old), _texts(new), autojunk=False)
    for _, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        paired = min(old_end - old_start, new_end - new_start)
        for step in range(paired):
            last = kept[old_start + step]
            merge(old[old_start + step], new[new_start + step], last)
        for each in kept[old_start + paired : old_end]:
            stored.remove(each)
        for each in new[new_start + paired : new_end]:
            position = _position(each, stored) if last is None else stored.index(last) + 1
            stored.insert(position, last := deepcopy(each))


def _position(element: Any, stored: Any) -> int:
    """Where an element belongs, to judge by its neighbours in openpyxl's version."""
    if (alike := stored.find(element.tag)) is not None:
        return int(stored.index(alike))
    for earlier in element.itersiblings(preceding=True):
        if found := stored.findall(earlier.tag):
            return int(stored.index(found[-1])) + 1
    return 0
