"""The declared dependencies, their pins and the Dockerfile agree."""

import re
import tomllib
from importlib.metadata import distribution
from pathlib import Path

import botocore.session
import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
REQUIREMENTS = {canonicalize_name(entry.name): entry for entry in map(Requirement, PROJECT["dependencies"])}
PINS = {
    canonicalize_name(name): version
    for name, version in re.findall(r"^(\S+)==(\S+)", (ROOT / "constraints.txt").read_text(), re.MULTILINE)
}


def list_dependency_names(requirement):
    """Return the name of `requirement` and of all that it needs on this platform, as installed."""
    names = {canonicalize_name(requirement.name)}
    for dependency in map(Requirement, distribution(requirement.name).requires or ()):
        extras = requirement.extras or {""}
        if not dependency.marker or any(dependency.marker.evaluate({"extra": extra}) for extra in extras):
            names |= list_dependency_names(dependency)
    return names


def test_every_runtime_dependency_is_pinned_within_its_declared_range():
    assert set().union(*map(list_dependency_names, REQUIREMENTS.values())) - PINS.keys() == set()
    assert [name for name, entry in REQUIREMENTS.items() if PINS[name] not in entry.specifier] == []


@pytest.mark.parametrize("name", ["boto3", "botocore"])
def test_the_boto_range_ends_at_a_version_that_has_the_mturk_client(name):
    bounds = {clause.operator: clause.version for clause in REQUIREMENTS[name].specifier}
    assert bounds.keys() == {">=", "<="}
    assert bounds[">="] != bounds["<="] == PINS[name] == distribution(name).version
    assert "CreateHITWithHITType" in botocore.session.Session().get_service_model("mturk").operation_names


def test_the_image_can_compile_and_load_a_dependency_that_has_no_wheel():
    """sparse-dot-topn has none for ARM Linux. Its build needs g++ and make, and links to libgomp."""
    _, build_stage, final_stage = re.split(r"^FROM ", (ROOT / "Dockerfile").read_text(), flags=re.MULTILINE)
    assert {"g++", "make"} <= set(build_stage.partition("pip install")[0].split())
    assert "libgomp1" in final_stage.partition("apt-get install")[2].split()
    assert build_stage.split()[0] == final_stage.split()[0]  # the copied environment links to its Python
