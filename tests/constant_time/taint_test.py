"""No branch, address or division depends on a secret, in the optimised build."""

import functools
import re
import subprocess
from pathlib import Path

import pytest

VALGRIND_PROBE = "tests/constant_time/valgrind_probe"
MSAN_PROBE = "tests/constant_time/msan_probe"
SUBJECTS = subprocess.check_output(VALGRIND_PROBE, text=True).split()
LEAKS = ["branch", "address"]
# Functions that see no secret.
PUBLIC = re.compile(
    r"Vartime|Verification|BuildTables|StartRows|FinishRows|KeyTable|VerifyCost"
    r"|GeneratorTable::GeneratorTable"
)


def run(*command):
    return subprocess.run(command, capture_output=True, text=True, check=False)


def valgrind(*arguments):
    return run("valgrind", "--quiet", "--error-exitcode=9", VALGRIND_PROBE, *arguments)


def msan(*arguments):
    has_ifma = "avx512ifma" in Path("/proc/cpuinfo").read_text()
    result = run(MSAN_PROBE, *arguments) if has_ifma else None
    if result is None or result.stdout == "no IFMA\n":
        pytest.skip("this CPU lacks AVX-512 IFMA; Valgrind checks the emulated back end")
    return result


@pytest.mark.parametrize("kind", sorted({name.split("_")[1] for name in SUBJECTS}))
def test_valgrind_finds_no_leak(kind):
    result = valgrind(kind)
    assert result.returncode == 0, result.stderr
    assert result.stdout.split() == [name for name in SUBJECTS if name.endswith(kind)]


@pytest.mark.parametrize("leak", LEAKS)
def test_valgrind_finds_a_planted_leak(leak):
    result = valgrind("P256_portable", leak)
    assert result.returncode == 9
    assert "uninitialised value" in result.stderr


def test_memory_sanitizer_finds_no_leak():
    result = msan()
    assert result.returncode == 0, result.stderr
    assert set(result.stdout.replace("-", "").split()) == {name.split("_")[0] for name in SUBJECTS}


@pytest.mark.parametrize("leak", LEAKS)
def test_memory_sanitizer_finds_a_planted_leak(leak):
    assert "use-of-uninitialized-value" in msan(leak).stderr


@functools.cache
def functions():
    """The disassembly of each function of the crypto package, by name."""
    flags = ["--disassemble", "--demangle", "--no-show-raw-insn"]
    parts = re.split(r"\n[0-9a-f]+ <(.*)>:\n", run("llvm-objdump", *flags, VALGRIND_PROBE).stdout)
    pairs = zip(parts[1::2], parts[2::2], strict=True)
    return [(name, code) for name, code in pairs if "pathseal::crypto" in name]


def functions_with(instruction):
    return [name for name, code in functions() if re.search(instruction, code)]


def test_only_public_code_divides():
    """Neither checker sees a division, whose time depends on its operands."""
    dividing = functions_with(r"\ti?div|__u?(div|mod)ti3")
    assert any(map(PUBLIC.search, dividing))
    assert [name for name in dividing if not PUBLIC.search(name)] == []


def test_no_mask_decides_what_memory_is_touched():
    """Masked loads and stores arise after MemorySanitizer has had its look."""
    assert functions_with(r"vpmadd52luq\t.*\(")  # The listing has the form that is searched.
    masked = functions_with(r"maskmov|gather|scatter|\(.*\{%k")
    assert [name for name in masked if not PUBLIC.search(name)] == []
