"""Builds programs in Go and C#."""

import json
from pathlib import Path

from support import execute

REFERENCES = ["Private.CoreLib", "Runtime", "Console", "Collections", "Threading",
              "Threading.Thread", "Runtime.InteropServices", "Diagnostics.StackTrace"]


def compile_go(go, folder, output, *arguments, cgo):
    """The first build compiles Go's library too, so only the test's own time limit applies."""
    result = execute([go, "build", "-buildvcs=false", "-o", output, *arguments], cwd=folder,
                     env={"CGO_ENABLED": str(int(cgo)), "CC": "gcc", "GOTOOLCHAIN": "local",
                          "GOFLAGS": ""}, patience=None)
    assert result.returncode == 0, result.stderr
    return output


def framework_of(dotnet):
    return max(Path(dotnet).resolve().parent.glob("shared/Microsoft.NETCore.App/*"))


def compile_csharp(dotnet, source, folder, *flags):
    """Runs the compiler itself, since building a project would try to restore packages."""
    compiler = max(Path(dotnet).resolve().parent.glob("sdk/*/Roslyn/bincore/csc.dll"))
    framework = framework_of(dotnet)
    result = execute([dotnet, compiler, "-nologo", "-noconfig", "-nostdlib", *flags,
                      *(f"-reference:{framework}/System.{name}.dll" for name in REFERENCES),
                      f"-out:{source.stem}.dll", source],
                     cwd=folder, env={"DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1"})
    assert result.returncode == 0, result.stdout
    (folder / f"{source.stem}.runtimeconfig.json").write_text(json.dumps({"runtimeOptions": {
        "framework": {"name": "Microsoft.NETCore.App", "version": framework.name},
        "configProperties": {"System.Globalization.Invariant": True}}}))
