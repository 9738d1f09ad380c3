fn main() -> std::process::ExitCode {
    architect::run()
}
