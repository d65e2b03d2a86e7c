//! Faults that a log shows only as a whole.

use super::Step;
use crate::text::{case_twins, is_missing, is_slip, nearest};
use crate::{Error, Flaw};
use rl_core::{Fault, Label, Labels};

/// Refuses names that would make a state or action of what is none.
pub(super) fn names(steps: &[Step], states: &Labels, actions: &Labels) -> Result<(), Error> {
    Error::check(doubtful(steps, states, &[0, 2]))?;
    Error::check(doubtful(steps, actions, &[1]))?;
    Error::check(slips(steps, states))?;
    Error::check(lone_slips(steps, actions, &[(1, "takes")]))?;
    if let Labels::Names(names) = actions {
        let fault = "differ only in letter case: correct one, or give it another name";
        let twins = case_twins(names).filter(|(one, other)| is_slip(one, other));
        Error::check(
            twins.map(|(one, other)| format!("the actions `{one}` and `{other}` {fault}").into()),
        )?;
    }
    Error::check(lone_slips(steps, states, &[(0, "leaves"), (2, "reaches")]))
}

/// The steps whose names in these `places` are missing values, or numbers with a second spelling.
fn doubtful(steps: &[Step], labels: &Labels, places: &[usize]) -> Vec<Flaw> {
    let Labels::Names(names) = labels else { return Vec::new() };
    let find = labels.finder();
    let fault = |name: &String| {
        if name.split('|').any(is_missing) {
            return Some(format!(
                "`{name}` is a missing value: fill it in or remove the step. If it is a name, use another"
            ));
        }
        let whole = name.strip_suffix(".000").filter(|whole| find(whole).is_some())?;
        Some(format!("`{name}` may be the same as `{whole}`: write {whole} or {whole}000"))
    };
    let faults: Vec<_> = names.iter().map(fault).collect();
    let flaw = |step: &Step| {
        let message =
            places.iter().find_map(|&place| faults[step.names[place] as usize].clone())?;
        Some(Flaw { line: Some(step.line.into()), message })
    };
    steps.iter().filter_map(flaw).take(Fault::SHOWN).collect()
}

/// The steps, in order, whose episode and number are those of the one before.
pub(super) fn repeats(steps: &[Step]) -> impl Iterator<Item = Flaw> {
    let same = |two: &&[Step]| (two[0].episode, two[0].time) == (two[1].episode, two[1].time);
    steps.windows(2).filter(same).map(|two| Flaw {
        line: Some(two[1].line.into()),
        message: format!(
            "line {} is step {} of this episode too. Remove repeated rows or, if the log joins \
             several runs, tell them apart as in `--columns episode=run+episode`",
            two[0].line, two[0].time
        ),
    })
}

/// The places where an episode breaks off between two similar names, of which one occurs nowhere
/// else. In a log that is mostly breaks, such as a shuffled one, that is no sign of a typo.
fn slips(steps: &[Step], states: &Labels) -> Vec<Flaw> {
    let mut mentions = vec![0; states.len()];
    for state in steps.iter().flat_map(|step| [step.names[0], step.names[2]]) {
        mentions[state as usize] += 1u32;
    }
    let going_on = steps.windows(2).filter(|two| !two[0].terminated && !two[0].truncated);
    let breaks = going_on.clone().filter(|two| two[0].names[2] != two[1].names[0]);
    if 2 * breaks.clone().count() > going_on.count() + 1 {
        return Vec::new();
    }
    let slip = |two: &[Step]| {
        let (next, state) = (two[0].names[2] as usize, two[1].names[0] as usize);
        let (Label::Name(reached), Label::Name(left)) = (states.get(next), states.get(state))
        else {
            return None;
        };
        let rare = mentions[next] == 1 || mentions[state] == 1;
        // Names that differ in their digits alone belong to a series.
        let letters = |name: &str| name.replace(|c: char| c.is_ascii_digit() || c == '-', "");
        let alike = || letters(reached) != letters(left) && nearest(reached, [left]).is_some();
        let fix = "correct a name, or mark the step as `terminated` or `truncated`";
        let message =
            || format!("this step reaches `{reached}`, but the next leaves `{left}`: {fix}");
        (rare && alike()).then(|| Flaw { line: Some(two[0].line.into()), message: message() })
    };
    breaks.filter_map(slip).take(Fault::SHOWN).collect()
}

/// The names that occur once in these `places`, each with its verb, and look like a slip for a more
/// frequent name. A state where an episode terminates is worth 0 under any name.
fn lone_slips(steps: &[Step], labels: &Labels, places: &[(usize, &str)]) -> Vec<Flaw> {
    /// Each lone name is compared with all others, until so many comparisons have been made.
    const COMPARISONS: usize = 100_000;
    let Labels::Names(names) = labels else { return Vec::new() };
    let uses = steps.iter().flat_map(|step| places.iter().map(move |&place| (step, place)));
    let mut mentions = vec![0; names.len()];
    uses.clone().for_each(|(step, (place, _))| mentions[step.names[place] as usize] += 1u32);
    let lone = uses.filter(|&(step, (place, _))| {
        mentions[step.names[place] as usize] == 1 && (place != 2 || !step.terminated)
    });
    let slip = |(step, (place, verb)): (&Step, (usize, &str))| {
        let name = &names[step.names[place] as usize];
        let mut frequent = names.iter().zip(&mentions).filter(|&(_, &count)| count > 1);
        let (meant, _) = frequent.find(|(other, _)| is_slip(name, other))?;
        let message = format!(
            "only this step {verb} `{name}`; did you mean `{meant}`? If not, give it another name"
        );
        Some(Flaw { line: Some(step.line.into()), message })
    };
    lone.take((COMPARISONS / names.len()).max(1)).filter_map(slip).collect()
}
