import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


def test_the_readmes_commands_run(tmp_path):
    _, commands = blocks("README.md", "sh")
    script = f'export PATH="{Path(sys.executable).parent}:$PATH"\n{commands}'
    output = subprocess.check_output(["sh", "-ec", script], cwd=tmp_path, text=True)
    assert "4 indexed" in output
    assert output.count("paintings/snowy-village-") == 4 * 3  # painted, tagged and found


@pytest.mark.parametrize("page", ["README.md", "docs/api.md"])
def test_the_python_example_runs(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    exec(blocks(page, "python")[0])
    assert (tmp_path / "sea.png").exists()
    assert capsys.readouterr().out.startswith("A picture of")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
