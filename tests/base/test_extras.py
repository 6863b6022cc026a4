import re

import pytest
from doc_pages import ROOT
from quickspot.base.extras import require_packages

# By its bare name, or with extras. A wheel's or an sdist's file name is fine.
FROM_AN_INDEX = re.compile(r"""\b(?:install|add) +(?:-\S+ +)*['"]?quickspot(?![\w/-]|\.\w)|\bquickspot\[""")


def test_only_the_missing_packages_are_named():
    with pytest.raises(ImportError) as raised:
        require_packages("a job", numpy="numpy", absent_one="one", absent_two="two[all]")
    assert str(raised.value) == 'a job needs one and two[all]: pip install one "two[all]"'


@pytest.mark.parametrize(
    ("command", "is_found"),
    [
        ("pip install 'quickspot[report]'", True),
        ("pip install -U quickspot", True),
        ("pip install quickspot-0.1.0.tar.gz", False),
        ('pip install ".[report]"', False),
    ],
)
def test_an_install_from_an_index_is_recognised(command, is_found):
    assert bool(FROM_AN_INDEX.search(command)) == is_found


def test_nothing_tells_users_to_install_quickspot_from_an_index():
    """The project is not on PyPI, so that would fetch someone else's package."""
    files = [*ROOT.glob("*.md"), *ROOT.glob("*.toml")]
    for folder in ("python", "docs", "benches", "scripts", ".github"):
        suffixes = (".py", ".md", ".html", ".sh", ".toml", ".yml")
        files += [file for file in (ROOT / folder).rglob("*") if file.suffix in suffixes]
    assert ROOT / "docs/reference/installing.md" in files
    assert [file for file in files if FROM_AN_INDEX.search(file.read_text(encoding="utf-8"))] == []
