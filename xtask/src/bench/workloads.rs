//! The planning workloads, each with the fastest peer known for it.

use super::families::{
    averaged, car_rental, clusters, cycle, forest, game, garnet, grid, hubs, inventory, maze,
    pursuit, queues, shuffled, stages, storage,
};
use super::physics::{mountain_car, pendulum};
use rl_core::Mdp;

/// A model to solve. One with a single action is a policy to evaluate.
pub(super) struct Workload {
    pub(super) name: &'static str,
    pub(super) gamma: f64,
    /// `PEER:METHOD`, as `xtask/peers/plan_peers.py` takes it.
    pub(super) peer: &'static str,
    pub(super) build: fn() -> Mdp,
}

const fn workload(
    name: &'static str,
    gamma: f64,
    peer: &'static str,
    build: fn() -> Mdp,
) -> Workload {
    Workload { name, gamma, peer, build }
}

const STORM: &str = "stormpy:topological";
const BICGSTAB: &str = "scipy:bicgstab";
const SUPER_LU: &str = "scipy:splu-MMD_AT_PLUS_A";

/// The kinds of model that planners are usually compared on.
pub(super) const STANDARD: &[Workload] = &[
    workload("garnet-1k", 0.99, "quantecon:mpi-5", || garnet(1_000, 8, 10)),
    workload("garnet-100k", 0.99, "quantecon:mpi-10", || garnet(100_000, 8, 10)),
    workload("garnet-1m", 0.99, "quantecon:mpi-10", || garnet(1_000_000, 4, 5)),
    workload("grid-300", 0.999, STORM, || grid(300)),
    workload("grid-300-shuffled", 0.999, STORM, || shuffled(&grid(300))),
    workload("grid-1000", 0.999, STORM, || grid(1000)),
    workload("forest-100k", 0.99, "quantecon:mpi-10", || forest(100_000)),
    workload("car-rental", 0.9, "quantecon:mpi-10-dense", car_rental),
    workload("eval-garnet-100k", 0.99, "quantecon:mpi-10", || averaged(&garnet(100_000, 8, 10))),
    workload("eval-grid-300", 0.999, "pyamg:ruge_stuben", || averaged(&grid(300))),
    workload("eval-dense-2k", 0.99, "quantecon:mpi-5-dense", || garnet(2_000, 1, 2_000)),
];

/// Other structures, with their states in random order.
pub(super) const VARIED: &[Workload] = &[
    workload("maze-0.9", 0.9, "quantecon:mpi-20", || shuffled(&maze(250, 0.25))),
    workload("maze-0.999", 0.999, STORM, || shuffled(&maze(250, 0.25))),
    workload("maze-1", 1.0, STORM, || shuffled(&maze(250, 0.36))),
    workload("queue-0.9999", 0.9999, "quantecon:pi", || shuffled(&queues(1, 20_000))),
    workload("queues-2-0.999", 0.999, "quantecon:mpi-200", || shuffled(&queues(2, 150))),
    workload("queues-3-0.99", 0.99, "quantecon:mpi-200", || shuffled(&queues(3, 30))),
    workload("inventory-0.95", 0.95, "quantecon:mpi-50", || shuffled(&inventory(2_000, 25))),
    workload("inventory-0.999", 0.999, "quantecon:mpi-50", || shuffled(&inventory(2_000, 25))),
    workload("stages-0.95", 0.95, "quantecon:mpi-10", || shuffled(&stages(100, 500))),
    workload("stages-1", 1.0, STORM, || shuffled(&stages(100, 500))),
    workload("game-0.99", 0.99, STORM, || shuffled(&game(2_000, 50))),
    workload("game-1", 1.0, STORM, || shuffled(&game(2_000, 50))),
    workload("clusters-0.99", 0.99, "quantecon:mpi-50", || shuffled(&clusters(100, 200, 1e-2))),
    workload("clusters-0.9999", 0.9999, "quantecon:mpi-200", || {
        shuffled(&clusters(100, 200, 1e-4))
    }),
    workload("cycle-0.99", 0.99, "quantecon:pi", || shuffled(&cycle(50_000))),
    workload("cycle-0.9999", 0.9999, "quantecon:pi", || shuffled(&cycle(50_000))),
    workload("jumps-0.999", 0.999, "quantecon:pi", || garnet(50_000, 4, 1)),
    workload("mountain-car-0.999", 0.999, "quantecon:mpi-10", || shuffled(&mountain_car(250))),
    workload("pendulum-0.99", 0.99, "quantecon:mpi-20", || shuffled(&pendulum(150))),
    workload("pursuit-0.995", 0.995, "quantecon:mpi-5", || shuffled(&pursuit(16))),
    workload("storage-0.999", 0.999, "quantecon:mpi-50", || shuffled(&storage(60, 120))),
    workload("hubs-0.98", 0.98, "quantecon:mpi-50", || shuffled(&hubs(100_000))),
    workload("eval-pursuit-0.995", 0.995, BICGSTAB, || shuffled(&averaged(&pursuit(16)))),
    workload("eval-storage-0.999", 0.999, BICGSTAB, || shuffled(&averaged(&storage(60, 120)))),
    workload("eval-maze-0.9999", 0.9999, SUPER_LU, || shuffled(&averaged(&maze(250, 0.25)))),
    workload("eval-queues-0.9999", 0.9999, SUPER_LU, || shuffled(&averaged(&queues(2, 250)))),
];

/// Models of a few hundred states, on which overheads decide.
pub(super) const SMALL: &[Workload] = &[
    workload("small-grid", 0.99, "quantecon:mpi-20", || grid(10)),
    workload("small-maze", 1.0, STORM, || maze(25, 0.25)),
    workload("small-queue", 0.9999, "quantecon:pi", || queues(1, 200)),
    workload("small-queues", 0.999, "quantecon:pi", || queues(2, 20)),
    workload("small-inventory", 0.999, "quantecon:pi", || inventory(200, 8)),
    workload("small-clusters", 0.999, "quantecon:pi", || clusters(10, 30, 1e-3)),
    workload("small-cycle", 0.999, "quantecon:pi", || cycle(300)),
    workload("small-jumps", 0.999, "quantecon:pi", || garnet(300, 4, 1)),
];
