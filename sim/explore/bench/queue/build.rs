//! A model's build of the queue, with rings that hold production's limits.

#[path = "../../../../model-tests/shared/model_cfg.rs"]
mod model_cfg;

fn main() {
    model_cfg::main();
    println!("cargo::rustc-cfg=forebay_full_size");
}
