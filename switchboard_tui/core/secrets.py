"""Takes keys, tokens and passwords out of text that is kept or passed on, and leaves all other text alone."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping
from typing import Any

MARK = "[REDACTED]"
_NAME = r"(?:api[_-]?key|(?:access|secret|private|signing|encryption)[_-]?key(?:_base)?|secret|passw(?:or)?d|token|credentials?|密码|密钥)"
_SECRET_NAME = re.compile(rf"(?:{_NAME}|_key|_pass)$", re.IGNORECASE)
_KEY_BODY = re.compile(
    r"(?<=PRIVATE KEY-----)(?:(?:\s|\\n)+[+-]?[A-Za-z\d+/=]{16,})+(?:(?:\s|\\n)+[+-]?[A-Za-z\d+/=]{1,15}(?=(?:\s|\\n)+[+-]?-----END))?"
)
_BY_SHAPE = re.compile(
    r"(?<![A-Za-z\d])(?:(?:sk|xai|glpat|pypi)-(?=[\w-]*[\dA-Z])[\w-]{16,}|[sr]k_(?:live|test)_\w{12,}|(?:gh[pousr]|github_pat|npm|hf)_(?=\w*[\dA-Z])\w{20,}"
    r"|(?:AKIA|ASIA)[A-Z\d]{16}|AIza[\w-]{30,}|xox[abeprs]-[\w-]{10,}|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,})",
    re.ASCII,
)
_BY_PLACE = re.compile(
    r"(://[^\s/:@]{0,100}:)(?![$<{])[^\s/?\"'`]{1,200}(?=@)|(\b(?:Bearer|Authorization: (?:Basic|Token)) )(?=[\w.~+/=-]*[\dA-Z=])[\w.~+/=-]{12,}",
    re.ASCII,
)
_BY_NAME = re.compile(
    rf"""(?P<lead>(?P<name>{_NAME})\\?["']?(?:[ \t]*(?:[:=：]|=>)[ \t]*|(?<=--password) |(?<=--token) |(?<=--api-key) )(?P<quote>\\?["'])?)"""
    r"""(?P<value>(?(quote)[^\s"'\\]|[^\s"'`,;&)\]}，。；\\]){6,500})""",
    re.IGNORECASE,
)
# A password may be short, and hold any sign.
_WHOLE_PASSWORD = re.compile(
    r"""((?i:passw(?:or)?d)\\?["']?[ \t]*(?:[:=]|=>)[ \t]*\\?["'])(?![\s),;])([^\n"'\\]{4,200})(?=\\?["'])|(PASSWORD=)([^\s"'`\\]{4,200})"""
)
# Alone on its line, as in YAML, a plain word is the password too, unless it is a type or a setting.
_BARE_PASSWORD = re.compile(
    r"^([ \t+-]{0,80}(?:\d+[\t→:][ \t-]{0,80})?[\w.-]{0,60}(?i:passw(?:or)?d):[ \t]+)"
    r"(?!(?:string|bytes|text|bool(?:ean)?|true|false|none|null|required|optional|hidden)\b)[a-z]{4,200}(?=[ \t\r]*$)",
    re.MULTILINE,
)
_NO_VALUE = re.compile(
    r"\$(?:[{(]|[A-Z_\d]+\b|[a-z_]+\b)|[<{%\[*]|[\d_.]+$|(?i:your|example|changeme|xxx)|[~.]?/\w+/|[A-Z]+(?:_[A-Z]+)+$"
)
_CALL = re.compile(r"[a-z_.]+[(\[]")
_CODE = re.compile(r"[A-Za-z_]+(?:[.(\[]|$)|[\w.]+[(\[]")  # a name, a call or a word of prose


def secret_values(environment: Mapping[str, str]) -> list[str]:
    """The values that are secrets by their variable's name, whatever they look like."""
    found = {
        value
        for name, value in environment.items()
        if len(value) >= 8 and value[0] != "/" and _SECRET_NAME.search(name)
    }
    return sorted(found, key=len, reverse=True)


def redact(text: str, known: Collection[str] = ()) -> str:
    """The lines stay as many as they were."""
    for value in known:
        text = text.replace(value, MARK + "\n" * value.count("\n"))
    text = _KEY_BODY.sub(lambda match: re.sub(r"(?<!\\)[A-Za-z\d+/=]+", MARK, match[0]), text)
    text = _BY_PLACE.sub(lambda match: (match[1] or match[2]) + MARK, _BY_SHAPE.sub(MARK, text))
    text = _BARE_PASSWORD.sub(lambda match: match[1] + MARK, text)
    return _BY_NAME.sub(_assigned, _WHOLE_PASSWORD.sub(_password, text))


def redact_all(value: Any, known: Collection[str] = ()) -> Any:
    """Every text within plain data."""
    if isinstance(value, dict):
        return {
            name: MARK if _is_named_secret(name, item) else redact_all(item, known)
            for name, item in value.items()
        }
    if isinstance(value, list | tuple):
        return [redact_all(item, known) for item in value]
    return redact(value, known) if isinstance(value, str) else value


def _is_named_secret(name: str, value: Any) -> bool:
    is_named = isinstance(value, str | int) and re.search(f"{_NAME}$", name, re.IGNORECASE)
    return bool(is_named and MARK in redact(f'{name}="{value}"'))


def _password(match: re.Match[str]) -> str:
    lead, value = match[1] or match[3], match[2] or match[4]
    is_plain = (
        (_NO_VALUE.match(value) and not value.isdigit())
        or not value.isascii()
        or (match[4] and _CALL.match(value))
    )
    return match[0] if is_plain else lead + MARK


def _assigned(match: re.Match[str]) -> str:
    value, is_variable = match["value"], match["name"].isupper() and match["lead"].endswith("=")
    is_password = match["name"].lower().startswith(("pass", "密码"))
    is_code = not match["quote"] and (_CALL if is_variable else _CODE).match(value)
    is_word = match["quote"] and not is_password and value.isalpha() and len(value) < 16
    is_plain = (
        (_NO_VALUE.match(value) and not (is_password and value.isdigit()))
        or is_code
        or is_word
        or not value.isascii()
    )
    return match[0] if is_plain else match["lead"] + MARK
