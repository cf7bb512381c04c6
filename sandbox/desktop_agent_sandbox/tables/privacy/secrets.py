"""Recognising secrets and personal identifiers, by what they are called and by how they look."""

import re
from collections.abc import Sequence
from datetime import date
from functools import lru_cache
from typing import NamedTuple

from desktop_agent_sandbox.tables.privacy.names import (
    NAMELESS,
    ROWS_JUDGED,
    Rows,
    is_header,
    is_plain,
    words_of,
)
from desktop_agent_sandbox.tables.privacy.vocabulary import VALUES

# These patterns are for a name's words, as `words_of` gives them, with spaces between.
_NUMBER = r" ?(numbers?|no|nos|nr|num|nbr|ids?|nummer|numero|ref|reference)\b"
_CREDENTIAL = re.compile(
    r"pass ?(wo?rd|wort|wd|phrase|code)|(user|admin|db|root)pass|webhook|memorable|mnemonic"
    r"|kennwort|mot de passe|contrasena|wachtwoord|losenord|haslo"
    r"|adgangskode|salasana|парол|密码|密碼|パスワード|暗証|credential|geheim|zugangs|schlussel"
    r"|(api|access|secret|private|licen[cs]e|ssh|auth|app|client|signing|encryption|master|product"
    r"|recovery|subscription|aws|account) ?keys?\b"
    r"|(security|recovery|access|backup|door) (code|answer)"
    r"|connection string|seed phrase|maiden name|log ?[io]n (details?|info)"
    r"|(auth|access|api|refresh)token|clientsecret"
    r"|\b(pw|pwd|pswd|pass|mdp|senha|clave|heslo|sifre|parola|secrets?|secreto|token|jeton|bearer"
    r"|pin|pincode|puk|otp|totp|cvv|cvc|hash|salt|cookie|authorization|dsn)\b"
)
_IDENTIFIER = re.compile(
    r"(account|acct|acc|a c|card|cc|tax|taxpayer|vat|ni|nhs|insurance|national|personal|identity"
    rf"|licen[cs]e|routing|policy|social|medicare|medical record|contact|cell|bank){_NUMBER}"
    rf"|(tax file|govt?|government|state|resident|voter|patient){_NUMBER}"
    r"|bank ?(acc|acct|a c|details)\b|\b(bsb|aba|blz|ifsc)\b|emergency contact|next of kin"
    r"|(^|home |street |postal |mailing |residential |private )(address|adresse|anschrift)\b"
    r"|(numero|num|no|n) (de |di |da |do )?"
    r"(compte|cuenta|conto|conta|carte|tarjeta|carta|cartao|secu)"
    r"|(credit|debit) ?card|bank ?account|sort ?code|social ?security|national insurance|id card"
    r"|passport|passeport|pasaporte|passaport|paspoort|reisepass|ausweis|driv\w+ (s )?licen[cs]e"
    r"|(konto|karten|pass|versicherungs|steuer|rekening|person|ruf|sv|ust) ?(nummer|nr|id)"
    r"|kreditkarte|bankverbindung|sozialversicherung|securite sociale|seguridad social"
    r"|codice fiscale|partita iva|numero fiscal|e ?mail|courriel|correo|telefo|telepho|phone"
    r"|birth(?! ?(rate|weight|place|country))|geburts(?!ort)|geboren|geboorte|naissance|nacimiento"
    r"|nascita|nascimento|urodzenia|рождени|паспорт|телефон|почта|生年月日|出生|电话|電話|手机|邮箱"
    r"|身份证|账号|口座|メール"
    r"|\b(iban|bban|rib|clabe|pan|ssn|sin|nino|tin|ein|itin|tfn|utr|bsn|nif|nie|dni"
    r"|cpf|curp|rfc|pesel|cpr|aadhaa?r|ahv|nir|mrn|инн|снилс|dob|d o b|born|bday|mail|tel|mobile?"
    r"|handy|movil|celular|cellulare|fax|msisdn)\b"
)
# After one of those words, these make it the name of a measure: pass rate, mobile sales.
_MEASURE = re.compile(
    r"\b(rates?|sales|revenue|costs?|fees?|charges?|spend|opens|clicks|count|total|amount|budget"
    r"|actual|betrag|montant|importe)$"
)
_LIST_OF_SECRETS = re.compile(
    r"\b(passwords?|passworter|credentials|secrets|api keys|zugangsdaten)\b"
)
# These name a thing, whose code may mix letters and digits as a password does.
_THING = re.compile(r"\b(product|model|item|part|sku|file|version|campaign|project|batch)s?\b")
# These also name ordinary things, such as a ledger's accounts, so their values decide.
_PERHAPS = re.compile(
    r"\b(account|acct|acc|a c|card|konto|compte|cuenta|conto|conta|rekening|key|login|routing"
    r"|licen[cs]e|beneficiary|payee|combination)\b"
)

