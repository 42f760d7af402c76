"""The kinds of personal data: a pattern, then the checks that the real thing passes.

Every repeat is bounded and no pattern starts inside a word, so a scan is linear.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator

Range = tuple[int, int]
_END = r"(?![\w]|[.-]\d|-\w)"

_CARD_LENGTHS = (
    ("4", (16, 19)),
    ("5[1-5]|2(?:22[1-9]|2[3-9]|[3-6]|7[01]|720)", (16,)),
    ("3[47]", (15,)),
    ("3(?:0[0-5]|[68])", (14,)),
    ("6(?:011|5|4[4-9]|2)|35(?:2[89]|[3-8])", (16, 19)),
)
_TEST_CARDS = (
    *("4111111111111111", "4242424242424242", "4012888888881881", "4000056655665556"),
    *("5555555555554444", "5105105105105100", "2223003122003222", "5200828282828210"),
    *("378282246310005", "371449635398431", "6011111111111117", "6011000990139424"),
    *("3530111333300000", "3566002020360505", "30569309025904", "38520000023237"),
)
_IBAN_LENGTHS = {
    15: "NO",
    16: "BE",
    18: "DK FI FO GL NL",
    19: "MK SI",
    20: "AT BA EE KZ LT LU XK",
    21: "CH HR LI LV",
    22: "BG BH CR DE GB GE IE ME RS VA",
    23: "AE GI IL IQ",
    24: "AD CZ ES MD PK RO SA SE SK TN VG",
    25: "PT",
    26: "IS TR",
    27: "FR GR IT MC MR SM",
    28: "AL AZ BY CY DO GT HU LB PL SV",
    29: "BR EG PS QA UA",
    30: "JO KW MU",
    31: "MT SC",
}
# What follows the last dot in names such as icon@2x.png and getty@tty1.service.
_NOT_DOMAINS = (
    *("png", "jpg", "jpeg", "gif", "svg", "webp", "js", "ts", "css", "json", "txt", "html"),
    *("yml", "yaml", "patch", "service", "socket", "timer", "local", "internal", "tgz"),
)


class Kind:
    def __init__(
        self, find: Callable[[str], Iterator[Range]], is_example: Callable[[str], object]
    ) -> None:
        self.find, self.is_example = find, is_example


def _start(first: str) -> str:
    """One character that begins a word. It comes first so that the engine can skip to it."""
    return rf"{first}(?:(?<![\w/-].)(?<!\d\..)|(?<=\\[nrt].))"


def _digits(text: str) -> str:
    return "".join(filter(str.isdigit, text))


def _labelled(text: str, start: int, label: str) -> bool:
    before = text[max(start - 50, 0) : start]
    return re.search(rf"(?:{label})[^\d\n]{{0,25}}$", before, re.IGNORECASE) is not None


def _ssns(text: str) -> Iterator[Range]:
    pattern = _start("[0-8]") + rf"\d\d([- .]?)(?!00)\d\d\1(?!0000)\d{{4}}{_END}"
    for match in re.finditer(pattern, text, re.ASCII):
        # Without hyphens, nine digits are far more often something else.
        marked = match[1] == "-" or _labelled(
            text, match.start(), r"ssn|social.?security|\bsocial (?:is|no|number|#)"
        )
        if marked and match[0][:3] not in ("000", "666"):
            yield match.span()


def _cards(text: str) -> Iterator[Range]:
    groups = r"\d{10,15}|([ -])\d{4}\1\d{4}\1\d{4}|([ -])\d{6}\2\d{4,5}"
    # A lookahead, since a year or an amount before the card can look like its first group.
    for match in re.finditer(_start("[2-6]") + rf"(?=\d{{3}}(?:{groups}){_END}())", text, re.ASCII):
        digits = _digits(text[match.start() : match.end(3)])
        if _passes_luhn(digits) and any(
            len(digits) in lengths and re.match(issuer, digits) for issuer, lengths in _CARD_LENGTHS
        ):
            yield match.start(), match.end(3)


def _passes_luhn(digits: str) -> bool:
    doubled = digits[-2::-2].translate(str.maketrans("0123456789", "0246813579"))
    return sum(map(int, digits[::-2] + doubled)) % 10 == 0


def _ibans(text: str) -> Iterator[Range]:
    for match in re.finditer(_start("[A-Z]") + r"[A-Z]\d\d(?= ?[A-Z0-9]{4})", text, re.ASCII):
        length = next((n for n, codes in _IBAN_LENGTHS.items() if match[0][:2] in codes), 0)
        spaced = text[match.end()] == " "
        end = match.start() + length + ((length - 1) // 4 if spaced else 0)
        compact = text[match.start() : end].replace(" ", "")
        whole = len(compact) == length and not text[end : end + 1].isalnum()
        if whole and compact.isascii() and compact.isalnum():
            number = "".join(str(int(character, 36)) for character in compact[4:] + compact[:4])
            if int(number) % 97 == 1:
                yield match.start(), end


def _emails(text: str) -> Iterator[Range]:
    if "@" not in text:
        return
    domain = r"@(?:[^\W_][\w-]{0,62}\.){1,8}([A-Za-z]{2,24})(?![\w(-]|\.\w|:[\w~/]+[/.])"
    for match in re.finditer(domain, text):
        before = text[max(match.start() - 80, 0) : match.start()]
        # The name is matched backwards, from the @.
        name = re.match(r"[\w.%+-]{1,64}(?:'\w[\w.]{0,30})?", before[::-1])
        if not name or match[1].lower() in _NOT_DOMAINS or name[0] == "tig":
            continue
        start, lead = match.start() - name.end(), before[: len(before) - name.end()]
        if lead.endswith("\\") and name[0][-1] in "nrt":  # a line break written out in JSON
            start += 1
        in_url = re.search(r"://(?:[\w.%-]*:)?$", lead)
        if not in_url:
            yield start, match.end()


def _is_example_email(address: str) -> object:
    reserved = r"[@.](?:example\.(?:com|org|net)|example|test|invalid|localhost)$"
    return re.search(f"{reserved}|^no-?reply@", address, re.IGNORECASE)


def _phones(text: str) -> Iterator[Range]:
    international = r"\+(?:(?<![\w+].)|(?<=\\[nrt].))[1-9](?:[ .-]?\(?\d\)?){7,14}"
    american = _start("[(2-9]") + r"(?:(?<=\()[2-9]\d\d\) ?|(?<!\()\d\d[.-])\d{3}[.-]\d{4}"
    for match in re.finditer(international + _END, text, re.ASCII):
        number = match[0].rstrip(")")
        grouped = len(re.findall("[ .-]", number)) > 1
        # A line that a diff adds starts with a plus too, and so does a signed number.
        line_start = text[match.start() - 1 : match.start()] == "\n"
        plain = len(_digits(number)) > 10 and "." not in number and not line_start
        if (grouped or plain) and not re.match(r"\+\d{4}-\d\d-\d\d|\+\d+\.\d+ ", number):
            yield match.start(), match.start() + len(number)
    for match in re.finditer(american + _END, text, re.ASCII):
        yield match.span()
    lower = text.lower()
    if any(word in lower for word in ("phone", "mobile", "tel", "cell")):
        label = r"(?:phone|mobile|\btel\b|\bcell\b)(?:[ _]?(?:number|no))?(?: is)?[\"':=. ]{1,5}"
        for match in re.finditer(rf"{label}(\+?(?:\(?\d\)?[ .-]?){{8,14}}\d){_END}", text, re.I):
            yield match.span(1)


def _ninos(text: str) -> Iterator[Range]:
    pattern = _start("[A-CEGHJ-PR-TW-Z]") + r"[A-CEGHJ-NPR-TW-Z](?: ?\d\d){3} ?[A-D]\b"
    for match in re.finditer(pattern, text, re.ASCII):
        if match[0][:2] not in ("BG", "GB", "KN", "NK", "NT", "TN", "ZZ"):
            yield match.span()


def _addresses(text: str) -> Iterator[Range]:
    """Public addresses only: private and documentation ranges identify nobody."""
    import ipaddress

    four = r"\d(?<![\w.].)\d{0,2}(?:\.\d{1,3}){3}(?!\w|\.\d)"
    six = r"2(?<![\w:].)[0-9a-fA-F]{3}(?::[0-9a-fA-F]{0,4}){2,7}(?![\w:])"
    for pattern in (four, six):
        for match in re.finditer(pattern, text, re.ASCII):
            try:
                public = ipaddress.ip_address(match[0]).is_global
            except ValueError:
                continue
            if public and not _labelled(text, match.start(), "version"):
                yield match.span()


KINDS = {
    "ssn": Kind(_ssns, lambda text: False),
    "credit-card": Kind(_cards, lambda text: _digits(text) in _TEST_CARDS),
    "iban": Kind(_ibans, lambda text: False),
    "email": Kind(_emails, _is_example_email),
    "phone": Kind(_phones, lambda text: re.search(r"55501\d\d$|7700900\d{3}$", _digits(text))),
    "uk-nino": Kind(_ninos, lambda text: False),
    "ip-address": Kind(_addresses, lambda text: False),
}
