//! Shiyu Zhao, *Mathematical Foundations of Reinforcement Learning*.

use super::prelude::*;

pub(super) const SOURCE: Source = Source {
    folder: "zhao",
    title: "Zhao",
    reproductions: &[
        Reproduction::new("two-by-two", "figures 2.4, 2.5, 2.8, 3.2 and 4.2", two_by_two).showing("plan-*-value"),
        Reproduction::new("detour", "figure 3.5", detour).showing("plan-*-value plan-*-policy"),
        Reproduction::new("one-by-two", "figure 4.3", one_by_two).showing("plan-always-left-value plan-policy-iteration-policy"),
        Reproduction::new("discounts", "figure 3.4 a to c, and theorem 3.6", discounts).showing("plan-*-value plan-*-policy"),
        Reproduction::new("policies", "figures 2.7 and 3.4 d", policies).showing("plan-optimal-*-minus10-value plan-optimal-*-minus10-policy plan-always-*-minus1-value plan-haphazard-*-minus1-value"),
        Reproduction::new("epsilon-greedy", "figures 5.6 and 5.7", epsilon_greedy).showing("plan-*-value plan-best-*-policy"),
    ],
};

fn two_by_two(lab: &mut Lab) -> Result {
    let found = lab.run()?;
    for (way, v, q) in [
        ("down", "9 10 10 10", reference("zhao.first_action_values: down")),
        ("either", "8.5 10 10 10", reference("zhao.first_action_values: either")),
        ("right", "8 10 10 10", published("6.2 8 9 6.2 7.2")),
    ] {
        lab.claim(format!("v, going {way} from s1"), found.values(way), published(v).exactly());
        lab.claim("its action values in s1", found.plan(way).q().iter().take(5), q.exactly());
    }
    lab.claim(
        "the first two rounds of value iteration",
        [1, 2].map(|sweeps| found.values(format!("value iteration sweeps={sweeps}"))).concat(),
        published("0 1 1 1 / 0.9 1.9 1.9 1.9").exactly(),
    );
    Ok(())
}

fn detour(lab: &mut Lab) -> Result {
    let found = lab.run()?;
    lab.claim("v*", found.values("optimal"), published("9 10 10 10").within(1e-6));
    lab.claim("v with the detour", found.values("detour"), published("9 8.1 10 10").within(1e-6));
    Ok(())
}

fn one_by_two(lab: &mut Lab) -> Result {
    let found = lab.run()?;
    let left = found.plan("always left");
    lab.claim("v of always going left", &left.result.values, published("-10 -9").exactly());
    lab.claim(
        "its first three sweeps",
        [1, 2, 3].map(|sweeps| found.values(format!("evaluation sweeps={sweeps}"))).concat(),
        published("-1 0 / -1.9 -0.9 / -2.71 -1.71").exactly(),
    );
    lab.claim("its action values", left.q(), published("-10 -9 -7.1 / -9 -7.1 -9.1").exactly());
    let iteration = found.plan("policy iteration");
    let rounds = iteration.improvements().into_iter();
    lab.claim_words(
        "the policy after each improvement",
        rounds.map(|(policy, _)| arrows(&iteration.problem, policy).concat()),
        published("RS RS"),
    );
    Ok(())
}

const FIGURE_3_4_A: &str = "
    5.8  5.6  6.2  6.5  5.8
    6.5  7.2  8.0  7.2  6.5
    7.2  8.0 10.0  8.0  7.2
    8.0 10.0 10.0 10.0  8.0
    7.2  9.0 10.0  9.0  8.1";

const FIGURE_3_4_B: &str = "
    0.0 0.0 0.0 0.0 0.0
    0.0 0.0 0.0 0.0 0.1
    0.0 0.0 2.0 0.1 0.1
    0.0 2.0 2.0 2.0 0.2
    0.0 1.0 2.0 1.0 0.5";

const FIGURE_3_4_C: &str = "
    0.0 0.0 0.0 0.0 0.0
    0.0 0.0 0.0 0.0 0.0
    0.0 0.0 1.0 0.0 0.0
    0.0 1.0 1.0 1.0 0.0
    0.0 0.0 1.0 0.0 0.0";

fn discounts(lab: &mut Lab) -> Result {
    let found = lab.run()?;
    for (gamma, v) in [(0.9, FIGURE_3_4_A), (0.5, FIGURE_3_4_B), (0.0, FIGURE_3_4_C)] {
        let optimal = found.values(format!("optimal gamma={gamma}"));
        lab.claim(format!("v* at γ = {gamma}"), optimal, published(v));
    }
    let plain = found.plan("optimal gamma=0.9");
    lab.claim(
        "v* of the first cell at γ = 0.9",
        [plain.value("1")],
        reference("zhao.corner: -1").exactly(),
    );

    // 2r + 1 leaves the two rewards of −1 as they are.
    let scaled = lab.vary(&["model.step_reward=1", "model.target_reward=3"])?;
    let scaled = scaled.plan("optimal gamma=0.9");
    lab.claim(
        "rewards 2r + 1 give the values 2v* + 1 / (1 − γ)",
        &scaled.result.values,
        published(table(plain.result.values.iter().map(|v| 2.0 * v + 10.0))).exactly(),
    );
    lab.claim_words(
        "and the same optimal actions",
        scaled.arrows(),
        published(table(plain.arrows())),
    );
    Ok(())
}

const FIGURE_3_4_D: &str = "
    3.5  3.9  4.3  4.8 5.3
    3.1  3.5  4.8  5.3 5.9
    2.8  2.5 10.0  5.9 6.6
    2.5 10.0 10.0 10.0 7.3
    2.3  9.0 10.0  9.0 8.1";

