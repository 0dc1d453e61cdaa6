"""Finding card numbers, passwords, PINs, national ids and door codes in what people say."""

import re
from collections.abc import Iterable, Iterator

from flashbulb.text import last_question

BLANK = "[secret]"

_DIGIT = r"(?:zero|oh|nought|one|two|three|four|five|six|seven|eight|nine|double|triple)"
_TEN = r"(?:\w+teen|ten|eleven|twelve|(?:twen|thir|for|fif|six|seven|eigh|nine)ty)"
_SPOKEN = rf"(?:{_DIGIT}|{_TEN})(?:[ ,-]+(?:{_DIGIT}|{_TEN}|\d+)\b)+"
_GROUP = r"[A-Za-z]{0,6}\d[\dA-Za-z]*+"
# Digits in groups, with the letters that ids have around them, or digits as they are spoken.
_NUMBER = re.compile(
    rf"(?<![\w$£€.])(?<!\d[:,])(?:(?:[A-Z]{{1,4}} )?[#*]?{_GROUP}(?:(?:[ ./-]"
    rf"|(?<=\d), (?=\d\d?\b)){_GROUP})*+"
    rf"(?: [A-D]\b)?[#*]?|(?i:{_SPOKEN}))(?![\w%]|[:,]\d)"
)
_UNLOCKS = (
    "door|alarm|safe|gate|lock|padlock|garage|keypad|key ?box|lock ?box|locker|building|entry"
    "|entrance|access|security|secret|unlock|verification|login|recovery|backup|wi-?fi|phone|ipad"
    "|tablet|laptop|card|bank|banking|sort|pin|house|flat|apartment|shed|burglar|one-time|2fa"
)
_NATIONAL_ID = (
    r"social security|my social|ssn|itin|national (?:insurance|id\w*|regist\w+)|nino|utr|ppsn"
    r"|dni|nif|curp|cuil|cpf|c[eé]dula|bsn|burgerservicenummer|rijksregisternummer|insee"
    r"|s[eé]curit[eé] sociale|codice fiscale|(?:fiscal|tax) (?:code|id)|steuer-?(?:id|nummer)"
    r"|\w*ausweis\w*|\w*versicherungsnummer|personnummer|f[øo]dselsnummer|cpr|kennitala|hetu"
    r"|henkil[öo]tunnus|pesel|cnp|oib|jmbg|snils|kimlik|aadhaa?r|cnic|nric|mykad|hkid|tfn"
    r"|(?:emirates|resident|voter|citizen|personal|government|state|tax) id(?:entification)?"
    r"|(?-i:SIN|RUT|NIE|NIN|PAN|PPS|TIN|IRD|AHV|AVS|NIK)"
)
_NAMED = re.compile(
    r"(?i)\b(?:pins?(?! (?:it|up|down|on|them|the|a|and)\b)|passcodes?|pass code|cvv|cvc"
    r"|s?[bkp][ie]ng?(?: number| code)?(?= is (?:\d[ ,-]{0,2}){4})"  # "PIN", as it is misheard
    rf"|otp|iban|{_NATIONAL_ID}|mot de passe|pass ?words?"
    r"|(?:card|credit|debit|visa|mastercard|amex|account|routing|passport|licen[cs]e|id|identity"
    r"|ni|nhs|medicare|tax(?: file)?|insurance|pps|sin|ahv|secret) (?:card )?(?:number|no\b|#)"
    r"|(?:credit|debit|bank|id|identity) card|keypad|key ?safe|lock ?box"
    rf"|(?:{_UNLOCKS})(?:'s)? (?:code|combination|combo)"
    r"|(?:my|the|our) (?:new )?(?:code|combination(?! of))"
    r"|\ba code\b|\b(?:alarm|safe|card|ni|id|licen[cs]e|passport)(?= is|'s)|digits on the back"
    r"|to get in|padlock|(?:bike|combination|door|suitcase|the|my|our) lock"
    r"|to (?:unlock|disarm)|alarm (?:\w+ ){0,2}(?:off with|with)"
    rf"|(?:code|combination|combo) (?:\w+ ){{1,4}}(?:{_UNLOCKS})"
    rf"|(?:unlock\w*|opens?|disarm\w*) (?:\w+ ){{0,3}}with|(?:punch|key|type|tap) in)\b"
)
_ORDINARY_BEFORE = re.compile(
    r"(?i)\b(?:since|until|in(?= (?:19|20)\d\d$)|room|flat|apartment|bus|page|line|ending(?: in)?"
    r"|expires?|(?:call|ring|phone number)(?: \w+){0,3}"
    r"|(?:zip|post|postal|area|error) ?code(?: is)?) \S+$"
)
# A number is the secret only where the words give it as that.
_GIVEN_BEFORE = re.compile(
    r"(?i)(?:^|[:,=-]|'s|\b(?:is|was|are|be|est|to|with|its|as|use|enter|try|in|now|just|still"
    r"|number|no|code|pin|passcode|password|cvv|cvc|ssn|combination|card|security|um|uh|er))\W*$"
)
_GIVEN_AFTER = re.compile(
    r"(?i),? (?:is|was|that's|opens|unlocks|gets|to (?:unlock|disarm|open|get in))\b"
)
_HAS_A_LONG_NUMBER = re.compile(r"(?i)card$|social|licen[cs]e|passport|account|insurance|^id$")
_WAKES = re.compile(r"(?i)(?<!burglar )(?<!house )(?<!security )\balarm(?: is|'s)\b")
_CLOCK = re.compile(
    r"(?i)(?:[01]?\d|2[0-3])[. ]?[0-5][05]|\w+(?: \w+)? (?:fifteen|\w+ty(?:.five)?)"
)
_UNIT = re.compile(
    r"(?i) ?(?:pounds?|dollars?|euros?|quid|times|years?|months?|weeks?|days?|hours?|minutes?"
    r"|mg|kg|kilos?|metres?|feet|miles?|digits|characters|lines|people|o'clock|[ap]\.?m"
    r"|to (?:buy|fit|fix|install|renew|repair|replace))\b"
)
_PASSWORD = re.compile(
    r"(?i)\b(?:pass ?(?:words?|phrase|code)|pwd|mot de passe|wi-?fi key|api key"
    r"|(?:access|api) token"
    r"|(?:security|secret|memorable) (?:answer|word|phrase)|(?:seed|recovery) phrase"
    r"|answer to (?:\w+ ){1,2}(?:security|secret) question)\b"
)
_LOOKS_LIKE_ONE = re.compile(
    r"""(?<!\S)["'“]?((?=\S*[A-Za-z])(?=\S*\d)[^\s"”]{6,}?)[.,"'”]*(?!\S)"""
)
_GIVES = re.compile(
    r"(?i)(?:\b(?:is|was|are|est|be|it's|its|to(?! (?:my|the|our|his|her)\b))|'s)\s|[:=]"
)
# A password is anything, so the test is whether the words go on to talk about it instead.
_ABOUT_IT = re.compile(
    r"(?i)(?:(?:too|not|so|very|really|quite|in|on|under|at|behind|with|written|stuck|saved|kept"
    r"|stored|wrong|hard|easy|long|short|weak|strong|safe|expired|expiring|about|a|an|the|my|no"
    r"|something|always|never|being|going|driving|required|needed|changed|reset|lost|gone|different"
    r"|terrible|awful|rubbish|fine|ok|okay|good|bad|such|old|new|simple|useless|\w{3,}ed|\w+ly"
    r"|impossible|annoying|incorrect|secret|private|down|remember|log|get|because|important)\b)"
    r"(?![\d_!@#-])"
)
_WHATEVER_IS_SAID = re.compile(
    r"\b\d{3}-\d\d-\d{4}\b|\b[A-Z]{2} ?\d\d ?\d\d ?\d\d ?[A-D]\b|\b756\.\d{4}\.\d{4}\.\d\d\b"
    r"|\b[A-Z]{2}\d\d(?: ?[A-Z\d]{4}){3,7}(?: ?[A-Z\d]{1,3})?\b"
    r"|\b(?:sk|pk|ghp|xox[a-z])[-_][\w-]{16,}|\bAKIA[A-Z\d]{16}\b"
)
_CARD = re.compile(
    r"(?<![\d+])(?<!\d[ -])[2-6](?:\d{3}(?:[ -]\d{4}){3}\b|\d{12,18}\b"
    r"|(?:[ -]?\d){12,18}(?![ -]?\d))"
)
_LOGS_IN = re.compile(r"(?i)\bwi-?fi is\b|\b(?:log|sign) ?(?:in|on) (?:with|is)\b")
_PASSWORD_LAST = re.compile(
    r"(?i)(?:^|\buse )(?!(?:this|that|it|what|which|here|there)\b)(\S+) (?:is|as|for) (?:my"
    r"|our|the) "
    r"(?:\S+ )?password\b|^(?:\S+ )?password (?!reset|help|manager|problem)(\S+?)\.?$"
)
_SENTENCE = re.compile(r"(?:[^.!?\n]|[.!?](?=\S))+[.!?]*")
_FOLLOWS_ON = re.compile(
    r"(?i)\s*(?:(?:oh|ok|okay|well|yes|sure|so),? )?(?:it(?:'s| is| was|s)\b|\d)"
)
_REACH = 120  # characters from the naming of a secret to its number


