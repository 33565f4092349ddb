"""The language that this process speaks. `make translations` gathers every `tr` and `phrase` for translators."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from gettext import NullTranslations

_translations = NullTranslations()
_load_all: Callable[[], Iterable[NullTranslations]] = list


def speak(translations: NullTranslations, load_all: Callable[[], Iterable[NullTranslations]] = list) -> None:
    global _translations, _load_all
    _translations, _load_all = translations, load_all


def tr(text: str, /, **values: object) -> str:
    """`text` in that language, with the values put in."""
    text = text and _translations.gettext(text)
    return text.format(**values) if values else text


def phrase(text: str) -> str:
    """Marks text that goes through `tr` only where it is shown."""
    return text


def spellings(text: str) -> set[str]:
    """For recognising our own words, which may have been written in any language."""
    return {text, *(catalogue.gettext(text) for catalogue in _load_all())}
