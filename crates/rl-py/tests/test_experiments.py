import html
import json
import os
import xml.etree.ElementTree as ET

import numpy as np
import pandas as pd
import pytest
import tabular_rl as rl

TOML = """runs = 5
episodes = 40
save_runs = true
metrics = ["return", "policy-gap"]
model = { kind = "cliff-walking", gamma = 1 }
plan = [{ name = "best" }]
learn = [{ sweep.method = ["sarsa", "q-learning"], alpha = 0.5 }]
"""

CONFIG = {
    "runs": 5,
    "episodes": np.int64(40),
    "metrics": ("return", "policy-gap"),
    "model": {"kind": "cliff-walking", "gamma": 1},
    "learn": [{"method": "sarsa", "alpha": 0.5}],
}


def test_results_are_those_of_the_command(folder, command):
    (folder / "cliff.toml").write_text(TOML)
    results = rl.run("cliff.toml")
    assert os.listdir() == ["cliff.toml"]
    assert str(results) == command("run", "cliff.toml", "--out", "out").stdout.rstrip()
    assert results.summary == json.loads((folder / "out/summary.json").read_text())
    for name, figure in results.figures.items():
        assert figure.svg == (folder / f"out/figures/{name}.svg").read_text()
    for table, name in (results.curves, "curves"), (results.runs, "runs"):
        stored = pd.read_csv(f"out/{name}.csv")
        pd.testing.assert_frame_equal(table, stored, rtol=1e-14)
    assert results.plans["best"].start_value == -13
    sarsa = results.learners["sarsa"]
    assert sarsa.policy[36] == sarsa.q[36].argmax()


def test_a_dict_is_a_config_and_threads_change_nothing(folder):
    (folder / "cliff.toml").write_text(TOML)
    whole = rl.run("cliff.toml", threads=1).curves
    pd.testing.assert_frame_equal(rl.run(CONFIG, threads=3).curves, whole[whole.name == "sarsa"])
    assert set(rl.run(CONFIG, {"runs": 2}).runs.run) == {0, 1}


def test_a_notebook_shows_the_report_and_its_figures():
    results = rl.run({**CONFIG, "title": '"><script>'})
    frame = results._repr_html_()
    assert frame.count("<") == 2
    assert html.unescape(frame.split('"')[-2]) == results.to_html()
    assert ET.fromstring(results.figures["curve-return"]._repr_svg_()).tag.endswith("svg")


def test_the_command_reuses_what_python_stored(folder, command):
    (folder / "cliff.toml").write_text(TOML)
    rl.run("cliff.toml", out=folder / "out")
    assert "0 settings run, 3 reused" in command("run", "cliff.toml", "--out", "out").stderr


def test_stored_work_is_keyed_by_the_engine_and_not_by_the_interpreter(folder, script):
    """A copy of the package whose engine has one more byte is another build."""
    run = "rl.run({'model': {'kind': 'forest', 'gamma': 0.9}, 'plan': [{}]}, out='%s')"
    script("import tabular_rl as rl;" + run % "first")
    script(f"""
        import shutil, sys
        shutil.copytree({os.path.dirname(rl.__file__)!r}, "copy/tabular_rl")
        with open("copy/tabular_rl/{os.path.basename(rl._engine.__file__)}", "ab") as engine:
            engine.write(b"0")
        sys.path.insert(0, "copy")
        import tabular_rl as rl
        {run % "second"}
    """)
    first, second = (json.loads((folder / f / "run.json").read_text()) for f in ("first", "second"))
    assert first["build"] != second["build"]


def test_stored_work_of_one_model_in_memory_is_not_taken_for_anothers(arrays):
    model = rl.Model.from_arrays(*arrays, gamma=0.5)
    first = rl.run({"model": model, "plan": [{"name": "best"}]}, out="out")
    with pytest.warns(rl.Note, match="moved"):
        second = rl.run(
            {"plan": [{"name": "best"}]}, model=model.with_rewards(arrays[1] + 1), out="out"
        )
    assert second.plans["best"].values == pytest.approx(first.plans["best"].values + 2)


def test_a_loaded_bandit_stays_one():
    config = {"runs": 3, "steps": 50, "learn": [{"method": "ucb"}]}
    bandit = {"model": {"kind": "bandit", "arms": 4}}
    direct, loaded = rl.run(config | bandit), rl.run(config, model=rl.load(bandit))
    pd.testing.assert_frame_equal(direct.curves, loaded.curves)


def test_a_failed_plan_is_an_error_that_holds_the_others():
    plans = [{"name": "fine", "gamma": 0.5}, {"name": "endless", "gamma": 1}]
    with pytest.raises(rl.NoAnswerError, match="^endless: ") as failure:
        rl.run({"model": {"kind": "forest"}, "plan": plans})
    assert list(failure.value.partial.plans) == ["fine"]
    assert failure.value.partial.curves.empty


def test_a_wrong_config_is_named_as_the_command_names_it(folder, command):
    (folder / "typo.toml").write_text(TOML.replace("alpha", "alpah"))
    with pytest.raises(rl.InputError, match="typo.toml:7") as error:
        rl.run("typo.toml")
    done = command("run", "typo.toml")
    assert (done.returncode, done.stderr) == (2, f"error: {error.value}\n")
    with pytest.raises(rl.InputError, match="nothing to run"):
        rl.run({"model": {"kind": "forest"}})
