"""The years of Japanese and Taiwanese eras, as western years."""

import re

# Each era's first year.
_MODERN = {
    **dict.fromkeys(("明治", "meiji"), 1868),
    **dict.fromkeys(("大正", "taisho", "taishō"), 1912),
    **dict.fromkeys(("昭和", "showa", "shōwa", "s"), 1926),
    **dict.fromkeys(("平成", "heisei", "h"), 1989),
    **dict.fromkeys(("令和", "reiwa", "r"), 2019),
    **dict.fromkeys(("民国", "民國"), 1912),
}
_EDO = {
    "慶長": 1596, "元和": 1615, "寛永": 1624, "正保": 1644, "慶安": 1648, "承応": 1652,
    "明暦": 1655, "万治": 1658, "寛文": 1661, "延宝": 1673, "天和": 1681, "貞享": 1684,
    "元禄": 1688, "宝永": 1704, "正徳": 1711, "享保": 1716, "元文": 1736, "寛保": 1741,
    "延享": 1744, "寛延": 1748, "宝暦": 1751, "明和": 1764, "安永": 1772, "天明": 1781,
    "寛政": 1789, "享和": 1801, "文化": 1804, "文政": 1818, "天保": 1830, "弘化": 1844,
    "嘉永": 1848, "安政": 1854, "万延": 1860, "文久": 1861, "元治": 1864, "慶応": 1865,
}  # fmt: skip
_FIRST_YEARS = _MODERN | _EDO
_FIRST_SOLAR_YEAR = 1873
# For example `昭和42年`, `平成元年`, `heisei 7` or `s42.6.8`.
_ERA_YEAR = re.compile(
    rf"""
    (?<![a-z])
    (?! [shr] (?! [a-z] | [0-9]+ (?:年|[-./][0-9]+[-./][0-9]) ) )  # an initial needs a whole date
    (?P<era> {"|".join(_FIRST_YEARS)} ) \s* (?P<year> [0-9]{{1,3}}(?![0-9]) | 元 )
    """,
    re.VERBOSE,
)
# `1967年(1967年)6月8日` is left of a date that gave its year in both ways.
_YEAR_AGAIN = re.compile(r"(?:(?<=[0-9]{4})|(?<=[0-9]{4}年))\s*\([0-9]{4}年?\)")


def with_western_years(text: str) -> str:
    """Lunar years are left as they are, since their months and days are not ours."""

    def western(date: re.Match[str]) -> str:
        return str(year) if (year := _year(date)) >= _FIRST_SOLAR_YEAR else date[0]

    return _YEAR_AGAIN.sub("", _ERA_YEAR.sub(western, text))


def lunar_year(text: str) -> int | None:
    """The year of an era that `with_western_years` has left in the text."""
    date = _ERA_YEAR.search(text)
    return _year(date) if date else None


def _year(date: re.Match[str]) -> int:
    return _FIRST_YEARS[date["era"]] + int(date["year"].replace("元", "1")) - 1