def secrets_in(text: str, question: str | None = None, earlier: str = "") -> list[str]:
    """`question` is one that the text answers, such as "What is your PIN?".

    `earlier` is what was said just before, which "It's 4821." may follow on from.
    """
    found = [match[0] for match in _WHATEVER_IS_SAID.finditer(text)]
    found += [match[0] for match in _CARD.finditer(text) if _is_card(match[0])]
    before = question or ("" if re.search(r"\d", earlier) else earlier)
    for number, sentence in enumerate(_SENTENCE.findall(text)):
        answers = bool(_FOLLOWS_ON.match(sentence)) or (number == 0 and question is not None)
        found += _numbers(sentence, named=answers and bool(_NAMED.search(before)))
        found += _passwords(sentence, named=answers and bool(_PASSWORD.search(before)))
        before = sentence
    return list(dict.fromkeys(found))


def secret_asked(text: str | None) -> str | None:
    """A bare question for the same kind of secret, which may be noted where the words may not."""
    question = last_question(text) or ""
    kinds = ("PIN", _NAMED), ("password", _PASSWORD)
    asked = " or ".join(kind for kind, name in kinds if name.search(question))
    return f"{asked}?" if asked else None


def blanked(text: str, secrets: Iterable[str]) -> str:
    """Each of them is blanked wherever it stands, however its digits are grouped."""
    for secret in sorted(secrets, key=len, reverse=True):
        digits = re.sub(r"[ ,./-]", "", secret)
        pattern = "[ ,./-]{0,2}".join(digits) if digits.isdigit() else re.escape(secret)
        text = re.sub(rf"(?i)(?<![\w\[]){pattern}(?![\w\]])", BLANK, text)
    return text


