"""The words that total rows go by. The patterns are in a form that both Python and Arrow read."""

import re

SURELY = (
    r"grand[ -]?totals?|sub[ -]?totals?|zwischensumme|netto(?:betrag|summe)|gesamtsumme|sous-total"
    r"|小计|小計"
)
CARRIED = r"übertrag|(?:balance )?(?:carried|brought) forward|à reporter|suma y sigue"
TOTAL = (
    rf"{SURELY}|totals?|totale|totaal|totalt|totaux|sum|summe|summa|suma|soma|somme|gesamt"
    r"|gesamtergebnis|insgesamt|razem|celkem|toplam|итого|всего|合计|合計|总计|總計|総計|합계|소계"
    r"|ergebnis|yhteensä|i alt|összesen|ogółem|spolu|ukupno|skupaj|σύνολο|разом|jumlah|tổng cộng"
    r"|المجموع|الإجمالي|รวม|kokku|kopā|iš viso|viso|samtals|общо|укупно|tổng|कुल|סה\"כ|סך הכל|جمع"
)
AVERAGE = r"average|mean|avg|durchschnitt|mittelwert|moyenne|promedio|平均"
STATISTIC = (
    rf"{AVERAGE}|count|number|max|maximum|min|minimum|median|highest|lowest|anzahl|st(?:an)?d.*"
)
PART = r"^\W*(?:of which|thereof|davon|darunter|dont|waarvan|di cui|w tym|в том числе)(?:$|[ :])"
_LABEL = rf"^[*= -]*(?:{TOTAL}|{AVERAGE}|{CARRIED}|overall|all)(?:$|[ :,.(*])|[ -](?:{TOTAL})[:.]?$"
_BALANCE = (
    r"(?:opening|closing|beginning|starting|ending|previous|prior|new|old|final|initial) balance"
    r"|^balance(?:$| [bc]/?[fd]| (?:at|as|on|from) )|saldo|^(?:ancien |nouveau )?solde\b|kontostand"
    r"|余额|餘額|残高|繰越|잔액|остаток|zůstatek|bakiye"
)
# Words that prove nothing, but make it likelier that a row which adds up is a total.
_HINT = (
    r"\b(?:net|netto|nette|neto|gross|profit|loss|surplus|deficit|margin|ebit|ebitda|earnings|world"
    r"|worldwide|combined|balance|due|beneficio|lucro|utile|winst)\b|operating income|r[eé]sultat"
    r"|bénéfice|gewinn|überschuss|ergebnis|summ[ae]|tota+l|[計计계]$|[合总總総小][計计]|[总總総][额額]|利[益润潤]"
    rf"|итог|прибыль|{_BALANCE}"
)
ANY_WORD = rf"{_LABEL}|{_HINT}|{PART}"


def is_total_label(text: str) -> bool:
    return re.search(_LABEL, text, re.IGNORECASE) is not None


def is_balance_label(text: str) -> bool:
    return re.search(_BALANCE, text, re.IGNORECASE) is not None


def is_plain_total(text: str) -> bool:
    """Whether the label says "total" and nothing more."""
    return re.fullmatch(rf"[*= -]*(?:{TOTAL})[*=:. -]*", text, re.IGNORECASE) is not None
