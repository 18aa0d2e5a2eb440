"""Telling which columns name people, so that their names can be kept out of what is sent on."""

import hashlib
import re

from simulator.wording import without_accents

HIDDEN = "(name hidden)"
PSEUDONYM = "person "  # begins each

_PEOPLE = re.compile(
    r"operator|worker|employee|user|agent|staff|person|inspector|technician|supervisor|owner|responsible"
    r"|welder|machinist|assembler|foreman|planner"
    r"|bediener|arbeiter|werker|prue?fer|monteur|meister|techniker|benutzer|verantwortlich"  # German
    r"|obsluh|pracovni[kc]|zamestnan|kontrolor|uzivatel|pracowni[kc]|kontroler|uzytkownik"  # Czech, Polish
    r"|operateur|ouvrier|employe|salarie|controleur|utilisateur|responsab|technicien"  # French
    r"|opera[dr][io]|operaio|trabajador|empleado|funcionario|usuario|addetto|dipendente"  # Iberian, Italian
)
_THINGS = re.compile(
    r"tool|shift|lot|batch|material|recipe|machine|die|mou?ld|fixture|program|cavity|supplier"
)


def names_people(header: str, is_context: bool) -> bool:
    """Tell whether a column may name people. Context does unless its header says what else it holds.

    >>> [names_people(header, True) for header in ("Bediener", "Tool no", "Shift supervisor")]
    [True, False, True]
    >>> [names_people(header, False) for header in ("Prüfer", "Operário", "Werkstoff", "Operace")]
    [True, True, False, False]
    """
    header = without_accents(header).casefold()
    things = any(_THINGS.fullmatch(word) for word in re.findall(r"[a-z]+", header.removesuffix("id")))
    return bool(_PEOPLE.search(header)) or (is_context and not things)


def pseudonym(name: str) -> str:
    """Return what stands for a name: the same wherever the name occurs."""
    return PSEUDONYM + hashlib.sha256(name.casefold().encode()).hexdigest()[:8]