def _numbers(sentence: str, *, named: bool) -> Iterator[str]:
    names = [*_NAMED.finditer(sentence)][:50]
    for match in _NUMBER.finditer(sentence) if named or names else ():
        value, lead = match[0], sentence[max(0, match.start() - 40) : match.start()]
        size = sum(map(str.isdigit, value)) + len(re.findall(rf"(?i){_DIGIT}|{_TEN}{{1}}", value))
        size += len(re.findall(rf"(?i){_TEN}", value))  # "nineteen" is two digits
        near = [name[0] for name in names if abs(match.start() - name.start()) < _REACH]
        least = 3 if named or not all(map(_HAS_A_LONG_NUMBER.search, near)) else 6
        tied = _GIVEN_BEFORE.search(lead) or _GIVEN_AFTER.match(sentence, match.end())
        given = named or (near and (tied or size > 11))
        entered = re.search(r"(?i)\b(?:punch|key|type|tap) in $", lead)
        ordinary = _ORDINARY_BEFORE.search(lead + value.replace(" ", "")) and not entered
        dated = re.fullmatch(r"\d\d?[./]\d\d?[./]\d{4}|\d{4}-\d\d-\d\d|\d\d?/\d\d", value)
        if [name.casefold() for name in near] == ["alarm"] and _WAKES.search(sentence):
            dated = dated or _CLOCK.fullmatch(value)
        if (
            size >= least
            and given
            and not (ordinary or dated or _UNIT.match(sentence, match.end()))
        ):
            yield value


def _passwords(sentence: str, *, named: bool) -> Iterator[str]:
    cue = _PASSWORD.search(sentence)
    if not (cue or named or _LOGS_IN.search(sentence)) or sentence.endswith("?"):
        return
    rest = sentence[cue.end() :] if cue else sentence
    # One that looks like a password is one wherever it stands.
    yield from _LOOKS_LIKE_ONE.findall(sentence)
    if last := _PASSWORD_LAST.search(sentence.strip()):
        yield last[1] or last[2]
    gives = _GIVES.search(rest[:_REACH])
    if not (named or (cue and gives)):
        return
    if cue and gives and not _leads_to(sentence[: cue.start()], cue[0], rest[: gives.end()]):
        return
    value = rest[gives.end() if gives else 0 :].strip()
    value = re.sub(r"(?i)^(?:(?:now|just|still|actually|simply|probably),? )+", "", value)
    quoted = re.match(r"""["'“\u2018](.+?)["'”\u2019](?!\w)""", value)
    value = re.split(r"(?i)[,;] | (?:and|but|so|if|in case|because|for|by the way) ", value)[0]
    if quoted:
        yield quoted[1]
    elif _LOOKS_LIKE_ONE.match(value):
        return  # it is found above, and the words after it are no part of it
    elif len(value := value.rstrip(".")) > 2 and not _ABOUT_IT.match(value) and value != BLANK:
        yield value[:200]


def _leads_to(before: str, name: str, link: str) -> bool:
    """Whether what follows is the password, and not the rest of a story about it."""
    if name.endswith("s") or re.search(
        r"(?i)\b(?:and|but|so|because|when)\b(?! it's| it is)", link
    ):
        return False
    return not link.endswith("to ") or bool(re.search(r"(?i)chang|set|switch|updat", before + link))


def _is_card(number: str) -> bool:
    """By Luhn's check, or by the four groups of four that are read from one."""
    digits = [int(digit) for digit in reversed(number) if digit.isdigit()]
    luhn = sum(digits[::2]) + sum(sum(divmod(2 * digit, 10)) for digit in digits[1::2])
    return luhn % 10 == 0 or bool(re.fullmatch(r"[3-6]\d{3}(?:[ -]\d{4}){3}", number))
