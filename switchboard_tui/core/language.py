"""The language that this process speaks. `make translations` gathers every `tr` and `phrase` for translators."""

from __future__ import annotations

from gettext import NullTranslations

_translations = NullTranslations()


def speak(translations: NullTranslations) -> None:
    global _translations
    _translations = translations


def tr(text: str, /, **values: object) -> str:
    """`text` in that language, with the values put in."""
    text = text and _translations.gettext(text)
    return text.format(**values) if values else text


def phrase(text: str) -> str:
    """Marks text that goes through `tr` only where it is shown."""
    return text


def spellings(text: str) -> set[str]:
    """For recognising our own words, which may have been written before the language was chosen."""
    return {text, tr(text)}
