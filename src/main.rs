//! The `classnet` command.

/// Requests and templates are many small values, on which the system's allocator spends a fifth of the time.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    classnet::run()
}
