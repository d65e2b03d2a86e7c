use crate::{assert_close, assert_refused, machine, options, values, with_file};
use rl_core::{Discount, Mdp, Objective};
use rl_models::{Error, ReadOptions, Recording};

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
    with_file("log.csv", text, |path| Recording::read(path, model, &Default::default()))
}

fn read_with(text: &str, options: ReadOptions) -> Result<Recording, Error> {
    let options = ReadOptions { gamma: Discount::new(0.5).ok(), ..options };
    with_file("log.csv", text, |path| Recording::read(path, None, &options))
}

fn untried(recording: &Recording) -> Vec<String> {
    assert_eq!(recording.untried().count(), recording.untried_count());
    recording.untried().map(|place| format!("{} {}", place.state, place.action.unwrap())).collect()
}

#[test]
fn the_empirical_model_has_the_frequencies_of_the_log() {
    let recording = read_with(LOG, options("", "")).unwrap();
    let Recording { log, mdp, dead_ends, .. } = &recording;
    assert_eq!(log.episodes().map(|steps| steps.len()).collect::<Vec<_>>(), [3, 2, 1]);
    assert!(log.get(2).truncated, "the next episode starts where this one stops");
    assert_eq!(mdp.start().unwrap(), [(0, 2.0 / 3.0), (1, 1.0 / 3.0)]);
    // The dead end is worth -8 / (1 - 1/2), so running in `worn` gives (-8 + 2) / 2. That beats
    // repairing, and v(new) = 8 + (v(new) / 3 - 2) / 2.
    assert_eq!(recording.dead_end_value, -16.0);
    assert_close(&values(mdp, 0.5), &[8.4, -3.0, 0.0]);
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

#[test]
fn the_unknown_is_never_preferred() {
    let rewards =
        "s,a,reward,sp,done\nbank,bridge,-2,far,0\nfar,climb,-2,,1\nbank,swim,-2,river,0\n";
    for text in [rewards.into(), rewards.replace("reward", "cost").replace('-', "")] {
        let Recording { mdp, objective, log, .. } = read_with(&text, options("", "")).unwrap();
        let gain = |cost| objective.unwrap_or_default().signed(cost);
        assert_eq!(gain(log.get(2).reward), -4.0, "learners meet the same penalty");
        let mdp = if objective == Some(Objective::Minimize) { mdp.negated() } else { mdp };
        assert_close(&values(&mdp, 0.5), &[-3.0, -2.0, 0.0]);
    }
}

#[test]
fn a_log_without_flags_must_say_whether_it_has_a_goal() {
    let text = "s,a,r,sp\nhall,go,-1,exit\nhall,go,-1,exit\n";
    assert_refused(read_with(text, options("", "")), &["`exit`", "--terminal", "terminated="]);
    let goal = ReadOptions { terminal: vec!["exit".into()], ..options("", "") };
    let reward = |options| read_with(text, options).unwrap().mdp.reward(0);
    assert_eq!([goal, options("terminated=", "")].map(reward), [-1.0, -2.0]);
}

#[test]
fn what_could_end_or_weigh_a_step_is_not_ignored() {
    let with = |title: &str, cells: [&str; 2]| {
        format!("s,a,r,sp,{title}\n0,0,1,0,{}\n0,0,3,0,{}\n", cells[0], cells[1])
    };
    for (title, cells) in
        [("over", ["False", "True"]), ("w", ["0.9", "0.1"]), ("count", ["7", "2"])]
    {
        assert_refused(read(&with(title, cells), None), &[&format!("`{title}`"), "--ignore"]);
        assert_eq!(read_with(&with(title, cells), options("", title)).unwrap().mdp.reward(0), 2.0);
    }
    let late = with("over", ["0", "0"]) + &"0,0,1,0,0\n".repeat(40_000) + "0,0,1,0,1\n";
    assert_refused(read(&late, None), &["log.csv:40004:", "`over`"]);
    let harmless = read(&with("age", ["71", "72"]), None).unwrap();
    assert!(harmless.reading.contains(&"Ignored: `age`".into()));
}

#[test]
fn missing_values_repeats_and_doubtful_ids_are_refused() {
    assert_refused(read(&LOG.replace("repair", "NA"), None), &["log.csv:4:", "missing value"]);
    assert_refused(read(&LOG.replace("-8,new", "-8,"), None), &["log.csv:4:", "`terminated`"]);
    assert_refused(read(&LOG.replace("3,0,", "2,0,"), None), &["log.csv:7:", "line 5"]);
    assert_refused(read("s,a,r,sp\n1,0,0,2\n2.000,0,0,1\n", None), &["log.csv:3:", "`2.000`"]);
}

#[test]
fn a_state_in_several_columns_has_variables() {
    let text = "x,y,a,r,next_x,next_y\n1,sun,0,4,0,rain\n0,rain,0,0,0,rain\n";
    let mdp = read(text, None).unwrap().mdp;
    let names: Vec<_> =
        mdp.state_labels().variables().unwrap().columns().iter().map(|c| &*c.name).collect();
    assert_eq!((names, mdp.state_labels().find("1|sun")), (vec!["x", "y"], Some(0)));
    let q = with_file("q.csv", "y,x,Q(0)\nrain,0,7\nsun,1,8\n", |path| {
        rl_models::read_q(path, &mdp.clone().into(), None)
    });
    assert_eq!(q.unwrap(), [8.0, 7.0]);
}

#[test]
fn a_reward_that_spills_into_a_remark_is_refused() {
    crate::assert_refused(
        read("state,action,next,reward,note\na,go,a,1,200\n", None),
        &["`1,200`"],
    );
}

#[test]
fn a_slip_in_the_last_state_of_an_episode_makes_no_dead_end() {
    let slipped = LOG.replace("1,2,worn,repair,-8,new", "1,2,worn,repair,-8,New");
    assert_refused(read(&slipped, None), &[":4:", "reaches `New`", "`new`"]);
    assert!(read(&slipped.replace("New,0", "New,1"), None).is_ok());
}

#[test]
fn a_slip_in_a_first_state_or_in_the_case_of_an_action_is_refused() {
    let log = |more: &str| {
        let steps = "1,new,run,1,new,0\n1,new,run,1,new,0\n";
        read(&format!("episode,state,action,reward,next,terminated\n{steps}{more}"), None)
    };
    assert!(log("2,new,run,1,new,0\n").is_ok());
    assert_refused(log("2,New,run,1,new,0\n"), &[":4:", "leaves `New`"]);
    assert_refused(log("2,new,Run,1,new,0\n2,new,Run,1,new,0\n"), &["`run` and `Run`"]);
}
