//! Configs as typed values, through the library.

use crate::{Scratch, files_below, root};
use rl_cli::config::{Initial, Kind, LearnSpec, Method, PlanSpec, Sarsa, Values};
use rl_cli::{Config, Error, Experiment, Options, Spec};
use rl_core::Observer;
use rl_models::problems::Forest;
use serde_json::{Value as Json, json};
use std::ops::ControlFlow;

fn forest() -> Spec {
    Spec::new(Kind::Forest(Forest::default()))
}

#[test]
fn every_shipped_config_survives_being_written_back() {
    let configs = files_below(&root().join("configs"));
    for (name, path) in configs.iter().filter(|(name, _)| name.ends_with(".toml")) {
        let spec = Config::load(path).unwrap().spec().unwrap();
        let text = spec.to_toml().unwrap();
        assert_eq!(Config::parse(path, &text).unwrap().spec().unwrap(), spec, "{name}\n{text}");
        assert_eq!(toml::from_str::<Spec>(&text).unwrap(), spec, "{name}");
    }
}

#[test]
fn a_program_builds_a_config_with_a_sweep() {
    let mut spec = forest();
    spec.runs.steps = Some(10);
    spec.model.sweep.insert("fire".into(), vec![0.1.into(), 0.8.into()]);
    spec.plan.push(PlanSpec { horizon: Some(1), ..PlanSpec::default() });
    spec.learn.push(LearnSpec::new(Method::Sarsa(Sarsa::default())));
    let expected = "steps = 10\n\n[model]\nkind = \"forest\"\n\n[model.sweep]\nfire = [0.1, 0.8]\n\n\
        [[plan]]\nhorizon = 1\n\n[[learn]]\nmethod = \"sarsa\"\n";
    assert_eq!(spec.to_toml().unwrap(), expected);

    let results = spec.run().unwrap();
    assert_eq!(results.plan("auto fire=0.8").unwrap().result.values, [0.0, 1.0, 4.0]);
    let learner = &results.learners[1];
    assert_eq!(learner.spec().unwrap().runs.steps, Some(10));
    let risky = Kind::Forest(Forest { fire: 0.8, ..Forest::default() });
    assert_eq!(learner.problem.spec().unwrap().kind, risky);
}

#[test]
fn typed_values_get_the_checks_of_a_file() {
    for (gamma, cause) in [(1.5, "from 0 to 1, not 1.5"), (f64::NAN, "NaN")] {
        let mut spec = forest();
        spec.model.gamma = Some(gamma);
        assert!(spec.run().unwrap_err().to_string().contains(cause));
    }
    let typo = toml::from_str::<Spec>("model = { kind = 'forest', fier = 0.2 }").unwrap_err();
    assert!(typo.to_string().contains("did you mean `fire`?"));
}

#[test]
fn values_that_look_alike_are_told_apart() {
    let initial = |value: &str| {
        let text =
            format!("model.kind = 'forest'\nlearn = {{ method = 'sarsa', initial = {value} }}");
        let Method::Sarsa(keys) = toml::from_str::<Spec>(&text).unwrap().learn.remove(0).method
        else {
            panic!("not SARSA")
        };
        keys.control.initial
    };
    assert_eq!(initial("{ from = 0, to = 2 }"), Initial::Uniform { from: 0.0, to: 2.0 });
    assert_eq!(initial("[0, 2]"), Initial::Values(Values::List(vec![0.0, 2.0])));
    assert_eq!(initial("'1/2'"), Initial::Values(Values::Constant(0.5)));
    assert!(matches!(initial("{ from = 0, to = 2, via = 1 }"), Initial::Values(Values::Table(_))));
}

/// Whether the keys of a config pass the checks that need no model.
fn passes(section: &str, table: &Json) -> bool {
    let mut keys = json!({ "model": { "kind": "forest" } });
    keys[section] = table.clone();
    let config = Config::from_json("c.toml", keys.as_object().unwrap()).unwrap();
    config.spec().is_ok()
}

#[test]
fn the_schema_agrees_with_rl_on_required_keys_and_ranges() {
    let schema: Json = serde_json::from_str(&Scratch::new().ok("schema").out).unwrap();
    let mut tried = 0;
    for (section, tag, variants) in [
        ("model", "kind", &schema["properties"]["model"]),
        ("plan", "method", &schema["definitions"]["plan"]),
        ("learn", "method", &schema["definitions"]["learn"]),
    ] {
        for variant in variants["anyOf"].as_array().unwrap() {
            let bare = json!({ tag: variant["properties"][tag]["const"] });
            let rules = variant["allOf"].as_array().into_iter().flatten();
            let needs_more = rules.into_iter().any(|rule| rule["anyOf"][0]["required"][0] != tag);
            assert_eq!(passes(section, &bare), !needs_more, "{bare}");
            for (key, range) in variant["properties"].as_object().unwrap() {
                if needs_more || variant["dependencies"][key].to_string().contains("required") {
                    continue;
                }
                let link = range["$ref"].as_str().and_then(|link| schema.pointer(&link[1..]));
                let range = link.unwrap_or(range);
                let options = range["anyOf"].as_array().into_iter().flatten();
                for range in options.chain([range]) {
                    for (end, allowed, outwards) in [
                        ("minimum", true, -1.0),
                        ("exclusiveMinimum", false, -1.0),
                        ("maximum", true, 1.0),
                    ] {
                        let Some(end) = range[end].as_f64() else { continue };
                        for (value, allowed) in [(end, allowed), (end + outwards, false)] {
                            let mut table = bare.clone();
                            table[key] = value.into();
                            assert_eq!(passes(section, &table), allowed, "{table}");
                            tried += 1;
                        }
                    }
                }
            }
        }
    }
    assert!(tried > 500);
}

#[test]
fn a_model_in_memory_takes_the_options_of_solve() {
    let config = Config::from_model(Forest::default().build().unwrap());
    let solve = |options| config.solve(&options, &Observer::default());
    let options = Options::default().with("horizon", 1).with("minimize", true);
    assert_eq!(solve(options).unwrap().result.values, [0.0, 0.0, 2.0]);
    let error = solve(Options::default().with("tolerence", 0.1)).unwrap_err().to_string();
    assert!(error.contains("tolerence=0.1") && error.contains("did you mean `tolerance`?"));
}

#[test]
fn an_experiment_from_json_runs_on_another_thread_and_can_be_cancelled() {
    let keys = json!({
        "steps": 10,
        "title": null,
        "model": { "kind": "forest" },
        "learn": [{ "method": "sarsa" }, { "method": "q-learning" }],
    });
    let mut config = Config::from_json("config.toml", keys.as_object().unwrap()).unwrap();
    config.set_value("learn.sarsa.runs", 2).unwrap();
    let run = |experiment: Experiment| std::thread::spawn(move || experiment.run()).join().unwrap();
    assert_eq!(run(config.resolve().unwrap()).unwrap().learners[0].result.runs, 2);

    let observer = Observer::new(|progress| match progress.unit {
        "runs" => ControlFlow::Break(()),
        _ => ControlFlow::Continue(()),
    });
    assert!(matches!(run(config.resolve_observed(&observer).unwrap()), Err(Error::Cancelled(_))));
}
