use crate::{assert_close, assert_refused, machine, values, with_file};
use rl_core::Mdp;
use rl_models::{Error, Recording};

pub(crate) const LOG: &str = "\
episode,step,state,action,reward,next,terminated
1,0,new,run,10,new,0
1,1,new,run,10,worn,0
1,2,worn,repair,-8,new,0
2,0,new,run,4,worn,0
2,1,worn,run,0,broken,0
3,0,worn,run,2,worn,1
";

fn read(text: &str, model: Option<&Mdp>) -> Result<Recording, Error> {
    with_file("log.csv", text, |path| Recording::read(path, model, None))
}

fn untried(recording: &Recording) -> Vec<String> {
    assert_eq!(recording.untried().count(), recording.untried_count());
    recording.untried().map(|place| format!("{} {}", place.state, place.action.unwrap())).collect()
}

#[test]
fn the_empirical_model_has_the_frequencies_of_the_log() {
    let recording = read(LOG, None).unwrap();
    let Recording { log, mdp, dead_ends, .. } = &recording;
    assert_eq!(log.episodes().map(|steps| steps.len()).collect::<Vec<_>>(), [3, 2, 1]);
    assert!(log.get(2).truncated, "the next episode starts where this one stops");
    assert_eq!(mdp.start().unwrap(), [(0, 2.0 / 3.0), (1, 1.0 / 3.0)]);
    // v(worn) = 1, the mean of running, and v(new) = 8 + (v(new) / 3 + 2 / 3) / 2.
    assert_close(&values(mdp, 0.5), &[10.0, 1.0, 0.0]);
    assert_eq!(dead_ends, &[2]);
    assert_eq!(untried(&recording), ["new repair"]);
}

#[test]
fn episodes_may_be_interleaved_and_steps_out_of_order() {
    let lines: Vec<_> = LOG.lines().collect();
    let mixed = [0, 1, 5, 3, 6, 4, 2].map(|line| lines[line]).join("\n");
    let (mixed, clean) = (read(&mixed, Some(&machine())), read(LOG, Some(&machine())));
    assert_eq!(mixed.unwrap(), clean.unwrap());
}

#[test]
fn done_at_a_step_limit_is_no_termination() {
    let terminated = |column: &str| {
        let text = format!(
            "observations,actions,rewards,next_observations,{column},timeouts\n0,0,1,0,1,1\n"
        );
        read(&text, None).unwrap().log.get(0).terminated
    };
    assert_eq!(["dones", "terminals"].map(terminated), [false, true]);
}

#[test]
fn a_break_between_numbered_states_is_a_new_episode() {
    let recording = read("state,action,reward,next\ns1,go,0,s2\ns2,go,1,s3\ns1,go,0,s2\n", None);
    assert_eq!(recording.unwrap().log.episodes().count(), 2);
}

#[test]
fn a_model_gives_the_names_and_the_pairs_to_try() {
    let recording = read(LOG, Some(&machine())).unwrap();
    assert_eq!(recording.mdp.state_labels(), machine().state_labels());
    assert_eq!(untried(&recording), ["broken replace", "broken scrap"]);
    assert_refused(
        read(&LOG.replace("repair", "scrap"), Some(&machine())),
        &["log.csv:4:", "no action `scrap`"],
    );
}

#[test]
fn a_misspelt_name_is_caught_with_or_without_a_model() {
    let slip = LOG.replace("4,worn", "4,wron");
    for model in [None, Some(&machine())] {
        assert_refused(read(&slip, model), &["log.csv:5:", "`wron`", "`worn`"]);
        assert_refused(read(&LOG.replace("run,4", "Run,4"), model), &["log.csv:5:", "mean `run`?"]);
    }
}