const ALWAYS_RIGHT: &str = "
    -6.6 -7.3 -8.1 -9.0 -10.0
    -8.5 -8.3 -8.1 -9.0 -10.0
    -7.5 -8.3 -8.1 -9.0 -10.0
    -7.5 -7.2 -9.1 -9.0 -10.0
    -7.6 -7.3 -8.1 -9.0 -10.0";

const HAPHAZARD: &str = "
      0.0   0.0  0.0 -10.0 -10.0
     -9.0 -10.0 -0.4  -0.5 -10.0
    -10.0  -0.5  0.5  -0.5   0.0
      0.0  -1.0 -0.5  -0.5 -10.0
      0.0   0.0  0.0   0.0   0.0";

fn policies(lab: &mut Lab) -> Result {
    let found = lab.run()?;
    for (policy, forbidden, v) in [
        ("optimal", -10, FIGURE_3_4_D),
        ("careful", -10, FIGURE_3_4_D),
        ("careful", -1, FIGURE_3_4_D),
        ("always right", -1, ALWAYS_RIGHT),
        ("haphazard", -1, HAPHAZARD),
    ] {
        lab.claim(
            format!("v of the policy \"{policy}\", where forbidden cells pay {forbidden}"),
            found.values(format!("{policy} forbidden_reward={forbidden}")),
            published(v),
        );
    }
    let corner = found.plan("optimal forbidden_reward=-10").value("1");
    lab.claim("v* of the first cell, where they pay -10", [corner], reference("zhao.corner: -10"));
    Ok(())
}

const EITHER_01: &str = "
     0.4  0.5 0.9 1.3 1.4
     0.1  0.0 0.5 1.3 1.7
     0.1 -0.4 3.4 1.4 1.9
    -0.1  3.4 3.3 3.7 2.2
    -0.3  2.6 3.7 3.1 2.7";

const CAREFUL_02: &str = "
    -2.2 -2.4 -2.1 -1.7 -1.8
    -2.5 -3.0 -3.3 -2.3 -2.0
    -2.3 -3.3 -2.5 -2.8 -2.2
    -2.5 -2.5 -2.8 -2.0 -2.4
    -2.8 -3.2 -2.1 -2.3 -2.2";

const CAREFUL_05: &str = "
     -8.0  -9.0  -8.4  -7.2  -7.8
     -8.7 -10.8 -12.4  -9.6  -8.9
     -8.3 -12.3 -15.3 -12.3 -10.5
     -9.7 -15.5 -17.0 -14.4 -12.2
    -10.9 -16.7 -15.2 -14.3 -12.4";

/// Without the first cell of the third row, which is misprinted.
const BEST_02: &str = "
    -1.1 -1.5 -1.1 -0.6 -0.6
    -1.5 -2.2 -2.3 -1.0 -0.6
         -2.4 -2.2 -1.5 -0.6
    -1.6 -2.3 -2.6 -1.4 -1.1
    -2.0 -3.0 -1.8 -1.4 -1.0";

const BEST_05: &str = "
    -4.3  -5.5 -4.5 -2.6 -2.3
    -5.6  -7.7 -7.7 -4.1 -2.4
    -5.5  -9.0 -8.0 -5.6 -2.8
    -6.8  -8.9 -9.4 -5.5 -4.2
    -7.9 -10.1 -6.7 -5.1 -3.7";

fn epsilon_greedy(lab: &mut Lab) -> Result {
    let found = lab.run()?;
    for (policy, epsilon, v) in [
        ("careful", 0.1, EITHER_01),
        ("careful", 0.2, CAREFUL_02),
        ("careful", 0.5, CAREFUL_05),
        ("best", 0.1, EITHER_01),
        ("best", 0.5, BEST_05),
    ] {
        let values = found.values(format!("{policy} epsilon={epsilon}"));
        lab.claim(format!("v of the {policy} policy at ε = {epsilon}"), values, published(v));
    }
    let mut values = found.values("best epsilon=0.2").to_vec();
    let misprinted = values.remove(10);
    lab.claim("v of the best policy at ε = 0.2, but for cell 11", values, published(BEST_02));
    lab.claim("its value in cell 11", [misprinted], reference("zhao.misprint"))
        .note("The book prints −1.2, though the other 24 cells agree.");

    for (epsilon, rows) in [
        (0.1, "RRRRD UURRD ULDRD URSLD URULL"),
        (0.2, "SLRRD UURRS SLRRU URSRU URRRS"),
        (0.5, "SLRRS UURRU SLRRU ULDRU URRRS"),
    ] {
        let arrows = found.plan(format!("best epsilon={epsilon}")).arrows();
        let subject = format!("the best policy's greedy actions at ε = {epsilon}");
        lab.claim_words(subject, arrows.chunks(5).map(<[String]>::concat), published(rows));
    }

    let plain = lab.vary(&["model.bump_adds_cell_reward=false"])?;
    let printed: Vec<f64> = CAREFUL_05.split_whitespace().flat_map(str::parse).collect();
    let plain = plain.values("careful epsilon=0.5");
    lab.claim("v at ε = 0.5 if every bump paid −1", plain, reference("zhao.plain_bump"));
    lab.claim(
        "that misses the printed table by more than its rounding",
        [largest_error(plain, &printed)],
        published(0.05).exceeded(),
    )
    .note(
        "The book does not say that a bump in a forbidden cell pays −11, but its tables need it.",
    );
    Ok(())
}
