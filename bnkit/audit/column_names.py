"""What a column's name hints at: every word that the audit knows.

The words are English, French, Portuguese, Spanish, German, Italian, Dutch and Chinese, without
accents. A name only ever supports the data: a column must also look like what it is called.
"""

import re
import unicodedata
from collections.abc import Sequence

from bnkit.labels import Label


def words(name: object) -> str:
    """A name as lower-case words without accents: "NumVítimas_2" is "num vitimas 2"."""
    letters = unicodedata.normalize("NFKD", str(name))
    bare = "".join(letter for letter in letters if not unicodedata.combining(letter))
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", bare)
    return " ".join(re.findall(r"[^\W_]+", spaced.casefold()))


def _any_of(choices: str) -> re.Pattern[str]:
    """Finds any of these patterns as whole words. Chinese has no spaces and needs none."""
    return re.compile(rf"(?<![a-z])(?:{'|'.join(choices.split())})(?![a-z])")


# People counted by how they came out of the crash.
CASUALTIES = _any_of(r"""
    casualties fatalities fatals deaths dead killed injuries (un)?injured unhurt victims
    (casualty|fatality|death|injury|victim)\s(count|total|number)
    tues deces blesses indemnes victimes
    mortos obitos feridos ilesos ignorados vitimas muertos fallecidos heridos lesionados victimas
    tote getotete (schwer|leicht|un)?verletzte morti feriti illesi doden gewonden slachtoffers
    死亡 伤亡 受伤 重伤 轻伤
""")

# How bad the crash was.
SEVERITY = _any_of(r"""
    sev severity severe fatal fatality death died serious slight injury ksi kabco outcome
    grav gravite gravidade gravedad gravita severidade severidad (unfall)?schwere ernst letsel
    严重程度 事故等级 伤害程度
""")

# Earlier crashes are an honest predictor of this one.
PAST = _any_of("previous prior past last history precedents? anterior(es)? 历史")

# Words that make a number a label, and words that may: "crash_no", but also "body_mass_index".
ID = _any_of(r"id uuid guid ref reference (?<=\s)(no|nr|number)$ 编号 序号")
MAYBE_ID = _any_of("index key code num numero nummer serial")

# Long whole numbers that are moments rather than ids.
TIME = _any_of("time timestamp date datetime epoch hora horario heure zeit")

# A row that stands for several cases.
FREQUENCY = _any_of("^(count|freq|frequency|cases|effectif|anzahl|频数)$")

# Quantities for which -1 is an ordinary value.
SIGNED = _any_of(r"""
    temp temperat[a-z]+ celsius lon long longitude lat latitude altitude elevation
    gradient slope change diff difference delay balance 温度 气温
""")

# What a row, or a few rows, are a record of.
CRASH = _any_of("crash accident collision acc acidente accidente unfall incidente ongeval 事故")

PLACE = _any_of(r"""
    lat latitude lon long longitude easting northing x y location place site street road town city
    km municipio commune adresse address ort lugar 地点 路段
""")

# What is done because a crash was bad.
AFTERMATH = _any_of(r"""
    attend(ed|ance)? ambulances? helicopter airlifted hospital(i[sz](ed|ation))? admitted autopsy
    coroner extricat(ed|ion) towed\saway investigat(ed|ion) samu hospitalisation autopsie 送医
""")

PERIOD = _any_of("year yr ano anio annee an jahr jaar month quarter period 年 年份")
YEAR = _any_of("year yr ano anio annee an jahr jaar 年 年份")

# Dates and years of something else than the row's event.
OTHER_MOMENT = _any_of(r"""
    birth born dob nais(sance)? nascimento nacimiento model manufactur[a-z]+ made built fabricacao
    vehicle veiculo registration registered licen[cs]e expir[a-z]+ due updated? modified
    extract(ed)? 出生
""")
AGENCY = _any_of(
    "agency force police authority station unit district region(al)? county form source"
)

# Numbers that measure something, however unevenly their values are spread.
QUANTITY = _any_of(r"""
    age size capacity cc power weight mass kg km miles? mileage distance length width height speed
    price cost amount value income gain loss count total hours? minutes? seconds? years? number\sof
    idade velocidade peso poids vitesse gewicht
""")

# States that say only that nothing was recorded. They are matched whole.
UNRECORDED = re.compile(
    r"unknown( self reported)?|unspecified|undefined|not (known|stated|recorded|specified|reported)"
    r"|(data )?missing( or out of range)?|ignorad[oa]|nao informad[oa]|non renseignee?"
    r"|inconnue?|desconocid[oa]|sin (dato|especificar)|unbekannt|k a|onbekend|未知|不详"
)

# Degrees of harm, from none to death. A class has the first whose words it holds.
_DEGREES = {
    0: _any_of(r"no\sinjury uninjured unhurt damage pdo indemne ileso sem\svitimas sachschaden"),
    1: _any_of(r"slight(ly)? minor legers? leves? leicht[a-z]* lieve 轻伤"),
    2: _any_of(r"non\sfatal"),
    4: _any_of(r"fatal(ity)? fatais killed death dead tues? mortal mortel getotete? 死亡"),
    3: _any_of(r"serious(ly)? ksi severe major hospitali[sz]ed? graves? schwer[a-z]* 重伤"),
}
_INJURED = _any_of("injury injured feridas? blesses? heridos? verletzte? 受伤")


def harm_order(classes: Sequence[Label]) -> list[Label]:
    """The classes from the least harm to the most, or none unless their names all tell."""

    def degree(label: Label) -> int | None:
        name = words(label)
        found = (rank for rank, pattern in _DEGREES.items() if pattern.search(name))
        return next(found, 2 if _INJURED.search(name) else None)

    by_degree = {rank: label for label in classes if (rank := degree(label)) is not None}
    return [by_degree[rank] for rank in sorted(by_degree)] if len(by_degree) == len(classes) else []
