//! Paul Zipkin, *Old and New Methods for Lost-Sales Inventory Systems* (2008), and Yu-Sheng Zheng
//! and Awi Federgruen, *Finding Optimal (s, S) Policies Is About as Simple as Evaluating a Single
//! Policy* (1991).

use super::prelude::*;

pub(super) const SOURCE: Source = Source {
    folder: "inventory-theory",
    title: "Inventory theory",
    reproductions: &[
        Reproduction::new("zipkin", "Zipkin, table 3", lost_sales).showing("study-gain-optimal*"),
        Reproduction::new("zheng-federgruen", "Zheng and Federgruen", reorder_points)
            .showing("plan-*-10-policy"),
    ],
};

fn lost_sales(lab: &mut Lab) -> Result {
    let found = lab.run()?;
    let settings = [4, 9, 19, 39].into_iter().flat_map(|penalty| {
        (1..=3).map(move |lead| format!("parameters.lead={lead} parameters.penalty={penalty}"))
    });
    // Half of the last digit, and a little for the table's own iteration.
    let printed = |costs| published(costs).within(0.0051);
    lab.claim(
        "the optimal costs, by penalty and lead time",
        settings.clone().map(|setting| found.plan(format!("optimal {setting}")).gain()),
        printed("4.04 4.40 4.60 / 5.44 6.09 6.53 / 6.68 7.66 8.36 / 7.84 9.11 10.04"),
    );
    let best = |setting: String| {
        let plan = |shift| found.plan(format!("base stock parameters.shift={shift} {setting}"));
        (-1..=1).map(plan).min_by(|a, b| a.gain().total_cmp(&b.gain()))
    };
    let best: Vec<_> = settings.filter_map(best).collect();
    lab.claim(
        "the costs of the best base-stock policies",
        best.iter().map(|plan| plan.gain()),
        printed("4.16 4.64 4.98 / 5.55 6.32 6.86 / 6.73 7.84 8.60 / 7.86 9.19 10.22"),
    );
    let levels = best.iter().filter_map(|plan| plan.result.reported("middle + shift"));
    lab.claim("their levels", levels, reference("inventory.base_stock: levels"));

    // The last column takes far longer than the others together, so one of its rows stands for it.
    let long = lab.vary(&["model.parameters.lead=4", "model.parameters.penalty=9"])?;
    let costs = ["optimal", "base stock parameters.shift=0"].map(|name| long.plan(name).gain());
    lab.claim("both costs at a lead time of 4 and a penalty of 9", costs, printed("6.84 7.27"));
    Ok(())
}

fn reorder_points(lab: &mut Lab) -> Result {
    let found = lab.run()?;
    let plans = [10, 21, 40].map(|mean| found.plan(format!("best parameters.mean={mean}")));
    lab.claim(
        "the optimal costs",
        plans.map(|plan| plan.gain()),
        secondary("35.022 50.406 64.512"),
    );
    // The rule of an (s, S) policy, and of no other, has these words around its two numbers.
    let levels = plans.iter().flat_map(|plan| &plan.result.rules).filter_map(|rule| {
        let words =
            rule.words.strip_prefix("order up to ")?.strip_suffix(", otherwise order = 0")?;
        words.split_once(" when stock ≤ ").map(|(top, low)| [low.to_owned(), top.to_owned()])
    });
    lab.claim_words("s and S", levels.flatten(), secondary("6 40 / 15 65 / 33 87"));
    Ok(())
}
