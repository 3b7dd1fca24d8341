"""Compile contracts/ into kamigym/chain/local/data/devnet.json, with the solc that `npm install` fetches."""

import hashlib
import json
import re
import subprocess
import sys
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
CONTRACTS = ROOT / "contracts"
ARTIFACT = ROOT / "kamigym" / "chain" / "local" / "data" / "devnet.json"
SETTINGS = {
    "evmVersion": "cancun",
    "optimizer": {"enabled": True, "runs": 1000},
    "metadata": {"appendCBOR": False},  # so that a changed comment leaves the code as it is
    "outputSelection": {"*": {"*": ["evm.deployedBytecode.object", "devdoc"]}},
}
_COMPILE = "process.stdout.write(require('solc').compile(require('fs').readFileSync(0, 'utf8')))"
_USES_TRANSIENT_STORAGE = "2394"  # a warning about every use, however sound
_COLUMN = re.compile(r"Column\.wrap\((\d+)\); // (\S+): (\S+)")


def read_sources() -> dict[str, str]:
    paths = sorted(CONTRACTS.rglob("*.sol"))
    return {path.relative_to(CONTRACTS).as_posix(): path.read_text("utf-8") for path in paths}


def solc(sources: dict[str, str]) -> dict[str, Any]:
    """What solc gives for each contract, by name. A warning is an error."""
    if not (ROOT / "node_modules" / "solc").is_dir():
        sys.exit(f"solc is missing. Run `npm install` in {ROOT}.")
    files = {name: {"content": text} for name, text in sources.items()}
    request = json.dumps({"language": "Solidity", "sources": files, "settings": SETTINGS})
    output = json.loads(subprocess.check_output(["node", "-e", _COMPILE], input=request, text=True, cwd=ROOT))
    if problems := [x for x in output.get("errors", []) if x["errorCode"] != _USES_TRANSIENT_STORAGE]:
        sys.exit("\n".join(problem["formattedMessage"] for problem in problems))
    return {name: result for file in output["contracts"].values() for name, result in file.items()}


def digest(artifact: dict[str, Any]) -> str:
    """Of the artifact and all that it is made from, so that a test can tell a stale one without compiling."""
    made = {key: value for key, value in artifact.items() if key != "digest"}
    version = json.loads((ROOT / "package.json").read_text("utf-8"))["devDependencies"]["solc"]
    return hashlib.sha256(json.dumps([version, SETTINGS, read_sources(), made]).encode()).hexdigest()


def build() -> str:
    sources = read_sources()
    contracts = solc(sources)
    code = {name: result["evm"]["deployedBytecode"]["object"] for name, result in contracts.items()}
    systems = {result["devdoc"].get("custom:system"): code[name] for name, result in contracts.items()}
    artifact = {
        "world": code["World"],
        "emitter": code["Emitter"],
        "component": code["Component"],
        "systems": {name: systems[name] for name in sorted(filter(None, systems))},
        "components": {
            name: {"column": int(column), "type": kind}
            for column, name, kind in _COLUMN.findall(sources["store/Columns.sol"])
        },
    }
    return json.dumps(artifact | {"digest": digest(artifact)}, indent=1) + "\n"


if __name__ == "__main__":
    ARTIFACT.write_text(build())
