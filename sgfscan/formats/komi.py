"""Komi in points, from numbers, fractions and words, and from Fox's hundredths."""

import re
from functools import lru_cache

from sgfscan.formats.spellings import UNKNOWN, Unreadable, plain, with_digits

_NO_KOMI = re.compile(
    r"none|no(?: komi)?|nil|(?:コミ)?(?:なし|無し?)|[无無不][贴貼][目子]?|无|(?:덤 ?)?없음"
)
# For example `6.5`, `4 1/2 points`, `reverse, 15p`, `黑贴3又3/4子` or `6집반`.
_KOMI = re.compile(
    r"""
    (?: (?P<reverse> reversed?(?:[ ]komi)? | 逆コミ | 역덤 | 白方?[贴貼]还? | 倒[贴貼] )
      | komi | コミ | 덤 | (?:黑方?)?[贴貼][还目]? )? [\s,:]*
    (?P<sign> [+\-−] )? \s*
    (?P<number> [0-9]{1,4}(?:[.,][0-9]*)? | [.,][0-9]+ )?
    (?: [\s又-]* (?<![0-9]) (?P<fraction> 1/2 | [13]/4 ) )?
    \s* (?: (?P<stones>子) | 目 | 집 | points? | pts?\.? | p | moku | komi )?
    (?P<half> \s*[半반][目집]? | \s*and[ ]a[ ]half(?:[ ]points)? )?
    \s* (?P<reverse_after> \(?reversed?(?:[ ]komi)?\)? )?
    """,
    re.VERBOSE,
)
_NUMBER_WORDS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
_NUMBER_WORD = re.compile(rf"\b(?:{'|'.join(_NUMBER_WORDS)})\b")
_FRACTIONS = {None: 0, "1/4": 0.25, "1/2": 0.5, "3/4": 0.75}
_BOARD_POINTS = 361


@lru_cache(maxsize=1024)
def read_komi(written: str, server: str | None, rules: str | None) -> float | None:
    """Komi that White gives is negative."""
    # Normalising would join `6½` into 61/2.
    text = with_digits(plain(re.sub("(?=[¼½¾])", " ", written[:200]))).replace("⁄", "/")
    text = _NUMBER_WORD.sub(lambda word: str(_NUMBER_WORDS.index(word[0])), text)
    if _NO_KOMI.fullmatch(text):
        return 0.0
    if UNKNOWN.fullmatch(text):
        return None
    match = _KOMI.fullmatch(text)
    if not match or not (match["number"] or match["fraction"] or match["half"]):
        raise Unreadable("not a number")
    komi = float((match["number"] or "0").replace(",", ".")) + _FRACTIONS[match["fraction"]]
    komi += 0.5 if match["half"] else 0
    chinese = (rules or "").lower().startswith(("chinese", "cn", "中国"))
    # No komi in points ends in a quarter.
    in_stones = bool(match["stones"]) or (komi <= 4 and komi % 0.5 == 0.25)

    is_whole_number = text.lstrip("+-").isdigit()
    if is_whole_number and server == "fox" and (komi > 100 or komi % 25 == 0):
        if komi % 25:
            raise Unreadable("too large for points, and no half or quarter in hundredths")
        komi /= 100
        # Fox says `Japanese` of games under any rules. Quarters can only be stones, and 3.5 stones
        # is a usual komi, which 3.5 points is not.
        in_stones = komi <= 4 and (chinese or komi % 0.5 != 0 or komi == 3.5)
    elif komi.is_integer() and komi > _BOARD_POINTS and server not in ("kgs", "ogs"):
        # KGS and OGS let players choose any komi.
        raise Unreadable("more than a whole board, and nothing shows it to be Fox's hundredths")

    # A count of stones is half the count of points.
    komi *= 2 if in_stones else 1
    is_reverse = match["reverse"] or match["reverse_after"] or match["sign"] in ("-", "−")
    return -komi if is_reverse and komi else komi
