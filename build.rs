//! Compiles the gRPC API without protoc, and tells the tests what they can use.

use std::path::PathBuf;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    set_cfg_if_set("has_shared", "CLASSNET_SHARED");
    set_cfg_if_set("has_chromedriver", "CLASSNET_CHROMEDRIVER");
    set_cfg_if_set("has_namespaces", "CLASSNET_NAMESPACES");
    set_cfg_if_set("has_managers", "CLASSNET_MANAGERS");

    println!("cargo::rerun-if-changed=proto");
    let mut compiler = protox::Compiler::new(["proto"])?;
    compiler
        .include_source_info(true)
        .open_file("classnet/v1/planner.proto")?;
    std::fs::write(
        PathBuf::from(std::env::var("OUT_DIR")?).join("descriptors.bin"),
        compiler.encode_file_descriptor_set(),
    )?;
    Ok(tonic_prost_build::configure()
        .build_client(false)
        .build_transport(false)
        .compile_fds(compiler.file_descriptor_set())?)
}

/// A test can be marked as ignored only when it is compiled.
fn set_cfg_if_set(cfg: &str, variable: &str) {
    println!("cargo::rerun-if-env-changed={variable}");
    println!("cargo::rustc-check-cfg=cfg({cfg})");
    if std::env::var_os(variable).is_some_and(|value| !value.is_empty()) {
        println!("cargo::rustc-cfg={cfg}");
    }
}
