"""Builds and loads the compiled sides: punchcut, C, SLEEF and ISPC."""

import ctypes
import os
import shutil
import subprocess
from pathlib import Path

HERE = Path(__file__).parent
TARGET = Path(os.environ.get("CARGO_TARGET_DIR", HERE.parents[1] / "target"))
BUILD = TARGET / "generator-peers"
IS_AVX2 = (
    os.environ.get("PUNCHCUT_SIMD") == "avx2" or "avx512f" not in Path("/proc/cpuinfo").read_text()
)
BITS = 256 if IS_AVX2 else 512
# The suffix of each float type's entry points, its C name, and the letters that stand for it.
FLOATS = [("f32", "float", "f", "f", "ps"), ("f64", "double", "", "d", "pd")]


def shared_library(name: str, *arguments: str | Path) -> ctypes.CDLL:
    BUILD.mkdir(parents=True, exist_ok=True)
    path = BUILD / f"{name}.so"
    machine = "-march=haswell" if IS_AVX2 else "-march=native"
    flags = ["-O3", machine, f"-mprefer-vector-width={BITS}", "-fopenmp-simd", "-fPIC", "-shared"]
    subprocess.run(["gcc", *flags, *arguments, "-o", path], check=True)
    return ctypes.CDLL(str(path))


def punchcut(subject: str) -> ctypes.CDLL:
    build = ["cargo", "build", "--quiet", "--release", "-p", "generator-benchmarks"]
    subprocess.run([*build, "--example", subject], check=True, cwd=HERE)
    return ctypes.CDLL(str(TARGET / "release" / "examples" / f"lib{subject}.so"))


def c() -> list[ctypes.CDLL]:
    # These are the parts of -ffast-math. The flag itself would also link code that turns
    # subnormal numbers off for the whole process.
    fast = ["-fno-math-errno", "-ffinite-math-only", "-fassociative-math", "-freciprocal-math"]
    fast += ["-fno-signed-zeros", "-fno-trapping-math", "-D__FAST_MATH__"]
    libraries = []
    for suffix, ty, letter, _, _ in FLOATS:
        names = [f"-DT={ty}", f"-DNAME(x)=run_##x##_{suffix}", f"-DBITS=uint{suffix[1:]}_t"]
        names += [f"-DMATH(x)=x##{letter}", "-DWITH_IMAGES"] if letter else ["-DMATH(x)=x"]
        source = HERE / "peers" / "loops.c"
        libraries.append(shared_library(f"c_{suffix}", *fast, *names, source, "-lmvec", "-lm"))
    return libraries


def sleef(prefix: Path) -> list[ctypes.CDLL]:
    if not (prefix / "include" / "sleef.h").exists():
        return []
    paths = [f"-I{prefix}/include", f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib"]
    libraries = []
    for suffix, ty, _, letter, packed in FLOATS:
        isa, lanes = "avx2" if IS_AVX2 else "avx512f", BITS // int(suffix[1:])
        names = [f"-DT={ty}", f"-DNAME(x)=run_##x##_{suffix}", f"-DV=__m{BITS}"]
        names += [f"-DLOAD=_mm{BITS}_loadu_{packed}", f"-DSTORE=_mm{BITS}_storeu_{packed}"]
        names += [f"-DSLEEF(x,level)=Sleef_##x##{letter}{lanes}_##level##{isa}"]
        source = HERE / "peers" / "sleef.c"
        libraries.append(shared_library(f"sleef_{suffix}", *names, *paths, source, "-lsleef"))
    return libraries


def ispc(prefix: Path) -> list[ctypes.CDLL]:
    """One library for each target, of which the fastest counts."""
    compiler = shutil.which("ispc", path=f"{prefix}/bin{os.pathsep}{os.environ['PATH']}")
    targets = ["avx2-i32x8", "avx2-i32x16"] if IS_AVX2 else ["avx512skx-i32x16", "avx512skx-i16x32"]
    BUILD.mkdir(parents=True, exist_ok=True)
    libraries = []
    for target in targets if compiler else []:
        for suffix, ty, *_ in FLOATS:
            code = BUILD / f"{target}_{suffix}.o"
            names = [f"-DT={ty}", f"-DNAME(x)=run_##x##_{suffix}", f"--target={target}"]
            command = [str(compiler), "-O3", "--pic", "--woff", *names, "-o", str(code)]
            subprocess.run([*command, HERE / "peers" / "divergent.ispc"], check=True)
            libraries.append(shared_library(code.stem, code, "-lm"))
    return libraries
