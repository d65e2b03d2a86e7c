//! Asks when to sell a hen, and gets a different answer under each criterion.
#![allow(clippy::print_stdout)]

use rl_core::{Discount, Mdp, Outcome};
use rl_plan::{Criterion, Error, Planner};

fn main() -> Result<(), Error> {
    let mut farm = Mdp::builder();
    farm.add("hen", "keep", Outcome::to("hen").reward(1.0));
    farm.add("hen", "sell", Outcome::to("no hen").reward(8.0)).terminal("no hen");
    let farm = farm.build()?;

    let criteria = [
        ("discount 0.8", Discount::new(0.8)?.into()),
        ("discount 0.95", Discount::new(0.95)?.into()),
        ("5 steps", Criterion::Horizon { steps: 5, gamma: Discount::ONE }),
        ("average", Criterion::Average),
        ("total", Criterion::TOTAL),
    ];
    for (name, criterion) in criteria {
        match Planner::new(&farm, criterion).optimize() {
            Ok(best) => {
                let worth = best.gain.unwrap_or(best.values[0]);
                print!("{name}: worth {worth:.4} ± {:.0e}", best.error_bound);
                for (step, policy) in best.schedule() {
                    if let Some(action) = policy.action(0) {
                        print!("; from step {step}, {}", farm.action_labels().get(action));
                    }
                }
                println!();
            }
            Err(error) => println!("{name}: {error}"),
        }
    }
    Ok(())
}
