"""A manifest's folder of sources, in each form that builds know."""

import pytest

from sandbox.deps.source_roots import source_roots


@pytest.mark.parametrize(
    ("name", "text", "counts"),
    [
        ("setup.cfg", "[options]\npackage_dir =\n    = src\n", True),
        ("setup.cfg", "[options.packages.find]\nwhere =\n    src\n", True),
        ("setup.py", "setup(packages=find_packages('src'))", True),
        ("setup.py", "setup(package_dir={'': 'src'})", True),
        ("pyproject.toml", '[tool.setuptools.package-dir]\n"" = "src"', True),
        ("pyproject.toml", '[tool.setuptools.packages.find]\nwhere = ["src"]', True),
        ("pyproject.toml", '[tool.hatch.build.targets.wheel]\npackages = ["src/calc"]', True),
        ("pyproject.toml", '[tool.poetry]\npackages = [{include = "calc", from = "src"}]', True),
        ("pyproject.toml", '[tool.hatch.build.targets.wheel]\npackages = ["a/src"]', False),
        ("pyproject.toml", '[tool.setuptools]\npackages = ["src"]  # from = "src"', False),
        ("pyproject.toml", '[tool.ruff.lint]\nbanned-from = ["src"]', False),
        ("pyproject.toml", '[tool.poetry]\npackages = ["src"', False),
        ("setup.py", "setup(packages=find_packages(exclude=['src']))", False),
    ],
)
def test_only_a_change_of_that_folder_counts(name, text, counts):
    assert (source_roots(name, text) != source_roots(name, text.replace("src", "lib"))) is counts
