//! Build script that points the queue's shim at the crate named `model_sync`.

pub(crate) fn main() {
    println!("cargo::rerun-if-changed=../shared/model_cfg.rs");
    println!("cargo::rustc-check-cfg=cfg(forebay_model)");
    println!("cargo::rustc-check-cfg=cfg(feature, values(any()))");
    println!("cargo::rustc-cfg=forebay_model");
}
