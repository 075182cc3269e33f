import os
import subprocess
import sys
from functools import partial, update_wrapper

from fsbench.hashing.value_hash import value_hash

SCRIPT = """
import copy, dataclasses, re, threading
import numpy as np
from fsbench.hashing.value_hash import value_hash

WORDS, DEPTH = {"aa", "bb", "cc", "dd"}, 3

@dataclasses.dataclass
class Mine:
    size: int = 2
    pattern, lock, weights = re.compile("a+"), threading.Lock(), np.arange(3)

    def fit(self, word):
        return word in WORDS or word in {"x", "y", "z"} or DEPTH

print(value_hash(Mine))
copy.copy(Mine())
print(value_hash(Mine))
"""


def hashes_from(script, seed):
    environment = os.environ | {"PYTHONHASHSEED": str(seed)}
    return set(subprocess.check_output([sys.executable, "-c", script], env=environment).split())


def test_a_scripts_class_has_one_hash_until_what_it_uses_changes():
    (first,) = hashes_from(SCRIPT, 1)
    assert hashes_from("\n\nUNUSED = 1" + SCRIPT, 2) == {first}
    assert first not in hashes_from(SCRIPT.replace("}, 3", "}, 4"), 1)


def test_values_that_only_look_alike_differ():
    loop = []
    loop.append(loop)
    values = [1, 1.0, True, "1", b"1", [1], (1,), {1}, {1: 1}, [[1]], [1, 2], [2, 1], loop, len, max, int]
    values += [lambda a, b: a, lambda b, a: b]
    values += [update_wrapper(partial(round, ndigits=digits), round) for digits in (1, 2)]
    assert len(set(map(value_hash, values))) == len(values)
