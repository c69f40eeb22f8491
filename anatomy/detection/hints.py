"""What bone names suggest. Names can be wrong or missing, so they only tip the balance."""

import re
from functools import lru_cache

# To teach detection a naming convention, add its word here.
_WORDS = {
    "left": "l left",
    "right": "r right",
    "leg": "leg legs thigh shin calf knee foot ankle paw hoof",
    "arm": "arm upperarm forearm lowerarm elbow hand wrist shldr pincer",
    "foot": "foot",
    "heel": "heel",
    "girdle": "pelvis scapula clavicle collar",
    "head": "head",
    "tail": "tail",
    "end": "end top nub leaf tip",
    "ik": "ik",
    "mechanism": "mch org vis",
    "trimming": "skirt dress robe coat cape cloak cloth hair bust breast ear antenna mandible palp wing feather",
}


@lru_cache(maxsize=4096)
def meanings(name: str) -> frozenset[str]:
    words = {word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)}
    return frozenset(meaning for meaning, known in _WORDS.items() if words.intersection(known.split()))
