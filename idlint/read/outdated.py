"""What the words of a path say about a schema there: that it is out of use, or that a newer one exists."""

import re

#: These can mean nothing else, unlike an archive, a backup or an update, which may be a feature.
RETIRED = r"(?:^|[-_. ])(?:old|legacy|deprecated|obsolete|retired|bak|previous)(?=[-_. ]|$)"
OUTDATED = rf"{RETIRED}|(?:^|[-_. ])(?:archived?|backups?|upgrades?|updates?|patch(?:es)?)(?=[-_. ]|$)"
SUPERSEDED = rf"{OUTDATED}|(?:^|[-_. ])v?\d+(?=[-_. ]|$)"


def is_marked(path: str, other: str, words: str) -> bool:
    """Whether one path has such words and the other does not, leaving out the folders that they share."""
    own, others = (set(each.lower().split("/")) for each in (path, other))
    return any(re.search(words, part) for part in own - others) and not any(
        re.search(words, part) for part in others - own
    )
