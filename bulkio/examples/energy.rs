//! Sums the energies of particles as their four branches stream in.
//!
//! `cargo run --release -p punchcut-bulkio --example energy FILE..`
//!
//! Each file has a tree `events` with the `float` branches `px`, `py`, `pz` and `mass`.

use std::time::Instant;

use punchcut::prelude::*;
use punchcut_bulkio::{Error, iterate, performance};

#[vectorize]
fn energy(px: f64, py: f64, pz: f64, mass: f64) -> f64 {
    (px * px + py * py + pz * pz + mass * mass).sqrt()
}

fn main() -> Result<(), Error> {
    const BRANCHES: [&str; 4] = ["px", "py", "pz", "mass"];
    let (start, mut total) = (Instant::now(), 0.0);
    let mut clusters = iterate(std::env::args_os().skip(1), "events", BRANCHES);
    while let Some((_, _, arrays)) = clusters.next_view()? {
        let [px, py, pz, mass] = BRANCHES.map(|name| arrays.values::<f32>(name));
        total += energy::sum(px?, py?, pz?, mass?)?;
    }
    let (seconds, counters) = (start.elapsed().as_secs_f64(), performance());
    println!("energy {total}\nseconds {seconds}");
    println!("decompressing {}", counters.decompressing.as_secs_f64());
    eprintln!("{counters:#?}");
    Ok(())
}
