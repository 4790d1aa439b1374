"""The instructions of the manual, as a reader types them. They include `pip install git+file://...`."""

import os
from pathlib import Path

from doc_blocks import PAGES, parse_blocks


def test_the_instructions_work(root, toolchain, run, run_isolated, box, tmp_path):
    (tmp_path / "dist").symlink_to(root / "dist")
    (tmp_path / "spile").symlink_to(root)
    script = "\n".join(
        block.script for page in PAGES for block in parse_blocks(page) if block.label == "package"
    )
    # The same environment exists already, and ccache has the objects only for that one.
    script = script.replace("-y -p ./toolchain", "-y --dry-run -p ./toolchain")
    script = script.replace("$PWD/toolchain", str(toolchain)).replace("$PWD/spile\n", f"{root}\n")
    if (tool := Path(os.environ["SPILE_CONDA"])).name != "micromamba":
        script = script.replace("micromamba create -y --dry-run", f"{tool} env create -y --dry-run")
        script = script.replace("micromamba", str(tool))
    env = {**os.environ, "PYTHONPATH": "", "TMPDIR": str(tmp_path), "CCACHE_BASEDIR": str(tmp_path)}
    run("bash", "-euo", "pipefail", "-c", script, cwd=tmp_path, env=env)

    (origin,) = tmp_path.glob(".venv/lib/*/site-packages/spile-*/direct_url.json")
    assert '"vcs": "git"' in origin.read_text()
    copy = "import spile, sys; print(sorted(spile.connect(sys.argv[1]).read('VBAK').to_polars()['VBELN']))"
    expected = [row["VBELN"] for row in box.rows("VBAK")]
    assert run_isolated(tmp_path / ".venv/bin/python", "-c", copy, box.url) == f"{expected}\n"
