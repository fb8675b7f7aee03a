"""`perc serve` and `perc demo` as a user runs them."""

import re
import stat
import subprocess

from perc.examples import generate
from tests.support.deployment import PERC, run_embedded
from tests.support.servers import wait_until


def test_the_demo_ends_with_a_better_result_than_it_began_with(tmp_path):
    demo = subprocess.run([PERC, "demo", "--exit"], cwd=tmp_path, capture_output=True, text=True, timeout=300)
    assert (demo.returncode, demo.stderr) == (0, "")
    after, before = map(float, re.search(r"F1 ([\d.]+), from ([\d.]+)", demo.stdout).groups())
    assert after > before
    assert list(tmp_path.iterdir()) == []


def test_a_backup_taken_mid_run_runs_to_the_end(tmp_path):
    example, data_directory, backup_directory = generate(60), tmp_path / "live", tmp_path / "copy"
    with run_embedded(data_directory, PERC_REHEARSAL_PAUSE="0.2") as service:
        project = service.api.create_project(
            example.records, example.truth, crowd="simulated", strategy="random", budget="9.00"
        )
        project.post("start")
        wait_until(lambda: project.get()["answers"])
        subprocess.run([PERC, "backup", backup_directory, "--data-dir", data_directory], check=True)
        assert service.stop() == 0
        assert service.api.token not in service.log.read_text()
    assert {stat.S_IMODE(path.stat().st_mode) for path in backup_directory.iterdir()} == {0o600}
    with run_embedded(backup_directory) as restored:
        project.client = restored.api
        assert project.wait_for_state("finished")["budget"]["spent"] == "9.00"
        check = [PERC, "reconcile", "--data-dir", backup_directory, "--port", str(restored.port)]
        assert "agrees" in subprocess.run(check, capture_output=True, text=True, check=True).stdout


def test_a_missing_setting_is_named():
    result = subprocess.run([PERC, "worker"], capture_output=True, text=True)
    assert result.returncode == 2
    assert "PERC_SECRET_KEY: not set" in result.stderr