_LOOKS_SECRET = re.compile(
    r"[\w.+-]@[\w-]+\.\w|://[^/\s:]+:[^/\s]+@|-----BEGIN|\beyJ[\w-]{8}|\$(2[aby]|argon2\w*|[156])\$"
    r"|\b(sk|pk|rk|gh[pousr]|xox[a-z]|glpat|hf)[-_](?!\d+\b)[\w-]{8}|\b(AKIA|ASIA|AIza)\w{12}"
    r"|://\S*[/=](?=[^\W_]*\d)(?=[^\W_]*[A-Z])[^\W_]{20}|\b(?i:pwd?|passwd|password|pin) \S*\d"
    # An IBAN, a card, a US and a UK social security number, and telephone numbers.
    r"|\b[A-Z]{2}\d\d ?[A-Z\d]{4} ?\d{4}( ?[A-Z\d]){3,22}\b|\b\d{4}([ -]\d{4}){2}[ -]\d{3,4}\b"
    # In a payment's text: an account's number after its label, or after a sort code.
    r"|\b(?i:a/c|acc|acct|account|konto|kto|compte|card)\b\W{0,3}(?i:no|nr|number)?\W{0,3}\d{7}"
    r"|\b\d\d-\d\d-\d\d \d{8}\b"
    r"|\b\d{3}-\d\d-\d{4}\b|\b[A-Z]{2}( ?\d\d){3} ?[A-D]\b|\b\d{3}\.\d{3}\.\d{3}-\d\d\b"
    r"|\+\d(?:[ ()-]{0,2}\d){8,}|\(\d{3}\) ?\d{3}[ -]\d{4}|\b\d{3}[-.]\d{3}[-.]\d{4}\b"
    r"|(?<![\w.,:/-])0\d{1,4}(?:[ /]\d{2,8}){1,4}(?<=[\d /]{10})\b"
)
_TOKEN = re.compile(r"(?=\S*\d\D+\d\D+\d)(?=\S*[A-Za-z]{2})[A-Za-z\d+/=]{20,}")
_PASSWORD = re.compile(
    r"(?=.*[a-z])(?=.*\d)(?=.*[!@#$%^&*]|.*[A-Z].*[-_]|.*[-_].*[A-Z])(?!.*(/|\.\w{2,4}$))\S{8,}"
)
_LABEL_IN_TEXT = re.compile(r"([\w -]{2,40})[\"']?\s*(?:[:=]| is )\s*(?=(\S.{0,30}))")
# Without a name to go by, these are too likely to be an account's number or a password.
_CODE = re.compile(r"\d{6,}|\d\d-\d\d-\d\d|\d{3,}([ /-]\d{2,})+|(?=.*\d)(?=.*[^\W\d])\S{6,}")
# But these are not: a date, a month, and a short code in capitals such as 400-12345-W.
_ORDINARY = re.compile(
    r"(19|20)\d\d([-/.]\d\d?){1,2}(T[\d:.]+Z?)?|\d\d?[-/ ][A-Za-z]{3}[-/ ]\d{2,4}"
    r"|[A-Za-z]{3}-\d{2,4}|(?=.*[A-Z])[A-Z\d]{1,6}([-/.][A-Z\d]{1,6}){1,2}"
)
_AMOUNT = re.compile(r"-?(\d{1,4}|\d+\.\d\d?)")
_DAY = re.compile(r"(\d{4})-\d\d-\d\d")
_DIGITS = re.compile(r"\d{5}|\d[-/. ]\d+[-/. ]\d")
_ADULT_YEARS = 16
_LONGEST_LABEL = 40
_LONGEST_VALUE = 2000


class Sample(NamedTuple):
    """What may be shown of one column."""

    values: list[str]
    # Some or all of its values are kept back.
    secret: bool
    secret_name: bool


