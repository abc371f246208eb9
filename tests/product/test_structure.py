import re
from collections import Counter
from pathlib import Path

import leadline

PACKAGE = Path(leadline.__file__).parent
TESTS = Path(__file__).parents[1]


def test_no_public_class_name_is_defined_twice():
    source = "".join(file.read_text() for file in PACKAGE.rglob("*.py"))
    names = Counter(re.findall(r"^class ([A-Z]\w*)", source, re.MULTILINE))

    assert "Workspace" in names
    assert [name for name, count in names.items() if count > 1] == []


def test_the_tests_mirror_the_packages():
    folders = {file.parent.relative_to(TESTS) for file in TESTS.rglob("test_*.py")}

    def is_mirrored(folder):
        return (PACKAGE / folder).is_dir() or (PACKAGE / folder).with_suffix(".py").is_file()

    assert [str(folder) for folder in folders if not is_mirrored(folder)] == ["product"]
