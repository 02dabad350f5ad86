// Spends four fifths of its time in Heavy's job, and the rest in Light's.
use std::time::Instant;

trait Job {
    fn run(&self, value: u64) -> u64;
}
struct Heavy;
struct Light;

#[inline(never)]
fn spin<T>(mut value: u64, steps: u32) -> u64 {
    for _ in 0..steps {
        value = (value ^ value >> 7).wrapping_mul(6364136223846793005 + std::mem::size_of::<T>() as u64);
    }
    value
}

impl Job for Heavy {
    #[inline(never)]
    fn run(&self, value: u64) -> u64 {
        spin::<u16>(value, 400_000) + 1
    }
}

impl Job for Light {
    #[inline(never)]
    fn run(&self, value: u64) -> u64 {
        spin::<u16>(value, 100_000) + 2
    }
}

fn main() {
    let start = Instant::now();
    let mut value = 1;
    while start.elapsed().as_secs() < 2 {
        value = Light.run(Heavy.run(value));
    }
    println!("{}", value != 0);
}
