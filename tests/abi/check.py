"""Compares a libkiln's ABI with the baseline. Usage: check.py <libkiln> [--rewrite]

abidiff reads a stand-in that is built from the public headers alone, with the library's soname. So opaque
types are opaque to it, and the library needs no debugging information.
"""

import platform
import re
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from xml.etree import ElementTree

HERE = Path(__file__).parent.resolve()
BASELINE = HERE / "baseline.xml"
FUNCTION = re.compile(r'(visibility\("default"\)\)\)[^(]*?(\w+)\([^;]*);')
TERSE = "corpus-path comp-dir-path show-locs elf-needed parameter-names write-default-sizes"


def run(*command: str | Path, code: str | None = None) -> str:
    return subprocess.run(command, input=code, stdout=subprocess.PIPE, text=True, check=True).stdout


def described(library: str, work: Path) -> str:
    # That macro keeps the C library's FILE opaque.
    source = run(
        "gcc", "-E", "-P", f"-I{HERE}/../../include", "-D__struct_FILE_defined", HERE / "interface.c"
    )
    declared = {name for _, name in FUNCTION.findall(source)} | {"kn_worker_main"}
    exported = set(run("nm", "-D", "--defined-only", "--format=just-symbols", library).split())
    if wrong := (declared ^ exported) | {name for name in exported if not name.startswith("kn_")}:
        sys.exit(f"these must be declared in the headers and exported, and begin with kn_: {sorted(wrong)}")
    [soname] = re.findall(r"SONAME +(\S+)", run("objdump", "-p", library))
    flags = ["-g", "-w", "-shared", "-fPIC", f"-Wl,-soname,{soname}"]
    run("gcc", *flags, "-xc", "-", "-o", work / "stand-in", code=FUNCTION.sub(r"\1 {}", source))
    return run(
        "abidw", *(f"--no-{word}" for word in TERSE.split()), "--type-id-style", "hash", work / "stand-in"
    )


def drop_additions(now: ElementTree.Element, before: ElementTree.Element) -> None:
    """An enum may gain values, and a sized struct may grow: past its old size, as padding holds anything."""
    known = {value.get("name") for value in before.iter("enumerator")}
    for enum in now.iter("enum-decl"):
        enum[:] = [item for item in enum if item.tag != "enumerator" or item.get("name") in known]
    for old in before.iter("class-decl"):
        name, size = old.attrib["name"], old.get("size-in-bits")
        if size and (old[0][0].get("name") == "size" or name == "kn_block"):
            for new in now.findall(f".//class-decl[@name='{name}'][@size-in-bits]"):
                if int(new.attrib["size-in-bits"]) > int(size):
                    new[:] = [
                        field for field in new if int(field.attrib["layout-offset-in-bits"]) < int(size)
                    ]
                    new.set("size-in-bits", size)


def main() -> int:
    if platform.machine() != "x86_64" or not shutil.which("abidiff"):
        print("skipped: the baseline is for x86-64, and needs abigail-tools")
        return 77
    with TemporaryDirectory() as work:
        description = described(sys.argv[1], Path(work))
        if sys.argv[2:] == ["--rewrite"]:
            BASELINE.write_text(description)
            return 0
        now = ElementTree.fromstring(description)
        drop_additions(now, ElementTree.parse(BASELINE).getroot())
        Path(work, "now.xml").write_bytes(ElementTree.tostring(now).replace(b'"', b"'"))
        # What abidiff calls harmless, such as a renamed field, still breaks a program's source.
        return subprocess.call(
            ["abidiff", "--no-added-syms", "--harmless", "-l", BASELINE, f"{work}/now.xml"]
        )


if __name__ == "__main__":
    sys.exit(main())
