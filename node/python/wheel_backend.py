"""Builds the wheel for pip (PEP 517): the package, and the library that CMake makes.

It needs nothing but Python, so pip works with no index, in any virtual environment.
"""
import base64
import hashlib
import re
import subprocess
import sys
import sysconfig
import tempfile
import tomllib
import zipfile
from os import sched_getaffinity
from pathlib import Path

HERE = Path(__file__).resolve().parent
TOP = HERE.parents[1]
LIBRARY = "libraa-client.so"


def compile_library() -> bytes:
    with tempfile.TemporaryDirectory() as build:
        try:
            subprocess.run(["cmake", "-G", "Ninja", "-S", TOP, "-B", build, "-DBUILD_TESTING=OFF",
                            "-DCMAKE_SHARED_LINKER_FLAGS=-s"], check=True)
        except (OSError, subprocess.CalledProcessError) as error:
            sys.exit(f"cannot set up raa's build: {error}; `./launch.sh build` in a clone of raa installs "
                     "the packages that it needs")
        subprocess.run(["cmake", "--build", build, "--target", "raa_client",
                        "--parallel", str(len(sched_getaffinity(0)))], check=True)
        return Path(build, LIBRARY).read_bytes()


def built_library(build: str) -> bytes:
    path = TOP / build / LIBRARY
    if not path.exists():
        sys.exit(f"there is no {path}; run `./launch.sh build`, or leave build-dir out")
    return path.read_bytes()


def record_line(name: str, content: bytes) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
    return f"{name},sha256={digest},{len(content)}\n"


def build_wheel(wheel_directory: str, config_settings: dict[str, str] | None = None,
                metadata_directory: str | None = None) -> str:
    """The setting `build-dir` names a finished build to take the library from."""
    project = tomllib.loads((HERE / "pyproject.toml").read_text())["project"]
    version, = re.findall(r"^project\(raa VERSION (\S+)", (TOP / "CMakeLists.txt").read_text(), re.MULTILINE)
    tag = "py3-none-" + sysconfig.get_platform().replace("-", "_")
    info = f"raa-{version}.dist-info"
    build = (config_settings or {}).get("build-dir")

    files = {f"raa/{path.name}": path.read_bytes()
             for path in [*sorted(HERE.glob("raa/*.py")), HERE / "raa/py.typed"]}
    files[f"raa/{LIBRARY}"] = built_library(build) if build else compile_library()
    files[f"{info}/METADATA"] = (f"Metadata-Version: 2.1\nName: raa\nVersion: {version}\n"
                                 f"Summary: {project['description']}\n"
                                 f"Requires-Python: {project['requires-python']}\n").encode()
    files[f"{info}/WHEEL"] = (f"Wheel-Version: 1.0\nGenerator: raa\nRoot-Is-Purelib: false\n"
                              f"Tag: {tag}\n").encode()
    record = "".join(record_line(*file) for file in files.items()) + f"{info}/RECORD,,\n"
    files[f"{info}/RECORD"] = record.encode()

    name = f"raa-{version}-{tag}.whl"
    with zipfile.ZipFile(Path(wheel_directory, name), "w", zipfile.ZIP_DEFLATED) as wheel:
        for path, content in files.items():
            wheel.writestr(path, content)
    return name


class UnsupportedOperation(Exception):
    pass


def build_sdist(sdist_directory: str, config_settings: dict[str, str] | None = None) -> str:
    raise UnsupportedOperation("the package needs the whole of raa's repository; build a wheel instead")
