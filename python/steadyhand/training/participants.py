"""Which of a study's folders are its participants, and not its groups or their sessions."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path, PurePosixPath

from steadyhand.errors import InputError

PERSON = re.compile(r"(?<![a-z])(p|pp|vp|participant|subject|subj|sub|player|user|person)[ _-]*\d+", re.I)
SESSION = re.compile(
    r"(day|session|trial|block|round|run|week|visit|part|take|level|condition|alone|assisted|before|after)"
    r"(?![a-z])|\d{4}-?\d\d-?\d\d|\d+[-.]\d+[-.]\d+",
    re.I,
)

File = tuple[str, ...]  # its path in the study


def participants(study: Path, conditions: Mapping[str, set[str]]) -> dict[str, str]:
    """Each file's participant, from the conditions in each file. Files go by their paths in the study."""
    files = {PurePosixPath(file).parts: found for file, found in conditions.items()}
    names = Counter(folder[-1] for folder in {file[:n] for file in files for n in range(1, len(file))})

    def inside(folder: File) -> dict[File, set[str]]:
        """Its subfolders, with their conditions."""
        found: dict[File, set[str]] = defaultdict(set)
        for file in (file for file in files if file[: len(folder)] == folder and len(file) > len(folder) + 1):
            found[file[: len(folder) + 1]] |= files[file]
        return found

    def holds_people(folder: File) -> bool:
        if PERSON.match(folder[-1]):
            return False
        subfolders = inside(folder)
        if any(PERSON.match(sub[-1]) or holds_people(sub) for sub in subfolders):
            return True
        whole = [
            sub[-1] for sub, found in subfolders.items() if len(found) > 1 and not SESSION.search(sub[-1])
        ]
        if len(whole) < 2 or all(names[name] == 1 for name in whole):
            return len(whole) >= 2
        if all(re.fullmatch(r"[sS]?\d+", name) for name in whole) and not re.search(r"\d", folder[-1]):
            raise InputError(
                f"{study.joinpath(*folder)} holds {', '.join(whole[:3])}, which may be participants or one "
                "participant's sessions. Name them as p1 or as session1."
            )
        return False

    def people(folder: File) -> Iterator[File]:
        for file in (file for file in files if file[:-1] == folder):
            raise InputError(
                f"{study.joinpath(*file)} belongs to nobody. Move it into a folder named for its participant."
            )
        for sub in inside(folder):
            yield from people(sub) if holds_people(sub) else [sub]

    # day1/p1 and day2/p1 are one person, but novices/p1 and experts/p1 are two.
    labels = {p: (*(part for part in p[:-1] if not SESSION.search(part)), p[-1]) for p in people(())}
    shared = Counter(label[-1] for label in set(labels.values()))
    found: dict[str, str] = {}
    for folder, label in labels.items():
        own = [file for file in files if file[: len(folder)] == folder]
        if not PERSON.match(folder[-1]):
            _require_one_person(study.joinpath(*folder), own)
        found |= {"/".join(file): "/".join(label) if shared[label[-1]] > 1 else label[-1] for file in own}
    return found


def _require_one_person(folder: Path, files: list[File]) -> None:
    named = sorted({match[0].lower() for file in files if (match := PERSON.search(file[-1]))})
    if len(named) > 1:
        raise InputError(
            f"{folder} has recordings of {named[0]} and {named[1]}. Give each participant a folder."
        )