def samples(names: Sequence[str], rows: Rows, title: str) -> list[Sample]:
    """`rows` are the table's first ones, as text. `title` names its file and its sheet."""
    lists_secrets = bool(_LIST_OF_SECRETS.search(" ".join(words_of(title))))
    has_header = is_header(names, rows[:ROWS_JUDGED]) or all(map(is_plain, names))
    found = []
    for index, name in enumerate(names):
        values = [row[index] for row in rows if row[index]]
        named = has_header and not NAMELESS.fullmatch(name)
        secret = is_secret_label(name) or _are_secret(values, name, named, index)
        secret |= lists_secrets and index > 0
        # In a list of settings, the label of a value stands to its left.
        is_value = not VALUES.isdisjoint(words_of(name))
        left = slice(0 if is_value or not named else max(index - 1, 0), index)
        is_measure = named and bool(_MEASURE.search(" ".join(words_of(name))))
        shown = [
            row[index]
            for row in ([] if secret else rows)
            if row[index]
            and (is_measure or not any(_hides(cell, row[index]) for cell in row[left]))
        ]
        found.append(
            Sample(shown, len(shown) < len(values), _is_secret_name(names, index, named, secret))
        )
    return found


def looks_secret(text: str) -> bool:
    text = text[:_LONGEST_VALUE]
    if _LOOKS_SECRET.search(text) or _TOKEN.fullmatch(text):
        return True
    if any(map(_is_card, re.findall(r"(?<=\s)\d{15,19}\b|^\d{15,19}(?=\s)", text))):
        return True
    # An identifier has digits, which "Phone is broken" has not.
    return any(
        is_secret_label(label.strip()) and (_is_credential(label) or re.search(r"\d", value))
        for label, value in _LABEL_IN_TEXT.findall(text)
    )


@lru_cache(maxsize=4096)
def is_secret_label(text: str) -> bool:
    # A nested key's last parts say what it is.
    words = " ".join(words_of(text[-3 * _LONGEST_LABEL :]))
    is_named = _CREDENTIAL.search(words) or _IDENTIFIER.search(words)
    return bool(is_named) and not _MEASURE.search(words)


def _is_credential(label: str) -> bool:
    return bool(_CREDENTIAL.search(" ".join(words_of(label))))


def _hides(label: str, value: str) -> bool:
    """Whether the cell to the left of a value makes a secret of it."""
    if len(label) > _LONGEST_LABEL:
        return False
    if is_secret_label(label):
        return _is_credential(label) or not _AMOUNT.fullmatch(value)
    last = " ".join(words_of(label)[-1:])
    return _is_key(last, value) or (_is_code(value) and bool(_PERHAPS.search(last)))


def _is_key(words: str, value: str) -> bool:
    """A service's key need have no digit. It is longer than a word, and has no space."""
    return words.split()[-1:] == ["key"] and bool(re.fullmatch(r"\S{16,}", value))


def _is_code(value: str) -> bool:
    return bool(_CODE.fullmatch(value)) and not _ORDINARY.fullmatch(value)


def _are_secret(values: Sequence[str], name: str, named: bool, index: int) -> bool:
    first = list(dict.fromkeys(values))[:10]
    if any(map(looks_secret, first)):
        return True
    words = " ".join(words_of(name))
    if words in ("key", "sort") and index:
        return True
    # A first column called only "Key" holds the names of settings.
    if words != "key" and any(_is_key(words, value) for value in first):
        return True
    if not named or _PERHAPS.search(words):
        return any(_is_code(value) or _could_be_birthday(value) for value in first)
    if _THING.search(words):
        return False
    likely = sum(bool(_PASSWORD.fullmatch(value)) or _is_card(value) for value in first)
    return likely * 2 > len(first)


def _is_secret_name(names: Sequence[str], index: int, named: bool, secret: bool) -> bool:
    """A first row of data that was taken for the header, or a key that is itself a value."""
    name = names[index]
    if is_plain(name):
        return False
    if looks_secret(name) or _is_card(name) or (is_secret_label(name) and _DIGITS.search(name)):
        return True
    labelled = index > 0 and is_secret_label(names[index - 1]) and not is_secret_label(name)
    if secret and _PASSWORD.fullmatch(name):
        return True
    if named:
        is_code = _is_code(name) and not is_secret_label(name)
        return (labelled and len(names) == 2) or ((labelled or secret) and is_code)
    return labelled or _is_code(name) or (secret and not is_secret_label(name))


def _could_be_birthday(value: str) -> bool:
    day = _DAY.fullmatch(value)
    return day is not None and int(day[1]) <= date.today().year - _ADULT_YEARS


def _is_card(value: str) -> bool:
    """By its length and its check digit."""
    if not re.fullmatch(r"[2-6][0-9]{14,18}", value):
        return False
    digits = (int(digit) * (1 + place % 2) for place, digit in enumerate(reversed(value)))
    return sum(digit // 10 + digit % 10 for digit in digits) % 10 == 0
